"""Percentiles of how long traces, or model calls, took."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from jurat_collector.queries.filters import Conditions
from jurat_collector.queries.usage import (
    CALL_GROUPS,
    GroupedFilter,
    calls_from,
    group_key,
    group_label,
)
from jurat_collector.store.connection import Row, Store

_PERCENTILES = (50, 90, 95, 99)


class Latency(BaseModel):
    """Exact percentiles, interpolated between neighbours. A row also has a key for each group."""

    model_config = ConfigDict(extra="allow")

    count: int
    p50_ms: float | None
    p90_ms: float | None
    p95_ms: float | None
    p99_ms: float | None


class LatencyReport(BaseModel):
    of: Literal["traces", "model_calls"] = Field(
        description="Model calls when grouped by model, provider or subagent."
    )
    total: Latency
    rows: list[Latency]


def report(store: Store, wanted: GroupedFilter) -> LatencyReport:
    groups, conditions = wanted.group_by, Conditions(wanted)
    by_call = any(group in CALL_GROUPS for group in groups)
    if by_call:
        start, duration = "calls.start_ns", "calls.duration_ns"
        source = calls_from(conditions, wanted, ["duration_ns", "provider", "agent"])
    else:
        start, duration = "start_ns", "(end_ns - start_ns)"
        source = f"FROM traces FINAL WHERE {conditions.started_in_range}"
    levels = ", ".join(str(percentile / 100) for percentile in _PERCENTILES)
    figures = f"count() AS n, quantilesExactInclusive({levels})({duration} / 1e6) AS levels"
    total = store.rows(f"SELECT {figures} {source}", conditions.parameters)[0]
    rows = []
    if groups:
        keys = ", ".join(group_key(group, start) for group in groups)
        sql = f"SELECT tuple({keys}) AS labels, {figures} {source} GROUP BY labels ORDER BY labels"
        for row in store.rows(sql, conditions.parameters):
            labels = {g: group_label(g, key) for g, key in zip(groups, row["labels"], strict=True)}
            rows.append(_latency(row, **labels))
    return LatencyReport(
        of="model_calls" if by_call else "traces", total=_latency(total), rows=rows
    )


def _latency(row: Row, **labels: str) -> Latency:
    levels = row["levels"] if row["n"] else [None] * len(_PERCENTILES)
    named = {f"p{p}_ms": level for p, level in zip(_PERCENTILES, levels, strict=True)}
    return Latency.model_validate({"count": row["n"], **named, **labels})
