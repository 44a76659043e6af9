"""A span or a log record, decoded, beside the bytes in which it arrived."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Signal = Literal["traces", "logs"]
Attributes = dict[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """The resource and instrumentation scope that records share."""

    encoded: bytes
    resource: Attributes
    scope: str


class Event(NamedTuple):
    name: str
    time_ns: int
    attributes: Attributes
    body: Any = None


class Record(NamedTuple):
    """A log record's `span_id` is the span that it was emitted in, and it is its own one event."""

    signal: Signal
    encoded: bytes
    origin: Origin
    position: int
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start_ns: int
    end_ns: int
    attributes: Attributes
    events: list[Event]
    failed: bool = False
    status_message: str = ""
    parent_is_remote: bool = False
    lost_attributes: bool = False
