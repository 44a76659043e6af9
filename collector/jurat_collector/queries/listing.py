"""Pages of traces and of sessions, newest first."""

from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from jurat_collector.queries.filters import Conditions, TraceFilter, moment
from jurat_collector.queries.usage import TRACE_USAGE, Usage, usage_of
from jurat_collector.settling.settle import TraceStatus
from jurat_collector.store.connection import Row, Store

Item = TypeVar("Item")

_USAGE_COLUMNS = ", ".join(f"{sql} AS usage_{name}" for name, sql in TRACE_USAGE.items())
SUMMARY_COLUMNS = (
    "trace_id, start_ns, end_ns, name, status, project, agent, version, session, user,"
    " failed_spans, tools, question, answer, fingerprint,"
    f" arrayDistinct(`calls.model`) AS models, {_USAGE_COLUMNS}"
)


class PagedFilter(TraceFilter):
    limit: int = Field(50, ge=1, le=1000)
    cursor: Annotated[str, StringConstraints(pattern=r"^(\d{1,19}-([0-9a-f]{2})+)?$")] = Field(
        "", description="The `next_cursor` of the page before."
    )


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


def traces(store: Store, wanted: PagedFilter) -> Page[TraceSummary]:
    conditions = Conditions(wanted)
    if wanted.cursor:
        start, trace_id = _bound_cursor(conditions, wanted.cursor)
        conditions.add(f"start_ns <= {start} AND (start_ns, trace_id) < ({start}, {trace_id})")
    # The keys first, so that the wide columns are read for one page only.
    keys = store.rows(
        f"SELECT start_ns, trace_id FROM traces FINAL WHERE {conditions.started_in_range}"
        f" ORDER BY start_ns DESC, trace_id DESC LIMIT {wanted.limit + 1}",
        conditions.parameters,
    )
    keys, more = keys[: wanted.limit], len(keys) > wanted.limit
    if not keys:
        return Page(items=[], next_cursor=None)
    chosen = {"starts": [k["start_ns"] for k in keys], "ids": [k["trace_id"] for k in keys]}
    in_page = "trace_id IN {ids:Array(FixedString(32))}"
    rows = store.rows(
        f"SELECT {SUMMARY_COLUMNS} FROM traces FINAL WHERE start_ns IN {{starts:Array(Int64)}}"
        f" AND {in_page} AND NOT withdrawn ORDER BY start_ns DESC, trace_id DESC",
        chosen,
    )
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
    cursor = _cursor(keys[-1]["start_ns"], keys[-1]["trace_id"]) if more else None
    return Page(items=items, next_cursor=cursor)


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
