"""Cost split by the kind of token, with what caching saved."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from jurat_collector.queries.filters import Conditions, TraceFilter
from jurat_collector.queries.usage import SUMMED, Usage, calls_from, group_key, group_label
from jurat_collector.store.connection import Row, Store

_READ, _WRITTEN = "calls.cache_read_tokens", "calls.cache_write_tokens"
_SPLIT = {
    "fresh_input_usd": f"(calls.input_tokens - {_READ} - {_WRITTEN}) * calls.input_rate",
    "cache_write_usd": f"{_WRITTEN} * calls.write_rate",
    "cache_read_usd": f"{_READ} * calls.read_rate",
    "output_usd": "calls.output_tokens * calls.output_rate",
    "saved_usd": f"{_READ} * (calls.input_rate - calls.read_rate)"
    f" - {_WRITTEN} * (calls.write_rate - calls.input_rate)",
}
_SUMS = {name: f"calls.{column}" for name, column in SUMMED.items()} | _SPLIT
COLUMNS = [*SUMMED.values(), "input_rate", "read_rate", "write_rate", "output_rate", "spans"]
FIGURES = ", ".join(
    [
        "count() AS model_calls, uniqExact(xxh3(trace_id)) AS traces, sum(calls.spans) AS spans",
        *(f"sum({sql}) AS {name}" for name, sql in _SUMS.items()),
    ]
)


class CostFilter(TraceFilter):
    by: Literal["model", "agent", "version", "project", "user", "session", "day"] = "model"
    limit: int = Field(100, ge=1, le=1000)


class Cost(Usage):
    """Its `traces` and `spans` are those that have model calls."""

    fresh_input_usd: float = 0
    cache_write_usd: float = 0
    cache_read_usd: float = 0
    output_usd: float = 0
    saved_usd: float = Field(
        default=0, description="Against no caching. Below zero if writes went unread."
    )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def other_usd(self) -> float:
        """Web searches, fees for each request, and traces that are still to be read."""
        split = self.fresh_input_usd + self.cache_write_usd + self.cache_read_usd + self.output_usd
        return rest if (rest := self.cost_usd - split) > self.cost_usd * 1e-9 else 0


class CostRow(Cost):
    name: str
    agent: str = Field(description="Set for a version, which belongs to one.")


class CostReport(BaseModel):
    total: Cost
    rows: list[CostRow] = Field(description="The dearest first, or by day the latest.")
    rows_left_out: int


def report(store: Store, wanted: CostFilter) -> CostReport:
    conditions = Conditions(wanted)
    source = calls_from(conditions, wanted, COLUMNS)
    key, agent = group_key(wanted.by, "calls.start_ns"), "agent" if wanted.by == "version" else "''"
    rows = store.rows(
        f"SELECT {key} AS label, {agent} AS owner, count() OVER () AS groups, {FIGURES} {source}"
        f" GROUP BY label, owner ORDER BY {'label' if wanted.by == 'day' else 'cost_usd'} DESC,"
        f" label LIMIT {wanted.limit}",
        conditions.parameters,
    )
    return CostReport(
        total=total(store, wanted),
        rows=[_row(row, wanted) for row in rows],
        rows_left_out=rows[0]["groups"] - len(rows) if rows else 0,
    )


def total(store: Store, wanted: TraceFilter) -> Cost:
    conditions = Conditions(wanted)
    sql = f"SELECT {FIGURES} {calls_from(conditions, wanted, COLUMNS)}"
    return Cost(**store.rows(sql, conditions.parameters)[0])


def _row(row: Row, wanted: CostFilter) -> CostRow:
    return CostRow(**row, name=group_label(wanted.by, row["label"]), agent=row["owner"])
