"""One trace: its answer beside its evidence, its cache misses, and its spans."""

import re

import streamlit as st

from jurat import trial_ids
from jurat.figures import counted, duration
from jurat.markup import Html, tag
from jurat_dashboard import authoring, claims, marking, scope, spending, steps, summaries, texts
from jurat_dashboard.api import Api, Json
from jurat_dashboard.fragments import fragment
from jurat_dashboard.markup import chip, figures, link, notice, quiet, show, table, tabs
from jurat_dashboard.picking import pick
from jurat_dashboard.waterfall import MOST_ROWS, waterfall

_CARDS_A_PAGE = 100
_CHARACTERS_A_PART = 100_000
_POLL_SECONDS = 2


def render(api: Api) -> None:
    trace_id = st.query_params.get("id", "").strip().lower()
    if not re.fullmatch("[0-9a-f]{32}", trace_id):
        all_traces = link("Show all traces", page="traces")
        show(notice("The address needs a trace id of 32 hex digits."), all_traces)
        return
    misses = api.get(f"traces/{trace_id}/cache")["misses"]
    trace = api.get(f"traces/{trace_id}", {"attributes": False})
    spans = counted(trace["usage"]["spans"], "span")
    show(
        _heading(api, trace),
        figures(
            *summaries.usage_figures(trace["usage"]),
            ("Time", duration(trace["duration_ms"]), spans),
        ),
        summaries.lower_bound_notice(trace["usage"]),
        *(
            tag(
                "p", "A call here is counted in ", link(other, page="trace", id=other), css="notice"
            )
            for other in trace["counted_in"]
        ),
        *spending.miss_cards(misses, trace_id),
    )
    # A link to one span should not open on a screen of something else.
    is_about_a_span = st.session_state["visit"].setdefault(
        f"span first {trace_id}", "span" in st.query_params
    )
    answer, below = (st.container(), st.container())[:: -1 if is_about_a_span else 1]
    with answer:
        _answer(api, trace)
    with below:
        if tabs("Waterfall", "Steps") == "Steps":
            first = _first_shown("Steps", len(trace["spans"]), _CARDS_A_PAGE)
            show(*map(steps.step_card, trace["spans"][first : first + _CARDS_A_PAGE]))
        else:
            first = _first_shown("Spans", len(trace["spans"]), MOST_ROWS)
            tree = waterfall(trace, {miss["span_id"] for miss in misses}, first)
            _inspector(api, trace, misses, tree)


def _heading(api: Api, trace: Json) -> Html:
    trace_id, run = trace["trace_id"], trial_ids.run_of(trace["trace_id"])
    within = {key: st.query_params[key] for key in scope.FILTERS if key in st.query_params}
    beside = api.get(f"traces/{trace_id}/neighbours", within or {"eval_run": run})
    moves = (
        link(title, page="trace", id=beside[key], **within) if beside[key] else quiet(title)
        for key, title in (("previous", "\u2039 Previous"), ("next", "Next \u203a"))
    )
    version = trace["version"] and f"version {trace['version']}"
    facts = [
        link(f"trial of run {run}", page="run", id=run) if run else None,
        version and link(version, page="traces", agent=trace["agent"], version=trace["version"]),
        trace["session"]
        and not run
        and link(f"session {trace['session']}", page="session", id=trace["session"]),
        *(
            trace[k] and link(f"{k} {trace[k]}", page="traces", **{k: trace[k]})
            for k in ("user", "project")
        ),
    ]
    title = tag("h1", trace["agent"] or trace["name"])
    started = quiet(f"{summaries.when(trace['start'])} UTC")
    return tag(
        "div",
        tag(
            "div",
            title,
            tag("span", css="gap"),
            link("List", page="traces", **within),
            *moves,
            css="row",
        ),
        tag(
            "p",
            summaries.status_chip(trace),
            started,
            *filter(None, facts),
            quiet(trace_id),
            css="row",
        ),
    )


