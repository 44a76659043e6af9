"""Decides whether a candidate is worse than its base.

Two exact tests share the allowance: one for a drop across the suite, and one for a single broken
case. Between equal versions, one or the other fires at most 4.5% of the time.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SUITE_LEVEL = 0.025
BROKEN_LEVEL = 0.02
MOST_SUSPECTS = 3
FRESH_TRIALS = 8


class Count(NamedTuple):
    passes: int
    trials: int

    @property
    def rate(self) -> float:
        return self.passes / self.trials


class Pair(NamedTuple):
    base: Count
    candidate: Count

    @property
    def is_measured(self) -> bool:
        return bool(self.base.trials and self.candidate.trials)

    @property
    def drop(self) -> float:
        return self.base.rate - self.candidate.rate

    def swapped(self) -> "Pair":
        return Pair(self.candidate, self.base)


@dataclass(frozen=True)
class Decision:
    # The chance of so few passes between equal versions.
    p_value: float
    suite_dropped: bool
    broken: list[str]

    @property
    def is_regression(self) -> bool:
        return self.suite_dropped or bool(self.broken)


def trials_for(cases: int) -> int:
    return 5 if cases < 30 else 3


def p_value(pairs: Iterable[Pair]) -> float:
    """One-sided, over every way of dealing each case's trials to the two versions.

    With one case this is Fisher's exact test, and with one trial a version it is McNemar's.
    """
    chances, surplus = np.ones(1), 0
    for base, candidate in pairs:
        passes = base.passes + candidate.passes
        least, own = _hypergeometric(base.trials + candidate.trials, passes, candidate.trials)
        surplus += candidate.passes - least
        if len(own) > 1:
            chances = np.convolve(chances, own)
    return min(float(chances[: surplus + 1].sum()), 1.0)


def suspects(pairs: Mapping[str, Pair]) -> list[str]:
    """The cases that get fresh trials: those whose pass rate fell furthest, by half or more."""
    fallen = [case for case, pair in pairs.items() if pair.is_measured and pair.drop >= 0.5 - 1e-9]
    return sorted(fallen, key=lambda case: (-pairs[case].drop, case))[:MOST_SUSPECTS]


def decide(pairs: Mapping[str, Pair], fresh: Mapping[str, Pair], comparisons: int = 1) -> Decision:
    """`fresh` has each suspect's new trials alone: those that made it a suspect would mislead."""
    chance = p_value(pairs.values())
    level = BROKEN_LEVEL / comparisons / max(len(fresh), 1)
    broken = [case for case, pair in fresh.items() if p_value([pair]) <= level]
    return Decision(chance, chance <= SUITE_LEVEL / comparisons, broken)


@cache
def _hypergeometric(trials: int, passes: int, dealt: int) -> tuple[int, NDArray[np.float64]]:
    """The fewest passes that `dealt` trials can hold, and the chance of each number from there."""
    counts = range(max(dealt - (trials - passes), 0), min(dealt, passes) + 1)
    ways = [comb(passes, count) * comb(trials - passes, dealt - count) for count in counts]
    return counts.start, np.array([way / comb(trials, dealt) for way in ways])
