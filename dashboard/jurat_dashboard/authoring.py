"""Adds a trace as a case, drafts cases, and refines instructions. Each says its cost first."""

import streamlit as st

from jurat.figures import cost, counted, dollars
from jurat.markup import tag
from jurat_dashboard import actions, editing
from jurat_dashboard.api import Api, ApiError, Json, segment
from jurat_dashboard.markup import link, notice, quiet, show


def add_trace(api: Api, trace: Json) -> None:
    suites = api.get("suites")
    own = [suite["name"] for suite in suites if trace["agent"] in suite["agents"]]
    names = dict.fromkeys([*(own or [trace["agent"] or "new"]), *(s["name"] for s in suites)])
    name = st.selectbox("Suite", list(names), accept_new_options=True) or ""
    show(tag("p", f"Adding is free. Each trial will cost about {cost(trace['usage'])}."))
    path, body = f"suites/{segment(name)}/cases", {"trace_id": trace["trace_id"]}
    if st.button("Add", type="primary") and (
        added := actions.attempt(api, "POST", path, body=body)
    ):
        said = f"Added as {added[0]['id']} ({added[0]['type'].title()}). "
        show(tag("p", said, link("Open the suite.", page="suite", name=name)))


def draft(api: Api, suite: str, agent: str) -> None:
    count = st.number_input("Cases to draft", 1, 50, 10, width=160)
    key, asked = f"drafts {suite}", {"agent": agent, "count": count}
    if _agreed(api, suite, "draft", asked, "Draft cases"):
        st.session_state[key] = _ask(api, f"suites/{segment(suite)}/drafts", asked)
    if not (drafted := st.session_state.get(key)):
        return
    show(tag("p", f"They cost {dollars(drafted['cost_usd'])}, and are added with the scope Warn."))
    shown = ("add", "id", "prompt", "expected", "type", "tools")
    rows = [{"add": True, **case} for case in drafted["cases"]]
    edited = st.data_editor(rows, column_order=shown, disabled=("type", "tools"))
    chosen = [row for row in edited if row["add"]]
    adding = st.button(f"Add {counted(len(chosen), 'case')}", type="primary", disabled=not chosen)
    if adding and actions.attempt(
        api, "POST", f"suites/{segment(suite)}/cases", body={"cases": chosen}
    ):
        del st.session_state[key]
        editing.close(f"suite {suite}")
        actions.remember(f"Added {counted(len(chosen), 'case')}.")


def refine(api: Api, suite: str, agent: str, cap: float | None) -> None:
    key, asked = f"proposal {suite}", {"agent": agent}
    if _agreed(api, suite, "refine", asked, "Propose instructions"):
        st.session_state[key] = _ask(api, f"suites/{segment(suite)}/refinements", asked)
    if not (proposal := st.session_state.get(key)):
        return
    show(tag("p", proposal["reason"], " ", quiet(f"This cost {dollars(proposal['cost_usd'])}.")))
    base, version, path = proposal["base"], proposal["version"], f"agents/{segment(agent)}"
    if version == base:
        return
    st.html(api.text(f"{path}/changes", {"before": base, "after": version, "format": "html"}))
    with st.container(horizontal=True):
        testing = st.button(f"Diff it against v{base}", type="primary")
        taking = st.button(f"Take it as v{version}")
    if testing:
        sides = {"base": str(base), "candidate": str(version)}
        actions.start_run(api, suite=suite, agent=agent, max_cost_usd=cap, **sides)
    if taking and actions.attempt(api, "POST", f"{path}/versions/{version}/restore"):
        del st.session_state[key]
        actions.remember(f"{agent} is now v{version}.")


def _agreed(api: Api, suite: str, job: str, asked: Json, title: str) -> bool:
    try:
        estimate = api.get(f"suites/{segment(suite)}/estimate", {"job": job, **asked})
    except ApiError as error:
        show(notice(str(error)))
        return False
    likely, most = dollars(estimate["likely_usd"]), dollars(estimate["most_usd"])
    show(tag("p", f"With {estimate['model']} this will cost about {likely}, and at most {most}."))
    return st.button(title)


def _ask(api: Api, path: str, asked: Json) -> object:
    with st.spinner("Claude is writing"):
        return actions.attempt(api, "POST", path, asked)
