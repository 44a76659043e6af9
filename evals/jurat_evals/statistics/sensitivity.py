"""The smallest drop in pass rate that a suite would probably have caught."""

from collections.abc import Sequence
from math import comb
from statistics import NormalDist

import numpy as np

from jurat_evals.statistics.gate import SUITE_LEVEL

POWER = 0.8
_SIMULATIONS = 400
_HALVINGS = 8


def smallest_drop(rates: Sequence[float], trials: int, comparisons: int = 1) -> float | None:
    """For a drop spread over all cases, from these pass rates. None if none would be caught.

    It simulates the suite test, by that test's normal approximation.
    """
    distinct, counts = np.unique(np.round(rates, 3), return_counts=True)
    bar = NormalDist().inv_cdf(1 - SUITE_LEVEL / comparisons)
    base, candidate = np.divmod(np.arange((trials + 1) ** 2), trials + 1)
    passes = base + candidate
    # The variance of the candidate's passes in a case, if its trials were dealt out afresh.
    variance = passes * (2 * trials - passes) / (4 * (2 * trials - 1))

    def power(kept: float) -> float:
        random = np.random.default_rng(0)
        cases = sum(
            random.multinomial(
                count,
                np.outer(_binomial(trials, rate), _binomial(trials, rate * kept)).ravel(),
                _SIMULATIONS,
            )
            for rate, count in zip(distinct, counts, strict=True)
        )
        shortfall = cases @ (base - candidate) / 2 - 0.5
        return float(np.mean((shortfall > 0) & (shortfall >= bar * np.sqrt(cases @ variance))))

    if not rates or power(0) < POWER:
        return None
    caught, missed = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (caught + missed) / 2
        caught, missed = (middle, missed) if power(middle) >= POWER else (caught, middle)
    return float(np.mean(rates)) * (1 - caught)


def _binomial(trials: int, rate: float) -> list[float]:
    return [comb(trials, n) * rate**n * (1 - rate) ** (trials - n) for n in range(trials + 1)]
