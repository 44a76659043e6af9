"""Pieces that several pages show in the same way."""

from datetime import datetime

import streamlit as st

from jurat.figures import cost, counted
from jurat.markup import Html, tag
from jurat_dashboard.api import Json
from jurat_dashboard.markup import chip, notice
from jurat_dashboard.scope import same_page


def when(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M:%S}"


def cache_share(usage: Json) -> str:
    return (
        f"{usage['cache_read_tokens'] / usage['input_tokens']:.0%}"
        if usage["input_tokens"]
        else "-"
    )


def usage_figures(usage: Json) -> list[tuple[str, object, str]]:
    share = f"{cache_share(usage)} of input"
    return [
        ("Cost", cost(usage), counted(usage["model_calls"], "model call")),
        ("Input tokens", f"{usage['input_tokens']:,}", "cache included"),
        ("Cache read", f"{usage['cache_read_tokens']:,}", share if usage["input_tokens"] else ""),
        ("Cache write", f"{usage['cache_write_tokens']:,}", ""),
        (
            "Output tokens",
            f"{usage['output_tokens']:,}",
            f"{usage['reasoning_tokens']:,} reasoning",
        ),
    ]


def lower_bound_notice(usage: Json) -> Html | None:
    reasons = []
    if usage["unpriced_calls"]:
        reasons.append(
            f"No price is known for {counted(usage['unpriced_calls'], 'call')}:"
            " add the model to .agents/prices.yaml and run jurat rebuild."
        )
    if usage["calls_without_usage"]:
        reasons.append(
            f"Token counts were not sent for {counted(usage['calls_without_usage'], 'call')}."
        )
    return notice(" ".join(["The cost is a lower bound.", *reasons]), "doubt") if reasons else None


def status_chip(trace: Json) -> Html:
    """A run that recovered from a failed step is neither fine nor failed."""
    if trace["status"] == "error":
        return chip("error", "bad")
    if trace["status"] == "incomplete":
        return chip("no root yet")
    if trace["failed_spans"]:
        return chip(counted(trace["failed_spans"], "failed step"), "doubt")
    return chip("ok")


def unread_notice(reply: Json) -> Html | None:
    unread = reply["unread_traces"]
    said = f"{counted(unread, 'trace')} from a burst or an upgrade: counted, but still being read."
    return notice(said) if unread else None


def cursor_for(wanted: Json) -> str:
    """The URL's, unless the filters have changed since it was made."""
    # A period's start moves with the clock.
    filters = {**wanted, "from": st.session_state.get("period")}
    if st.session_state["visit"].setdefault("filters", filters) != filters:
        st.session_state["visit"]["filters"] = filters
        st.query_params.pop("cursor", None)
    return st.query_params.get("cursor", "")


def pager(page: Json, *beside: Html) -> Html:
    first = same_page("\u00ab First") if "cursor" in st.query_params else None
    following = (
        same_page("Next \u203a", cursor=page["next_cursor"]) if page["next_cursor"] else None
    )
    return tag("p", *beside, tag("span", css="gap"), first, following, css="pager")
