"""Decodes requests, and writes them to the store in groups before any is acknowledged."""

import asyncio
import logging
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from jurat_collector import limits
from jurat_collector.backlog import Backlog, Claim
from jurat_collector.otlp.errors import BadRecordError, TooLargeError, TryLaterError
from jurat_collector.otlp.export_request import ExportRequest, decode
from jurat_collector.settler import Settler
from jurat_collector.settling.trace_steps import TraceSteps
from jurat_collector.store import records as record_table
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Store

logger = logging.getLogger(__name__)

# Below this, moving to a thread costs more than the decoding.
_SMALL_BODY_BYTES = 64 * 1024
# A decoded record takes this much memory however few bytes it came in.
_RECORD_OVERHEAD_BYTES = 1024
# With this much waiting to be decoded, senders are outrunning us.
_SATURATED_FROM_BYTES = 4 * limits.MIB
_USUAL_COMPRESSION = 5


@dataclass
class _Arrival:
    """A request, as rows for the store and as steps for the settler."""

    rows: list[bytes] = field(default_factory=list)
    traces: dict[str, TraceSteps] = field(default_factory=dict)
    refusals: Counter[str] = field(default_factory=Counter)
    size: int = 0
    batch: int = 0
    stored: Future[None] = field(default_factory=Future)


class Intake:
    def __init__(self, store: Store, settler: Settler, backlog: Backlog) -> None:
        self.backlog = backlog
        self._store = store
        self._settler = settler
        # One thread, so that one body at a time is held inflated and half decoded.
        self._decoder = ThreadPoolExecutor(1, "jurat-decode")
        self._waiting: SimpleQueue[_Arrival | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write_groups, name="jurat-write", daemon=True)
        self._writer.start()
        self._in_line = 0
        self._healthy = True

    async def take(self, request: ExportRequest, claim: Claim) -> Counter[str]:
        """Returns once the records are on disk, with how many were refused for which reason."""
        if len(request.body) < _SMALL_BODY_BYTES and not request.compression:
            arrival = self._read(request, claim)
        else:
            arrival = await self._read_in_turn(request, claim)
        if arrival.rows:
            # Numbered on the event loop, so that batches reach the store in their order.
            arrival.size, arrival.batch = claim.hand_on(), self._store.next_version()
            arrival.rows = [record_table.in_batch(arrival.rows, arrival.batch)]
            # A sender that hangs up cannot cancel a write that others share.
            arrival.stored.set_running_or_notify_cancel()
            self._waiting.put(arrival)
            await asyncio.wrap_future(arrival.stored)
        return arrival.refusals

    def can_store(self) -> bool:
        """After a failure this tries a write, as a load balancer sends none until it passes."""
        if not self._healthy:
            with suppress(Exception):
                record_table.insert(self._store, [])
                trace_table.mark_settled(self._store, 0)
                self._healthy = True
        return self._healthy

    def close(self) -> None:
        self._decoder.shutdown()
        self._waiting.put(None)
        self._writer.join()

    async def _read_in_turn(self, request: ExportRequest, claim: Claim) -> _Arrival:
        if self._in_line >= _SATURATED_FROM_BYTES:
            self.backlog.note_saturation()
        size = len(request.body) * (_USUAL_COMPRESSION if request.compression else 1)
        self._in_line += size
        reading = asyncio.wrap_future(self._decoder.submit(self._read, request, claim))
        try:
            return await reading
        finally:
            self._in_line -= size

    def _read(self, request: ExportRequest, claim: Claim) -> _Arrival:
        # Each record is read as soon as it is decoded, while it is still in the processor's cache.
        arrival, size = _Arrival(), 0
        # Under strain, storing and counting come first. The settler reads the messages afterwards.
        skim = self.backlog.saturated
        stored_spans = self._settler.large_traces
        for record in decode(request):
            if isinstance(record, BadRecordError):
                arrival.refusals[str(record)] += 1
                continue
            trace_id = record.trace_id
            if (steps := arrival.traces.get(trace_id)) is None:
                steps = arrival.traces[trace_id] = TraceSteps(trace_id, skim=skim)
            spans = steps.span_count + stored_spans.get(trace_id, 0)
            if spans >= limits.SPANS_A_TRACE and record.signal == "traces":
                arrival.refusals[f"its trace has reached {limits.SPANS_A_TRACE:,} spans"] += 1
                continue
            steps.add(record)
            arrival.rows.append(row := record_table.row(record))
            size += max(len(row), _RECORD_OVERHEAD_BYTES)
            if size > limits.ROWS_BYTES:
                raise TooLargeError("the records are too large, each with its resource: send fewer")
        claim.grow_to(size)
        return arrival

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

    def _write(self, group: list[_Arrival]) -> None:
        try:
            record_table.insert(self._store, [rows for one in group for rows in one.rows])
        except Exception as error:
            if self._healthy:
                logger.error("Spans cannot be stored, so senders are told to retry: %s", error)
            self._healthy = False
            for arrival in group:
                self.backlog.add(-arrival.size)
                arrival.stored.set_exception(TryLaterError("the store cannot be written to"))
            return
        self._healthy = True
        traces = [steps for arrival in group for steps in arrival.traces.values() if steps.size]
        self._settler.submit(traces, group[-1].batch, sum(arrival.size for arrival in group))
        for arrival in group:
            arrival.stored.set_result(None)
