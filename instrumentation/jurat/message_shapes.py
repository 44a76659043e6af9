"""Reads messages as providers and frameworks shape them.

Known shapes: the OpenTelemetry conventions, Anthropic, OpenAI Chat Completions and Responses,
Gemini, Bedrock Converse, the Vercel AI SDK and LangChain. Senders mix them freely, so a shape is
recognised piece by piece and not by who sent it.
"""

from collections.abc import Iterator
from typing import Any

from jurat.messages import Message, Part, as_text, text_message

Json = dict[str, Any]

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "model": "assistant",
    "developer": "system",
    "function": "tool",
}
_LANGCHAIN_TYPES = frozenset({"human", "ai", "AIMessageChunk", "system", "tool"})
_TEXT = frozenset({"text", "input_text", "output_text", "summary_text", "refusal"})
_REASONING = frozenset({"reasoning", "thinking", "redacted_thinking"})
_CALLS = frozenset(
    {"tool_call", "tool-call", "tool_use", "function", "function_call", "custom_tool_call"}
    | {"server_tool_use", "server_tool_call", "mcp_tool_use"}
)
_RESULT_ENDINGS = ("tool_call_response", "tool_result", "tool-result", "tool-error", "call_output")
_MEDIA = ("image", "audio", "video", "file", "blob", "uri", "binary", "inline", "document")
_MESSAGE_LISTS = ("messages", "contents", "choices", "candidates", "generations", "output", "input")
_SYSTEM_KEYS = ("system", "system_instruction", "systemInstruction", "instructions")


def read_messages(value: object, role: str) -> list[Message]:
    """The messages in a request, a response or a list. `role` is for those that name none."""
    found = (read_message(item, item_role) for item, item_role in message_items(value, role))
    return [message for message in found if message]


def message_items(value: object, role: str) -> Iterator[tuple[Any, str]]:
    """Take the wrapping off, and yield each message as it was sent, with a default role."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict) and "role" in item:
                yield item, role
            else:
                yield from message_items(item, role)
    elif isinstance(value, str):
        yield value, role
    elif isinstance(value, dict):
        if "role" in value:
            yield value, role
        elif isinstance(inner := _pick(value, "message", "data", "kwargs", "content"), dict):
            yield from message_items(inner, role)
        elif isinstance(items := _pick(value, *_MESSAGE_LISTS, "prompt"), list | dict) or (
            items and ("model" in value or "prompt" in value)
        ):
            if system := _pick(value, *_SYSTEM_KEYS):
                yield {"role": "system", "content": system}, role
            yield from message_items(items, role)
        elif "type" in value or "parts" in value or "finish_reason" in value:
            yield value, role


def read_message(item: object, role: str) -> Message | None:
    if isinstance(item, str):
        return text_message(role, item) if item else None
    if not isinstance(item, dict):
        return None
    kind = item.get("type")
    if named := item.get("role") or (isinstance(kind, str) and kind in _LANGCHAIN_TYPES and kind):
        role = _ROLES.get(named := str(named), named)
    elif kind and kind != "message":
        # The Responses API lists calls, results and reasoning beside the messages.
        part = _part(item)
        if part is None or part.kind == "media":
            return None
        roles = {"tool_result": "tool", "tool_call": "assistant", "reasoning": "assistant"}
        return Message(roles.get(part.kind, role), (part,))
    content = item.get("parts") or item.get("content") or item.get("text")
    if role == "tool":
        parts = _tool_message_parts(item, content)
    else:
        parts = read_parts(content)
        if (calls := item.get("tool_calls")) and isinstance(calls, list):
            # LangChain has a call in both places, and after a stream only this one is complete.
            listed = [_call(call) for call in calls if isinstance(call, dict)]
            ids = {call.call_id for call in listed}
            parts = [p for p in parts if p.kind != "tool_call" or p.call_id not in ids] + listed
    return Message(role, tuple(parts)) if parts else None


def read_parts(content: object) -> list[Part]:
    if isinstance(content, list):
        return [part for block in content if (part := _part(block))]
    if isinstance(content, dict) and "parts" in content:
        return read_parts(content["parts"])
    part = _part(content)
    return [part] if part else []


def result_text(value: object) -> str:
    """A tool's result without the blocks and envelopes that frameworks put around it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and all(map(_is_block, value)):
        return "\n".join(map(_block_text, value))
    if isinstance(value, dict):
        if value.get("type") == "tool" and ("data" in value or "tool_call_id" in value):
            return result_text(value["data"] if "data" in value else value.get("content"))
        if value.keys() == {"type", "value"}:
            return result_text(value["value"])
        if len(value) == 1 and isinstance(inner := _pick(value, "output", "result"), str):
            return inner
    return as_text(value)


