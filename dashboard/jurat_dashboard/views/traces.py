"""The list of traces."""

from urllib.parse import urlencode

import streamlit as st

from jurat.markup import Html, tag
from jurat_dashboard import first_steps, scope, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.fragments import fragment
from jurat_dashboard.markup import link, show
from jurat_dashboard.trace_list import traces_table

_VERDICTS = [
    "unfaithful",
    "uncertain",
    "faithful",
    "no_claims",
    "no_evidence",
    "unscored",
    "unjudged",
]
_CHOICES = {
    "status": ["any", "ok", "error", "incomplete"],
    "verdict": ["any", *_VERDICTS],
    "sort": ["newest", "oldest", "cost", "duration", "tokens"],
}
_LIVE_SECONDS = 3


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Traces")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = 'Words, a "quoted phrase", or a trace id'
        wanted["q"] = st.text_input("Search", key="q", bind="query-params", placeholder=hint)
        for key, options in _CHOICES.items():
            chosen = st.selectbox(
                key.capitalize(), options, key=key, bind="query-params", width=140
            )
            wanted[key] = None if chosen == options[0] else chosen
        is_live = st.toggle("Live", True, key="live", bind="query-params")
    cursor = summaries.cursor_for(wanted)
    # A search may take a second, and a later page should hold still.
    every = _LIVE_SECONDS if is_live and not (cursor or wanted["q"]) else None
    fragment(every)(_table)(api, wanted, cursor)


def _table(api: Api, wanted: Json, cursor: str) -> None:
    page = api.get("traces", {**wanted, "cursor": cursor})
    if not page["items"]:
        show(tag("p", "No trace matches. ", link("Show all traces", page="traces")))
        return
    show(
        summaries.unread_notice(page),
        traces_table(page["items"], wanted),
        summaries.pager(page, *(_export(form, wanted) for form in ("CSV", "Parquet"))),
    )


def _export(form: str, wanted: Json) -> Html:
    query = urlencode({key: value for key, value in wanted.items() if value and key != "sort"})
    address = f"/api/v1/traces.{form.lower()}?{query}"
    return tag("a", f"Export {form}", href=address, download=f"traces.{form.lower()}")
