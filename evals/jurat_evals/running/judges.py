"""The judges of a run."""

import json
from collections.abc import Callable
from typing import TypeVar

from jurat.errors import UnavailableError
from jurat_collector.queries.detail import TraceContent
from jurat_evals.suites.cases import Case
from jurat_judge import Judge, Judgement
from jurat_judge.verdicts import Sameness

Finding = TypeVar("Finding", Judgement, Sameness)


class TrialJudge:
    """One that always says the same of the same content is asked about it once."""

    def __init__(self, judge: Judge, *, is_deterministic: bool) -> None:
        self.name = judge.backend.name
        self.concurrency = judge.backend.concurrency
        self._judge = judge
        self._is_deterministic = is_deterministic
        self._judgements: dict[int, Judgement] = {}
        self._samenesses: dict[int, Sameness] = {}
        self._problem = ""

    def check(self, answer: str, content: TraceContent, *, told_alone: bool = False) -> Judgement:
        """With `told_alone`, the instructions stand in for the evidence that the run lacks."""
        evidence = [entry.model_dump(exclude={"span_id"}) for entry in content.evidence]
        if told_alone:
            evidence = [{"result": content.instructions or "Nothing was looked up."}]
        question, instructions = content.question, "" if told_alone else content.instructions
        is_partial = content.evidence_is_partial
        return self._asked(
            self._judgements,
            [answer, evidence, question, instructions, is_partial],
            lambda: self._judge.check(
                answer,
                evidence,
                question=question,
                instructions=instructions,
                evidence_is_partial=is_partial,
            ),
            self._judge.unscored,
        )

    def compare(self, case: Case, answer: str) -> Sameness:
        return self._asked(
            self._samenesses,
            [case.expected, answer, case.prompt],
            lambda: self._judge.compare(case.expected, answer, prompt=case.prompt),
            lambda problem: Sameness(None, problem),
        )

    def _asked(
        self,
        known: dict[int, Finding],
        content: object,
        ask: Callable[[], Finding],
        failure: Callable[[str], Finding],
    ) -> Finding:
        if (key := hash(json.dumps(content))) in known:
            return known[key]
        try:
            found = failure(self._problem) if self._problem else ask()
        except UnavailableError as error:
            # The model cannot be had, and each further try would wait for the network again.
            self._problem = str(error)
            return failure(self._problem)
        if self._is_deterministic:
            known[key] = found
        return found
