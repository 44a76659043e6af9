"""One trace: its answer, its claims beside their evidence, and its steps."""

import re
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from jurat.figures import counted, duration
from jurat.markup import Html, tag
from jurat_dashboard import authoring, marking, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.claims import claims_beside_evidence
from jurat_dashboard.markup import chip, figures, link, notice, quiet, show, table
from jurat_dashboard.steps import evidence_card, question_and_answer, step_card

Item = TypeVar("Item")

_A_PAGE = 100
_POLL_SECONDS = 2


def render(api: Api) -> None:
    trace_id = st.query_params.get("id", "").strip().lower()
    if not re.fullmatch("[0-9a-f]{32}", trace_id):
        show(notice("The address needs a trace id of 32 hex digits."), link("Show all traces"))
        return
    trace = api.get(f"traces/{trace_id}", {"attributes": False})
    status = api.get("status") if trace["answer"] and not trace["judgement"] else None
    show(
        _heading(trace),
        figures(
            *summaries.usage_figures(trace["usage"]),
            (
                "Time",
                duration(trace["duration_ms"]),
                counted(trace["usage"]["spans"], "span"),
            ),
        ),
        summaries.lower_bound_notice(trace["usage"]),
        *(
            tag(
                "p", "A call here is counted in ", link(other, page="trace", id=other), css="notice"
            )
            for other in trace["counted_in"]
        ),
        question_and_answer(trace),
        claims_beside_evidence(trace, status),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if trace["judgement"]:
            marking.mark_buttons(api, trace)
        if trace["answer"]:
            marking.judge_buttons(api, trace)
        with st.popover("Add to a suite", type="tertiary"):
            authoring.add_trace(api, trace)
    marking.show_failure()
    if trace["scores"]:
        show(_scores(trace["scores"]))
    if status and status["judge"] != "off":
        _await_judgement(api, trace_id)
    _show_paged("Steps", trace["spans"], lambda span: step_card(span, trace))
    _show_paged("Evidence", list(enumerate(trace["evidence"])), lambda pair: evidence_card(*pair))


def _heading(trace: Json) -> Html:
    facts = [
        link(f"{key} {trace[key]}", **{key: trace[key]})
        for key in ("project", "version", "session", "user")
        if trace[key]
    ]
    started = quiet(f"{summaries.when(trace['start'])} UTC")
    return tag(
        "div",
        tag("h1", trace["agent"] or trace["name"]),
        tag(
            "p", summaries.status_chip(trace), started, *facts, quiet(trace["trace_id"]), css="row"
        ),
    )


def _scores(scores: list[Json]) -> Html:
    columns = [("Name", "fixed"), ("Value", "number"), ("Label", "fixed"), ("Explanation", "wide")]
    rows = (
        [s["name"], s["value"], chip(s["label"]) if s["label"] else None, s["explanation"]]
        for s in scores
    )
    return tag("div", tag("h3", "Scores from the sender"), table(columns, rows))


@st.fragment(run_every=_POLL_SECONDS)
def _await_judgement(api: Api, trace_id: str) -> None:
    if any(item["verdict"] for item in api.get("traces", {"trace_id": trace_id})["items"]):
        st.rerun()


def _show_paged(title: str, items: list[Item], card: Callable[[Item], Html]) -> None:
    if not items:
        return
    show(tag("h3", title))
    first = 0
    if len(items) > _A_PAGE:
        first = st.selectbox(
            f"{title} shown",
            range(0, len(items), _A_PAGE),
            format_func=lambda n: f"{n + 1} to {min(n + _A_PAGE, len(items))} of {len(items)}",
            key=title.lower(),
            bind="query-params",
            width=260,
        )
    show(*map(card, items[first : first + _A_PAGE]))
