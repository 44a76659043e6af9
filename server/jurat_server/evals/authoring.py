"""Has Claude draft cases and refine instructions."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from jurat.errors import UsageError
from jurat_evals.suites.adding import suite_or_new
from jurat_evals.writing import requests
from jurat_evals.writing.requests import Drafts, Refinement, Request
from jurat_evals.writing.results import Drafted, Proposal
from jurat_judge.backend import Quotation
from jurat_judge.claude.caller import Caller
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import Agent, with_instructions
from jurat_runtime.workspace.source import read_text
from jurat_server import agent_files
from jurat_server.evals import history
from jurat_server.judges import Judges
from jurat_server.state.state import State


class Author:
    def __init__(
        self, workspace: Path, state: State, judges: Judges, suite: str, agent: str
    ) -> None:
        self.suite = suite_or_new(workspace, suite, agent)
        self._workspace = workspace
        self._state = state
        self._judges = judges
        if len(self.suite.agents) > 1 and not agent:
            raise UsageError(f"{suite} has several agents: choose one with --agent.")
        self.agent: Agent = agent_files.current(
            workspace, agent or self.suite.agents[0], state.versions
        )

    @cached_property
    def _caller(self) -> Caller:
        return self._judges.unbudgeted().caller

    def drafting_estimate(self, count: int) -> Quotation:
        return self._drafting(count).estimate(self._caller)

    def draft(self, count: int) -> Drafted:
        drafts, cost = self._drafting(count).send(self._caller)
        return Drafted(requests.drafted_cases(drafts, self.agent), cost)

    def refining_estimate(self) -> Quotation:
        return self._refining.estimate(self._caller)

    def refine(self) -> Proposal:
        refinement, cost = self._refining.send(self._caller)
        agent, versions, base = self.agent, self._state.versions, int(self.agent.version)
        number = base
        if refinement.instructions.strip() not in ("", agent.instructions):
            content = snapshot.take(self._workspace, agent)
            text = with_instructions(read_text(agent.path), agent.path, refinement.instructions)
            proposed = replace(content, files={**content.files, content.path: text})
            number = versions.keep(proposed, f"proposed for {self.suite.name}")
        changes = versions.changes(agent.name, base, number)
        return Proposal(agent.name, base, number, refinement.reason, changes, cost)

    def _drafting(self, count: int) -> Request[Drafts]:
        if not 1 <= count <= requests.MOST_DRAFTS:
            raise UsageError(f"--count must be from 1 to {requests.MOST_DRAFTS}.")
        return requests.drafting(self.agent, self.suite.cases, count)

    @cached_property
    def _refining(self) -> Request[Refinement]:
        agent, suite = self.agent, self.suite.name
        for run in self._state.eval_runs.newest(suite, agent.name):
            if run.status == "finished" and str(run.subjects["candidate"].version) == agent.version:
                return requests.refining(agent, history.stored_report(self._state, run.id))
        raise UsageError(
            f"{suite} has not been run on this {agent.name}: run `jurat eval {suite}` first."
        )
