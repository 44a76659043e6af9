"""One form for a conversation, whichever provider or framework it came from."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

PartKind = Literal["text", "reasoning", "tool_call", "tool_result", "document", "media"]


# Named tuples, not dataclasses: ingest makes and hashes several for each span.
class Part(NamedTuple):
    """`text` holds a tool call's arguments, a tool's result, or the type of a piece of media."""

    kind: PartKind
    text: str
    call_id: str = ""
    tool: str = ""
    is_error: bool = False


class Message(NamedTuple):
    role: str
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "\n".join([part.text for part in self.parts if part.kind == "text"])


def text_message(role: str, text: str) -> Message:
    return Message(role, (Part("text", text),))


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else _ENCODER.encode(value)


def plain(value: Any) -> Any:
    """What stands for an SDK's or app's object in JSON."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=plain)


def conventional(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """Messages in the form of the OpenTelemetry GenAI conventions."""
    return [
        {"role": message.role, "parts": [_conventional_part(part) for part in message.parts]}
        for message in messages
    ]


def _conventional_part(part: Part) -> dict[str, Any]:
    if part.kind == "tool_call":
        try:
            arguments = json.loads(part.text)
        except ValueError:
            arguments = part.text
        return {"type": "tool_call", "id": part.call_id, "name": part.tool, "arguments": arguments}
    if part.kind == "tool_result":
        result = {"type": "tool_call_response", "id": part.call_id, "response": part.text}
        return {**result, "is_error": True} if part.is_error else result
    if part.kind == "media":
        return {"type": part.text}
    return {"type": part.kind, "content": part.text}
