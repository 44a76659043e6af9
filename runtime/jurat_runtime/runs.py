"""One run of any agent: its root span, and how it ended."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from jurat import attributes
from jurat.errors import JuratError
from jurat.recording import AgentRun, Recorder, encodable
from jurat_runtime.workspace.agents import Agent

RunStatus = Literal["succeeded", "failed", "limited", "cancelled"]
Answerer = Callable[[str], Awaitable[str]]


@dataclass(frozen=True)
class Run:
    trace_id: str
    status: RunStatus
    answer: str | None = None
    # Why it did not succeed.
    problem: JuratError | None = None


class LimitError(JuratError):
    pass


async def recorded(
    agent: Agent,
    answerer: Answerer,
    recorder: Recorder,
    prompt: str,
    *,
    session: str | None = None,
    user: str | None = None,
    labels: Mapping[str, str] | None = None,
) -> Run:
    """Cancelling the task ends the run, which is then returned as cancelled."""
    prompt = encodable(prompt)
    with AgentRun(recorder, agent.name, agent.version, session, user) as span:
        span.span.set_attributes(labels or {})
        span.set_input(prompt)
        try:
            run = Run(span.trace_id, "succeeded", encodable(await answerer(prompt)))
            span.set_output(run.answer)
        except asyncio.CancelledError:
            run = Run(span.trace_id, "cancelled", problem=JuratError("The run was cancelled."))
        except LimitError as limit:
            run = Run(span.trace_id, "limited", problem=limit)
        except JuratError as problem:
            run = Run(span.trace_id, "failed", problem=problem)
        span.span.set_attribute(attributes.RUN_STATUS, run.status)
        if run.problem:
            span.fail(str(run.problem), run.status)
        return run
