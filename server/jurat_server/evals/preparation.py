"""Works out what a command is to run, and refuses what it cannot before anything is spent."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from jurat import trial_ids
from jurat.errors import UsageError
from jurat_evals.records import Plan, Progress, RunFacts, Side
from jurat_evals.running.judges import TrialJudge
from jurat_evals.running.scoring import Scorer
from jurat_evals.statistics import gate
from jurat_evals.suites.cases import Case
from jurat_evals.suites.suite import SUFFIXES, Suite, find_suite, load_suite
from jurat_runtime.workspace.source import FileError, suggestion
from jurat_server.evals.options import EvalOptions
from jurat_server.evals.sides import Runnable, Sides
from jurat_server.judges import Judges
from jurat_server.settings import Judging, Places
from jurat_server.state.state import State

_MOST_TRIALS = 1_000_000


@dataclass(frozen=True)
class Prepared:
    facts: RunFacts
    plan: Plan
    sides: Mapping[Side, Runnable]
    scorer: Scorer
    batch: str


def suite_named(workspace: Path, name: str) -> Suite:
    """A command also takes the path of a file."""
    is_file = Path(name).suffix.lower() in SUFFIXES and Path(name).is_file()
    return load_suite(Path(name) if is_file else find_suite(workspace, name))


def prepare(
    places: Places, suite: Suite, options: EvalOptions, state: State, stack: ExitStack
) -> list[Prepared]:
    """One run for each of the suite's agents."""
    cases, names = _chosen(suite, options.cases), [options.agent] if options.agent else suite.agents
    resolver = Sides(places.workspace, state.versions, stack)
    judges = Judges(places, Judging(claude_model=options.claude_model), foreground=True)
    refs: dict[Side, str] = {} if options.base is None else {"base": options.base}
    refs["candidate"] = options.candidate
    planned = []
    for name in names:
        sides = {side: resolver.resolve(name, ref) for side, ref in refs.items()}
        _check(sides, options)
        scorer = _scorer(cases, sides["candidate"], options, judges)
        plan = Plan(
            suite.name,
            sides["candidate"].agent.name,
            cases,
            {side: runnable.subject for side, runnable in sides.items()},
            options.trials or (1 if options.base is None else gate.trials_for(len(cases))),
            scorer.judge.name if scorer.judge else "",
            scorer.reporter is not None,
            options.frozen,
            len(names),
        )
        if plan.size > _MOST_TRIALS:
            raise UsageError(f"That is over {_MOST_TRIALS:,} trials: split the suite.")
        planned.append((plan, sides, scorer))
    plans = [plan for plan, *_ in planned]
    batch, earlier = _to_resume(plans, options, state) if options.resume else ("", {})
    facts = [earlier.get(plan.agent) or _new_facts(plan, options) for plan in plans]
    return [
        Prepared(run, *rest, batch or facts[0].id) for run, rest in zip(facts, planned, strict=True)
    ]


def _chosen(suite: Suite, ids: tuple[str, ...]) -> list[Case]:
    if not suite.cases:
        raise FileError(suite.path, suite.table.header.start + 1, "the suite has no cases.")
    known = [case.id for case in suite.cases]
    if unknown := set(ids) - set(known):
        name = min(unknown)
        raise UsageError(f"{suite.name} has no case `{name}`: {suggestion(name, known[:50])}")
    return [case for case in suite.cases if not ids or case.id in ids]


def _check(sides: Mapping[Side, Runnable], options: EvalOptions) -> None:
    if options.frozen and any(side.agent.is_outside for side in sides.values()):
        raise UsageError("An outside agent calls its tools itself, so --frozen cannot hold them.")
    addresses = [side.url or side.agent.url for side in sides.values()]
    if len(addresses) == 2 and addresses[0] and addresses[0] == addresses[1]:
        raise UsageError(
            f"Both sides would call {addresses[0]}, so no change could show:"
            " serve the base elsewhere, and give its URL as --base."
        )


def _scorer(cases: list[Case], candidate: Runnable, options: EvalOptions, judges: Judges) -> Scorer:
    if options.judge == "off":
        if needy := [c.id for c in cases if c.type in ("near", "faithful") and c.scope == "fail"]:
            raise UsageError(f"The case {needy[0]} needs a judge, and the judge is off.")
        return Scorer(None, None)
    agent = candidate.agent
    uses_claude = not agent.is_outside or "claude" in agent.model
    is_judged = any(case.type in ("near", "faithful") for case in cases)
    asks_claude = is_judged and (
        options.judge == "claude" or (options.judge == "auto" and uses_claude)
    )
    local = None
    if options.faithfulness or (is_judged and not asks_claude):
        local = TrialJudge(judges.of("local"), is_deterministic=True)
    judge = TrialJudge(judges.for_trials(), is_deterministic=False) if asks_claude else local
    return Scorer(judge if is_judged else None, local if options.faithfulness else None)


def _to_resume(
    plans: list[Plan], options: EvalOptions, state: State
) -> tuple[str, dict[str, RunFacts]]:
    """The last such command, and its runs by agent. An agent that it never reached has none."""
    runs, by_agent = state.eval_runs, {plan.agent: plan for plan in plans}
    alike = (
        run
        for run in runs.newest(plans[0].suite)
        if options.run_id in ("", run.id) and run.agent in by_agent
        if _same(runs.plan(run.id), by_agent[run.agent])
    )
    batches = [(runs.options(run.id).batch, run) for run in islice(alike, len(plans))]
    if not batches:
        raise UsageError(
            f"There is no earlier run of {plans[0].suite} with these cases, versions and options:"
            " leave out --resume to start afresh."
        )
    found = [run for batch, run in batches if batch == batches[0][0]]
    if running := [run.id for run in found if run.status == "running"]:
        raise UsageError(f"Run {running[0]} is still running.")
    return batches[0][0], {run.agent: run.facts for run in found}


def _new_facts(plan: Plan, options: EvalOptions) -> RunFacts:
    return RunFacts(
        options.run_id or trial_ids.new_run_id(),
        plan.suite,
        plan.agent,
        plan.subjects,
        datetime.now(UTC),
        "running",
        Progress(planned=plan.size),
    )


def _same(earlier: Plan, plan: Plan) -> bool:
    return replace(earlier, comparisons=plan.comparisons) == plan
