"""What is kept of a run: its plan, and its trials. Everything else is worked out from these."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from jurat_evals.statistics.intervals import Estimate
from jurat_evals.suites.cases import Case

Side = Literal["base", "candidate"]
# A trial is `answered` until it has been scored, and `missing` if it could not be.
TrialState = Literal["answered", "passed", "failed", "missing"]
Outcome = Literal["passed", "failed", "no_regression", "regression", "could_not_measure"]
RunStatus = Literal["running", "finished", "interrupted", "stopped"]


@dataclass(frozen=True)
class Subject:
    """One version of the agent."""

    version: int
    # Where it came from: "working copy", "stored", a git ref with its commit, or a URL.
    source: str


@dataclass(frozen=True)
class Plan:
    suite: str
    agent: str
    cases: list[Case]
    # An eval has only a candidate.
    subjects: dict[Side, Subject]
    trials: int
    # The backend that scores Near and Faithful cases, by its full name.
    judge: str = ""
    # Whether the other cases' answers are also judged for faithfulness, for the report.
    judges_every_answer: bool = False
    frozen: bool = False
    # Agents that one command compares share one allowance of false alarms.
    comparisons: int = 1

    @property
    def is_diff(self) -> bool:
        return "base" in self.subjects

    @property
    def size(self) -> int:
        """Its trials, without the extra ones that confirm a finding."""
        return len(self.cases) * len(self.subjects) * self.trials


class Slot(NamedTuple):
    """Numbers from the plan's `trials` upward are the extra trials that confirm a finding."""

    case: str
    side: Side
    number: int


@dataclass(frozen=True)
class ToolUse:
    tool: str
    arguments: str = ""


@dataclass(frozen=True)
class Trial:
    slot: Slot
    state: TrialState
    trace_id: str = ""
    # None if the agent gave none. Long ones are cut here once scored, and are whole in the trace.
    answer: str | None = None
    reason: str = ""
    score: float | None = None
    # A judge decided it, and judges slip.
    is_judged: bool = False
    verdict: str | None = None
    tools: list[ToolUse] = field(default_factory=list)
    # None where the agent sent no model calls, or their cost is not known in full.
    cost_usd: float | None = None
    judge_cost_usd: float = 0.0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    duration_ms: float | None = None
    steps: int | None = None

    @property
    def is_scored(self) -> bool:
        return self.state in ("passed", "failed")

    @property
    def can_be_scored(self) -> bool:
        """The agent's run has ended, with an answer or a failure of its own."""
        return self.state == "answered" or self.answer is not None


@dataclass(frozen=True)
class Progress:
    done: int = 0
    planned: int = 0
    missing: int = 0
    # The agent's and the judge's, with the attempts that were given up.
    spent_usd: float = 0.0
    concurrency: int = 0


@dataclass(frozen=True)
class RunFacts:
    id: str
    suite: str
    agent: str
    subjects: dict[Side, Subject]
    started: datetime
    status: RunStatus
    progress: Progress
    # Why it was stopped.
    problem: str = ""
    cost_is_lower_bound: bool = False


@dataclass(frozen=True)
class Summary:
    """What a list shows of a run that has ended."""

    outcome: Outcome
    reason: str
    pass_rates: dict[Side, Estimate | None]
    cases: int
