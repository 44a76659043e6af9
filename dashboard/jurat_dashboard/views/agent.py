"""One agent: its file, its versions, and how they fare in production."""

import streamlit as st

from jurat.figures import version_name
from jurat.markup import tag
from jurat_dashboard import actions, editing, summaries
from jurat_dashboard.api import Api, Json, segment
from jurat_dashboard.markup import chip, link, notice, quiet, show, table, tabs

_VERSION_COLUMNS = [
    ("Version", "fixed"),
    ("", "fixed"),
    ("First seen (UTC)", "fixed"),
    ("In", "wide"),
]


def render(api: Api) -> None:
    name = st.query_params.get("name", "")
    traces = link("its traces", page="traces", agent=name)
    if name.lower() not in (agent["name"].lower() for agent in api.get("agents")):
        show(
            tag("h1", name), tag("p", quiet("It has no file in this workspace."), traces, css="row")
        )
        _production(api, name)
        return
    agent = api.get(f"agents/{segment(name)}")
    version = chip(version_name(agent["version"])) if agent["version"] else None
    suites = (link(f"suite {suite}", page="suite", name=suite) for suite in agent["suites"])
    show(
        tag("h1", agent["name"]),
        tag(
            "p",
            version,
            agent["description"] or None,
            quiet(agent["file"]),
            *suites,
            traces,
            css="row",
        ),
        notice(agent["problem"], "bad") if agent["problem"] else None,
    )
    _offer_evals(api, agent)
    tab = tabs("File", "Versions", "In production")
    if tab == "File":
        _edit(api, agent)
    elif tab == "Versions":
        _versions(api, agent)
    else:
        _production(api, agent["name"])


def _edit(api: Api, fresh: Json) -> None:
    agent = editing.opened(f"agent {fresh['name']}", fresh)
    with st.form("editor", border=False):
        body = {"text": editing.text_editor(agent), "seen": agent["digest"]}
        saving = st.form_submit_button("Save")
    if saving and (
        saved := actions.attempt(api, "PUT", f"agents/{segment(agent['name'])}", body=body)
    ):
        st.query_params["name"] = saved["name"]
        _changed(fresh, f"Saved as {version_name(saved['version'])}. The next run uses it.")


def _changed(before: Json, message: str) -> None:
    editing.close(f"agent {before['name']}")
    st.session_state[f"replaced {before['name']}"] = before["version"]
    actions.remember(message)


def _offer_evals(api: Api, agent: Json) -> None:
    before = st.session_state.get(f"replaced {agent['name']}")
    if before in (None, agent["version"]) or not agent["suites"]:
        return
    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        suite = st.selectbox("Rerun its evals?", agent["suites"], width=220)
        asked = {"suite": suite, "agent": agent["name"], "max_cost_usd": actions.cost_cap()}
        diffing = st.button(f"Diff against v{before}", type="primary")
        running = st.button("Run alone")
    if diffing or running:
        actions.start_run(api, **asked, base=str(before) if diffing else None)


def _versions(api: Api, agent: Json) -> None:
    path, numbers = (
        f"agents/{segment(agent['name'])}",
        [str(v["number"]) for v in agent["versions"]],
    )
    if len(numbers) > 1:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            before, after = _two_of(numbers, "before", "after")
            is_current = before == str(agent["version"])
            restoring = st.button(f"Restore v{before}", disabled=is_current)
        if restoring and (
            done := actions.attempt(api, "POST", f"{path}/versions/{before}/restore")
        ):
            _changed(agent, f"Restored v{before}: {', '.join(done['files'])}.")
        st.html(api.text(f"{path}/changes", {"before": before, "after": after, "format": "html"}))
    rows = (
        [
            link(
                version_name(v["number"]), page="traces", agent=agent["name"], version=v["number"]
            ),
            chip("current", "good") if v["number"] == agent["version"] else "",
            summaries.when(v["created"]),
            v["origin"],
        ]
        for v in agent["versions"]
    )
    show(table(_VERSION_COLUMNS, rows))


def _production(api: Api, name: str) -> None:
    rows = api.get("usage", {"agent": name, "group_by": "day,version"})["rows"]
    versions = list(dict.fromkeys(row["version"] for row in rows if row["version"]))[::-1]
    if len(versions) < 2:
        show(tag("p", quiet("Once two versions have had traffic, they are compared here.")))
        return
    with st.container(horizontal=True):
        base, candidate = _two_of(versions, "base", "candidate")
    asked = {"agent": name, "base": base, "candidate": candidate, "format": "html"}
    st.html(api.text("production-diff", asked))


def _two_of(newest_first: list[str], older: str, newer: str) -> list[str]:
    return [
        st.selectbox(
            key.capitalize(), newest_first, index, version_name, key, bind="query-params", width=200
        )
        for index, key in ((1, older), (0, newer))
    ]
