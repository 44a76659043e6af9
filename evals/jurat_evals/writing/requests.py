"""What Claude is asked to write: new cases, and better instructions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, Literal

from pydantic import BaseModel, BeforeValidator

from jurat.errors import JuratError, UnavailableError, UsageError
from jurat_evals.reports.report import Report
from jurat_evals.suites.cases import Case
from jurat_judge.backend import AssessmentError, Quotation
from jurat_judge.claude.caller import Bill, Caller, Reply, Task
from jurat_judge.claude.fences import fenced
from jurat_runtime.workspace.agents import Agent

MOST_DRAFTS = 50
_TOKENS_A_DRAFT = 120
_MOST_EXAMPLES = 40
_MOST_FAILURES = 20
_SHOWN_CHARACTERS = 2000


class _Draft(BaseModel):
    id: str
    kind: Annotated[
        Literal["typical", "edge", "decline"], BeforeValidator(lambda k: str(k).lower())
    ]
    prompt: str
    expected: str
    tools: list[str]


class Drafts(BaseModel):
    cases: list[_Draft]


class Refinement(BaseModel):
    reason: str
    instructions: str


_DRAFT = Task(Path(__file__).with_name("draft.md").read_text("utf-8"), Drafts)
_REFINE = Task(Path(__file__).with_name("refine.md").read_text("utf-8"), Refinement)


@dataclass(frozen=True)
class Request(Generic[Reply]):
    """Is priced first, and sent only if the user then wants it."""

    task: Task[Reply]
    content: str
    reply_tokens: int

    def estimate(self, caller: Caller) -> Quotation:
        return caller.estimate(self.task, self.content, self.reply_tokens)

    def send(self, caller: Caller) -> tuple[Reply, float]:
        """With what it cost."""
        bill = Bill()
        try:
            reply = caller.ask(self.task, self.content, bill, self.reply_tokens)
        except AssessmentError as error:
            kind = UnavailableError if error.worth_retrying else JuratError
            raise kind(f"{str(error).rstrip('.')}.") from None
        return reply, float(bill.dollars)


def drafting(agent: Agent, existing: Sequence[Case], count: int) -> Request[Drafts]:
    pieces = [*_described(agent), *_prompts("existing", [case.prompt for case in existing])]
    return Request(_DRAFT, f"{fenced(pieces)}\nWrite {count} cases.", count * _TOKENS_A_DRAFT)


def drafted_cases(drafts: Drafts, agent: Agent) -> list[Case]:
    """They only warn, until a person has read them and changed their scope."""
    known = set(_tool_names(agent))
    return [
        Case(
            id=f"{draft.kind}-{'-'.join(re.findall(r'[a-z0-9]+', draft.id.lower())[:4])}".strip(
                "-"
            ),
            prompt=draft.prompt.strip(),
            expected=draft.expected.strip(),
            type="near" if draft.expected.strip() else "faithful",
            scope="warn",
            tools=tuple(tool for tool in draft.tools if tool.removeprefix("!") in known),
        )
        for draft in drafts.cases[:MOST_DRAFTS]
        if draft.prompt.strip()
    ]


def refining(agent: Agent, report: Report) -> Request[Refinement]:
    if agent.is_outside:
        raise UsageError(f"{agent.name} is an outside agent, so it has no instructions here.")
    failed = [case for case in report.cases if case.candidate.passes < case.candidate.trials]
    if not failed:
        raise UsageError(f"No case failed in run {report.id}, so there is nothing to mend.")
    pieces = _described(agent)
    for number, case in enumerate(failed[:_MOST_FAILURES], 1):
        side = case.candidate
        texts = {
            "prompt": case.prompt,
            "expected": f"({case.type}) {case.expected}",
            "calls": "\n".join(f"{use.tool} {use.arguments}" for use in side.tools),
            "answer": side.answer or "",
            "failure": side.reason,
        }
        pieces += [(tag, f' case="{number}"', t[:_SHOWN_CHARACTERS]) for tag, t in texts.items()]
    passed = [c.prompt for c in report.cases if c.candidate.passes == c.candidate.trials > 0]
    content = fenced([*pieces, *_prompts("handled", passed)])
    return Request(_REFINE, content, len(agent.instructions) // 3 + 300)


def _described(agent: Agent) -> list[tuple[str, str, str]]:
    texts = {
        "description": agent.description,
        "instructions": agent.instructions,
        "context": agent.context,
        "tools": ", ".join(_tool_names(agent)),
    }
    return [(tag, "", text) for tag, text in texts.items() if text]


def _tool_names(agent: Agent) -> list[str]:
    return [tool.rpartition(":")[2] for tool in agent.tools]


def _prompts(tag: str, prompts: Sequence[str]) -> list[tuple[str, str, str]]:
    return [(tag, "", prompt[:300]) for prompt in prompts[-_MOST_EXAMPLES:]]
