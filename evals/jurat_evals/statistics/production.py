"""The same six figures for two versions' live traffic, which is not paired and not controlled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from jurat_collector.queries.moments import Moments
from jurat_evals.statistics import intervals
from jurat_evals.statistics.intervals import Estimate
from jurat_evals.statistics.metrics import (
    CLEAR_LEVEL,
    NAMES,
    RELATIVE,
    SHARES,
    Metric,
    Name,
    direction_of,
)

# With fewer sessions, skewed figures such as cost make any interval too narrow to act on.
LEAST_SESSIONS = 20


@dataclass(frozen=True)
class ProductionDiff:
    agent: str
    base: str
    candidate: str
    base_traces: int
    candidate_traces: int
    # `pass_rate` is here the share of runs that ended without an error.
    metrics: list[Metric]
    # A unified diff for each file that changed, if both are stored versions.
    changes: dict[str, str]
    outcome: Literal["observational"] = "observational"


def compare(base: Mapping[str, Moments], candidate: Mapping[str, Moments]) -> list[Metric]:
    return [_metric(name, base[name], candidate[name]) for name in NAMES]


def _metric(name: Name, base: Moments, candidate: Moments) -> Metric:
    levels = _level(name, base), _level(name, candidate)
    sessions = min(base.sessions, candidate.sessions)
    if sessions < 2 or (name in RELATIVE and not (base.y and candidate.y)):
        return Metric(name, *levels)
    (old, old_error), (new, new_error) = _ratio(name, base), _ratio(name, candidate)
    if name in RELATIVE:
        value, error = math.log(new / old), math.hypot(old_error / old, new_error / new)
    else:
        value, error = new - old, math.hypot(old_error, new_error)
    reach = intervals.spread(error, sessions)
    change = Estimate(value, value - reach, value + reach)
    is_clear = abs(value) > intervals.spread(error, sessions, CLEAR_LEVEL) + 1e-9
    if name in SHARES:
        change = change.within(-1, 1)
    return Metric(
        name,
        *levels,
        change.from_log_ratio() if name in RELATIVE else change,
        direction_of(name, value) if is_clear and sessions >= LEAST_SESSIONS else None,
        is_too_early=sessions < LEAST_SESSIONS,
    )


def _ratio(name: Name, sums: Moments) -> tuple[float, float]:
    """With its standard error, which allows for the turns of a session being alike."""
    ratio, sessions = sums.y / sums.x, sums.sessions
    scatter = max(sums.yy - 2 * ratio * sums.xy + ratio**2 * sums.xx, 0)
    if name in ("pass_rate", "faithfulness"):
        # As if one more session had passed and one had failed: a clean record is no certainty.
        scatter += (ratio**2 + (1 - ratio) ** 2) * (sums.x / sessions) ** 2
    return ratio, math.sqrt(scatter * sessions / (sessions - 1)) / sums.x


def _level(name: Name, sums: Moments) -> Estimate | None:
    if sums.sessions < 2:
        return Estimate(sums.y / sums.x) if sums.sessions else None
    ratio, error = _ratio(name, sums)
    reach = intervals.spread(error, sums.sessions)
    return Estimate(ratio, ratio - reach, ratio + reach).within(
        0, 1 if name in SHARES else math.inf
    )
