"""A trace's spans as a tree in time."""

from collections.abc import Collection
from datetime import datetime

from jurat.figures import cost, duration
from jurat.markup import Html, tag
from jurat_dashboard.api import Json
from jurat_dashboard.spending import cache_split

MOST_ROWS = 10_000
_MOST_INDENT = 14
_LETTERS = {"agent": "A", "model": "M", "tool": "T", "retrieval": "R", "other": "·"}
_SUMMED = (
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("cost_usd", "unpriced_calls", "cost_is_lower_bound"),
)
_TITLES = ("Span", "Timeline", "Time", "Tokens", "Cache", "Cost")


def icon(span: Json) -> Html:
    return tag("i", _LETTERS[span["kind"]], css=f"kind {span['kind']}", title=span["kind"])


def title_of(span: Json) -> str:
    named = span["agent"] if span["kind"] == "agent" else span["usage"] and span["model"]
    return str(span["tool"] or named or span["name"])


def waterfall(trace: Json, missed: Collection[str], first: int) -> Html:
    """`missed` are the spans with a cache miss. A parent's figures include those below it."""
    spans = trace["spans"]
    totals, above_a_failure = _rolled_up(spans)
    parents = {span["parent_span_id"] for span in spans}
    start, whole = datetime.fromisoformat(trace["start"]), trace["duration_ms"] or 1
    rows = []
    for span in spans[first : first + MOST_ROWS]:
        span_id, usage = span["span_id"], totals.get(span["span_id"])
        offset = (datetime.fromisoformat(span["start"]) - start).total_seconds() * 1000 / whole
        place = f"left:{min(offset, 0.995):.2%};width:{span['duration_ms'] / whole:.2%}"
        name = tag(
            "span",
            tag("i", css="fold" if span_id in parents else "leaf"),
            icon(span),
            tag("span", title_of(span), css="line"),
            tag("em", "miss", css="doubt") if span_id in missed else None,
            css="what",
            style=f"padding-left:{min(span['depth'], _MOST_INDENT) * 0.7:.1f}rem",
        )
        states = {"failed": span["is_error"], "above": span_id in above_a_failure}
        states |= {"copy": span["same_call_as"], "sum": usage and not span["usage"]}
        rows.append(
            tag(
                "div",
                name,
                tag("span", tag("b", css=span["kind"], style=place), css="track"),
                tag("span", duration(span["duration_ms"])),
                *(_figures(usage) if usage else ()),
                css=" ".join(["span", *(state for state, holds in states.items() if holds)]),
                data_pick=span_id,
                data_depth=str(span["depth"]),
                tabindex="0",
            )
        )
    head = tag("div", *(tag("span", title) for title in _TITLES), css="span head")
    return tag("div", head, tag("div", *rows, css="scrolling"), css="waterfall")


def _figures(usage: Json) -> list[Html]:
    tokens = usage["input_tokens"] + usage["output_tokens"]
    return [tag("span", f"{tokens:,}"), cache_split(usage), tag("span", cost(usage))]


def _rolled_up(spans: list[Json]) -> tuple[dict[str, Json], set[str]]:
    """Children follow their parents, so going backwards meets each child first."""
    totals: dict[str, Json] = {}
    above_a_failure: set[str] = set()

    def add(span_id: str, usage: Json) -> None:
        total = totals.setdefault(span_id, dict.fromkeys(_SUMMED, 0))
        for key in _SUMMED:
            total[key] += usage[key]

    for span in reversed(spans):
        span_id, parent = span["span_id"], span["parent_span_id"] if span["depth"] else None
        if span["usage"]:
            add(span_id, span["usage"])
        if parent and span_id in totals:
            add(parent, totals[span_id])
        if parent and (span["is_error"] or span_id in above_a_failure):
            above_a_failure.add(parent)
    return totals, above_a_failure
