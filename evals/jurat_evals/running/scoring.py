"""Scores one trial from its answer and its trace."""

import json
import re
from dataclasses import dataclass, replace

from jurat_collector.queries.detail import TraceContent
from jurat_evals.records import ToolUse, Trial
from jurat_evals.running.judges import TrialJudge
from jurat_evals.suites.cases import NEAR_THRESHOLD, Case
from jurat_judge import Judgement
from jurat_judge.verdicts import ACCUSATIONS

_KEPT_CHARACTERS = 20_000
_KEPT_ARGUMENTS = 300
_KEPT_TOOLS = 100
_NO_SPANS = "The agent sent no spans of its work, so its {} cannot be checked."


@dataclass(frozen=True)
class _Check:
    # None if it could not be made.
    passed: bool | None
    reason: str = ""
    score: float | None = None
    is_judged: bool = False
    cost_usd: float = 0.0
    judgement: Judgement | None = None


@dataclass(frozen=True)
class Scorer:
    # For Near and Faithful cases.
    judge: TrialJudge | None
    # For the faithfulness of all other answers, which is only reported.
    reporter: TrialJudge | None

    def needs_a_judge(self, case: Case, content: TraceContent) -> bool:
        return case.type in ("near", "faithful") or bool(self.reporter and content.evidence)

    def score(
        self, case: Case, trial: Trial, content: TraceContent
    ) -> tuple[Trial, Judgement | None]:
        """A trial with no answer has already failed, and only gets its figures."""
        if trial.answer is None:
            return _with_figures(replace(trial, state="failed"), content), None
        check = _tools(case, content) or self._answer(case, trial.answer, content)
        judgement = check.judgement
        if case.type != "faithful" and self.reporter and content.evidence:
            judgement = self.reporter.check(trial.answer, content)
        scored = replace(
            trial,
            state="missing" if check.passed is None else "passed" if check.passed else "failed",
            # A trial that could not be scored is scored again when the run resumes.
            answer=trial.answer[: None if check.passed is None else _KEPT_CHARACTERS],
            reason=check.reason,
            score=check.score,
            is_judged=check.is_judged,
            verdict=judgement.verdict if judgement else None,
            judge_cost_usd=trial.judge_cost_usd + check.cost_usd,
        )
        return _with_figures(scored, content), judgement if content.evidence else None

    def _answer(self, case: Case, answer: str, content: TraceContent) -> _Check:
        if case.type == "tools":
            return _Check(True)
        if case.type == "exact":
            same = _lines(answer) == _lines(case.expected)
            return _Check(same, "" if same else "The answer is not exactly the expected one.")
        if case.type == "contains":
            holds = contains(answer, case.expected)
            return _Check(holds, "" if holds else f"The answer does not contain: {case.expected}")
        if not self.judge:
            return _Check(None, f"A {case.type.title()} case needs a judge, and it is off.")
        if case.type == "faithful":
            return _faithful(self.judge, case, answer, content)
        found = self.judge.compare(case, answer)
        threshold = NEAR_THRESHOLD if case.threshold is None else case.threshold
        passed = None if found.score is None else found.score >= threshold
        return _Check(passed, found.reason, found.score, True, found.cost_usd)


def contains(answer: str, expected: str) -> bool:
    """Letter case and spacing aside. A number must be whole: 12 is not in 120, nor in 12.5."""
    wanted = " ".join(expected.casefold().split())
    before = r"(?<!\d)(?<!\d[.,])" if wanted[:1].isdigit() else ""
    after = r"(?!\d)(?!,\d{3})(?!\.0*[1-9])" if wanted[-1:].isdigit() else ""
    return bool(re.search(before + re.escape(wanted) + after, " ".join(answer.casefold().split())))


def _lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


def _tools(case: Case, content: TraceContent) -> _Check | None:
    """None if the expectations are met."""
    if case.tools and not content.branches:
        return _Check(None, _NO_SPANS.format("tools"))
    called = {tool.casefold() for tool in content.tools}
    for expectation in case.tools:
        # A tool may be named as the agent's file names it, with its module.
        name = expectation.removeprefix("!")
        was_called = not called.isdisjoint({name.casefold(), name.rpartition(":")[2].casefold()})
        if was_called == expectation.startswith("!"):
            fault = "called {}, which it must not" if was_called else "did not call {}"
            return _Check(False, f"The agent {fault.format(name)}.")
    return None


def _faithful(judge: TrialJudge, case: Case, answer: str, content: TraceContent) -> _Check:
    if not content.branches:
        return _Check(None, _NO_SPANS.format("evidence"))
    has_evidence = any(entry.result.strip() for entry in content.evidence)
    if not has_evidence and content.evidence_is_partial:
        return _Check(None, "The agent's spans hold no content, so there is no evidence to check.")
    if not answer.strip():
        return _Check(False, "The answer is empty.")
    judgement = judge.check(answer, content, told_alone=not has_evidence)
    accused = [claim for claim in judgement.claims if claim.verdict in ACCUSATIONS]
    passed: bool | None = not accused
    reason = " ".join(f"{claim.verdict.capitalize()}: {claim.text}" for claim in accused[:3])
    if judgement.verdict == "unscored":
        passed, reason = None, judgement.reason
    elif judgement.verdict == "uncertain":
        reason = "The judge could not confirm every claim, and found none wrong."
    if passed and (1 if judgement.score is None else judgement.score) < (case.threshold or 0):
        passed, reason = False, reason or "The weakest claim scores below the threshold."
    return _Check(passed, reason, judgement.score, True, judgement.cost_usd, judgement)


def _with_figures(trial: Trial, content: TraceContent) -> Trial:
    usage = content.usage
    tools = [
        ToolUse(entry.tool, _arguments(entry.arguments)) for entry in content.evidence[:_KEPT_TOOLS]
    ]
    return replace(
        trial,
        tools=tools or [ToolUse(tool) for tool in content.tools],
        cost_usd=usage.cost_usd if usage.model_calls and not usage.cost_is_lower_bound else None,
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        duration_ms=content.duration_ms,
        steps=usage.model_calls or None,
    )


def _arguments(given: object) -> str:
    """Equal arguments are equal text."""
    text = (
        given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, sort_keys=True)
    )
    return text[:_KEPT_ARGUMENTS]
