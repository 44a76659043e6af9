"""Traces, sessions, usage and latency."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query

from jurat_collector.queries import detail, latency, listing, usage
from jurat_collector.queries.filters import TraceFilter, TraceId
from jurat_server.service import Service

_READING_SECONDS = 20.0


def router(service: Service) -> APIRouter:
    routes, store, settler = APIRouter(), service.store, service.collector.settler

    def catch_up(wanted: TraceFilter) -> None:
        if wanted.trace_id or wanted.eval_run:
            service.catch_up()
        if wanted.q or wanted.tool:
            settler.unread_traces(_READING_SECONDS)

    def with_unread(page: listing.Page[listing.Item]) -> listing.Page[listing.Item]:
        page.unread_traces = settler.unread_traces()
        return page

    @routes.get("/traces")
    def list_traces(
        wanted: Annotated[listing.PagedFilter, Query()],
    ) -> listing.Page[listing.TraceSummary]:
        """Newest first."""
        catch_up(wanted)
        return with_unread(listing.traces(store, wanted))

    @routes.get("/traces/{trace_id}")
    def get_trace(trace_id: TraceId, attributes: bool = True) -> detail.TraceDetail:
        """Its spans, usage, answer, evidence and judgement."""
        service.catch_up()
        if found := detail.trace(store, trace_id, with_attributes=attributes):
            return found
        raise HTTPException(404, f"There is no trace {trace_id}.")

    @routes.get("/traces/{trace_id}/spans/{span_id}")
    def get_span(
        trace_id: TraceId, span_id: Annotated[str, Path(pattern="^[0-9a-fA-F]{16}$")]
    ) -> detail.RawSpan:
        """One span as its sender wrote it, with its log records."""
        if found := detail.raw_span(store, trace_id, span_id.lower()):
            return found
        raise HTTPException(404, f"Trace {trace_id} has no span {span_id}.")

    @routes.get("/contents")
    def get_contents(
        trace_id: Annotated[list[TraceId], Query(max_length=200)],
    ) -> list[detail.TraceContent]:
        """The answer, evidence and usage of several traces. One that is not settled is left out."""
        service.catch_up()
        return detail.contents(store, trace_id)

    @routes.get("/sessions")
    def list_sessions(
        wanted: Annotated[listing.PagedFilter, Query()],
    ) -> listing.Page[listing.SessionSummary]:
        """The most recently active first. `/traces?session=` lists the turns of one."""
        catch_up(wanted)
        return with_unread(listing.sessions(store, wanted))

    @routes.get("/usage")
    def get_usage(wanted: Annotated[usage.GroupedFilter, Query()]) -> usage.UsageReport:
        """Tokens and cost. Days and hours are UTC, and no range means all time."""
        catch_up(wanted)
        return usage.report(store, wanted)

    @routes.get("/latency")
    def get_latency(wanted: Annotated[usage.GroupedFilter, Query()]) -> latency.LatencyReport:
        """Percentiles of duration."""
        catch_up(wanted)
        return latency.report(store, wanted)

    return routes
