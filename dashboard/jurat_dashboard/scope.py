"""Which traces a page is about: its period, its agent, and the filters that links bring."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from jurat.markup import Html, tag
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import link, show

_PERIODS = {
    "Last hour": 1,
    "Last 24 hours": 24,
    "Last 7 days": 168,
    "Last 30 days": 720,
    "All time": 0,
}
_EVERY_AGENT = "All agents"
_MOST_AGENTS = 200
# They have no control of their own, and show as chips that can be taken off.
_LINKED = (
    *("from", "to", "version", "model", "project", "session", "user", "tool", "failed_tool"),
    *("cache_cause", "eval_run", "trials", "running"),
)
FILTERS = ("q", "agent", "status", "verdict", "sort", *_LINKED)


def heading(api: Api, title: str, period: str = "All time") -> Json:
    """Shows the page's title beside the controls. Returns the filter for the API."""
    linked = {key: st.query_params[key] for key in _LINKED if key in st.query_params}
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("h1", title))
        agent = _choose_agent(api)
        since = None if {"from", "to"} & linked.keys() else _choose_period(period)
    if shown := {k: v for k, v in linked.items() if k != "running" or {"from", "to"} & set(linked)}:
        show(tag("p", *(_chip(key, value) for key, value in shown.items()), css="row"))
    return {"from": since, "agent": agent, **linked}


def here(**changed: object) -> Json:
    """The page's own parameters, for a link that changes some."""
    return {**st.query_params.to_dict(), "cursor": "", **changed}


def same_page(*children: object, css: str = "", **changed: object) -> Html:
    return link(*children, page=st.session_state["page"], css=css, **here(**changed))


def _choose_agent(api: Api) -> str | None:
    rows = sorted(api.get("usage", {"group_by": "agent"})["rows"], key=lambda row: -row["traces"])
    names = {row["agent"] for row in rows[:_MOST_AGENTS]} | {st.query_params.get("agent", "")}
    options = [_EVERY_AGENT, *sorted(names - {"", _EVERY_AGENT})]
    chosen = _select("Agent", options, _EVERY_AGENT)
    return None if chosen == _EVERY_AGENT else chosen


def _choose_period(usual: str) -> str | None:
    hours = _PERIODS[_select("Period", list(_PERIODS), usual)]
    start = datetime.now(UTC) - timedelta(hours=hours)
    return f"{start:%Y-%m-%dT%H:%M}" if hours else None


def _select(title: str, options: list[str], usual: str) -> str:
    return st.selectbox(
        title,
        options,
        options.index(usual),
        key=title.lower(),
        bind="query-params",
        label_visibility="collapsed",
        width=180,
    )


def _chip(key: str, value: str) -> Html:
    shown = value.replace("T", " ").removesuffix("Z")[:16] if key in ("from", "to") else value
    name = "running in that time" if key == "running" else f"{key.replace('_', ' ')}: {shown}"
    return same_page(name, " \u00d7", css="chip plain", **{key: ""})
