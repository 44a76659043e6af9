"""The Messages API's rules for a request, as the scripted model enforces them."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, get_args

from anthropic.types import Model

Json = dict[str, Any]

API_KEY = "scripted"

_MODELS = {name for choice in get_args(Model) for name in get_args(choice)}
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream"} | {
    *("metadata", "output_config", "stop_sequences", "thinking", "service_tier")
}
_BLOCK_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id", "content", "is_error"},
    "image": {"source"},
}
_MOST_MARKERS = 4
_BOUNDS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}


class RequestError(Exception):
    def __init__(
        self, message: str, status: int = 400, kind: str = "invalid_request_error"
    ) -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def content_of(holder: object) -> list[Json]:
    if isinstance(holder, str):
        return [{"type": "text", "text": holder}]
    return holder if isinstance(holder, list) else []


def blocks_of(request: Json, messages: int | None = None) -> list[Json]:
    """In the cache's order: tools, system prompt, and then that many messages."""
    said = [b for message in request["messages"][:messages] for b in content_of(message["content"])]
    return [*request.get("tools", ()), *content_of(request.get("system")), *said]


def prefix_of(request: Json, messages: int | None = None) -> list[str]:
    """The blocks without their cache markers, which may move freely."""
    return [
        json.dumps({key: value for key, value in block.items() if key != "cache_control"})
        for block in blocks_of(request, messages)
    ]


def signature(request: Json, messages: int, thinking: str) -> str:
    """Binds a thinking block to all that came before it."""
    return sha256("".join([*prefix_of(request, messages), thinking]).encode()).hexdigest()


def check(request: Json, headers: Mapping[str, str]) -> None:
    if API_KEY not in (
        headers.get("x-api-key"),
        headers.get("authorization", "")[len("Bearer ") :],
    ):
        raise RequestError("invalid API key", 401, "authentication_error")
    _require("anthropic-version" in headers, "the anthropic-version header is required")
    _require(request.keys() <= _FIELDS, f"unexpected fields: {sorted(request.keys() - _FIELDS)}")
    _require(isinstance(request.get("max_tokens"), int), "max_tokens is required")
    _require(bool(request.get("messages")), "at least one message is required")
    if request.get("model") not in _MODELS:
        raise RequestError(f"model: {request.get('model')}", 404, "not_found_error")
    markers = sum("cache_control" in block for block in blocks_of(request))
    _require(markers <= _MOST_MARKERS, f"{markers} blocks have cache_control; 4 are allowed")
    names = [tool["name"] for tool in request.get("tools", ())]
    _require(len(set(names)) == len(names), "tool names must be unique")
    for tool in request.get("tools", ()):
        _require(bool(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII)), "bad tool name")
        _require(tool["input_schema"].get("type") == "object", "input_schema must be an object")
    if form := request.get("output_config", {}).get("format"):
        _require(form.get("type") == "json_schema", "output_config.format: unknown type")
        _require(request["messages"][-1]["role"] == "user", "a format does not allow prefill")
        _check_schema(form["schema"])
    _check_messages(request)


def _check_schema(schema: Json) -> None:
    _require(not schema.keys() & _BOUNDS, f"a schema cannot use {sorted(schema.keys() & _BOUNDS)}")
    if schema.get("type") == "object":
        _require(schema.get("additionalProperties") is False, "additionalProperties must be false")
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in filter(None, [*inner, *schema.get("anyOf", ()), schema.get("items")]):
        _check_schema(part)


def _check_messages(request: Json) -> None:
    awaited: set[str] = set()
    for index, message in enumerate(request["messages"]):
        _require(message["role"] in ("user", "assistant"), f"messages.{index}: unknown role")
        blocks = content_of(message["content"])
        _require(bool(blocks), f"messages.{index}: content must not be empty")
        for block in blocks:
            allowed = _BLOCK_FIELDS.get(block["type"], set()) | {"type", "cache_control"}
            _require(block.keys() <= allowed, f"messages.{index}: unexpected fields in {block}")
            if block["type"] == "text":
                _require(bool(block["text"].strip()), f"messages.{index}: text must not be blank")
            elif block["type"] == "thinking":
                intact = block["signature"] == signature(request, index, block["thinking"])
                _require(intact, f"messages.{index}: invalid signature in a thinking block")
        answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        _require(answered == awaited, f"messages.{index}: each tool_use needs its one tool_result")
        awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}
    _require(not awaited, "each tool_use needs a tool_result")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise RequestError(message)
