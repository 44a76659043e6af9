"""Pages of traces and of sessions."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from jurat_collector.queries.filters import COST, Conditions, TraceFilter, moment
from jurat_collector.queries.usage import TRACE_USAGE, Usage, usage_of
from jurat_collector.settling.settle import TraceStatus
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Row, Store

Item = TypeVar("Item")

_USAGE_COLUMNS = ", ".join(f"{sql} AS usage_{name}" for name, sql in TRACE_USAGE.items())
SUMMARY_COLUMNS = (
    "trace_id, start_ns, end_ns, name, status, project, agent, version, session, user,"
    " failed_spans, tools, question, answer, fingerprint,"
    f" arrayDistinct(`calls.model`) AS models, {_USAGE_COLUMNS}"
)

# Whole numbers, which a cursor can hold exactly.
_RANKS = {
    "newest": "start_ns",
    "oldest": "start_ns",
    "cost": f"toInt64(least(toFloat64({COST}) * 1e9, 9e18))",
    "duration": "greatest(end_ns - start_ns, 0)",
    "tokens": "toInt64(arraySum(`calls.input_tokens`) + arraySum(`calls.output_tokens`))",
}


class PagedFilter(TraceFilter):
    limit: int = Field(50, ge=1, le=1000)
    cursor: Annotated[str, StringConstraints(pattern=r"^(\d{1,19}-([0-9a-f]{2})+)?$")] = Field(
        "", description="The `next_cursor` of the page before."
    )


class Within(TraceFilter):
    sort: Literal["newest", "oldest", "cost", "duration", "tokens"] = "newest"


class SortedFilter(PagedFilter, Within):
    pass


class Neighbours(BaseModel):
    previous: str | None
    next: str | None


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    unread_traces: int = Field(
        default=0,
        description="Traces from a burst that are counted, but have no previews or index yet.",
    )


class TraceFacts(BaseModel):
    trace_id: str
    name: str
    start: datetime
    duration_ms: float
    status: TraceStatus = Field(description="The root span's. `incomplete` until that arrives.")
    failed_spans: int
    project: str
    agent: str
    version: str
    session: str
    user: str
    models: list[str]
    tools: list[str]
    usage: Usage


class TraceSummary(TraceFacts):
    question: str = Field(description="Its start.")
    answer: str = Field(description="Its start.")
    verdict: str | None
    score: float | None


class SessionSummary(BaseModel):
    session: str
    start: datetime
    last_start: datetime
    agents: list[str]
    users: list[str]
    failed_traces: int
    first_question: str
    usage: Usage


def facts_of(row: Row) -> Row:
    """The fields of TraceFacts, from a row with SUMMARY_COLUMNS."""
    derived = {
        "start": moment(row["start_ns"]),
        "duration_ms": (row["end_ns"] - row["start_ns"]) / 1e6,
        "usage": usage_of(row, "usage_"),
    }
    return {name: row.get(name) for name in TraceFacts.model_fields} | derived


def traces(store: Store, wanted: SortedFilter) -> Page[TraceSummary]:
    # The keys first, so that the wide columns are read for one page only.
    keys = _keys(store, wanted, wanted.cursor, wanted.limit + 1)
    keys, more = keys[: wanted.limit], len(keys) > wanted.limit
    if not keys:
        return Page(items=[], next_cursor=None)
    chosen = {"starts": [k["start_ns"] for k in keys], "ids": [k["trace_id"] for k in keys]}
    in_page = "trace_id IN {ids:Array(FixedString(32))}"
    rows = store.rows(
        f"SELECT {SUMMARY_COLUMNS} FROM traces FINAL WHERE start_ns IN {{starts:Array(Int64)}}"
        f" AND {in_page} AND NOT withdrawn",
        chosen,
    )
    places = {key["trace_id"]: place for place, key in enumerate(keys)}
    rows.sort(key=lambda row: places[row["trace_id"]])
    judged = {
        (row["trace_id"], row["fingerprint"]): (row["verdict"], row["score"])
        for row in store.rows(
            f"SELECT trace_id, fingerprint, verdict, score FROM judgements FINAL WHERE {in_page}",
            chosen,
        )
    }
    items = []
    for row in rows:
        verdict, score = judged.get((row["trace_id"], row["fingerprint"]), (None, None))
        previews = {"question": row["question"], "answer": row["answer"]}
        items.append(TraceSummary(**facts_of(row), **previews, verdict=verdict, score=score))
    cursor = _cursor(keys[-1]["rank"], keys[-1]["trace_id"]) if more else None
    return Page(items=items, next_cursor=cursor)


def neighbours(store: Store, trace_id: str, wanted: Within) -> Neighbours:
    row = trace_table.newest(store, trace_id, f"{_RANKS[wanted.sort]} AS rank")
    cursor = _cursor(row["rank"], trace_id) if row else ""
    found = (
        _keys(store, wanted, cursor, 1, backwards) if row else [] for backwards in (True, False)
    )
    previous, following = (keys[0]["trace_id"] if keys else None for keys in found)
    return Neighbours(previous=previous, next=following)


def _keys(
    store: Store, wanted: Within, cursor: str, limit: int, backwards: bool = False
) -> list[Row]:
    conditions, rank = Conditions(wanted), _RANKS[wanted.sort]
    beyond, order = (">", "ASC") if (wanted.sort == "oldest") != backwards else ("<", "DESC")
    if cursor:
        at, trace_id = _bound_cursor(conditions, cursor)
        conditions.add(f"{rank} {beyond}= {at} AND ({rank}, trace_id) {beyond} ({at}, {trace_id})")
    return store.rows(
        f"SELECT start_ns, trace_id, {rank} AS rank FROM traces FINAL"
        f" WHERE {conditions.started_in_range}"
        f" ORDER BY {rank} {order}, trace_id {order} LIMIT {limit}",
        conditions.parameters,
    )


def sessions(store: Store, wanted: PagedFilter) -> Page[SessionSummary]:
    """Each sums the traces that pass the filter."""
    conditions = Conditions(wanted)
    source = f"FROM traces FINAL WHERE {conditions.started_in_range} AND session != ''"
    after = ""
    if wanted.cursor:
        after = " HAVING (max(start_ns), session) < ({}, {})".format(
            *_bound_cursor(conditions, wanted.cursor)
        )
    sums = ", ".join(f"sum({sql}) AS usage_{name}" for name, sql in TRACE_USAGE.items())
    rows = store.rows(
        "SELECT session, min(start_ns) AS first_ns, max(start_ns) AS last_ns,"
        " groupUniqArray(agent) AS agents, groupUniqArrayIf(user, user != '') AS users,"
        " countIf(status = 'error') AS failed, argMin(question, start_ns) AS first_question,"
        f" {sums} {source} AND session IN (SELECT session {source} GROUP BY session{after}"
        f" ORDER BY max(start_ns) DESC, session DESC LIMIT {wanted.limit + 1})"
        " GROUP BY session ORDER BY last_ns DESC, session DESC",
        conditions.parameters,
    )
    rows, more = rows[: wanted.limit], len(rows) > wanted.limit
    items = [
        SessionSummary(
            session=row["session"],
            start=moment(row["first_ns"]),
            last_start=moment(row["last_ns"]),
            agents=sorted(row["agents"]),
            users=sorted(row["users"]),
            failed_traces=row["failed"],
            first_question=row["first_question"],
            usage=usage_of(row, "usage_"),
        )
        for row in rows
    ]
    cursor = _cursor(rows[-1]["last_ns"], rows[-1]["session"]) if more else None
    return Page(items=items, next_cursor=cursor)


def _cursor(time_ns: int, tie_breaker: str) -> str:
    return f"{time_ns}-{tie_breaker.encode().hex()}"


def _bound_cursor(conditions: Conditions, cursor: str) -> tuple[str, str]:
    time, _, tie_breaker = cursor.partition("-")
    start = conditions.bind(min(int(time), 2**63 - 1), "Int64")
    return start, f"unhex({conditions.bind(tie_breaker, 'String')})"
