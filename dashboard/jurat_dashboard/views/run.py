"""One eval or diff, as it runs and once it has ended."""

import re

import streamlit as st

from jurat.figures import dollars
from jurat.markup import tag
from jurat.trial_ids import RUN_ID_PATTERN
from jurat_dashboard import actions, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.fragments import fragment
from jurat_dashboard.markup import link, notice, quiet, show

_POLL_SECONDS = 1.5
_FORMATS = {"html": "HTML", "markdown": "Markdown", "json": "JSON", "junit": "JUnit"}
_SUFFIXES = {"markdown": "md", "junit": "xml"}


def render(api: Api) -> None:
    run_id = st.query_params.get("id", "")
    if not re.fullmatch(RUN_ID_PATTERN, run_id):
        show(notice("The address needs a run's id."), link("Show all runs", page="evals"))
        return
    run = api.get(f"eval-runs/{run_id}/progress")
    is_diff = "base" in run["subjects"]
    show(
        tag("h1", f"{'Diff' if is_diff else 'Eval'} of {run['agent']}"),
        tag(
            "p",
            quiet(f"{summaries.when(run['started'])} UTC"),
            link(f"suite {run['suite']}", page="suite", name=run["suite"]),
            link(f"agent {run['agent']}", page="agent", name=run["agent"]),
            link("its traces", page="traces", eval_run=run_id),
            *(_download(run_id, form) for form in _FORMATS if run["status"] != "running"),
            css="row",
        ),
    )
    if run["status"] == "running":
        _watch(api, run_id, is_diff)
        return
    if not run["summary"] or run["summary"]["outcome"] == "could_not_measure":
        _offer_to_resume(api, run)
    every_case = not is_diff or st.toggle("Show unchanged cases", key="all", bind="query-params")
    _show_report(api, run_id, every_case)


def _download(run_id: str, form: str) -> object:
    address = f"/api/v1/eval-runs/{run_id}/report?format={form}"
    return tag("a", _FORMATS[form], href=address, download=f"{run_id}.{_SUFFIXES.get(form, form)}")


@fragment(_POLL_SECONDS)
def _watch(api: Api, run_id: str, is_diff: bool) -> None:
    run = api.get(f"eval-runs/{run_id}/progress")
    if run["status"] != "running":
        st.rerun()
    done, planned = run["progress"]["done"], run["progress"]["planned"]
    spent, at_once = dollars(run["progress"]["spent_usd"]), run["progress"]["concurrency"]
    with st.container(horizontal=True, vertical_alignment="center"):
        bar = tag("span", tag("span", style=f"width:{done / planned:.1%}"), css="meter whole")
        show(tag("p", f"{done:,} of {planned:,} trials, {spent} so far, {at_once} at once"), bar)
        if st.button("Stop"):
            api.request("POST", f"eval-runs/{run_id}/stop")
    _show_report(api, run_id, every_case=not is_diff)


def _offer_to_resume(api: Api, run: Json) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cap = actions.cost_cap()
        resuming = st.button("Resume", type="primary")
    path = f"eval-runs/{run['id']}/resume"
    if resuming and actions.attempt(api, "POST", path, body={"max_cost_usd": cap}):
        st.rerun()


def _show_report(api: Api, run_id: str, every_case: bool) -> None:
    st.html(
        api.text(f"eval-runs/{run_id}/report", {"format": "fragment", "every_case": every_case})
    )
