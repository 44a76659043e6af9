"""Tokens and cost, in total and by group."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, computed_field

from jurat_collector.queries.filters import Conditions, TraceFilter, moment
from jurat_collector.store.connection import Row, Store

Group = Literal[
    "day", "hour", "project", "agent", "version", "session", "user", "status",
    "model", "provider", "subagent",
]  # fmt: skip
CALL_GROUPS = {"model": "calls.model", "provider": "calls.provider", "subagent": "calls.agent"}

# Each figure of a Usage that is summed over model calls, and the column that it comes from.
SUMMED = {
    "input_tokens": "input_tokens",
    "cache_read_tokens": "cache_read_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "output_tokens": "output_tokens",
    "reasoning_tokens": "reasoning_tokens",
    "cost_usd": "cost",
    "unpriced_calls": "unpriced",
    "calls_without_usage": "lacks_usage",
    "failed_calls": "failed",
}
# The same figures for each row of `traces`.
TRACE_USAGE = {
    "spans": "spans",
    "traces": "1",
    "model_calls": "length(`calls.failed`)",
    **{name: f"arraySum(`calls.{column}`)" for name, column in SUMMED.items()},
}


def _split(values: Any) -> Any:
    listed = [values] if isinstance(values, str) else values
    return list(dict.fromkeys(n.strip() for value in listed for n in value.split(",") if n.strip()))


class GroupedFilter(TraceFilter):
    group_by: Annotated[list[Group], BeforeValidator(_split)] = Field(
        [], description=f"Any of {', '.join(get_args(Group))}, separated by commas."
    )


class Usage(BaseModel):
    spans: int = 0
    traces: int = 0
    model_calls: int = Field(default=0, description="Failed ones too.")
    input_tokens: int = Field(default=0, description="Cache reads and writes included.")
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = Field(default=0, description="Reasoning included.")
    reasoning_tokens: int = 0
    cost_usd: float = 0
    unpriced_calls: int = Field(
        default=0, description="Calls with usage, to a model with no known price."
    )
    calls_without_usage: int = Field(
        default=0, description="Billed calls whose counts were not all sent."
    )
    failed_calls: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cost_is_lower_bound(self) -> bool:
        return bool(self.unpriced_calls or self.calls_without_usage)


class UsageRow(Usage):
    """Also has one key for each group."""

    model_config = ConfigDict(extra="allow")


class UsageReport(BaseModel):
    total: Usage
    rows: list[UsageRow]


def usage_of(row: Mapping[str, Any], prefix: str = "") -> Usage:
    return Usage(**{name: row[prefix + name] for name in TRACE_USAGE})


def group_key(group: Group, time_column: str) -> str:
    """Days and hours are numbers until `group_label` writes them out."""
    if group in ("day", "hour"):
        return f"intDiv({time_column}, {_seconds(group)}000000000)"
    return CALL_GROUPS.get(group, group)


def group_label(group: Group, key: Any) -> str:
    if group not in ("day", "hour"):
        return str(key)
    start = moment(int(key) * _seconds(group) * 10**9)
    return start.date().isoformat() if group == "day" else f"{start:%Y-%m-%dT%H}:00:00Z"


def calls_from(conditions: Conditions, wanted: TraceFilter, columns: Iterable[str]) -> str:
    """The FROM and WHERE of a query with a row for each model call in the range."""
    joined = ", ".join(
        f"calls.{column}" for column in dict.fromkeys([*columns, "start_ns", "model"])
    )
    models = conditions.bind(wanted.model, "Array(String)")
    return (
        f"FROM (SELECT * FROM traces FINAL WHERE {conditions.active_in_range}) ARRAY JOIN {joined}"
        " WHERE calls.start_ns >= {since:Int64} AND calls.start_ns < {until:Int64}"
        + (f" AND calls.model IN {models}" if wanted.model else "")
    )


def report(store: Store, wanted: GroupedFilter) -> UsageReport:
    """A call counts on the day it started, and a trace with its spans on the day that it did."""
    groups, conditions = wanted.group_by, Conditions(wanted)
    by_call = any(group in CALL_GROUPS for group in groups)
    keys = [f"k{index}" for index in range(len(groups))]

    def select(key_sql: Sequence[str], figures: Mapping[str, str], of_calls: int) -> str:
        columns = [f"toString({sql}) AS {key}" for key, sql in zip(keys, key_sql, strict=True)]
        columns += [f"{figures.get(name, '0')} AS sum_{name}" for name in TRACE_USAGE]
        return f"SELECT {of_calls} AS of_calls, {', '.join(columns)}"

    call_keys = [group_key(group, "calls.start_ns") for group in groups]
    call_figures = {name: f"sum(calls.{column})" for name, column in SUMMED.items()}
    call_figures["model_calls"] = "count()"
    if by_call:
        call_figures |= {"spans": "sum(calls.spans)", "traces": "uniqExact(xxh3(trace_id))"}
    trace_keys = ["''" if by_call else group_key(group, "start_ns") for group in groups]
    columns = [*SUMMED.values(), "spans", "provider", "agent"]
    # One statement, so that both halves see the same traces.
    found = store.rows(
        f"{select(call_keys, call_figures, 1)} {calls_from(conditions, wanted, columns)}"
        f"{_grouped(call_keys)} UNION ALL "
        f"{select(trace_keys, {'spans': 'sum(spans)', 'traces': 'count()'}, 0)}"
        f" FROM traces FINAL WHERE {conditions.started_in_range}"
        f"{_grouped([] if by_call else trace_keys)}",
        conditions.parameters,
    )
    total: Row = dict.fromkeys(TRACE_USAGE, 0)
    rows: dict[tuple[str, ...], Row] = {}
    for part in found:
        figures = {name: part[f"sum_{name}"] for name in TRACE_USAGE}
        if groups and (part["of_calls"] or not by_call):
            labels = tuple(group_label(g, part[key]) for g, key in zip(groups, keys, strict=True))
            _add(rows.setdefault(labels, dict.fromkeys(TRACE_USAGE, 0)), figures)
        _add(total, figures | {"spans": 0, "traces": 0} if part["of_calls"] else figures)
    return UsageReport(
        total=Usage(**total),
        rows=[
            UsageRow.model_validate({**dict(zip(groups, labels, strict=True)), **rows[labels]})
            for labels in sorted(rows)
        ],
    )


def _add(sums: Row, figures: Row) -> None:
    for name, figure in figures.items():
        sums[name] += figure


def _grouped(keys: Sequence[str]) -> str:
    return f" GROUP BY {', '.join(keys)}" if keys else ""


def _seconds(group: Group) -> int:
    return 86_400 if group == "day" else 3_600
