"""The `records` table: every span and log record as it arrived."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing

from jurat_collector import limits
from jurat_collector.otlp import envelope
from jurat_collector.otlp.decoding import Decoder
from jurat_collector.record import Record, Signal
from jurat_collector.store.connection import Store

_PAGE_BYTES = 8 * limits.MIB
_PAGE_RECORDS = 5_000


def insert(store: Store, records: Sequence[Record], batch: int) -> None:
    store.insert(
        "records",
        {
            "trace_id": [record.trace_id for record in records],
            "span_id": [record.span_id or "0" * 16 for record in records],
            "signal": [record.signal for record in records],
            "batch": [batch] * len(records),
            "position": [record.position for record in records],
            "origin": [record.origin.encoded for record in records],
            "body": [record.encoded for record in records],
        },
    )


def of_traces(store: Store, trace_ids: Collection[str], span_id: str = "") -> Iterator[Record]:
    """A record may come more than once."""
    if not trace_ids:
        return
    decoder = Decoder(most_values=math.inf)
    for block in store.blocks(
        "SELECT signal, origin, body, position FROM records"
        " PREWHERE trace_id IN {ids:Array(FixedString(32))}"
        + (" AND span_id = {span_id:String}" if span_id else ""),
        {"ids": list(trace_ids), "span_id": span_id},
    ):
        for row in block:
            yield decoder.record(*row)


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
