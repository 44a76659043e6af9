"""The six figures that a diff compares, from its trials."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from jurat_evals.records import Trial
from jurat_evals.statistics import intervals
from jurat_evals.statistics.intervals import Estimate
from jurat_judge.agreement import BELIEFS

Name = Literal["pass_rate", "faithfulness", "cost_usd", "cache_hit_rate", "latency_ms", "steps"]
Direction = Literal["better", "worse"]

_VALUES: dict[Name, Callable[[Trial], float | None]] = {
    "pass_rate": lambda trial: trial.state == "passed",
    "faithfulness": lambda trial: BELIEFS.get(trial.verdict or ""),
    "cost_usd": lambda trial: trial.cost_usd,
    "cache_hit_rate": lambda t: t.cache_read_tokens / t.input_tokens if t.input_tokens else None,
    "latency_ms": lambda trial: trial.duration_ms,
    "steps": lambda trial: trial.steps,
}
NAMES = tuple(_VALUES)
SHARES = ("pass_rate", "faithfulness", "cache_hit_rate")
RELATIVE = ("cost_usd", "latency_ms")
# Six looks at pure noise would find something a quarter of the time, so each must be stricter.
CLEAR_LEVEL = 0.05 / len(NAMES)
# Each side has a process of its own, and a busy machine can slow all of one's trials this much.
_LEAST_LATENCY_MS = 200


@dataclass(frozen=True)
class Metric:
    name: Name
    base: Estimate | None = None
    candidate: Estimate | None = None
    # Relative for cost and latency, where 0.1 is a tenth more. Otherwise the difference.
    change: Estimate | None = None
    # None unless the change is more than noise would make.
    direction: Direction | None = None
    # In production: there are too few sessions for any direction to be given.
    is_too_early: bool = False


def direction_of(name: Name, change: float) -> Direction:
    return "better" if (change > 0) == (name in SHARES) else "worse"


def measure(
    name: Name, base: Mapping[str, Sequence[Trial]], candidate: Mapping[str, Sequence[Trial]]
) -> Metric:
    """Both are by case. With a base, only the cases that have the figure on both sides count."""
    before, after = _case_means(name, base), _case_means(name, candidate)
    if not base:
        return Metric(name, candidate=_level(name, list(after.values())))
    pairs = [(before[case], after[case]) for case in before if case in after]
    levels = _level(name, [old for old, _ in pairs]), _level(name, [new for _, new in pairs])
    if name in RELATIVE:
        differences = [math.log(new / old) for old, new in pairs if old > 0 and new > 0]
    else:
        differences = [new - old for old, new in pairs]
    if not differences:
        return Metric(name, *levels)
    if name in RELATIVE:
        change = intervals.mean(differences).from_log_ratio()
    else:
        change = (intervals.mean if name == "cache_hit_rate" else intervals.padded_mean)(
            differences
        )
    is_clear = change.excludes_zero and intervals.sign_flip_p_value(differences) <= CLEAR_LEVEL
    if name == "latency_ms":
        is_clear &= abs(fmean(new - old for old, new in pairs)) >= _LEAST_LATENCY_MS
    return Metric(
        name,
        *levels,
        change.within(-1, 1) if name in SHARES else change,
        direction_of(name, change.value) if is_clear else None,
    )


def _case_means(name: Name, by_case: Mapping[str, Sequence[Trial]]) -> dict[str, float]:
    values = {
        case: [v for t in trials if t.is_scored and (v := _VALUES[name](t)) is not None]
        for case, trials in by_case.items()
    }
    return {case: fmean(found) for case, found in values.items() if found}


def _level(name: Name, means: list[float]) -> Estimate | None:
    if not means:
        return None
    if name in ("pass_rate", "faithfulness"):
        return intervals.share(sum(means), len(means))
    return intervals.mean(means).within(0, 1 if name in SHARES else math.inf)
