"""Traces as a table."""

from jurat.figures import cost, duration, version_name
from jurat.markup import Html, tag
from jurat_dashboard import summaries
from jurat_dashboard.api import Json
from jurat_dashboard.markup import link, quiet, table, verdict_chip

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


def traces_table(traces: list[Json], within: Json) -> Html:
    """`within` is the list's filter, by which a trace's page finds the previous and the next."""
    return table(_COLUMNS, (_row(trace, within) for trace in traces))


def _row(trace: Json, within: Json) -> list[object]:
    usage = trace["usage"]
    question = trace["question"] or trace["name"] or trace["trace_id"]
    day, time = summaries.when(trace["start"]).split()
    return [
        _two_lines(time, day),
        _two_lines(trace["agent"], version_name(trace["version"])),
        link(
            _two_lines(question, trace["answer"] or "No answer"),
            page="trace",
            css="preview",
            id=trace["trace_id"],
            **within,
        ),
        summaries.status_chip(trace),
        verdict_chip(trace["verdict"]) if trace["verdict"] else quiet("-"),
        duration(trace["duration_ms"]),
        f"{usage['input_tokens'] + usage['output_tokens']:,}",
        summaries.cache_share(usage),
        cost(usage),
    ]


def _two_lines(first: str, second: str) -> Html:
    return tag("span", tag("span", first, css="line"), tag("span", second, css="line quiet"))