def _tool_message_parts(message: Json, content: object) -> list[Part]:
    if isinstance(content, dict) and ("function" in content or "input_schema" in content):
        return []  # Langfuse lists tool definitions as messages of this role.
    if isinstance(content, list):
        parts = read_parts(content)
        if any(part.kind in ("tool_result", "tool_call") for part in parts):
            return parts
    if content is None and "content" not in message:
        return []
    return [
        Part(
            "tool_result",
            result_text(content),
            as_text(_pick(message, "tool_call_id", "id")),
            as_text(message.get("name")),
            message.get("status") == "error",
        )
    ]


def _part(block: object) -> Part | None:
    if not isinstance(block, dict):
        return Part("text", text) if (text := as_text(block)) else None
    kind = block.get("type")
    if not isinstance(kind, str):
        return _untyped_part(block)
    if kind in _TEXT:
        said = block.get("content") or block.get("text") or block.get("refusal")
        return Part("text", as_text(said)) if said else None
    if kind in _CALLS:
        return _call(block)
    if kind.endswith(_RESULT_ENDINGS):
        return _result(block)
    if kind in _REASONING:
        text = result_text(_pick(block, "content", "thinking", "text", "summary") or "")
        return Part("reasoning", text) if text else None
    if kind in ("document", "search_result") and (text := _document_text(block)):
        return Part("document", text)
    return Part("media", kind)


def _untyped_part(block: Json) -> Part | None:
    """Gemini and Bedrock name a part by its one key."""
    if isinstance(text := block.get("text"), str):
        return Part("reasoning" if block.get("thought") else "text", text) if text else None
    if isinstance(call := _pick(block, "function_call", "functionCall", "toolUse"), dict):
        return _call(call)
    result = _pick(block, "function_response", "functionResponse", "toolResult")
    if isinstance(result, dict):
        return _result(result)
    if isinstance(thought := block.get("reasoningContent"), dict):
        inner = thought.get("reasoningText")
        return Part("reasoning", as_text(inner.get("text"))) if isinstance(inner, dict) else None
    for key in block:
        if key.startswith(_MEDIA):
            return Part("media", key)
    return None if not block or "cachePoint" in block else Part("text", as_text(block))


def _call(block: Json) -> Part:
    function = inner if isinstance(inner := block.get("function"), dict) else block
    return Part(
        "tool_call",
        as_text(_pick(function, "arguments", "input", "args")),
        as_text(_pick(block, "call_id", "id", "toolCallId", "toolUseId")),
        as_text(_pick(function, "name", "toolName")),
    )


def _result(block: Json) -> Part:
    value = _pick(block, "response", "result", "output", "content", "error")
    failed = (
        block.get("is_error")
        or block.get("status") == "error"
        or block.get("type") == "tool-error"
        or (isinstance(value, dict) and value.get("type") in ("error-text", "error-json"))
    )
    return Part(
        "tool_result",
        result_text(value),
        as_text(_pick(block, "call_id", "tool_use_id", "id", "toolCallId", "toolUseId")),
        as_text(_pick(block, "name", "toolName")),
        bool(failed),
    )


def _document_text(block: Json) -> str:
    source = block.get("source")
    if isinstance(source, dict):
        inner = source.get("data") if source.get("type") == "text" else source.get("content")
    else:
        inner = block.get("content")
    text = result_text(inner)
    return f"{block['title']}\n{text}" if text and block.get("title") else text


def _is_block(value: object) -> bool:
    """A content block, as opposed to a record that a tool returned and that must stay whole."""
    if not isinstance(value, dict):
        return False
    keys = {key for key, inner in value.items() if inner is not None}
    keys -= {"type", "cache_control", "citations", "annotations"}
    kind = value.get("type", "text")
    if kind in ("text", "input_text", "output_text", "summary_text"):
        return keys in ({"text"}, {"json"}) or (keys == {"content"} and "type" in value)
    return kind in ("image", "image_url", "input_image", "blob") and keys <= {
        *("source", "image_url", "data", "content", "mimeType", "mime_type", "modality", "detail")
    }


def _block_text(block: Json) -> str:
    if block.get("type") in ("image", "image_url", "input_image", "blob"):
        return "[image]"
    return as_text(_pick(block, "text", "content", "json"))


def _pick(holder: Json, *keys: str) -> Any:
    for key in keys:
        if (value := holder.get(key)) is not None:
            return value
    return None
