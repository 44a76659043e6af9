"""Runs, errors, cost, latency and verdicts over time."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from jurat_collector.queries import costs
from jurat_collector.queries.costs import Cost
from jurat_collector.queries.filters import (
    DURATION_MS,
    Conditions,
    TraceFilter,
    moment,
    nanoseconds,
)
from jurat_collector.queries.usage import calls_from
from jurat_collector.store.connection import Row, Store

_MINUTES = (1, 5, 15, 30, 60, 180, 360, 720, 1440, 7 * 1440, 30 * 1440, 365 * 1440, 3650 * 1440)
_MOST_BUCKETS = 48
_MOST_CHANGES = 50
_CLOCK_SKEW_NS = 300 * 10**9
_RUN_FIGURES = (
    "count() AS runs, countIf(status = 'error') AS errors,"
    f" quantileExactInclusiveOrNull(0.5)({DURATION_MS}) AS p50_ms,"
    f" quantileExactInclusiveOrNull(0.95)({DURATION_MS}) AS p95_ms,"
    " countIf(verdict = 'faithful') AS faithful, countIf(verdict = 'uncertain') AS uncertain,"
    " countIf(verdict = 'unfaithful') AS unfaithful"
)


class Period(BaseModel):
    start: datetime
    end: datetime
    runs: int = 0
    errors: int = 0
    p50_ms: float | None = None
    p95_ms: float | None = None
    faithful: int = 0
    uncertain: int = 0
    unfaithful: int = 0
    cost: Cost = Cost()


class VersionChange(BaseModel):
    at: datetime = Field(description="Its first trace.")
    agent: str
    version: str


class Series(BaseModel):
    whole: Period
    buckets: list[Period] = Field(description="In UTC. The first and the last may be cut short.")
    version_changes: list[VersionChange]


def bounded(store: Store, wanted: TraceFilter) -> TraceFilter:
    """With an open range closed around its traces."""
    conditions, now = Conditions(wanted), nanoseconds(datetime.now(UTC))
    seen = store.rows(
        "SELECT minOrNull(start_ns) AS first, max(end_ns) AS last FROM traces FINAL"
        f" WHERE {conditions.started_in_range}",
        conditions.parameters,
    )[0]
    since = nanoseconds(wanted.since) if wanted.since else seen["first"] or now
    last = max(seen["last"], since) + 1000
    if wanted.since:
        # A sender's clock may be a little ahead of ours, but "since Monday" does not mean 2100.
        last = max(min(last, now + _CLOCK_SKEW_NS), now)
    until = nanoseconds(wanted.until) if wanted.until else last
    return wanted.model_copy(update={"since": moment(since), "until": moment(max(until, since))})


def period(store: Store, wanted: TraceFilter) -> Period:
    """`wanted` has both ends."""
    conditions = Conditions(wanted)
    row = store.rows(f"SELECT {_RUN_FIGURES} {_runs(conditions)}", conditions.parameters)[0]
    start, end = (moment(conditions.parameters[key]) for key in ("since", "until"))
    return Period(start=start, end=end, cost=costs.total(store, wanted), **row)


def series(store: Store, wanted: TraceFilter) -> Series:
    conditions = Conditions(wanted := bounded(store, wanted))
    since, until = conditions.parameters["since"], conditions.parameters["until"]
    steps = (minutes * 60 * 10**9 for minutes in _MINUTES)
    step = next(step for step in steps if until - since <= step * _MOST_BUCKETS)

    def by_bucket(time: str, figures: str, source: str) -> dict[int, Row]:
        sql = f"SELECT intDiv({time}, {step}) AS bucket, {figures} {source} GROUP BY bucket"
        return {row.pop("bucket"): row for row in store.rows(sql, conditions.parameters)}

    runs = by_bucket("start_ns", _RUN_FIGURES, _runs(conditions))
    spent = by_bucket(
        "calls.start_ns", costs.FIGURES, calls_from(conditions, wanted, costs.COLUMNS)
    )
    buckets = [
        Period(
            start=moment(max(number * step, since)),
            end=moment(min((number + 1) * step, until)),
            cost=Cost(**spent.get(number, {})),
            **runs.get(number, {}),
        )
        for number in range(since // step, (until - 1) // step + 1)
    ]
    changes = _version_changes(store, wanted)
    return Series(whole=period(store, wanted), buckets=buckets, version_changes=changes)


def _runs(conditions: Conditions) -> str:
    return f"FROM {conditions.with_verdicts('start_ns, end_ns, status')}"


def _version_changes(store: Store, wanted: TraceFilter) -> list[VersionChange]:
    """An agent's first version is no change."""
    conditions = Conditions(wanted)
    rows = store.rows(
        "SELECT first, agent, version FROM (SELECT agent, version, min(start_ns) AS first,"
        " row_number() OVER (PARTITION BY agent ORDER BY first) AS number FROM traces FINAL"
        f" WHERE {conditions.at_any_time} AND version != '' GROUP BY agent, version)"
        " WHERE number > 1 AND first >= {since:Int64} AND first < {until:Int64}"
        f" ORDER BY first DESC LIMIT {_MOST_CHANGES}",
        conditions.parameters,
    )
    return [VersionChange(at=moment(row.pop("first")), **row) for row in reversed(rows)]
