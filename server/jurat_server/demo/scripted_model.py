"""A stand-in for the Messages API that replies from a script, over real HTTP.

It refuses what the API documents as invalid, and keeps a prefix cache, so that the real SDK and
the real loop can be run against it.
"""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jurat_server.demo.request_rules import RequestError, blocks_of, check, prefix_of, signature
from jurat_server.listener import Listener, address_of, bind

Json = dict[str, Any]

_CHARACTERS_A_TOKEN = 4
_SHORTEST_CACHED_TOKENS = 512
_LOOK_BACK_BLOCKS = 20


@dataclass(frozen=True)
class Reply:
    text: str = ""
    # Each is a tool's name and its arguments.
    calls: list[tuple[str, Json]] = field(default_factory=list)
    thinking: str = ""
    stop_reason: str = ""
    # The stream breaks off after its first event.
    breaks: bool = False


Script = Callable[[Json], Reply]


class ScriptedModel:
    """A script is given the request, and may raise RequestError."""

    def __init__(self, script: Script) -> None:
        self.requests: list[Json] = []
        self.billed: list[Json] = []
        self._script = script
        self._cache: set[str] = set()

    @contextmanager
    def serving(self) -> Iterator[str]:
        app = Starlette(routes=[Route("/v1/messages", self._respond, methods=["POST"])])
        with bind("127.0.0.1", 0, "another try") as bound, Listener(app, bound):
            yield f"http://{address_of(bound)}"

    async def _respond(self, http: Request) -> Response:
        request = await http.json()
        self.requests.append(request)
        try:
            check(request, http.headers)
            reply = self._script(request)
        except RequestError as error:
            headers = {"retry-after-ms": "1"}
            return JSONResponse(_error(error.kind, str(error)), error.status, headers)
        message = self._message(request, reply)
        if not request.get("stream"):
            return JSONResponse(message)
        events = list(_events(message))
        if reply.breaks:
            events = [events[0], _error("overloaded_error", "Overloaded")]
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return Response(stream, media_type="text/event-stream")

    def _message(self, request: Json, reply: Reply) -> Json:
        content: list[Json] = []
        if reply.thinking:
            signed = signature(request, len(request["messages"]), reply.thinking)
            content.append({"type": "thinking", "thinking": reply.thinking, "signature": signed})
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        content += [
            {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": arguments}
            for name, arguments in reply.calls
        ]
        self.billed.append({**self._input_usage(request), "output_tokens": _tokens(content)})
        return {
            "id": _new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn"),
            "stop_sequence": None,
            "usage": self.billed[-1],
        }

    def _input_usage(self, request: Json) -> Json:
        digest, length = sha256(request["model"].encode()), 0
        prefixes: list[tuple[str, int]] = []
        read = stored = for_an_hour = 0
        written = set()
        for block, plain in zip(blocks_of(request), prefix_of(request), strict=True):
            digest.update(plain.encode())
            length += _tokens(plain)
            prefixes.append((digest.hexdigest(), length))
            if "cache_control" in block and length >= _SHORTEST_CACHED_TOKENS:
                hits = [n for key, n in prefixes[-_LOOK_BACK_BLOCKS:] if key in self._cache]
                read, stored = max([read, *hits]), length
                for_an_hour = length if block["cache_control"].get("ttl") == "1h" else for_an_hour
                written.add(prefixes[-1][0])
        self._cache |= written
        hour = max(for_an_hour - read, 0)
        return {
            "input_tokens": length - stored,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": stored - read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": stored - read - hour,
                "ephemeral_1h_input_tokens": hour,
            },
            "service_tier": "standard",
        }


def _events(message: Json) -> Iterator[Json]:
    usage = message["usage"]
    opening: Json = {"content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        empty: Json
        if block["type"] == "tool_use":
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {key: "" for key in ("text", "thinking", "signature") if key in block}
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": usage["output_tokens"]},
    }
    yield {"type": "message_stop"}


def _error(kind: str, message: str) -> Json:
    return {"type": "error", "error": {"type": kind, "message": message}}


def _tokens(value: object) -> int:
    return len(value if isinstance(value, str) else json.dumps(value)) // _CHARACTERS_A_TOKEN


def _new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"
