"""The server's state, and the paged jobs behind `jurat export` and `jurat rebuild`."""

from importlib.metadata import version
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from jurat_collector.queries.filters import TraceId
from jurat_collector.record import Signal
from jurat_collector.store import judgements, records
from jurat_runtime.workspace.prices import load_prices
from jurat_server.service import Service


class Status(BaseModel):
    version: str
    judge: Literal["local", "off"]
    judge_problem: str
    judge_backlog: int = Field(description="Answers that have no judgement.")


class Rebuilt(BaseModel):
    traces: int
    next_cursor: str | None


def router(service: Service) -> APIRouter:
    routes, store, installed = APIRouter(), service.store, version("jurat")

    @routes.get("/status")
    def get_status() -> Status:
        return Status(
            version=installed,
            judge="local" if service.judge else "off",
            judge_problem=service.judge.problem if service.judge else "",
            judge_backlog=judgements.backlog(store),
        )

    @routes.get("/export/{signal}", response_class=Response)
    def export_page(
        signal: Signal,
        cursor: Annotated[str, Query(pattern="^([0-9a-f]{64})?$")] = "",
        trace_id: Annotated[list[TraceId] | None, Query()] = None,
    ) -> Response:
        """One OTLP protobuf request. Ask again with its `X-Next-Cursor` until there is none."""
        body, count, next_cursor = records.page(store, signal, cursor, trace_id or ())
        headers = {"X-Records": str(count)} | (
            {"X-Next-Cursor": next_cursor} if next_cursor else {}
        )
        return Response(body, media_type="application/x-protobuf", headers=headers)

    @routes.post("/rebuild")
    def rebuild_page(cursor: Annotated[str, Query(pattern="^([0-9a-f]{32})?$")] = "") -> Rebuilt:
        """Settle and price a page of traces afresh. Ask again until `next_cursor` is null."""
        prices = None if cursor else load_prices(service.places.workspace)
        done = service.collector.settler.rebuild(cursor, prices)
        return Rebuilt(traces=len(done), next_cursor=done[-1] if done else None)

    return routes
