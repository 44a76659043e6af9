"""Re-encodes OTLP JSON as protobuf, a record at a time.

Protobuf's own JSON parser will not do: it reads a hex id as base64 without complaint, and fails a
whole request over one lone surrogate.
"""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from jurat_collector import json_text, limits
from jurat_collector.otlp.decoding import too_many_values
from jurat_collector.otlp.envelope import Packed
from jurat_collector.otlp.errors import BadRecordError, RefusalError, TooLargeError
from jurat_collector.record import Signal

# The names of the three nested lists, and the class of a record.
_LAYOUTS: dict[Signal, tuple[str, str, str, Any]] = {
    "traces": ("resourceSpans", "scopeSpans", "spans", trace_pb2.Span),
    "logs": ("resourceLogs", "scopeLogs", "logRecords", logs_pb2.LogRecord),
}
_ID_SIZES = {"trace_id": 16, "span_id": 8, "parent_span_id": 8}
# A level of an attribute's value takes up to three messages.
_MOST_DEPTH = 3 * limits.NESTING + 4
_FLAWS = (ValueError, TypeError, AttributeError, OverflowError, KeyError, RecursionError)

_Convert = Callable[[Any], Any]


def load(body: bytes, *, any_size: bool = False) -> dict[str, Any]:
    text = body.decode("utf-8-sig", errors="replace")
    if not any_size and json_text.too_many_values(text):
        raise too_many_values()
    try:
        document = json.loads(text, strict=False)
    except RecursionError:
        raise RefusalError("the JSON nests too deeply") from None
    except ValueError as error:
        raise RefusalError(f"the body is not JSON: {error}") from error
    if not isinstance(document, dict):
        raise RefusalError("the JSON is not an object")
    return document


def signal_of(document: dict[str, Any]) -> Signal | None:
    for signal, (groups, *_) in _LAYOUTS.items():
        if _member(document, groups) is not None:
            return signal
    return None


def unpack(document: dict[str, Any], signal: Signal) -> Iterator[Packed | BadRecordError]:
    if (held := signal_of(document)) not in (signal, None):
        raise RefusalError(f"the body holds {held}: send it to /v1/{held}")
    groups, scopes, records, record_class = _LAYOUTS[signal]
    for resource_group in _objects(document, groups):
        for scope_group in _objects(resource_group, scopes):
            if not (members := _list(scope_group, records)):
                continue
            origin = _origin(resource_group, scope_group)
            for record in members:
                try:
                    yield origin, _encode(record_class, record)
                except BadRecordError as error:
                    yield error


def _origin(resource_group: dict[str, Any], scope_group: dict[str, Any]) -> bytes:
    scope = {"scope": scope_group.get("scope"), "schemaUrl": scope_group.get("schemaUrl")}
    group = {
        "resource": resource_group.get("resource"),
        "schemaUrl": resource_group.get("schemaUrl"),
        "scopeSpans": [scope],
    }
    try:
        origin = _encode(trace_pb2.ResourceSpans, group)
    except BadRecordError as error:
        raise RefusalError(f"a resource or scope is malformed: {error}") from None
    if len(origin) > limits.ORIGIN_BYTES:
        raise TooLargeError("a resource and its scope may take 1 MiB at most")
    return origin


def _member(holder: dict[str, Any], camel_name: str) -> Any:
    snake_name = "".join(f"_{c.lower()}" if c.isupper() else c for c in camel_name)
    return holder.get(camel_name, holder.get(snake_name))


def _list(holder: dict[str, Any], name: str) -> list[Any]:
    found = _member(holder, name) or []
    if not isinstance(found, list):
        raise RefusalError(f"{name} is not a list")
    return found


def _objects(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    found = _list(holder, name)
    if not all(isinstance(item, dict) for item in found):
        raise RefusalError(f"{name} holds something that is not an object")
    return [item for item in found if item]


def _encode(message_class: Any, value: Any) -> bytes:
    try:
        fields = _fields(message_class.DESCRIPTOR, value, 0)
        return bytes(message_class(**fields).SerializeToString())
    except _FLAWS as error:
        raise BadRecordError(f"it is malformed: {str(error)[:200]}") from None


def _fields(descriptor: Any, value: dict[str, Any], depth: int) -> dict[str, Any]:
    if depth > _MOST_DEPTH:
        raise BadRecordError(f"an attribute nests deeper than {limits.NESTING} levels")
    plan, fields = _plan(descriptor), {}
    for key, item in value.items():
        if item is None or key not in plan:
            continue
        name, repeated, inner, convert = plan[key]
        try:
            if inner is None:
                fields[name] = [convert(one) for one in item] if repeated else convert(item)
            elif repeated:
                fields[name] = [_fields(inner, one, depth + 1) for one in item]
            else:
                fields[name] = _fields(inner, item, depth + 1)
        except _FLAWS:
            if name not in ("int_value", "double_value"):
                raise BadRecordError(f"its {key} is malformed: {str(item)[:60]!a}") from None
            # JavaScript sends any whole number as an int, whatever its size.
            fields["string_value"] = _string(item)
    return fields


@cache
def _plan(descriptor: Any) -> dict[str, tuple[str, bool, Any, _Convert]]:
    return {
        key: (field.name, field.is_repeated, field.message_type, _converter(field))
        for field in descriptor.fields
        for key in (field.name, field.json_name)
    }


def _converter(field: Any) -> _Convert:
    if field.name in _ID_SIZES:
        return lambda text: _id(text, _ID_SIZES[field.name])
    if field.enum_type:
        names = field.enum_type.values_by_name
        return lambda value: names[value].number if value in names else int(value)
    converters: dict[int, _Convert] = {
        FieldDescriptor.TYPE_STRING: _string,
        FieldDescriptor.TYPE_BYTES: b64decode,
        FieldDescriptor.TYPE_DOUBLE: float,
        FieldDescriptor.TYPE_BOOL: lambda value: value in (True, "true"),
        FieldDescriptor.TYPE_INT64: _int64,
    }
    return converters.get(field.type, int)


def _id(text: str, size: int) -> bytes:
    # OTLP asks for hex, but protobuf's stock encoder writes base64, which always ends in "=".
    if text.endswith("=") and len(data := b64decode(text, b"-_", validate=False)) == size:
        return data
    return bytes.fromhex(text)


def _string(value: object) -> str:
    return json_text.without_surrogates(value if isinstance(value, str) else json.dumps(value))


def _int64(value: Any) -> int:
    number = int(value)
    if not -(2**63) <= number < 2**63 or (isinstance(value, float) and number != value):
        raise ValueError(value)
    return number
