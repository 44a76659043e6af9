"""The list of traces."""

import streamlit as st

from jurat.figures import cost, duration
from jurat.markup import tag
from jurat_dashboard import summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import chip, link, notice, quiet, show, table, verdict_chip

_ANY = "Any"
_VERDICTS = ["faithful", "uncertain", "no_claims", "no_evidence", "unscored", "unjudged"]
# Filters that other pages link with. They have no control here.
_LINKED = (
    "agent",
    "version",
    "model",
    "project",
    "session",
    "user",
    "tool",
    "from",
    "to",
    "eval_run",
)
_COLUMNS = [
    ("Started (UTC)", "fixed"),
    ("Agent", "name"),
    ("Question and answer", "wide"),
    ("Status", "fixed"),
    ("Verdict", "fixed"),
    ("Time", "number"),
    ("Tokens", "number"),
    ("Cached", "number"),
    ("Cost", "number"),
]


def render(api: Api) -> None:
    show(tag("h1", "Traces"))
    wanted = _filters()
    page = api.get("traces", {**wanted, "cursor": st.query_params.get("cursor")})
    if unread := page["unread_traces"]:
        show(
            notice(f"After a burst, {unread:,} traces have no preview and cannot be searched yet.")
        )
    if not page["items"]:
        if api.get("traces", {"limit": 1})["items"]:
            show(tag("p", "No trace matches. ", link("Show all traces")))
        else:
            summaries.show_first_steps(api)
        return
    here = st.query_params.to_dict()
    newest = link("Newest", **(here | {"cursor": ""})) if "cursor" in here else None
    older = (
        link("Older", **(here | {"cursor": page["next_cursor"]})) if page["next_cursor"] else None
    )
    show(table(_COLUMNS, map(_row, page["items"])), tag("p", newest, older, css="pager"))


def _filters() -> Json:
    search, period, status, verdict = st.columns([3, 1, 1, 1])
    text = search.text_input(
        "Search",
        key="q",
        bind="query-params",
        placeholder='Words, a "quoted phrase", or a trace id',
    )
    with period:
        since = summaries.choose_period()
    chosen = {
        "status": status.selectbox(
            "Status", [_ANY, "ok", "error", "incomplete"], key="status", bind="query-params"
        ),
        "verdict": verdict.selectbox(
            "Verdict", [_ANY, *_VERDICTS], key="verdict", bind="query-params"
        ),
    }
    # A cursor belongs to the filters that it was made under.
    controls = text, st.session_state["period"], *chosen.values()
    if st.session_state.setdefault("controls", controls) != controls:
        st.session_state["controls"] = controls
        st.query_params.pop("cursor", None)
    linked = {key: st.query_params[key] for key in _LINKED if key in st.query_params}
    if linked:
        show(
            tag(
                "p",
                *(chip(f"{key}: {value}") for key, value in linked.items()),
                link("Clear"),
                css="row",
            )
        )
    return {"q": text, "from": since, **{k: v for k, v in chosen.items() if v != _ANY}, **linked}


def _row(trace: Json) -> list[object]:
    usage = trace["usage"]
    preview = (
        tag("span", trace["question"] or trace["name"] or trace["trace_id"], css="line"),
        tag("span", trace["answer"] or "No answer", css="line quiet"),
    )
    return [
        quiet(summaries.when(trace["start"])),
        tag(
            "span",
            tag("span", trace["agent"], css="line"),
            tag("span", trace["version"], css="line quiet"),
        ),
        link(*preview, page="trace", css="preview", id=trace["trace_id"]),
        summaries.status_chip(trace),
        verdict_chip(trace["verdict"]) if trace["verdict"] else quiet("-"),
        duration(trace["duration_ms"]),
        f"{usage['input_tokens'] + usage['output_tokens']:,}",
        summaries.cache_share(usage),
        cost(usage),
    ]
