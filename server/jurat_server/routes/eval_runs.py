"""Starting, watching and stopping evals and diffs."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from jurat.errors import UsageError
from jurat_collector.queries.filters import RunId
from jurat_evals.reports import formats, html, layout
from jurat_evals.reports.report import Report
from jurat_evals.suites.suite import find_suite, load_suite
from jurat_server.evals import history
from jurat_server.evals.options import EvalOptions, JudgeChoice
from jurat_server.service import Service
from jurat_server.state.eval_runs import ListedRun

_MEDIA_TYPES = {
    "json": "application/json",
    "markdown": "text/markdown",
    "html": "text/html",
    "junit": "application/xml",
}
_CASES_ON_A_PAGE = 100


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    suite: str
    agent: str = Field("", description="The suite's first, if empty.")
    base: str | None = Field(None, description="A git ref or stored version. It makes a diff.")
    candidate: str = Field("", description="The working copy, if empty.")
    trials: int | None = None
    max_cost_usd: float | None = None
    judge: JudgeChoice = "auto"
    frozen: bool = False


class Resumption(BaseModel):
    max_cost_usd: float | None = Field(None, description="For the whole run.")


def router(service: Service) -> APIRouter:
    routes, workspace, runs = APIRouter(), service.places.workspace, service.state.eval_runs

    @routes.get("/eval-runs")
    def list_runs(
        suite: str = "", agent: str = "", limit: Annotated[int, Query(ge=1, le=1000)] = 50
    ) -> list[ListedRun]:
        """Newest first."""
        return runs.newest(suite, agent, limit)

    @routes.post("/eval-runs", status_code=202)
    def start_run(new: NewRun) -> ListedRun:
        """Runs the agent, at its cost, in the background."""
        suite = load_suite(path := find_suite(workspace, new.suite))
        named = new.model_copy(update={"suite": str(path), "agent": new.agent or suite.agents[0]})
        options = EvalOptions(
            **named.model_dump(),
            faithfulness=new.base is not None,
            claude_model=service.judges.settings.claude_model,
        )
        return runs.get(service.launcher.start(options))

    @routes.get("/eval-runs/{run_id}")
    def get_run(run_id: RunId) -> Report:
        """With what it has found so far."""
        return history.stored_report(service.state, run_id)

    @routes.get("/eval-runs/{run_id}/progress")
    def get_progress(run_id: RunId) -> ListedRun:
        return runs.get(run_id)

    @routes.get("/eval-runs/{run_id}/report", response_class=Response)
    def get_report(
        run_id: RunId,
        form: Annotated[formats.Format | Literal["fragment"], Query(alias="format")] = "html",
        every_case: Annotated[bool, Query(description="For `fragment`.")] = False,
    ) -> Response:
        report = history.stored_report(service.state, run_id)
        if form == "fragment":
            shown = layout.of_run(report, "", _CASES_ON_A_PAGE, with_passes=every_case)
            return Response(html.fragment(shown), media_type="text/html")
        text = formats.rendered([report], form, service.directory.address())
        return Response(text, media_type=_MEDIA_TYPES[form])

    @routes.post("/eval-runs/{run_id}/stop", status_code=202)
    def stop_run(run_id: RunId) -> ListedRun:
        runs.request_stop(run_id)
        return runs.get(run_id)

    @routes.post("/eval-runs/{run_id}/resume", status_code=202)
    def resume_run(run_id: RunId, resumption: Resumption) -> ListedRun:
        if runs.get(run_id).status == "running":
            raise UsageError(f"Run {run_id} is still running.")
        options = runs.options(run_id)
        again = replace(options, resume=True, run_id=run_id, max_cost_usd=resumption.max_cost_usd)
        return runs.get(service.launcher.start(again))

    return routes
