"""Pieces that several pages show in the same way."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from jurat.figures import cost, counted
from jurat.markup import Html, tag
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import chip, notice, show

_PERIODS = {
    "All time": 0,
    "Last hour": 1,
    "Last 24 hours": 24,
    "Last 7 days": 168,
    "Last 30 days": 720,
}


def choose_period() -> str | None:
    """A selector whose choice is kept in the URL. Returns the start of the period."""
    hours = _PERIODS[st.selectbox("Period", list(_PERIODS), key="period", bind="query-params")]
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat() if hours else None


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


def show_first_steps(api: Api) -> None:
    show(tag("h3", "No traces yet"), tag("p", "In a Python app, before it creates a model client:"))
    st.code(f'import jurat\n\njurat.configure(endpoint="{api.url}")', "python")
    show(tag("p", "From any framework that speaks OpenTelemetry:"))
    st.code(f"export OTEL_EXPORTER_OTLP_ENDPOINT={api.url}", "bash")
    show(tag("p", "Or run an agent from .agents/agents/:"))
    st.code('jurat run AGENT "your prompt"', "bash")
