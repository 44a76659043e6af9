"""95% intervals over cases. A case's trials are alike, so each case counts once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from jurat_judge.agreement import wilson

_FLIPS = 4000
_FLIPS_AT_ONCE = 200


@dataclass(frozen=True)
class Estimate:
    """It has no interval where there is too little to give one."""

    value: float
    low: float | None = None
    high: float | None = None

    def within(self, least: float, most: float = math.inf) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))

    def from_log_ratio(self) -> "Estimate":
        """As a relative change: 0.1 is a tenth more."""
        ends = (None if end is None else math.expm1(min(end, 50)) for end in (self.low, self.high))
        return Estimate(math.expm1(self.value), *ends)

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0


def spread(error: float, observations: float, level: float = 0.05) -> float:
    # Slow to import, and every command's server loads this file.
    from scipy.special import stdtrit

    return error * float(stdtrit(observations - 1, 1 - level / 2))


def share(hits: float, observations: int) -> Estimate:
    rate = wilson(hits, observations)
    return Estimate(rate.value, rate.low, rate.high) if rate else Estimate(0)


def mean(values: Sequence[float]) -> Estimate:
    centre = fmean(values)
    if len(values) < 2:
        return Estimate(centre)
    reach = spread(float(np.std(values, ddof=1)) / math.sqrt(len(values)), len(values))
    return Estimate(centre, centre - reach, centre + reach)


def padded_mean(differences: Sequence[float]) -> Estimate:
    """With two made-up cases, +1 and -1. Without them, equal results would claim certainty."""
    value, padded = fmean(differences), mean([*differences, 1, -1])
    return Estimate(value, min(padded.low or 0, value), max(padded.high or 0, value))


def sign_flip_p_value(differences: Sequence[float]) -> float:
    """Two-sided: how often the sum is as large when each case's two versions may swap."""
    values = np.array([difference for difference in differences if abs(difference) > 1e-12])
    random, as_large = np.random.default_rng(0), 0
    for _ in range(_FLIPS // _FLIPS_AT_ONCE):
        signs = random.integers(0, 2, (_FLIPS_AT_ONCE, len(values)), np.int8) * 2 - 1
        as_large += int(np.sum(np.abs(signs @ values) >= abs(values.sum()) - 1e-12))
    return (as_large + 1) / (_FLIPS + 1)
