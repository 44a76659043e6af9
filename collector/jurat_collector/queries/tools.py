"""Each tool's calls, failures, time and tokens."""

from pydantic import BaseModel, Field

from jurat_collector.queries.filters import Conditions, TraceFilter
from jurat_collector.store.connection import Store

_MOST_TOOLS = 500


class ToolFigures(BaseModel):
    tool: str
    calls: int
    traces: int
    failed_calls: int
    p50_ms: float | None = Field(description="Null if no call of it has a span.")
    p95_ms: float | None
    tokens: int = Field(description="What its results added to prompts, each counted once.")
    agents: list[str]


class ToolReport(BaseModel):
    rows: list[ToolFigures] = Field(description="The most called first.")
    unread_traces: int = Field(default=0, description="Traces that are still to be counted.")


def report(store: Store, wanted: TraceFilter) -> ToolReport:
    conditions = Conditions(wanted)
    percentiles = ", ".join(
        f"quantileExactInclusiveOrNullIf({level})(tool_calls.duration_ns / 1e6,"
        f" tool_calls.duration_ns >= 0) AS p{level * 100:.0f}_ms"
        for level in (0.5, 0.95)
    )
    only = f"WHERE tool IN {conditions.bind(wanted.tool, 'Array(String)')}" if wanted.tool else ""
    rows = store.rows(
        "SELECT tool_calls.name AS tool, count() AS calls, uniqExact(xxh3(trace_id)) AS traces,"
        f" sum(tool_calls.failed) AS failed_calls, {percentiles}, sum(tool_calls.tokens) AS tokens,"
        " arraySort(groupUniqArray(10)(agent)) AS agents"
        " FROM (SELECT trace_id, agent, `tool_calls.name`, `tool_calls.duration_ns`,"
        " `tool_calls.failed`, `tool_calls.tokens`"
        f" FROM traces FINAL WHERE {conditions.started_in_range})"
        " ARRAY JOIN tool_calls.name, tool_calls.duration_ns, tool_calls.failed, tool_calls.tokens"
        f" {only} GROUP BY tool ORDER BY calls DESC, tool LIMIT {_MOST_TOOLS}",
        conditions.parameters,
    )
    return ToolReport(rows=[ToolFigures(**row) for row in rows])
