"""Turns one record's bytes into a Record, or says what is wrong with them."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.trace.v1.trace_pb2 import SpanFlags, Status

from jurat_collector import limits
from jurat_collector.otlp import schema
from jurat_collector.otlp.errors import BadRecordError, TooLargeError
from jurat_collector.record import Attributes, Event, Origin, Record, Signal

_LAST_TIME_NS = 2**63 - 1
_ERROR = Status.STATUS_CODE_ERROR
_REMOTE = SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_TOO_DEEP = f"an attribute is malformed, or nests deeper than {limits.NESTING} levels"

_SHORT_BYTES = 128
_MOST_REMEMBERED = 50_000
_remembered: dict[bytes, tuple[str, Any]] = {}


class Decoder:
    """Decodes the records of one request, within that request's limit on values."""

    def __init__(self, most_values: float = limits.VALUES_A_REQUEST) -> None:
        self._values_left = most_values
        self._origins: dict[bytes, Origin] = {}

    def record(self, signal: Signal, origin: bytes, encoded: bytes, position: int) -> Record:
        if len(encoded) > limits.RECORD_BYTES:
            raise BadRecordError(f"it is larger than {limits.RECORD_BYTES // limits.MIB} MiB")
        try:
            source = self._origins.get(origin) or self._origin(origin)
            decode = self._span if signal == "traces" else self._log
            return decode(source, encoded, position)
        except DecodeError:
            raise BadRecordError(f"it is not valid protobuf, or {_TOO_DEEP}") from None

    def _origin(self, encoded: bytes) -> Origin:
        group = schema.ResourceSpans.FromString(encoded)
        scope = _text(group.scope_spans[0].scope.name)
        origin = Origin(encoded, self._attributes(group.resource.attributes), scope)
        self._origins[encoded] = origin
        return origin

    def _span(self, origin: Origin, encoded: bytes, position: int) -> Record:
        span = schema.Span.FromString(encoded)
        start, end = span.start_time_unix_nano, span.end_time_unix_nano
        start = start or end
        if not 0 < start <= _LAST_TIME_NS or end > _LAST_TIME_NS:
            raise BadRecordError("its times are missing, or after the year 2262")
        parent, status, events = span.parent_span_id, span.status, span.events
        if events:
            self._spend(len(events))
            events = [
                Event(_text(e.name), e.time_unix_nano, self._attributes(e.attributes))
                for e in map(schema.Event.FromString, events)
            ]
        failed = status.code == _ERROR
        return Record(
            "traces",
            encoded,
            origin,
            position,
            _checked_id(span.trace_id, 16, "trace"),
            _checked_id(span.span_id, 8, "span"),
            _optional_id(parent, 8),
            _text(span.name),
            start,
            max(start, end),
            self._attributes(span.attributes),
            events or [],
            failed,
            _text(status.message) if failed else "",
            bool(span.flags & _REMOTE),
            span.dropped_attributes_count > 0,
        )

    def _log(self, origin: Origin, encoded: bytes, position: int) -> Record:
        log = schema.LogRecord.FromString(encoded)
        attributes = self._attributes(log.attributes)
        name = _text(log.event_name) or str(attributes.get("event.name", ""))
        time = log.time_unix_nano or log.observed_time_unix_nano
        if time > _LAST_TIME_NS:
            raise BadRecordError("its time is after the year 2262")
        # A record from outside any trace stands alone, under an id that a redelivery repeats.
        trace_id = _optional_id(log.trace_id, 16) or blake2b(encoded, digest_size=16).hexdigest()
        span_id = _optional_id(log.span_id, 8)
        event = Event(name, time, attributes, self._value(log.body, 0))
        return Record(
            "logs", encoded, origin, position, trace_id, span_id, "", name, time, time,
            attributes, [event],
        )  # fmt: skip

    def _attributes(self, encoded: Sequence[bytes]) -> Attributes:
        self._spend(len(encoded))
        recall, decode = _remembered.get, self._attribute
        return dict(
            [(len(item) <= _SHORT_BYTES and recall(item)) or decode(item) for item in encoded[:]]
        )

    def _attribute(self, encoded: bytes) -> tuple[str, Any]:
        pair = schema.KeyValue.FromString(encoded)
        holder = pair.value
        text = holder.string_value
        value = text.decode(errors="replace") if text else self._value(holder, 0)
        attribute = pair.key.decode(errors="replace"), value
        if len(encoded) <= _SHORT_BYTES:
            if len(_remembered) > _MOST_REMEMBERED:
                _remembered.clear()
            _remembered[encoded] = attribute
        return attribute

    def _value(self, holder: Any, depth: int) -> Any:
        kind = holder.WhichOneof("value")
        value = kind and getattr(holder, kind)
        if kind == "string_value":
            return _text(value)
        if kind == "bytes_value":
            return b64encode(value).decode()
        if kind not in ("array_value", "kvlist_value"):
            return value
        if depth >= limits.NESTING:
            raise BadRecordError(_TOO_DEEP)
        self._spend(len(value.values))
        if kind == "array_value":
            return [self._value(item, depth + 1) for item in value.values]
        return {_text(pair.key): self._value(pair.value, depth + 1) for pair in value.values}

    def _spend(self, values: int) -> None:
        self._values_left -= values
        if self._values_left < 0:
            raise too_many_values()


def too_many_values() -> TooLargeError:
    return TooLargeError(f"a request may hold {limits.VALUES_A_REQUEST:,} values at most")


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _optional_id(data: bytes, size: int) -> str:
    return data.hex() if len(data) == size and data.strip(b"\0") else ""


def _checked_id(data: bytes, size: int, of: str) -> str:
    if len(data) != size:
        raise BadRecordError(f"its {of} id has {len(data)} bytes, not {size}")
    if not data.strip(b"\0"):
        raise BadRecordError(f"its {of} id is all zeros")
    return data.hex()
