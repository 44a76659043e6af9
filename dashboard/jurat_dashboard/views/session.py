"""One session, as a chat."""

import streamlit as st

from jurat.figures import cost, duration
from jurat.markup import Html, tag
from jurat_dashboard import summaries, texts
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import figures, link, notice, quiet, show, verdict_chip

_TURNS_A_PAGE = 30


def render(api: Api) -> None:
    wanted = {"session": st.query_params.get("id") or " ", "trials": "include"}
    paging = {"sort": "oldest", "limit": _TURNS_A_PAGE, "cursor": st.query_params.get("cursor")}
    page = api.get("traces", wanted | paging)
    if not (turns := page["items"]):
        show(notice("There is no such session."), link("Show all sessions", page="sessions"))
        return
    ids = [turn["trace_id"] for turn in turns]
    whole = {c["trace_id"]: c for c in api.get("contents", {"trace_id": ids, "results": False})}
    total = api.get("usage", wanted)["total"]
    chat = (_turn(turn | whole.get(turn["trace_id"], {}), wanted["session"]) for turn in turns)
    show(
        tag("h1", f"Session {wanted['session']}"),
        figures(*summaries.usage_figures(total), ("Turns", f"{total['traces']:,}", "")),
        summaries.lower_bound_notice(total),
        tag("div", *chat, css="chat"),
        summaries.pager(page),
    )


def _turn(turn: Json, session: str) -> Html:
    tools = [entry["tool"] for entry in turn.get("evidence", ())] or turn["tools"]
    facts = [
        verdict_chip(turn["verdict"]) if turn["verdict"] else None,
        summaries.status_chip(turn) if turn["failed_spans"] else None,
        tag("strong", cost(turn["usage"])),
        quiet(f"{summaries.cache_share(turn['usage'])} cached"),
        quiet(duration(turn["duration_ms"])),
        quiet(", ".join(dict.fromkeys(tools))[:120]) if tools else None,
        link("Trace", page="trace", id=turn["trace_id"], session=session, sort="oldest"),
    ]
    asked = quiet(f"{turn['user'] or 'User'}, {summaries.when(turn['start'])}")
    question = texts.words(turn["question"] or "No question was recorded.", prose=True)
    answer = texts.words(turn["answer"] or "No answer.", prose=True)
    return tag(
        "div",
        tag("div", tag("div", asked, css="small"), question, css="bubble asked"),
        tag(
            "div",
            tag("div", quiet(turn["agent"]), css="small"),
            answer,
            tag("div", *facts, css="row small"),
            css="bubble",
        ),
        css="turn",
    )
