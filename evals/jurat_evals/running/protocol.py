"""What the runner and an agent's process say to each other, as one JSON object on each line."""

from dataclasses import dataclass, field
from typing import Literal

# `failed` is the agent's fault. The rest are not: a rate limit, an outage, a wrong key or address,
# and a process that was `lost` with several trials in it.
Ending = Literal["answered", "failed", "busy", "unavailable", "timed_out", "misconfigured", "lost"]


@dataclass(frozen=True)
class Setup:
    agent: str
    version: int
    digest: str
    # Where this version's `.agents/` and code are, and what its file tools read.
    code: str
    files: str
    # The working copy.
    origin: str
    # The top of the repository, in the working copy and in this version.
    origin_top: str
    code_top: str
    data: str
    collector: str
    suite: str
    project: str
    timeout_seconds: float
    confine_tools: bool
    # The folder of frozen tool results, if the run has one.
    recordings: str = ""
    # Stands in for the address in the agent's file.
    url: str = ""


@dataclass(frozen=True)
class Request:
    trace_id: str
    case: str
    prompt: str


@dataclass(frozen=True)
class Reply:
    trace_id: str
    ending: Ending
    answer: str | None = None
    problem: str = ""
    # A process that is killed never ends its root span.
    has_trace: bool = True


def timed_out(trace_id: str, seconds: float, *, has_trace: bool = True) -> Reply:
    problem = f"There was no answer in {seconds:g} s: raise --timeout."
    return Reply(trace_id, "timed_out", None, problem, has_trace)


@dataclass(frozen=True)
class Notice:
    """The first says that the agent has loaded, or why not. Any other tells of a rate limit."""

    problem: str = ""
    notes: list[str] = field(default_factory=list)
