"""Decodes requests, and writes them to the store in groups before any is acknowledged."""

import asyncio
import logging
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import NamedTuple

from jurat_collector import limits
from jurat_collector.backlog import Backlog, Claim
from jurat_collector.otlp.errors import TryLaterError
from jurat_collector.otlp.export_request import Decoded, ExportRequest, decode
from jurat_collector.record import Record
from jurat_collector.settler import Settler
from jurat_collector.store import records as record_table
from jurat_collector.store.connection import Store

logger = logging.getLogger(__name__)

# Below this, moving to a thread costs more than the decoding.
_SMALL_BODY_BYTES = 64 * 1024
# A decoded record takes this much memory however few bytes it came in.
_RECORD_OVERHEAD_BYTES = 1024


class _Waiting(NamedTuple):
    records: list[Record]
    size: int
    stored: Future[None]


class Intake:
    def __init__(self, store: Store, settler: Settler, backlog: Backlog) -> None:
        self.backlog = backlog
        self._store = store
        self._settler = settler
        # One thread, so that one body at a time is held inflated and half decoded.
        self._decoder = ThreadPoolExecutor(1, "jurat-decode")
        self._waiting: SimpleQueue[_Waiting | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write_groups, name="jurat-write", daemon=True)
        self._writer.start()
        self.healthy = True

    async def take(self, request: ExportRequest, claim: Claim) -> Decoded:
        """Returns once every record that is not refused is on disk."""
        if len(request.body) < _SMALL_BODY_BYTES and not request.compression:
            decoded = self._decode(request, claim)
        else:
            decoded = await asyncio.wrap_future(self._decoder.submit(self._decode, request, claim))
        if decoded.records:
            stored: Future[None] = Future()
            stored.set_running_or_notify_cancel()
            self._waiting.put(_Waiting(decoded.records, claim.hand_on(), stored))
            await asyncio.wrap_future(stored)
        return decoded

    def close(self) -> None:
        self._decoder.shutdown()
        self._waiting.put(None)
        self._writer.join()

    def _decode(self, request: ExportRequest, claim: Claim) -> Decoded:
        decoded = decode(request)
        if request.signal == "traces":
            self._refuse_overflow(decoded)
        sizes = (max(len(record.encoded), _RECORD_OVERHEAD_BYTES) for record in decoded.records)
        claim.grow_to(sum(sizes))
        return decoded

    def _refuse_overflow(self, decoded: Decoded) -> None:
        sizes = self._settler.large_traces
        if not sizes and len(decoded.records) <= limits.SPANS_A_TRACE:
            return
        added: Counter[str] = Counter()
        kept = []
        for record in decoded.records:
            added[record.trace_id] += 1
            if sizes.get(record.trace_id, 0) + added[record.trace_id] <= limits.SPANS_A_TRACE:
                kept.append(record)
            else:
                decoded.refusals[f"its trace has reached {limits.SPANS_A_TRACE:,} spans"] += 1
        decoded.records = kept

    def _write_groups(self) -> None:
        # An insert costs about the same whatever its size, so all who wait share the next one.
        while True:
            group = [self._waiting.get()]
            while not self._waiting.empty():
                group.append(self._waiting.get())
            if requests := [waiting for waiting in group if waiting]:
                self._write(requests)
            if None in group:
                return
            del group, requests

    def _write(self, group: list[_Waiting]) -> None:
        records = [record for waiting in group for record in waiting.records]
        size = sum(waiting.size for waiting in group)
        batch = self._store.next_version()
        try:
            record_table.insert(self._store, records, batch)
        except Exception as error:
            if self.healthy:
                logger.error("Spans cannot be stored, so senders are told to retry: %s", error)
            self.healthy = False
            self.backlog.add(-size)
            for waiting in group:
                waiting.stored.set_exception(TryLaterError("the store cannot be written to"))
            return
        self.healthy = True
        self._settler.submit(records, batch, size)
        for waiting in group:
            waiting.stored.set_result(None)
