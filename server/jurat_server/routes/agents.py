"""Agents' files, their versions, and how those fare in production."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from jurat.errors import MissingError, UsageError
from jurat_collector.queries import moments, usage
from jurat_collector.queries.filters import TraceFilter
from jurat_evals.reports import blocks, html, layout
from jurat_evals.statistics import production
from jurat_evals.statistics.production import ProductionDiff
from jurat_evals.suites.suite import load_suite, suite_files
from jurat_runtime.workspace.agents import agent_files as files_of_agents
from jurat_runtime.workspace.agents import find_agent
from jurat_runtime.workspace.source import read_text
from jurat_server import agent_files
from jurat_server.service import Service
from jurat_server.state.versions import Version

Form = Annotated[Literal["json", "html"], Query(alias="format")]


class AgentSummary(BaseModel):
    name: str
    file: str
    description: str = ""
    model: str = ""
    version: int | None = Field(default=None, description="Null if the file is broken.")
    problem: str = ""
    suites: list[str]


class AgentDetail(AgentSummary):
    text: str
    digest: str = Field(description="To be sent back as `seen` with an edit.")
    versions: list[Version]


class Edit(BaseModel):
    text: str = Field(max_length=1024 * 1024)
    seen: str


class Restored(BaseModel):
    files: list[str]


class Compared(TraceFilter):
    base: str
    candidate: str
    form: Literal["json", "html"] = Field("json", alias="format")


def router(service: Service) -> APIRouter:
    routes, workspace, versions = APIRouter(), service.places.workspace, service.state.versions

    def suites_by_agent() -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, path in suite_files(workspace):
            with suppress(UsageError):
                for agent in load_suite(path).agents:
                    found.setdefault(agent.lower(), []).append(name)
        return found

    def summary(name: str, suites: dict[str, list[str]]) -> AgentSummary:
        file = find_agent(workspace, name).relative_to(workspace).as_posix()
        known = AgentSummary(name=name, file=file, suites=suites.get(name.lower(), []))
        try:
            agent = agent_files.current(workspace, name, versions)
        except UsageError as problem:
            return known.model_copy(update={"problem": str(problem)})
        facts = {"name": agent.name, "description": agent.description, "model": agent.model}
        return known.model_copy(update=facts | {"version": int(agent.version)})

    @routes.get("/agents")
    def list_agents() -> list[AgentSummary]:
        suites, found = suites_by_agent(), []
        for name, path in files_of_agents(workspace):
            try:
                found.append(summary(name, suites))
            except UsageError as clash:
                found.append(AgentSummary(name=name, file=path.name, problem=str(clash), suites=[]))
        return found

    @routes.get("/agents/{name}")
    def get_agent(name: str) -> AgentDetail:
        known = summary(name, suites_by_agent())
        text = read_text(workspace / known.file)
        digest, stored = agent_files.digest_of(text), versions.of(known.name)
        return AgentDetail(**dict(known), text=text, digest=digest, versions=stored)

    @routes.put("/agents/{name}")
    def save_agent(name: str, edit: Edit) -> AgentDetail:
        """Writes the file, which makes a version. A stale edit is a 409."""
        with service.editing:
            return get_agent(agent_files.save(workspace, name, edit.text, edit.seen, versions).name)

    @routes.get("/agents/{name}/versions/{number}")
    def get_version(name: str, number: int) -> dict[str, str]:
        """The text of each of its files."""
        content = versions.content(name, number)
        return {file: content.text(file) for file in content.files}

    @routes.get("/agents/{name}/changes", response_model=dict[str, str])
    def get_changes(name: str, before: int, after: int, form: Form = "json") -> object:
        """A unified diff for each file that differs between two versions."""
        changes = versions.changes(name, before, after)
        shown: list[blocks.Block] = [*blocks.patches(changes)] or [blocks.Note("No file differs.")]
        return HTMLResponse(html.fragment(shown)) if form == "html" else changes

    @routes.post("/agents/{name}/versions/{number}/restore")
    def restore_version(name: str, number: int) -> Restored:
        with service.editing:
            return Restored(files=agent_files.restore(service.places, name, number, versions)[0])

    @routes.get("/production-diff", response_model=ProductionDiff)
    def get_production_diff(wanted: Annotated[Compared, Query()]) -> object:
        """Two versions' live traffic, from any sender. It is observational."""
        if len(wanted.agent) != 1:
            raise UsageError("Name one `agent`.")
        agent, filters = wanted.agent[0], {k: getattr(wanted, k) for k in TraceFilter.model_fields}
        seen = usage.report(service.store, usage.GroupedFilter(**filters, group_by=["version"]))
        traces = {str(dict(row)["version"]): row.traces for row in seen.rows}
        base, candidate = (_among(traces, agent, name) for name in (wanted.base, wanted.candidate))
        sums = (
            moments.moments(service.store, wanted.model_copy(update={"version": [version]}))
            for version in (base, candidate)
        )
        changes: dict[str, str] = {}
        with suppress(ValueError, MissingError):
            changes = versions.changes(agent, int(base), int(candidate))
        found = ProductionDiff(
            agent,
            base,
            candidate,
            traces[base],
            traces[candidate],
            production.compare(*sums),
            changes,
        )
        if wanted.form == "html":
            return HTMLResponse(html.fragment(layout.of_production(found)))
        return found

    return routes


def _among(traces: dict[str, int], agent: str, version: str) -> str:
    for name in (version, version.removeprefix("v")):
        if traces.get(name):
            return name
    known = ", ".join(sorted(filter(None, traces))[:20]) or "none"
    raise MissingError(f"{agent} has no traffic as version {version}. Versions with some: {known}.")
