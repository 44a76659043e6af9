"""What a judge says."""

from dataclasses import dataclass
from typing import Literal

ClaimVerdict = Literal["supported", "contradicted", "unsupported", "uncertain"]
Verdict = Literal["faithful", "unfaithful", "uncertain", "no_claims", "no_evidence", "unscored"]
# An index into the evidence, or something that the agent was told.
SourceKey = int | Literal["question", "instructions"]

ACCUSATIONS = ("contradicted", "unsupported")


@dataclass(frozen=True)
class Quote:
    """Character offsets into the text of one source."""

    evidence: SourceKey
    start: int
    end: int


@dataclass(frozen=True)
class Claim:
    """The quotes of an unsupported or uncertain claim are only the nearest text."""

    text: str
    verdict: ClaimVerdict
    score: float
    quotes: tuple[Quote, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class ErrorRates:
    """Shares of whole answers, as measured on the data that `measured_on` names."""

    false_alarms: float
    misses: float
    undecided: float
    measured_on: str


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    judge: str
    score: float | None = None
    claims: tuple[Claim, ...] = ()
    reason: str = ""
    # Unscored for a reason that passes, such as an outage or a spent budget.
    worth_retrying: bool = False
    cost_usd: float = 0.0
    # None for a judge whose errors have not been measured.
    error_rates: ErrorRates | None = None


@dataclass(frozen=True)
class Sameness:
    """How nearly an answer says what was expected, from 0 to 1. None if that could not be told."""

    score: float | None
    reason: str
    cost_usd: float = 0.0
