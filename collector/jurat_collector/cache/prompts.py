"""A model call as the prompt cache sees it: its counts, and digests of the parts of its prompt."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from jurat.messages import Message
from jurat.prices import Rates
from jurat_collector.settling.tree import Node
from jurat_collector.step import Step

# It moves from call to call, and is no part of the prefix.
_MARKER = re.compile(r""",?\s*["']cache_control["']:\s*(\{[^{}]*\}|null|None)""")
# Ids, clocks and counters.
_VOLATILE = re.compile(rb"\b[0-9a-f-]{8,64}\b|\d+")
_REPLIES_KEPT = 3
_END_BYTES = 200


class Prompt(NamedTuple):
    """A digest of 0, or an empty history, is a part that was not recorded."""

    trace_id: str
    span_id: str
    start_ns: int
    end_ns: int
    model: str
    agent: str
    # The tool call that it runs in, which marks a sub-agent even if that has no name.
    tool_span: str
    input: int
    read: int
    written: int
    written_for_an_hour: int
    # Dollars a token: fresh, read and written. None for a model with no price.
    rates: tuple[float, float, float] | None
    tools: int
    system: int
    # The same for two system prompts that differ only in a time, a number or an id.
    system_shape: int
    # Of its start and of its end, one of which an edit leaves alone.
    system_head: int
    system_tail: int
    # The share of its characters that are in the tools and the system prompt.
    static_share: float
    history: Sequence[int]
    # The model's own last replies in the history, and the one that it now gave.
    replies: Sequence[int]
    reply: int
    awaits_tool: bool

    @property
    def cached(self) -> int:
        return self.read + self.written


def without_markers(tools: str) -> str:
    return _MARKER.sub("", tools) if "cache_control" in tools else tools


def system_text(messages: Sequence[Message]) -> tuple[str, Sequence[Message]]:
    """The system prompt, and the messages after it."""
    count = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
    return "\n".join([message.text for message in messages[:count]]), messages[count:]


def message_text(message: Message) -> str:
    return "\n".join(
        [f"{part.tool} {part.text}" if part.tool else part.text for part in message.parts]
    )


class Digester:
    """For the calls of one trace, which share most of their messages."""

    def __init__(self) -> None:
        self._messages: dict[int, tuple[int, int]] = {}

    def prompt(self, step: Step, node: Node, model: str, agent: str, rates: Rates | None) -> Prompt:
        system, messages = system_text(() if step.content_is_cut else step.inputs)
        digests = [self._messages.get(id(m)) or self._message(m) for m in messages]
        static = len(system) + len(step.tools)
        size = static + sum([length for _, length in digests])
        tokens = step.tokens
        replies = [message for message in messages[-8:] if message.role == "assistant"]
        return Prompt(
            step.trace_id,
            step.span_id,
            step.start_ns,
            step.end_ns,
            model,
            agent,
            _tool_span(node),
            tokens.input or 0,
            tokens.cache_read,
            tokens.cache_write,
            tokens.cache_write_1h,
            rates.floats(tokens)[:3] if rates else None,
            crc32(without_markers(step.tools).encode(errors="replace")),
            *_digests(system),
            static / size if digests else 0,
            [digest for digest, _ in digests],
            [_mark(message) for message in replies[-_REPLIES_KEPT:]],
            _mark(step.outputs[-1]) if step.outputs else 0,
            bool(step.outputs) and step.outputs[-1].parts[-1].kind == "tool_call",
        )

    def _message(self, message: Message) -> tuple[int, int]:
        text = message_text(message)
        found = self._messages[id(message)] = crc32(text.encode(errors="replace")), len(text)
        return found


@lru_cache(maxsize=32)
def _digests(text: str) -> tuple[int, int, int, int]:
    """Of the text, of its shape, and of that shape's start and end."""
    shape = _VOLATILE.sub(b"", encoded := text.encode(errors="replace"))
    return crc32(encoded), crc32(shape), crc32(shape[:_END_BYTES]), crc32(shape[-_END_BYTES:])


def _mark(reply: Message) -> int:
    """Survives the ways in which a reply differs from its echo in the next prompt."""
    last = reply.parts[-1]
    return crc32((last.call_id or last.text[-200:]).encode(errors="replace"))


def _tool_span(node: Node) -> str:
    while node.in_tool and node.parent:
        node = node.parent
        if node.step.kind in ("tool", "retrieval"):
            return node.step.span_id
    return ""
