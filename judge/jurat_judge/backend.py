"""What the judge asks of a backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from jurat_judge.claims import Statement
from jurat_judge.sources import Source
from jurat_judge.verdicts import Claim, ErrorRates, Sameness


@dataclass(frozen=True)
class Assessment:
    # One for each statement, in order. None where it turned out to state no fact.
    claims: Sequence[Claim | None]
    cost_usd: float = 0.0


@dataclass(frozen=True)
class Quotation:
    """What a request to a model would cost."""

    model: str
    likely_usd: float
    most_usd: float


class AssessmentError(Exception):
    """This answer could not be judged. Others may be."""

    def __init__(self, reason: str, *, worth_retrying: bool = False) -> None:
        super().__init__(reason)
        self.worth_retrying = worth_retrying
        self.cost_usd = 0.0


class Backend(Protocol):
    @property
    def name(self) -> str:
        """Changes with anything that could change a verdict."""

    @property
    def error_rates(self) -> ErrorRates | None: ...

    @property
    def concurrency(self) -> int:
        """How many answers are worth assessing at once."""

    def assess(self, statements: Sequence[Statement], sources: Sequence[Source]) -> Assessment: ...

    def compare(self, expected: str, answer: str, prompt: str) -> Sameness: ...
