"""How a suite is to be run."""

from dataclasses import dataclass
from typing import Literal

from jurat.defaults import CLAUDE_MODEL
from jurat.errors import UsageError

JudgeChoice = Literal["auto", "local", "claude", "off"]


@dataclass(frozen=True)
class EvalOptions:
    suite: str
    # Empty for the suite's own agents.
    agent: str = ""
    # A git ref, a stored version or a URL. An eval has no base, and "" is the working copy.
    base: str | None = None
    candidate: str = ""
    cases: tuple[str, ...] = ()
    trials: int | None = None
    concurrency: int = 8
    max_cost_usd: float | None = None
    timeout_seconds: float = 300
    judge: JudgeChoice = "auto"
    claude_model: str = CLAUDE_MODEL
    faithfulness: bool = False
    frozen: bool = False
    trust_tools: bool = False
    resume: bool = False
    project: str = ""
    # Where an agent behind HTTP sends its spans, if no server is running.
    port: int = 4318
    span_wait_seconds: float = 6
    # The id to give a new run, or the run to resume.
    run_id: str = ""
    # Kept with a run: the id of the first run of the command that began it.
    batch: str = ""

    def __post_init__(self) -> None:
        limits = {
            "--trials": (1, 1 if self.trials is None else self.trials, 100),
            "--concurrency": (1, self.concurrency, 256),
            "--max-cost": (0, self.max_cost_usd or 0, 10**6),
            "--timeout": (0.01, self.timeout_seconds, 86_400),
            "--span-wait": (0, self.span_wait_seconds, 600),
        }
        for option, (least, value, most) in limits.items():
            if not least <= value <= most:
                raise UsageError(f"{option} must be from {least:,} to {most:,}.")
        if self.base == "":
            raise UsageError("--base is empty: name a git ref or a stored version.")