def _answer(api: Api, trace: Json) -> None:
    trace_id, unjudged, is_in_line = trace["trace_id"], None, False
    if trace["answer"] and not trace["judgement"]:
        status, is_trial = api.get("status"), bool(trial_ids.run_of(trace_id))
        # The judge may have finished since the trace was read, and left nothing to wait for.
        if _is_judged(api, trace_id):
            st.rerun()
        unjudged = claims.why_unjudged(status, is_trial)
        is_in_line = status["judge_backlog"] and status["judge"] != "off" and not is_trial
    if trace["question"] or trace["answer"] or trace["evidence"]:
        grounded = claims.answer_beside_evidence(trace, unjudged)
        st.fragment(pick)("claim", grounded, claims.most_telling(trace))
    else:
        show(notice("The sender recorded no question, answer or evidence."))
    with st.container(horizontal=True, vertical_alignment="center"):
        if trace["judgement"] and trace["judgement"]["claims"]:
            marking.mark_buttons(api, trace)
        if trace["answer"]:
            marking.judge_buttons(api, trace)
        with st.popover("Add a note", type="tertiary"):
            marking.note_form(api, trace_id)
        with (adding := st.popover("Add to a suite", type="tertiary", on_change="rerun")):
            if adding.open:
                authoring.add_trace(api, trace)
    marking.show_failure()
    marking.show_notes(api, trace_id)
    if trace["scores"]:
        show(_scores(trace["scores"]))
    if is_in_line:
        _await_judgement(api, trace_id)


def _is_judged(api: Api, trace_id: str) -> bool:
    return any(item["verdict"] for item in api.get("traces", {"trace_id": trace_id})["items"])


@fragment(_POLL_SECONDS)
def _await_judgement(api: Api, trace_id: str) -> None:
    # With nothing left in line, this trace is outside the sample.
    if _is_judged(api, trace_id) or not api.get("status")["judge_backlog"]:
        st.rerun()


@fragment()
def _inspector(api: Api, trace: Json, misses: list[Json], tree: Html) -> None:
    spans = trace["spans"]
    failed = (span for span in reversed(spans) if span["is_error"])
    usual = next(failed, None) or next((span for span in spans if span["usage"]), spans[0])
    left, right = st.columns([11, 9])
    with left:
        chosen = pick("span", tree, usual["span_id"])
    span = next((span for span in spans if span["span_id"] == chosen), usual)
    with right, st.container(border=True):
        show(steps.step_heading(span))
        if tabs("Content", "Attributes", key="detail") == "Attributes":
            raw = api.get(f"traces/{trace['trace_id']}/spans/{span['record_id']}")
            pieces = steps.attribute_tables(raw)
        elif len(result := span["result"] or "") > texts.SHOWN_CHARACTERS:
            first = _first_shown("Characters", len(result), _CHARACTERS_A_PART)
            part = tag(
                "div", texts.formatted(result[first : first + _CHARACTERS_A_PART]), css="text code"
            )
            pieces = [
                texts.labelled("Input", span["arguments"]),
                tag("div", "Output", css="label"),
                part,
            ]
        else:
            pieces = steps.step_in_full(span, spans)
        own = (
            spending.miss_card(m, trace["trace_id"])
            for m in misses
            if m["span_id"] == span["span_id"]
        )
        show(tag("div", *pieces, *own, css="detail"))


def _first_shown(title: str, count: int, at_once: int) -> int:
    if count <= at_once:
        return 0
    return st.selectbox(
        title,
        range(0, count, at_once),
        format_func=lambda n: f"{n + 1:,} to {min(n + at_once, count):,} of {count:,}",
        key=title.lower(),
        bind="query-params",
        width=320,
    )


def _scores(scores: list[Json]) -> Html:
    columns = [("Name", "fixed"), ("Value", "number"), ("Label", "fixed"), ("Explanation", "wide")]
    rows = (
        [s["name"], s["value"], chip(s["label"]) if s["label"] else None, s["explanation"]]
        for s in scores
    )
    return tag("div", tag("h3", "Scores from the sender"), table(columns, rows))
