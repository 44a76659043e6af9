"""Reads a request body as records, with a reason in place of each that is refused."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

from jurat import attributes
from jurat_collector import limits
from jurat_collector.otlp import envelope, json_encoding
from jurat_collector.otlp.decoding import Decoder
from jurat_collector.otlp.errors import (
    BadRecordError,
    RefusalError,
    TooLargeError,
    UnsupportedError,
)
from jurat_collector.record import Record, Signal


@dataclass(frozen=True)
class ExportRequest:
    signal: Signal
    body: bytes
    is_json: bool = False
    compression: str = ""
    project: str = ""


def body_too_large() -> TooLargeError:
    size = limits.BODY_BYTES // limits.MIB
    return TooLargeError(f"a body may take {size} MiB at most, once inflated: send smaller batches")


def decode(request: ExportRequest) -> Iterator[Record | BadRecordError]:
    """Raises RefusalError, even after yielding, when none of the request may be kept."""
    body = _inflated(request.body, request.compression)
    found: Iterable[envelope.Packed | BadRecordError]
    if request.is_json:
        found = json_encoding.unpack(json_encoding.load(body), request.signal) if body else ()
    else:
        found = envelope.unpack(body, limits.RECORDS_A_REQUEST)
    decoder = Decoder()
    label = _project_label(request.project)
    sent_origin = origin = b""
    for position, packed in enumerate(found):
        if position >= limits.RECORDS_A_REQUEST:
            raise envelope.too_many_records()
        try:
            if isinstance(packed, BadRecordError):
                raise packed
            if packed[0] is not sent_origin:
                sent_origin, origin = packed[0], packed[0] + label
            yield decoder.record(request.signal, origin, packed[1], position)
        except BadRecordError as error:
            yield error


@lru_cache(maxsize=256)
def _project_label(project: str) -> bytes:
    """Appended to an origin, this adds a resource attribute: protobuf merges repeated fields."""
    if not project:
        return b""
    label = KeyValue(key=attributes.PROJECT, value=AnyValue(string_value=project))
    return ResourceSpans(resource=Resource(attributes=[label])).SerializeToString()


def _inflated(body: bytes, compression: str) -> bytes:
    if compression in ("", "identity", "none"):
        return body
    if compression not in ("gzip", "x-gzip", "deflate"):
        raise UnsupportedError(f"Content-Encoding {compression!r} is not supported: use gzip")
    members: list[bytes] = []
    room = limits.BODY_BYTES
    # Each member copies what is left of the body, so their number is bounded too.
    while body and len(members) < 64:
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            members.append(stream.decompress(body, room + 1))
        except zlib.error as error:
            raise RefusalError(f"the body is not {compression} data: {error}") from None
        if (room := room - len(members[-1])) < 0:
            raise body_too_large()
        if not stream.eof:
            raise RefusalError(f"the {compression} data is cut short")
        body = stream.unused_data
    if body:
        raise RefusalError(f"the {compression} data has more than 64 members")
    return b"".join(members)
