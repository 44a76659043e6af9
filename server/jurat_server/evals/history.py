"""Reports on stored runs."""

from collections.abc import Sequence

from jurat_evals.records import Plan, RunFacts, Side, Summary, Trial
from jurat_evals.reports import report
from jurat_evals.reports.report import Report
from jurat_evals.statistics.intervals import Estimate
from jurat_server.state.state import State


def stored_report(state: State, run_id: str) -> Report:
    runs = state.eval_runs
    return report_of(state, runs.get(run_id).facts, runs.plan(run_id), runs.trials(run_id))


def report_of(state: State, facts: RunFacts, plan: Plan, trials: Sequence[Trial]) -> Report:
    numbers = [subject.version for subject in plan.subjects.values()]
    changes = state.versions.changes(plan.agent, *numbers) if plan.is_diff else {}
    return report.build(facts, plan, trials, changes)


def summary_of(found: Report) -> Summary:
    metric = next(metric for metric in found.metrics if metric.name == "pass_rate")
    rates: dict[Side, Estimate | None] = {"base": metric.base, "candidate": metric.candidate}
    return Summary(found.outcome or "could_not_measure", found.reason, rates, len(found.cases))
