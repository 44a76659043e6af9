"""Asks Claude whether two answers say the same."""

from pathlib import Path

from pydantic import BaseModel

from jurat_judge.backend import AssessmentError
from jurat_judge.claude.caller import Bill, Caller, Task
from jurat_judge.claude.fences import fenced
from jurat_judge.verdicts import Sameness


class _Reply(BaseModel):
    reason: str
    score: float


_TASK = Task(Path(__file__).with_name("sameness.md").read_text("utf-8"), _Reply)


def sameness(caller: Caller, expected: str, answer: str, prompt: str, bill: Bill) -> Sameness:
    texts = {"prompt": prompt, "expected": expected, "answer": answer}
    reply = caller.ask(_TASK, fenced([(name, "", text) for name, text in texts.items()]), bill)
    if not 0 <= reply.score <= 1:
        raise AssessmentError(f"Claude gave a score of {reply.score}, outside 0 to 1")
    return Sameness(reply.score, reply.reason, float(bill.dollars))
