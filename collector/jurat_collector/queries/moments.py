"""The sums from which a version's figures in production, and their errors, are worked out."""

from dataclasses import dataclass

from jurat_collector.queries.filters import COST, DURATION_MS, Conditions, TraceFilter
from jurat_collector.store.connection import Store

_PRICED = "NOT has(`calls.unpriced`, 1) AND NOT has(`calls.lacks_usage`, 1)"
_HAS_CALLS = "notEmpty(`calls.failed`)"
# Each figure is a ratio of two sums over traces.
_RATIOS = {
    "pass_rate": ("status = 'ok'", "1"),
    "faithfulness": (
        "(verdict = 'faithful') + 0.5 * (verdict = 'uncertain')",
        "verdict IN ('faithful', 'uncertain', 'unfaithful')",
    ),
    "cost_usd": (f"toFloat64({COST}) * ({_PRICED})", f"{_PRICED} AND {_HAS_CALLS}"),
    "cache_hit_rate": ("arraySum(`calls.cache_read_tokens`)", "arraySum(`calls.input_tokens`)"),
    "latency_ms": (DURATION_MS, "1"),
    "steps": ("length(`calls.failed`)", _HAS_CALLS),
}


@dataclass(frozen=True)
class Moments:
    """Sums over sessions, each of which has a numerator y and a denominator x."""

    sessions: int
    y: float
    x: float
    yy: float
    xy: float
    xx: float


def moments(store: Store, wanted: TraceFilter) -> dict[str, Moments]:
    """The turns of a session are alike, so it is one observation. So is a trace that has none."""
    conditions = Conditions(wanted)
    sums = ", ".join(
        f"toFloat64(sum({y})) AS y_{name}, toFloat64(sum({x})) AS x_{name}"
        for name, (y, x) in _RATIOS.items()
    )
    totals = ", ".join(
        f"[countIf(x_{n} > 0) * 1.0, sum(y_{n}), sum(x_{n}),"
        f" sum(y_{n} * y_{n}), sum(x_{n} * y_{n}), sum(x_{n} * x_{n})] AS {n}"
        for n in _RATIOS
    )
    row = store.rows(
        f"SELECT {totals} FROM (SELECT {sums} FROM {conditions.with_verdicts('*')}"
        " WHERE status != 'incomplete'"
        " GROUP BY xxh3(if(session = '', toString(trace_id), session)))",
        conditions.parameters,
    )[0]
    return {name: Moments(int(row[name][0]), *row[name][1:]) for name in _RATIOS}
