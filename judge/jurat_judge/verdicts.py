"""What a judge says."""

from dataclasses import dataclass
from typing import Literal

ClaimVerdict = Literal["supported", "contradicted", "unsupported", "uncertain"]
Verdict = Literal["faithful", "unfaithful", "uncertain", "no_claims", "no_evidence", "unscored"]


@dataclass(frozen=True)
class Quote:
    """Character offsets into the text of one entry of the evidence."""

    evidence: int
    start: int
    end: int


@dataclass(frozen=True)
class Claim:
    """The quotes of an uncertain claim are only the nearest text."""

    text: str
    verdict: ClaimVerdict
    score: float
    quotes: tuple[Quote, ...] = ()


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    judge: str
    score: float | None = None
    claims: tuple[Claim, ...] = ()
    reason: str = ""
