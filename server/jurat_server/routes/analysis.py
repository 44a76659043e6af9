"""Figures over many traces: over time, by cost, by tool, and by cache miss."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from jurat_collector.queries import cache, costs, moments, series, tools
from jurat_collector.queries.filters import TraceFilter, moment, nanoseconds
from jurat_evals.statistics import production
from jurat_evals.statistics.metrics import Metric
from jurat_server.service import Service


class Overview(series.Series):
    previous: series.Period = Field(description="As long a time, right before.")
    changes: list[Metric] = Field(description="Against it, with what is more than noise.")


def router(service: Service) -> APIRouter:
    routes, store, settler = APIRouter(), service.store, service.collector.settler

    @routes.get("/series")
    def get_series(wanted: Annotated[TraceFilter, Query()]) -> series.Series:
        """Runs, errors, cost, latency and verdicts in up to 49 steps of time."""
        service.catch_up_for(wanted)
        return series.series(store, wanted)

    @routes.get("/overview")
    def get_overview(wanted: Annotated[TraceFilter, Query()]) -> Overview:
        """The same, against the period before."""
        now = get_series(wanted)
        start, end = now.whole.start, now.whole.end
        length = (end - start) // timedelta(microseconds=1) * 1000
        before = moment(max(nanoseconds(start) - length, 0))
        periods = [
            wanted.model_copy(update={"since": since, "until": until})
            for since, until in ((before, start), (start, end))
        ]
        changes = production.compare(*(moments.moments(store, period) for period in periods))
        return Overview(**dict(now), previous=series.period(store, periods[0]), changes=changes)

    @routes.get("/costs")
    def get_costs(wanted: Annotated[costs.CostFilter, Query()]) -> costs.CostReport:
        """Cost split into fresh input, cache writes, cache reads and output."""
        service.catch_up_for(wanted)
        return costs.report(store, wanted)

    @routes.get("/tools")
    def get_tools(wanted: Annotated[TraceFilter, Query()]) -> tools.ToolReport:
        service.catch_up_for(wanted)
        report = tools.report(store, wanted)
        report.unread_traces = settler.unread_traces()
        return report

    @routes.get("/cache-misses")
    def get_cache_misses(wanted: Annotated[TraceFilter, Query()]) -> cache.Ranking:
        """The causes, for each agent and version, ranked by dollars."""
        service.catch_up_for(wanted)
        ranking = cache.ranking(store, wanted)
        ranking.unread_traces = settler.unread_traces()
        return ranking

    return routes
