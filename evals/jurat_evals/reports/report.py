"""All that a run found, as data. It is the JSON report, and the other formats are made from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jurat.figures import counted
from jurat_evals.records import (
    Outcome,
    Plan,
    RunFacts,
    Side,
    ToolUse,
    Trial,
)
from jurat_evals.results import CaseOutcome, Results, count
from jurat_evals.statistics import metrics
from jurat_evals.statistics.metrics import Metric
from jurat_evals.statistics.sensitivity import smallest_drop
from jurat_evals.suites.cases import Case, CaseType, Scope

# The worst first.
_OUTCOMES: list[Outcome] = ["regression", "failed", "could_not_measure", "no_regression", "passed"]


@dataclass(frozen=True)
class SideReport:
    """The answer, reason, score and tools are those of one trial, which shows the outcome best."""

    passes: int
    trials: int
    missing: int
    answer: str | None
    reason: str
    score: float | None
    tools: list[ToolUse]
    trace_id: str
    trace_ids: list[str]


@dataclass(frozen=True)
class CaseReport:
    id: str
    agent: str
    prompt: str
    expected: str
    type: CaseType
    scope: Scope
    outcome: CaseOutcome
    base: SideReport | None
    candidate: SideReport


@dataclass(frozen=True)
class UnrecordedCall:
    """Only one side made it, so the other had left no result for it, and it ran live."""

    side: Side
    tool: str
    arguments: str
    times: int


@dataclass(frozen=True, kw_only=True)
class Report(RunFacts):
    # None while it runs.
    outcome: Outcome | None
    reason: str
    trials_a_case: int
    judge: str
    cost_usd: float
    judge_cost_usd: float
    metrics: list[Metric]
    # Of the suite test.
    p_value: float | None
    smallest_visible_drop: float | None
    # A unified diff for each of the agent's files that changed.
    changes: dict[str, str]
    # None unless the evidence was frozen.
    unrecorded_calls: list[UnrecordedCall] | None
    cases: list[CaseReport]

    @property
    def is_diff(self) -> bool:
        return "base" in self.subjects


def overall(reports: Sequence[Report]) -> Outcome:
    return min((report.outcome or "could_not_measure" for report in reports), key=_OUTCOMES.index)


def build(run: RunFacts, plan: Plan, trials: Sequence[Trial], changes: dict[str, str]) -> Report:
    results = Results(plan, trials)
    cases = [_case(results, case) for case in plan.cases]
    outcome: Outcome | None = None
    if run.status == "finished":
        outcome, reason = results.outcome, _reason(results, cases)
    elif run.status == "running":
        reason = ""
    else:
        outcome, reason = "could_not_measure", run.problem or "The run was interrupted."
    is_gated = outcome in ("regression", "no_regression")
    base_counts = (count(results.planned(case.id, "base")) for case in results.gated)
    rates = [found.rate for found in base_counts if found.trials]
    return Report(
        **vars(run),
        outcome=outcome,
        reason=reason,
        trials_a_case=plan.trials,
        judge=plan.judge,
        cost_usd=run.progress.spent_usd,
        judge_cost_usd=sum(trial.judge_cost_usd for trial in trials),
        metrics=_metrics(results, is_gated),
        p_value=results.decision.p_value if is_gated else None,
        smallest_visible_drop=(
            smallest_drop(rates, plan.trials, plan.comparisons) if is_gated else None
        ),
        changes=changes,
        unrecorded_calls=_unrecorded(trials) if plan.frozen else None,
        cases=cases,
    )


def _reason(results: Results, cases: list[CaseReport]) -> str:
    if results.gap:
        causes = (
            f"The {name}, on {case.id}: {side.reason}"
            for case in cases
            for name, side in (
                ("base", case.base),
                ("candidate" if case.base else "agent", case.candidate),
            )
            if side and side.reason and (side.answer is None or not side.trials)
        )
        return f"{results.gap} {next(causes, '')}".strip()
    if results.outcome == "regression":
        broken = results.decision.broken
        reasons = [f"Broken, and confirmed by fresh trials: {', '.join(broken)}."] if broken else []
        if results.decision.suite_dropped:
            reasons.append("The pass rate fell by more than chance would explain.")
        return " ".join(reasons)
    if not results.gated:
        return "No case has the scope Fail, so none could fail the suite."
    if results.outcome == "no_regression":
        has_passes = any(case.base and case.base.passes for case in cases if case.scope == "fail")
        return "" if has_passes else "The base passes no case, so there was nothing to break."
    failed = Counter(case.scope for case in cases if case.outcome == "failed")
    passed = sum(case.outcome in ("passed", "flaky") for case in cases)
    warnings = f", with {counted(failed['warn'], 'warning')}" if failed["warn"] else ""
    return f"{passed:,} of {counted(len(cases), 'case')} passed{warnings}."


def _metrics(results: Results, is_gated: bool) -> list[Metric]:
    plan, found = results.plan, []
    for name in metrics.NAMES:
        # The pass rate is that of the cases which the gate sees.
        cases = (results.gated or plan.cases) if name == "pass_rate" else plan.cases
        base, candidate = (
            {case.id: results.planned(case.id, side) for case in cases if side in plan.subjects}
            for side in ("base", "candidate")
        )
        metric = metrics.measure(name, base, candidate)
        if not is_gated:
            metric = replace(metric, direction=None)
        elif name == "pass_rate":
            metric = replace(metric, direction=results.direction)
        found.append(metric)
    return found


def _case(results: Results, case: Case) -> CaseReport:
    outcome = results.outcome_of(case)
    base, candidate = (results.trials(case.id, side) for side in ("base", "candidate"))
    has_failure = any(trial.state == "failed" for trial in candidate)
    shows_failure = has_failure and outcome != "better"
    return CaseReport(
        case.id,
        results.plan.agent,
        case.prompt,
        case.expected,
        case.type,
        case.scope,
        outcome,
        _side(base, "passed" if shows_failure else "failed") if results.plan.is_diff else None,
        _side(candidate, "failed" if shows_failure else "passed"),
    )


def _side(trials: list[Trial], telling: str) -> SideReport:
    done = [trial for trial in trials if trial.state != "answered"]
    shown = min(done, key=lambda t: (t.state != telling, not t.is_scored), default=None)
    return SideReport(
        *count(done),
        missing=sum(trial.state == "missing" for trial in done),
        answer=shown.answer if shown else None,
        reason=shown.reason if shown else "",
        score=shown.score if shown else None,
        tools=shown.tools if shown else [],
        trace_id=shown.trace_id if shown else "",
        trace_ids=[trial.trace_id for trial in done if trial.trace_id],
    )


def _unrecorded(trials: Sequence[Trial]) -> list[UnrecordedCall]:
    calls = Counter((trial.slot.side, use) for trial in trials for use in trial.tools)
    return [
        UnrecordedCall(side, use.tool, use.arguments, times)
        for (side, use), times in calls.most_common()
        if ("base", use) not in calls or ("candidate", use) not in calls
    ]
