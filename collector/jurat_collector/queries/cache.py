"""Cache misses: those of one trace, explained, and all of them ranked by what they cost."""

from pydantic import BaseModel, Field

from jurat_collector.cache.explanation import FIXES, Difference, first_difference, what_happened
from jurat_collector.cache.misses import Cause
from jurat_collector.queries import detail
from jurat_collector.queries.filters import Conditions, TraceFilter
from jurat_collector.store import cache_misses
from jurat_collector.store.connection import Store

_MOST_RANKED = 200


class MissView(BaseModel):
    span_id: str
    cause: Cause
    tokens: int = Field(description="Those that could have been read, and were not.")
    wasted_usd: float | None = Field(description="Null for a model with no price.")
    is_estimate: bool
    earlier_trace_id: str
    earlier_span_id: str = Field(description="The call whose prefix it should have read.")
    explanation: str
    difference: Difference | None
    fix: str


class TraceMisses(BaseModel):
    misses: list[MissView]


class RankedCause(BaseModel):
    agent: str
    version: str
    cause: Cause
    calls: int
    traces: int
    tokens: int
    wasted_usd: float
    unpriced_calls: int
    worst_trace_id: str
    fix: str


class Ranking(BaseModel):
    wasted_usd: float
    rows: list[RankedCause]
    unread_traces: int = Field(default=0, description="Traces that are still to be diagnosed.")


def of_trace(store: Store, trace_id: str, session: str) -> TraceMisses:
    misses = cache_misses.of_trace(store, session, trace_id)
    holders = {trace_id, *(miss.earlier_trace_id for miss in misses)} if misses else set()
    steps = {
        (holder, call.step.span_id): call.step
        for holder in holders
        for call in detail.load(store, holder).calls
    }
    views = []
    for miss in misses:
        earlier = steps.get((miss.earlier_trace_id, miss.earlier_span_id))
        call = steps.get((trace_id, miss.span_id))
        views.append(
            MissView(
                **miss._asdict(),
                explanation=what_happened(miss.cause, earlier, call) if earlier and call else "",
                difference=first_difference(miss.cause, earlier, call)
                if earlier and call
                else None,
                fix=FIXES[miss.cause],
            )
        )
    return TraceMisses(misses=views)


def ranking(store: Store, wanted: TraceFilter) -> Ranking:
    conditions = Conditions(wanted)
    only = "".join(
        f" AND misses.{column} IN {conditions.bind(values, 'Array(String)')}"
        for column, values in (("cause", wanted.cache_cause), ("model", wanted.model))
        if values
    )
    rows = store.rows(
        "SELECT agent, version, cause, count() AS calls, uniqExact(trace_id) AS traces,"
        " sum(lost) AS tokens, ifNull(sum(waste), 0) AS wasted_usd,"
        " countIf(waste IS NULL) AS unpriced_calls,"
        " argMax(trace_id, ifNull(waste, 0)) AS worst_trace_id"
        " FROM (SELECT session, trace_id, misses.cause AS cause, misses.tokens AS lost,"
        " misses.wasted_usd AS waste FROM cache_misses FINAL ARRAY JOIN misses"
        " WHERE misses.start_ns >= {since:Int64} AND misses.start_ns < {until:Int64}"
        f"{only}) AS missed"
        " JOIN (SELECT session, trace_id, agent, version FROM traces FINAL"
        f" WHERE {conditions.active_in_range}) AS chosen USING (session, trace_id)"
        " GROUP BY agent, version, cause ORDER BY wasted_usd DESC, tokens DESC",
        conditions.parameters,
    )
    return Ranking(
        wasted_usd=sum(row["wasted_usd"] for row in rows),
        rows=[RankedCause(**row, fix=FIXES[row["cause"]]) for row in rows[:_MOST_RANKED]],
    )
