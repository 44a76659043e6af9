"""A trace's texts and messages, as text and nothing else."""

import json
from contextlib import suppress

from jurat.figures import counted
from jurat.markup import Html, tag
from jurat.messages import as_text
from jurat_dashboard.api import Json
from jurat_dashboard.markup import chip, quiet

SHOWN_CHARACTERS = 20_000
_FORMATTED_CHARACTERS = 1_000_000
_MOST_MESSAGES = 60
_PART_LABELS = {"reasoning": "Reasoning", "tool_result": "Result", "document": "Document"}


def formatted(value: object) -> str:
    """JSON is indented. Numbers stay as they were written, and so does any other text."""
    text = as_text(value)
    if text.lstrip()[:1] in ("{", "[") and len(text) < _FORMATTED_CHARACTERS:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(
                text, parse_float=_Number, parse_int=_Number, object_pairs_hook=tuple
            )
            return _indented(parsed, "\n").encode(errors="replace").decode()
    return text


class _Number(str):
    __slots__ = ()


def _indented(value: object, newline: str) -> str:
    inner = newline + "  "
    if isinstance(value, tuple):
        items = (f"{_indented(key, inner)}: {_indented(item, inner)}" for key, item in value)
        return f"{{{inner}{f',{inner}'.join(items)}{newline}}}" if value else "{}"
    if isinstance(value, list):
        items = (_indented(item, inner) for item in value)
        return f"[{inner}{f',{inner}'.join(items)}{newline}]" if value else "[]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def words(text: str, *, prose: bool = False) -> Html:
    text = text if prose else formatted(text)
    left_out = len(text) - SHOWN_CHARACTERS
    more = quiet(f"\n… and {left_out:,} more characters") if left_out > 0 else None
    return tag("div", text[:SHOWN_CHARACTERS], more, css="text" if prose else "text code")


def labelled(label: str, text: str, *, prose: bool = False) -> Html:
    return tag("div", tag("div", label, css="label"), words(text, prose=prose))


def messages(found: list[Json]) -> list[Html]:
    left_out = len(found) - _MOST_MESSAGES
    note = [tag("p", quiet(f"{counted(left_out, 'message')} more, in the API"))] * (left_out > 0)
    return [*note, *map(_message, found[-_MOST_MESSAGES:])]


def _message(message: Json) -> Html:
    parts, role = message["parts"], message["role"]
    role = "tool" if all(part["kind"] == "tool_result" for part in parts) else role
    css = f"message {role if role in ('system', 'user', 'assistant', 'tool') else ''}"
    if role == "system":
        title = f"System, {sum(len(part['text']) for part in parts):,} characters"
        return tag("details", tag("summary", title), *map(_part, parts), css=css)
    return tag("div", tag("div", role.capitalize(), css="role"), *map(_part, parts), css=css)


def _part(part: Json) -> Html:
    kind = part["kind"]
    if kind == "tool_call":
        return labelled(f"Calls {part['tool']}", part["text"])
    if kind == "media":
        return quiet(f"[{part['text']}]")
    if kind == "text":
        return words(part["text"], prose=True)
    piece = labelled(_PART_LABELS[kind], part["text"], prose=kind == "reasoning")
    return tag("div", chip("error", "bad"), piece) if part["is_error"] else piece
