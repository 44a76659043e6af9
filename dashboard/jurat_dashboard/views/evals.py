"""The suites, and the latest runs."""

import streamlit as st

from jurat.markup import tag
from jurat_dashboard import actions
from jurat_dashboard.api import Api, Json
from jurat_dashboard.fragments import fragment
from jurat_dashboard.markup import chip, link, quiet, show, table
from jurat_dashboard.runs import outcome_chip, runs_table

_COLUMNS = [
    ("Suite", "fixed"),
    ("", "wide"),
    ("Agents", "name"),
    ("Cases", "number"),
    ("Last run", "fixed"),
]
_POLL_SECONDS = 2


def render(api: Api) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", "Evals"))
        with st.popover("New suite"):
            _new_suite(api)
    if suites := api.get("suites"):
        show(table(_COLUMNS, map(_row, suites)))
    else:
        show(
            tag("h3", "No suites yet"),
            tag("p", "Start one with New suite, from any trace, or as .agents/evals/AGENT.md:"),
        )
        st.code(
            "| ID | Prompt | Expected | Type |\n|---|---|---|---|\n"
            "| returns | How long do I have to return an item? | 30 days | Contains |",
            "markdown",
        )
    _latest_runs(api)


def _row(suite: Json) -> list[object]:
    last = outcome_chip(suite["last_run"]) if suite["last_run"] else quiet("never run")
    return [
        link(suite["name"], page="suite", name=suite["name"]),
        tag("span", suite["problem"] or suite["description"], css="line quiet"),
        tag("span", ", ".join(suite["agents"]), css="line"),
        f"{suite['cases']:,}",
        chip("broken file", "bad") if suite["problem"] else last,
    ]


def _new_suite(api: Api) -> None:
    agent = st.selectbox("Agent", [agent["name"] for agent in api.get("agents")])
    name = st.text_input("Name", agent or "")
    creating = st.button("Create", type="primary", disabled=not agent)
    if creating and actions.attempt(api, "POST", "suites", body={"name": name, "agent": agent}):
        actions.go("suite", name=name)


@fragment(_POLL_SECONDS)
def _latest_runs(api: Api) -> None:
    if runs := api.get("eval-runs", {"limit": 30}):
        show(tag("h3", "Runs"), runs_table(runs))
