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
from jurat_server.settings import BackendName


class Status(BaseModel):
    version: str
    judge: BackendName | Literal["off"]
    judge_version: str
    judge_sample: float
    judge_problem: str
    judge_backlog: int = Field(description="Answers in the sample that await a judgement.")
    judge_spent_today_usd: float
    judge_budget_usd: float


class Rebuilt(BaseModel):
    traces: int
    next_cursor: str | None


def router(service: Service) -> APIRouter:
    routes, store, installed = APIRouter(), service.store, version("jurat")

    @routes.get("/status")
    def get_status() -> Status:
        judging = service.judges.settings
        return Status(
            version=installed,
            judge=judging.backend or "off",
            judge_version=service.judge.version if service.judge else "",
            judge_sample=judging.sample,
            judge_problem=service.judge.problem if service.judge else "",
            judge_backlog=judgements.backlog(store, judging.sample),
            judge_spent_today_usd=service.judges.spent_today_usd(),
            judge_budget_usd=judging.daily_budget_usd,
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
