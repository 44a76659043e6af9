"""What one span means, in Jurat's vocabulary, whichever library wrote it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from jurat.messages import Message
from jurat.usage import NO_TOKENS, Tokens

StepKind = Literal["agent", "model", "tool", "retrieval", "other"]


class Trust(IntEnum):
    """Whose figures win when reports of one call disagree."""

    LOG = 0
    MISCOUNTS = 1
    ORDINARY = 2
    # Written by the client that sent the request: exactly one span for each.
    CLIENT = 3


@dataclass(frozen=True, slots=True)
class Sender:
    project: str
    service: str
    version: str


@dataclass(frozen=True, slots=True)
class Score:
    """An evaluation that a sender attached to a span or to a model's response."""

    name: str
    value: float | None
    label: str
    explanation: str
    span_id: str
    response_id: str
    time_ns: int


# Not frozen: dialects fill it in, one after another.
@dataclass(slots=True, eq=False)
class Step:
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start_ns: int
    end_ns: int
    scope: str
    sender: Sender
    failed: bool = False
    error: str = ""
    parent_is_remote: bool = False
    is_log: bool = False
    kind: StepKind = "other"

    agent: str = ""
    version: str = ""
    session: str = ""
    user: str = ""

    request_model: str = ""
    response_model: str = ""
    provider: str = ""
    host: str = ""
    price_tier: str = ""
    response_id: str = ""
    tokens: Tokens = NO_TOKENS
    trust: Trust = Trust.ORDINARY
    is_embedding: bool = False
    reached_provider: bool = False
    # The second half of a streamed call, whose request is an earlier sibling.
    ends_stream: bool = False

    inputs: tuple[Message, ...] = ()
    outputs: tuple[Message, ...] = ()
    content_is_cut: bool = False
    # The definitions of the tools that a model call was offered.
    tools: str = ""

    tool: str = ""
    call_id: str = ""
    # A tool's or retriever's input and output, and those of other spans if they are not messages.
    arguments: str = ""
    result: str | None = None

    scores: tuple[Score, ...] = ()
