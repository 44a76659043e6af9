"""What one span was given and what it made: as a card in a list, or by itself in full."""

from jurat.figures import cost, counted, duration
from jurat.markup import Html, tag
from jurat_dashboard import texts
from jurat_dashboard.api import Json
from jurat_dashboard.markup import chip, quiet
from jurat_dashboard.waterfall import icon, title_of

_MOST_INDENT = 8
_MOST_ATTRIBUTES = 500
_MOST_EVENTS = 50


def step_card(span: Json) -> Html:
    # The trace's own question and answer stand at the top of the page.
    is_top = span["depth"] == 0 and span["kind"] in ("agent", "other")
    given, made = ([], []) if is_top else (_input(span, []), _output(span))
    body = tag("div", tag("div", *given), tag("div", *made), css="pair") if given or made else None
    css = "card failed" if span["is_error"] else "card"
    indent = f"margin-left:{min(span['depth'], _MOST_INDENT)}rem"
    return tag("div", step_heading(span), body, css=css, style=indent)


def step_heading(span: Json) -> Html:
    usage = span["usage"]
    return tag(
        "div",
        icon(span),
        tag("strong", title_of(span), css="line"),
        chip("failed", "bad") if span["is_error"] else None,
        quiet("another report of the same call") if span["same_call_as"] else None,
        tag("span", css="gap"),
        tag("span", _tokens(usage), css="quiet tokens")
        if usage and usage["input_tokens"]
        else None,
        tag("strong", cost(usage)) if usage else None,
        tag("span", duration(span["duration_ms"])),
        css="heading wraps",
    )


def step_in_full(span: Json, spans: list[Json]) -> list[Html]:
    """`spans` are the trace's, in which the history that it repeats is found."""
    earlier = spans[: spans.index(span)] if span["repeated_messages"] else []
    calls = (s for s in earlier if s["kind"] == "model" and s["agent"] == span["agent"])
    history = [message for call in calls for message in (*call["input"], *call["output"])]
    pieces = [*_input(span, history), *_output(span)]
    return pieces or [tag("p", quiet("This span has no recorded content."))]


def attribute_tables(raw: Json) -> list[Html]:
    groups = [(f"Attributes, from {raw['scope'] or 'an unnamed library'}", raw["attributes"])]
    groups += [
        (f"Event {event['name']}", event["attributes"] | ({"body": body} if body else {}))
        for event in raw["events"][:_MOST_EVENTS]
        for body in [event.get("body")]
    ]
    pieces = []
    for title, values in (*groups, ("Resource", raw["resource"])):
        pairs = (
            (tag("div", key, css="code quiet"), texts.words(texts.formatted(value)))
            for key, value in _first(values)
        )
        cells = (cell for pair in pairs for cell in pair)
        pieces += [tag("div", title, css="role"), tag("div", *cells, css="attributes")]
    return pieces


def _first(values: Json) -> list[tuple[str, object]]:
    left_out = len(values) - _MOST_ATTRIBUTES
    more = [("…", f"{left_out:,} more, in the API")] * (left_out > 0)
    return [*sorted(values.items())[:_MOST_ATTRIBUTES], *more]


def _tokens(usage: Json) -> str:
    cache = f" ({usage['cache_read_tokens']:,} cache read, {usage['cache_write_tokens']:,} write)"
    cached = usage["cache_read_tokens"] or usage["cache_write_tokens"]
    return f"{usage['input_tokens']:,} in{cache if cached else ''}, {usage['output_tokens']:,} out"


def _input(span: Json, history: list[Json]) -> list[Html]:
    pieces = []
    if repeated := span["repeated_messages"]:
        said = f"{counted(repeated, 'message')} from earlier calls"
        folded = tag("details", tag("summary", said), *texts.messages(history), css="history")
        pieces.append(folded if history else tag("div", said, css="label"))
    pieces += texts.messages(span["input"])
    return pieces + ([texts.labelled("Input", span["arguments"])] if span["arguments"] else [])


def _output(span: Json) -> list[Html]:
    pieces = texts.messages(span["output"])
    if span["result"] is not None:
        pieces.append(texts.labelled("Output", span["result"]))
    if span["error"] and span["error"] != span["result"]:
        pieces.append(texts.labelled("Error", span["error"]))
    return pieces
