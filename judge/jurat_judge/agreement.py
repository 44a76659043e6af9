"""How well a judge agrees with people, and the faithfulness rate once its errors are taken out."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance

LEAST_DRAWN_LABELS = 50

# What each verdict adds to the judge's own rate of faithful answers.
BELIEFS = {"faithful": 1.0, "uncertain": 0.5, "unfaithful": 0.0}

_Z = NormalDist().inv_cdf(0.975)

# How often each verdict met each label. True labels a faithful answer.
Outcomes = Counter[tuple[str, bool]]


@dataclass(frozen=True)
class Rate:
    """With its 95% interval, and the number of answers behind it."""

    value: float
    low: float
    high: float
    answers: int

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%}, of {self.answers:,})"


@dataclass(frozen=True)
class Agreement:
    """A rate is None until there is an answer to take it of."""

    labels: int
    # Of the unfaithful answers that it decided, those that it caught.
    sensitivity: Rate | None
    # Of the faithful answers that it decided, those that it passed.
    specificity: Rate | None
    undecided: Rate | None


def wilson(hits: float, answers: int) -> Rate | None:
    if not answers:
        return None
    share, pull = hits / answers, _Z**2 / answers
    spread = _Z * math.sqrt(share * (1 - share) / answers + pull / (4 * answers))
    low, high = ((share + pull / 2 + sign * spread) / (1 + pull) for sign in (-1, 1))
    return Rate(share, min(_share(low), share), max(_share(high), share), answers)


def agreement(outcomes: Outcomes) -> Agreement:
    """An answer in which the judge saw no claim has passed."""
    passed = {
        label: outcomes["faithful", label] + outcomes["no_claims", label] for label in (False, True)
    }
    caught, accused = outcomes["unfaithful", False], outcomes["unfaithful", True]
    decided = caught + accused + sum(passed.values())
    return Agreement(
        outcomes.total(),
        wilson(caught, caught + passed[False]),
        wilson(passed[True], passed[True] + accused),
        wilson(outcomes.total() - decided, outcomes.total()),
    )


def judged_rate(verdicts: Counter[str]) -> Rate | None:
    believed = sum(belief * verdicts[verdict] for verdict, belief in BELIEFS.items())
    return wilson(believed, sum(verdicts[verdict] for verdict in BELIEFS))


def corrected_rate(verdicts: Counter[str], drawn: Outcomes) -> Rate | None:
    """Prediction-powered: the judge's rate, moved by its mean error on labels drawn at random."""
    gaps = [label - BELIEFS[verdict] for verdict, label in drawn.elements() if verdict in BELIEFS]
    judged = judged_rate(verdicts)
    if judged is None or len(gaps) < LEAST_DRAWN_LABELS:
        return None
    # Without these two a judge that made no error in the sample would be given no interval.
    padded = [*gaps, 1, -1]
    scatter = sum(verdicts[v] * (belief - judged.value) ** 2 for v, belief in BELIEFS.items())
    error = math.sqrt(variance(padded) / len(padded) + scatter / judged.answers**2)
    # Student's t, to within 0.002 from 50 labels up.
    spread = error * (_Z + (_Z**3 + _Z) / (4 * (len(padded) - 1)))
    centre = judged.value + fmean(padded)
    rates = (judged.value + fmean(gaps), centre - spread, centre + spread)
    value, low, high = map(_share, rates)
    return Rate(value, low, high, len(gaps))


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
