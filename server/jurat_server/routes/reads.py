"""Traces, sessions, usage and latency."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Response

from jurat_collector.queries import cache, detail, latency, listing, table_export, usage
from jurat_collector.queries.filters import TraceFilter, TraceId
from jurat_server.service import Service

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def router(service: Service) -> APIRouter:
    routes, store, settler = APIRouter(), service.store, service.collector.settler

    def with_unread(page: listing.Page[listing.Item]) -> listing.Page[listing.Item]:
        page.unread_traces = settler.unread_traces()
        return page

    @routes.get("/traces")
    def list_traces(
        wanted: Annotated[listing.SortedFilter, Query()],
    ) -> listing.Page[listing.TraceSummary]:
        """Newest first, unless `sort` says otherwise."""
        service.catch_up_for(wanted)
        return with_unread(listing.traces(store, wanted))

    @routes.get("/traces.{form}", response_class=Response)
    def export_traces(
        form: table_export.TableFormat, wanted: Annotated[TraceFilter, Query()]
    ) -> Response:
        """A row for each trace."""
        service.catch_up_for(wanted)
        saved_as = {"Content-Disposition": f'attachment; filename="traces.{form}"'}
        return Response(
            table_export.exported(store, wanted, form), 200, saved_as, _MEDIA_TYPES[form]
        )

    @routes.get("/traces/{trace_id}")
    def get_trace(trace_id: TraceId, attributes: bool = True) -> detail.TraceDetail:
        """Its spans, usage, answer, evidence and judgement."""
        service.catch_up()
        if found := detail.trace(store, trace_id, with_attributes=attributes):
            return found
        raise HTTPException(404, f"There is no trace {trace_id}.")

    @routes.get("/traces/{trace_id}/cache")
    def get_trace_misses(trace_id: TraceId) -> cache.TraceMisses:
        """The calls that should have hit the prompt cache and did not."""
        row = service.stored_trace(trace_id, "session", "skimmed")
        if row["skimmed"]:
            settler.read_now(trace_id)
        return cache.of_trace(store, trace_id, row["session"])

    @routes.get("/traces/{id}/neighbours")
    def get_neighbours(
        id: TraceId, wanted: Annotated[listing.Within, Query()]
    ) -> listing.Neighbours:
        """The traces before and after it, in the list that has these filters and this order."""
        return listing.neighbours(store, id, wanted)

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
        trace_id: Annotated[list[TraceId], Query(max_length=200)], results: bool = True
    ) -> list[detail.TraceContent]:
        """The answer, evidence and usage of several traces. One that is not settled is left out."""
        service.catch_up()
        found = detail.contents(store, trace_id)
        for entry in (entry for content in found for entry in content.evidence if not results):
            entry.result = ""
        return found

    @routes.get("/sessions")
    def list_sessions(
        wanted: Annotated[listing.PagedFilter, Query()],
    ) -> listing.Page[listing.SessionSummary]:
        """The most recently active first. `/traces?session=` lists the turns of one."""
        service.catch_up_for(wanted)
        return with_unread(listing.sessions(store, wanted))

    @routes.get("/usage")
    def get_usage(wanted: Annotated[usage.GroupedFilter, Query()]) -> usage.UsageReport:
        """Tokens and cost. Days and hours are UTC, and no range means all time."""
        service.catch_up_for(wanted)
        return usage.report(store, wanted)

    @routes.get("/latency")
    def get_latency(wanted: Annotated[usage.GroupedFilter, Query()]) -> latency.LatencyReport:
        """Percentiles of duration."""
        service.catch_up_for(wanted)
        return latency.report(store, wanted)

    return routes
