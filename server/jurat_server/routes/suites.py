"""Suites' files, and the ways of adding to them."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jurat.errors import MissingError, UsageError
from jurat_collector.queries import detail
from jurat_collector.queries.filters import TraceId
from jurat_evals.suites import adding
from jurat_evals.suites.adding import suite_or_new
from jurat_evals.suites.cases import TITLES, Case, column_of
from jurat_evals.suites.suite import MOST_MIB, find_suite, parse_suite, suite_files
from jurat_evals.writing.from_trace import case_from
from jurat_evals.writing.results import Drafted, Proposal
from jurat_judge.backend import Quotation
from jurat_runtime.workspace.source import read_text, write_text
from jurat_server import agent_files
from jurat_server.service import Service
from jurat_server.state.eval_runs import ListedRun

if TYPE_CHECKING:
    from jurat_server.evals.authoring import Author


class SuiteSummary(BaseModel):
    name: str
    file: str
    description: str = ""
    agents: list[str] = []
    cases: int = 0
    problem: str = ""
    last_run: ListedRun | None


class SuiteDetail(SuiteSummary):
    text: str
    digest: str = Field(description="To be sent back as `seen` with an edit.")
    columns: list[str] = Field(
        default=[], description="The file's own, and then those that it may add."
    )
    rows: list[dict[str, str]] = []
    notes: list[str] = []


class NewSuite(BaseModel):
    name: str
    agent: str


class SuiteEdit(BaseModel):
    """Either the whole text, or the rows, which keeps all that is around the table."""

    seen: str
    text: str | None = None
    rows: list[dict[str, str]] | None = None


class NewCases(BaseModel):
    trace_id: TraceId | None = None
    cases: list[Case] = []


def router(service: Service) -> APIRouter:
    routes, workspace, state = APIRouter(), service.places.workspace, service.state

    def described(name: str, path: Path) -> SuiteDetail:
        last = state.eval_runs.newest(name, limit=1)
        file = path.relative_to(workspace).as_posix()
        known = SuiteDetail(name=name, file=file, last_run=[*last, None][0], text="", digest="")
        try:
            known.text = read_text(path, MOST_MIB)
            known.digest = agent_files.digest_of(known.text)
            suite = parse_suite(known.text, path)
        except UsageError as problem:
            known.problem = str(problem)
            return known
        present = set(map(column_of, suite.table.titles))
        absent = (titles[0] for column, titles in TITLES.items() if column not in present)
        known.columns, known.rows = [*filter(None, suite.table.titles), *absent], suite.rows
        known.description, known.agents = suite.description, list(suite.agents)
        known.cases, known.notes = len(suite.cases), list(suite.notes)
        return known

    def author_of(name: str, agent: str) -> "Author":
        # The SDK is slow to import, and every command's server loads this file.
        from jurat_server.evals.authoring import Author

        return Author(workspace, state, service.judges, name, agent)

    @routes.get("/suites", response_model=list[SuiteSummary])
    def list_suites() -> list[SuiteDetail]:
        return [described(name, path) for name, path in suite_files(workspace)]

    @routes.get("/suites/{name}")
    def get_suite(name: str) -> SuiteDetail:
        path = find_suite(workspace, name)
        return described(next(found for found, at in suite_files(workspace) if at == path), path)

    @routes.post("/suites", status_code=201)
    def create_suite(new: NewSuite) -> SuiteDetail:
        with service.editing:
            suite = suite_or_new(workspace, new.name, new.agent)
            if suite.path.exists():
                raise UsageError(f"There is already a suite named {new.name}.")
            write_text(suite.path, suite.with_cases([]))
        return get_suite(new.name)

    @routes.put("/suites/{name}")
    def save_suite(name: str, edit: SuiteEdit) -> SuiteDetail:
        """An edit that would break the file is refused, and a stale one is a 409."""
        with service.editing:
            path = find_suite(workspace, name)
            agent_files.check_unchanged(path, text := read_text(path, MOST_MIB), edit.seen)
            if edit.rows is not None:
                rows = [row for row in edit.rows if any(cell.strip() for cell in row.values())]
                text = parse_suite(text, path).table.rewritten(rows)
            suite = parse_suite(text := text if edit.text is None else edit.text, path)
            write_text(path, text)
        return described(suite.name, path)

    @routes.post("/suites/{name}/cases", status_code=201)
    def add_cases(name: str, new: NewCases) -> list[Case]:
        """Adds a trace as a case, or these cases. The suite is created if there is none."""
        cases, agent = new.cases, ""
        if new.trace_id:
            if not (trace := detail.trace(service.store, new.trace_id, with_attributes=False)):
                raise MissingError(f"There is no trace {new.trace_id}.")
            cases, agent = [*cases, case_from(trace.model_dump(exclude={"spans"}))], trace.agent
        with service.editing:
            suite = suite_or_new(workspace, name, agent)
            return adding.add_cases(suite, cases)

    @routes.get("/suites/{name}/estimate")
    def get_estimate(
        name: str, job: Literal["draft", "refine"], agent: str = "", count: int = 10
    ) -> Quotation:
        """What asking Claude would cost. Asking this costs nothing."""
        author = author_of(name, agent)
        return author.drafting_estimate(count) if job == "draft" else author.refining_estimate()

    @routes.post("/suites/{name}/drafts")
    def draft_cases(name: str, agent: str = "", count: int = 10) -> Drafted:
        """Asks Claude for cases, at a cost. They are returned, not added."""
        return author_of(name, agent).draft(count)

    @routes.post("/suites/{name}/refinements")
    def refine_instructions(name: str, agent: str = "") -> Proposal:
        """Asks Claude to mend the last run's failures, at a cost. No file is changed."""
        return author_of(name, agent).refine()

    return routes
