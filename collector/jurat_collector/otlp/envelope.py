"""Takes records out of an OTLP protobuf request, and puts them back, without parsing them.

Parsing each record by itself keeps a bad one from failing its neighbours, and lets the store keep
the very bytes that arrived. Requests for traces and for logs share one layout:
request { 1: resource group { 1: resource, 2: scope group { 1: scope, 2: record } } }.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from jurat_collector import limits
from jurat_collector.otlp.errors import RefusalError, TooLargeError

# A record's origin is its resource group, holding only its own scope group and no records.
Packed = tuple[bytes, bytes]

_GROUPS, _MEMBERS = 1, 2
_VARINT, _DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


class _Splitter:
    def __init__(self, most_fields: int | None) -> None:
        self._fields_left = most_fields

    def split(self, data: memoryview, wanted: int) -> tuple[list[memoryview], bytes]:
        """The contents of each field numbered `wanted`, and the other fields as they were."""
        found, rest, at, size = [], [], 0, len(data)
        while at < size:
            began = at
            tag, at = (data[at], at + 1) if data[at] < 128 else _read_varint(data, at)
            wire_type = tag & 7
            if tag < 8 or not (wire_type in (_VARINT, _DELIMITED) or wire_type in _FIXED_WIDTHS):
                raise RefusalError("the body is not OTLP protobuf")
            length = _FIXED_WIDTHS.get(wire_type, 0)
            if not length:
                number, at = _read_varint(data, at)
                length = number if wire_type == _DELIMITED else 0
            at += length
            if at > size:
                raise RefusalError("the body is not OTLP protobuf, or is cut short")
            if tag == wanted << 3 | _DELIMITED:
                found.append(data[at - length : at])
            else:
                rest.append(data[began:at])
            if self._fields_left is not None:
                self._fields_left -= 1
                if self._fields_left < 0:
                    raise too_many_records()
        return found, b"".join(rest)


def too_many_records() -> TooLargeError:
    return TooLargeError(f"a request may hold {limits.RECORDS_A_REQUEST:,} records at most")


def unpack(body: bytes | memoryview, most_records: int | None = None) -> Iterator[Packed]:
    # A record with a resource and a scope of its own takes seven fields.
    splitter = _Splitter(most_records and 7 * most_records)
    for resource_group in splitter.split(memoryview(body), _GROUPS)[0]:
        scope_groups, resource = splitter.split(resource_group, _MEMBERS)
        for scope_group in scope_groups:
            records, scope = splitter.split(scope_group, _MEMBERS)
            if len(resource) + len(scope) > limits.ORIGIN_BYTES:
                raise TooLargeError("a resource and its scope may take 1 MiB at most")
            origin = resource + _field(_MEMBERS, scope)
            for record in records:
                yield origin, bytes(record)


def pack(records: Iterable[Packed]) -> bytes:
    groups = []
    for origin, members in groupby(records, key=lambda packed: packed[0]):
        [scope], resource = _Splitter(None).split(memoryview(origin), _MEMBERS)
        scope_group = bytes(scope) + b"".join(_field(_MEMBERS, record) for _, record in members)
        groups.append(_field(_GROUPS, resource + _field(_MEMBERS, scope_group)))
    return b"".join(groups)


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    for byte in data[at : at + 10]:
        at += 1
        if byte < 128:
            return value | byte << shift, at
        value |= (byte & 127) << shift
        shift += 7
    raise RefusalError("the body is not OTLP protobuf, or is cut short")


@lru_cache(maxsize=8192)
def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def _field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | _DELIMITED) + varint(len(content)) + content
