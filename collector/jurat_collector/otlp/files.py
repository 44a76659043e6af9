"""Reads saved OTLP files as requests of a size that the collector takes."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, cast

from jurat_collector import limits
from jurat_collector.otlp import envelope, json_encoding
from jurat_collector.otlp.errors import BadRecordError, RefusalError
from jurat_collector.record import Signal

_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
_REQUEST_BYTES = 4 * limits.MIB
_REQUEST_RECORDS = 5_000


@dataclass(frozen=True)
class Batch:
    signal: Signal
    body: bytes
    records: int
    file_offset: int


@dataclass(frozen=True)
class Problem:
    """Something in the file that could not be read. The rest is read all the same."""

    line: int | None
    reason: str


_Found = tuple[Signal, envelope.Packed] | Problem


def looks_like_otlp(path: Path) -> bool:
    """For picking files out of a folder, which may hold other JSON too."""
    if not _suffixes(path) & _JSON_SUFFIXES:
        return bool(_suffixes(path) & {".pb", ".binpb"})
    try:
        with path.open("rb") as file:
            return (
                re.search(rb'(?i)"resource_?(spans|logs)"', _inflating(file).read(4096)) is not None
            )
    except (OSError, EOFError, zlib.error):
        return True  # Reading it will say what is wrong.


def read(path: Path) -> Iterator[Batch | Problem]:
    with path.open("rb") as file:
        stream = _inflating(file)
        found = _json(stream) if _suffixes(path) & _JSON_SUFFIXES else _protobuf(stream, path)
        for signal, items in groupby(_or_problem(found), key=_signal):
            if signal is None:
                yield from cast(Iterable[Problem], items)
                continue
            for records in _sized(packed for _, packed in cast(Iterable[Any], items)):
                yield Batch(signal, envelope.pack(records), len(records), file.tell())


def _suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes}


def _inflating(file: BufferedReader) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(file)) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _signal(item: _Found) -> Signal | None:
    return None if isinstance(item, Problem) else item[0]


def _or_problem(found: Iterator[_Found]) -> Iterator[_Found]:
    try:
        yield from found
    except (RefusalError, OSError, EOFError, zlib.error) as error:
        yield Problem(None, str(error))


def _sized(records: Iterable[envelope.Packed]) -> Iterator[list[envelope.Packed]]:
    batch: list[envelope.Packed] = []
    size = 0
    for packed in records:
        weight = len(packed[0]) + len(packed[1])
        if batch and (size + weight > _REQUEST_BYTES or len(batch) == _REQUEST_RECORDS):
            yield batch
            batch, size = [], 0
        batch.append(packed)
        size += weight
    if batch:
        yield batch


def _protobuf(stream: IO[bytes], path: Path) -> Iterator[_Found]:
    # The bytes do not say which signal they hold.
    signal: Signal = "logs" if re.search(r"(?i)(?<![a-z])logs(?![a-z])", path.name) else "traces"
    head = stream.read(4)
    if head.startswith(b"\n"):
        yield from ((signal, packed) for packed in envelope.unpack(head + stream.read()))
        return
    # The OpenTelemetry Collector's file exporter puts a length before each request.
    while head:
        size = int.from_bytes(head)
        if size > limits.BODY_BYTES or len(body := stream.read(size)) < size:
            raise RefusalError("it is not OTLP protobuf, or is cut short")
        yield from ((signal, packed) for packed in envelope.unpack(body))
        head = stream.read(4)


def _json(stream: IO[bytes]) -> Iterator[_Found]:
    """One document, however it is laid out, or one on each line."""
    lines = ((n, line) for n, line in enumerate(stream, 1) if line.strip(b" \t\r\n\xef\xbb\xbf"))
    for number, first in lines:
        if first.rstrip().endswith((b"{", b"[", b",", b":")):
            yield from _document(b"\n" * (number - 1) + first + stream.read(), None)
            return
        for line_number, line in chain([(number, first)], lines):
            yield from _document(line, line_number)


def _document(text: bytes, line: int | None) -> Iterator[_Found]:
    try:
        document = json_encoding.load(text, any_size=True)
        signal = json_encoding.signal_of(document)
        if signal is None:
            raise RefusalError("it has neither resourceSpans nor resourceLogs")
        for packed in json_encoding.unpack(document, signal):
            if isinstance(packed, BadRecordError):
                yield Problem(line, f"a record was refused: {packed}")
            else:
                yield signal, packed
    except RefusalError as error:
        yield Problem(line, str(error))
