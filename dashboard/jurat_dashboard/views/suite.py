"""One suite: running it, its history, its editor, and Claude's help with it."""

import streamlit as st

from jurat.figures import counted, version_name
from jurat.markup import tag
from jurat_dashboard import actions, authoring, editing
from jurat_dashboard.api import Api, ApiError, Json, segment
from jurat_dashboard.markup import link, notice, quiet, show, tabs
from jurat_dashboard.runs import history, runs_table


def render(api: Api) -> None:
    suite = api.get(f"suites/{segment(st.query_params.get('name', ''))}")
    name = suite["name"]
    agents = (link(f"agent {agent}", page="agent", name=agent) for agent in suite["agents"])
    facts = quiet(suite["file"]), quiet(counted(suite["cases"], "case")), *agents
    show(
        tag("h1", name),
        tag("p", suite["description"] or None, *facts, css="row"),
        notice(suite["problem"], "bad") if suite["problem"] else None,
        *(notice(note, "doubt") for note in suite["notes"]),
    )
    if suite["problem"]:
        _edit(api, suite, as_table=False)
        return
    agent, cap = _run_controls(api, suite)
    tab = tabs("Cases", "History", "File", "Draft cases", "Refine instructions")
    if tab == "History":
        _history(api, name)
    elif tab == "Draft cases":
        authoring.draft(api, name, agent)
    elif tab == "Refine instructions":
        authoring.refine(api, name, agent, cap)
    else:
        _edit(api, suite, as_table=tab == "Cases")


def _run_controls(api: Api, suite: Json) -> tuple[str, float | None]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        agent = suite["agents"][0]
        if len(suite["agents"]) > 1:
            agent = st.selectbox("Agent", suite["agents"], width=200)
        cap = actions.cost_cap()
        running = st.button("Run", type="primary", disabled=not suite["cases"])
        base = st.selectbox(
            "Against a version or git ref",
            _earlier_versions(api, agent),
            format_func=version_name,
            accept_new_options=True,
            placeholder="main",
            width=220,
        )
        frozen = st.checkbox("Frozen evidence", help="Equal tool calls get equal results.")
        diffing = st.button("Diff", disabled=not (suite["cases"] and base))
    asked = {"suite": suite["name"], "agent": agent, "max_cost_usd": cap}
    if running:
        actions.start_run(api, **asked)
    if diffing:
        actions.start_run(api, **asked, base=base, frozen=frozen)
    return agent, cap


def _earlier_versions(api: Api, name: str) -> list[str]:
    try:
        agent = api.get(f"agents/{segment(name)}")
    except ApiError:
        return []
    return [str(v["number"]) for v in agent["versions"] if v["number"] != agent["version"]]


def _history(api: Api, name: str) -> None:
    runs = api.get("eval-runs", {"suite": name, "limit": 200})
    if runs:
        show(history(runs), tag("h3", "Runs"), runs_table(runs))
    else:
        show(tag("p", quiet("This suite has not been run.")))


def _edit(api: Api, fresh: Json, *, as_table: bool) -> None:
    key = f"suite {fresh['name']}"
    suite = editing.opened(key, fresh)
    with st.form("editor", border=False):
        edit = {"rows": _grid(suite)} if as_table else {"text": editing.text_editor(suite)}
        saving = st.form_submit_button("Save")
    path, body = f"suites/{segment(suite['name'])}", {"seen": suite["digest"], **edit}
    if saving and (saved := actions.attempt(api, "PUT", path, body=body)):
        editing.close(key)
        st.query_params["name"] = saved["name"]
        actions.remember(f"Saved {saved['file']}.")


def _grid(suite: Json) -> list[dict[str, str]]:
    rows = [
        {title: row.get(title, "") for title in suite["columns"]} for row in suite["rows"] or [{}]
    ]
    edited = st.data_editor(
        rows,
        num_rows="dynamic",
        height="content" if len(rows) < 20 else 700,
        placeholder="",
        key=f"rows {suite['digest']}",
    )
    return [
        {title: cell if isinstance(cell, str) else "" for title, cell in r.items()} for r in edited
    ]
