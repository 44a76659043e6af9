"""A card for each step of a trace, and for each piece of its evidence."""

from datetime import datetime

from jurat.figures import cost, counted, duration
from jurat.markup import Html, tag
from jurat.messages import as_text
from jurat_dashboard.api import Json
from jurat_dashboard.markup import chip, quiet

_SHOWN_CHARACTERS = 20_000
_MOST_MESSAGES = 50
_MOST_INDENT = 8
_PART_LABELS = {"reasoning": "Reasoning", "tool_result": "Tool result", "document": "Document"}


def labelled(label: str, text: str, *, prose: bool = False) -> Html:
    left_out = len(text) - _SHOWN_CHARACTERS
    more = quiet(f"\n{left_out:,} more characters are in the API.") if left_out > 0 else None
    body = tag("div", text[:_SHOWN_CHARACTERS], more, css="text" if prose else "text code")
    return tag("div", tag("div", label, css="label"), body)


def question_and_answer(trace: Json) -> Html:
    texts = (
        labelled(key.capitalize(), trace[key] or "None was recorded.", prose=True)
        for key in ("question", "answer")
    )
    return tag("div", *(tag("div", text, css="card") for text in texts), css="pair")


def step_card(span: Json, trace: Json) -> Html:
    usage = span["usage"]
    title = span["tool"] or (span["model"] if usage else None) or span["name"]
    heading = tag(
        "div",
        chip(span["kind"] if span["kind"] != "other" else "span"),
        tag("strong", title, css="line"),
        chip("failed", "bad") if span["is_error"] else None,
        quiet("another report of the same call") if span["same_call_as"] else None,
        tag("span", css="gap"),
        quiet(_tokens(usage)) if usage and usage["input_tokens"] else None,
        tag("strong", cost(usage)) if usage else None,
        tag("span", duration(span["duration_ms"]), css="time"),
        _timeline(span, trace),
        css="heading",
    )
    # The trace's own question and answer stand at the top of the page.
    is_top = span["depth"] == 0 and span["kind"] in ("agent", "other")
    given, made = ([], []) if is_top else (_input(span), _output(span))
    if span["error"] and span["error"] != span["result"]:
        made.append(labelled("Error", span["error"]))
    body = tag("div", tag("div", *given), tag("div", *made), css="pair") if given or made else None
    indent = f"margin-left:{min(span['depth'], _MOST_INDENT)}rem"
    return tag(
        "div", heading, body, css="card failed" if span["is_error"] else "card", style=indent
    )


def evidence_card(index: int, entry: Json) -> Html:
    failed = chip("error", "bad") if entry["is_error"] else None
    arguments = tag("span", as_text(entry["arguments"])[:300], css="line quiet code")
    heading = tag(
        "div", chip(str(index + 1)), tag("strong", entry["tool"]), failed, arguments, css="heading"
    )
    return tag("div", heading, labelled("Result", entry["result"]), css="card")


def _tokens(usage: Json) -> str:
    cache = f" ({usage['cache_read_tokens']:,} cache read, {usage['cache_write_tokens']:,} write)"
    cached = usage["cache_read_tokens"] or usage["cache_write_tokens"]
    return f"{usage['input_tokens']:,} in{cache if cached else ''}, {usage['output_tokens']:,} out"


def _timeline(span: Json, trace: Json) -> Html:
    whole = trace["duration_ms"] or 1
    since = datetime.fromisoformat(span["start"]) - datetime.fromisoformat(trace["start"])
    offset = min(since.total_seconds() * 1000 / whole, 0.98)
    place = f"margin-left:{offset:.1%};width:{max(span['duration_ms'] / whole, 0.02):.1%}"
    return tag("span", tag("span", style=place), css="meter")


def _input(span: Json) -> list[Html]:
    earlier = span["repeated_messages"] + max(len(span["input"]) - _MOST_MESSAGES, 0)
    pieces = [tag("div", quiet(f"After {counted(earlier, 'earlier message')}"))] if earlier else []
    pieces += _messages(span["input"][-_MOST_MESSAGES:])
    return pieces + ([labelled("Input", span["arguments"])] if span["arguments"] else [])


def _output(span: Json) -> list[Html]:
    result = [] if span["result"] is None else [labelled("Output", span["result"])]
    return _messages(span["output"][-_MOST_MESSAGES:]) + result


def _messages(messages: list[Json]) -> list[Html]:
    return [_part(message["role"], part) for message in messages for part in message["parts"]]


def _part(role: str, part: Json) -> Html:
    kind = part["kind"]
    if kind == "tool_call":
        return labelled("Tool call", f"{part['tool']} {part['text']}")
    if kind == "media":
        return labelled(role.capitalize(), f"[{part['text']}]")
    label = _PART_LABELS.get(kind, role.capitalize())
    piece = labelled(label, part["text"], prose=kind in ("text", "reasoning"))
    if role == "system":
        return tag(
            "details", tag("summary", f"System prompt, {len(part['text']):,} characters"), piece
        )
    return piece
