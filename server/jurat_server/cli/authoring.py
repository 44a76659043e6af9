"""`jurat add-case`, `jurat draft` and `jurat refine`."""

import sys
from dataclasses import asdict, replace
from urllib.parse import quote

import typer

from jurat.errors import UsageError
from jurat.figures import cost, counted, dollars
from jurat_evals.suites import adding
from jurat_evals.suites.adding import suite_or_new
from jurat_evals.suites.cases import Case
from jurat_evals.writing.from_trace import case_from
from jurat_judge.backend import Quotation
from jurat_server.cli import output
from jurat_server.cli.versions import patch_text
from jurat_server.client import connect
from jurat_server.data_directory import DataDirectory
from jurat_server.evals import authoring
from jurat_server.judges import Judges
from jurat_server.settings import Judging, Places
from jurat_server.state.state import State


def add_case(places: Places, name: str, trace_id: str, as_json: bool) -> None:
    with connect(places) as api:
        trace = api.get(f"traces/{quote(trace_id, safe='')}", attributes=False)
    suite = suite_or_new(places.workspace, name, trace["agent"])
    output.tell(
        f"This costs nothing. Each trial of the case will cost about {cost(trace['usage'])}."
    )
    added = adding.add_cases(suite, [case_from(trace)])
    fields = {"file": str(suite.path), "cases": [asdict(case) for case in added]}
    output.result(as_json, fields, f"Added to {suite.path}:\n{_described(added[0])}")


def draft_cases(
    places: Places, name: str, agent: str, count: int, model: str, agreed: bool, as_json: bool
) -> None:
    author = _author(places, State(DataDirectory(places.data)), name, agent, model)
    _agree(f"Drafting {counted(count, 'case')}", author.drafting_estimate(count), agreed)
    drafted = author.draft(count)
    # Read afresh, as the file may have been edited while Claude wrote.
    suite = suite_or_new(places.workspace, name, author.agent.name)
    added = adding.add_cases(suite, drafted.cases)
    said = (
        f"Added {counted(len(added), 'case')} to {suite.path}, for {dollars(drafted.cost_usd)}."
        " They only warn: read each, and clear its Scope to let it fail the suite."
    )
    fields = {"file": str(suite.path), **asdict(replace(drafted, cases=added))}
    output.result(as_json, fields, "\n".join([*map(_described, added), said]))


def refine_instructions(
    places: Places, name: str, agent: str, model: str, agreed: bool, as_json: bool
) -> None:
    state = State(DataDirectory(places.data))
    author = _author(places, state, name, agent, model)
    _agree("Refining the instructions", author.refining_estimate(), agreed)
    proposal = author.refine()
    base, version = proposal.base, proposal.version
    lines = [proposal.reason, patch_text(proposal.changes, base, version)]
    if proposal.changes:
        lines.append(
            f"This cost {dollars(proposal.cost_usd)}. It is stored as v{version}, and no file has"
            f" changed.\n  Test it:  jurat diff {name} --base {base} --candidate {version}"
            f"\n  Take it:  jurat versions {proposal.agent} --restore {version}"
        )
    output.result(as_json, asdict(proposal), "\n\n".join(filter(None, lines)))


def _author(places: Places, state: State, suite: str, agent: str, model: str) -> authoring.Author:
    judges = Judges(places, Judging(claude_model=model))
    return authoring.Author(places.workspace, state, judges, suite, agent)


def _agree(job: str, estimate: Quotation, agreed: bool) -> None:
    output.tell(
        f"{job} with {estimate.model} will cost about {dollars(estimate.likely_usd)},"
        f" and at most {dollars(estimate.most_usd)}."
    )
    if not agreed and not (sys.stdin.isatty() and typer.confirm("Go on?", err=True)):
        raise UsageError("Nothing was spent. Add --yes to go on without being asked.")


def _described(case: Case) -> str:
    expected = f"\n    Expected: {case.expected}" if case.expected else ""
    return f"  {case.id} ({case.type.title()}): {case.prompt}{expected}"
