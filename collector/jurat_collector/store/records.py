"""The `records` table: every span and log record as it arrived."""

import math
import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing

from jurat_collector import limits
from jurat_collector.otlp import envelope
from jurat_collector.otlp.decoding import Decoder
from jurat_collector.otlp.envelope import varint
from jurat_collector.record import Record, Signal
from jurat_collector.store.connection import Store, id_list

_PAGE_BYTES = 8 * limits.MIB
_PAGE_RECORDS = 5_000

_COLUMNS = ("trace_id", "span_id", "signal", "position", "origin", "body", "batch")
_ROW_START = struct.Struct("<32s16sbI")


# The client's own encoder takes a sixth of ingest's time, so these rows are written as RowBinary.
def row(record: Record) -> bytes:
    """All but the last column, which `in_batch` adds."""
    origin, body = record.origin.encoded, record.encoded
    start = _ROW_START.pack(
        record.trace_id.encode(),
        record.span_id.encode() or b"0" * 16,
        1 if record.signal == "traces" else 2,
        record.position,
    )
    return b"".join((start, varint(len(origin)), origin, varint(len(body)), body))


def in_batch(rows: Sequence[bytes], batch: int) -> bytes:
    return batch.to_bytes(8, "little").join([*rows, b""])


def insert(store: Store, batches: Sequence[bytes]) -> None:
    store.insert_row_binary("records", _COLUMNS, batches)


def of_traces(store: Store, trace_ids: Collection[str], span_id: str = "") -> Iterator[Record]:
    """A record may come more than once."""
    if not trace_ids:
        return
    decoder = Decoder(most_values=math.inf)
    for block in store.blocks(
        "SELECT signal, origin, body, position FROM records"
        f" PREWHERE trace_id IN {id_list(trace_ids)}"
        + (" AND span_id = {span_id:String}" if span_id else ""),
        {"span_id": span_id},
    ):
        for stored in block:
            yield decoder.record(*stored)


def trace_ids(store: Store, *, after_id: str, after_batch: int, limit: int) -> list[str]:
    rows = store.rows(
        "SELECT DISTINCT trace_id FROM records"
        " WHERE trace_id > {after:String} AND batch > {batch:UInt64}"
        " ORDER BY trace_id LIMIT {limit:UInt32}",
        {"after": after_id, "batch": after_batch, "limit": limit},
    )
    return [row["trace_id"] for row in rows]


def last_batch(store: Store) -> int:
    return int(store.rows("SELECT max(batch) AS batch FROM records")[0]["batch"])


def page(
    store: Store, signal: Signal, cursor: str, only_traces: Sequence[str] = ()
) -> tuple[bytes, int, str | None]:
    """An OTLP request with the records after the cursor, their number, and the next cursor."""
    parameters = {
        "signal": signal,
        "trace": cursor[:32],
        "span": cursor[32:48],
        "digest": int(cursor[48:] or "0", 16),
        "ids": list(only_traces),
    }
    sql = (
        "SELECT trace_id, span_id, digest, position, origin, body FROM records"
        " WHERE signal = {signal:String} AND trace_id >= {trace:String}"
        " AND (trace_id, span_id, digest) > ({trace:String}, {span:String}, {digest:UInt64})"
        + (" AND trace_id IN {ids:Array(FixedString(32))}" if only_traces else "")
        + f" ORDER BY trace_id, span_id, digest LIMIT {_PAGE_RECORDS} SETTINGS max_block_size = 256"
    )
    found: dict[str, tuple[str, int, envelope.Packed]] = {}
    size = 0
    with closing(store.blocks(sql, parameters)) as blocks:
        for trace_id, span_id, digest, position, origin, body in (r for b in blocks for r in b):
            size += len(origin) + len(body)
            if found and size > _PAGE_BYTES:
                break
            cursor = f"{trace_id}{span_id}{digest:016x}"
            found[cursor] = trace_id, position, (origin, body)
    # Log records with equal times are ordered by their place in the request.
    ordered = [packed for _, _, packed in sorted(found.values(), key=lambda entry: entry[:2])]
    return envelope.pack(ordered), len(ordered), cursor if found else None
