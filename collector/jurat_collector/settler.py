"""Settles what intake has stored, in rounds, and catches up after a burst, crash or outage."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from jurat.prices import PriceList
from jurat_collector import limits
from jurat_collector.backlog import Backlog
from jurat_collector.open_traces import OpenTraces
from jurat_collector.settling.trace_steps import TraceSteps
from jurat_collector.store import records as record_table
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Store

logger = logging.getLogger(__name__)

# A round costs a few inserts whatever its size, so records gather for this long first.
_ROUND_SECONDS = 0.3
# A part of the backlog, so that intake has room to go on while a round waits for the store.
_ROUND_BYTES = limits.BACKLOG_BYTES // 4
_CHORE_SECONDS = 0.1
_MARK_SECONDS = 2.0
_RETRY_SECONDS = 2.0
_READ_ANYWAY_SECONDS = 10.0
_PAGE_TRACES = 400
_NEWEST_TRACES = 100


class _Stored(NamedTuple):
    traces: list[TraceSteps]
    batch: int
    size: int


class Settler:
    def __init__(self, store: Store, prices: PriceList, backlog: Backlog) -> None:
        self.on_settled: Callable[[], None] = lambda: None
        self._store = store
        self._backlog = backlog
        self._traces = OpenTraces(store, prices)
        self.large_traces = self._traces.large
        self._working = threading.Lock()
        self._changed = threading.Condition()
        self._pending: deque[_Stored] = deque()
        self._pending_size = 0
        self._hurried = self._closing = False
        # The last batch that is stored, that is settled, and that is recorded as settled.
        self._submitted = record_table.last_batch(store)
        self._marked = self._settled = trace_table.settled_batch(store)
        self._marked_at = 0.0
        self._behind = self._submitted > self._settled
        # Whether skimmed traces may be left, and how far the reading of them has come.
        self._skimmed = trace_table.count_skimmed(store) > 0
        self._read_up_to: str | None = None
        self._read_at = time.monotonic()
        # Batches must sort after all earlier ones, even if the clock was put back.
        store.next_version(after=self._submitted)
        self._thread = threading.Thread(target=self._run, name="jurat-settle", daemon=True)
        self._thread.start()

    def submit(self, traces: list[TraceSteps], batch: int, size: int) -> None:
        """Take the steps of records that are on disk. Once settled, `size` leaves the backlog."""
        with self._changed:
            self._pending.append(_Stored(traces, batch, size))
            self._pending_size += size
            self._submitted = batch
            self._changed.notify_all()

    def catch_up(self, timeout: float) -> bool:
        """Wait until everything acknowledged so far is counted."""
        with self._changed:
            target = self._submitted
            if self._settled < target:
                self._hurried = True
                self._changed.notify_all()
            return self._changed.wait_for(lambda: self._settled >= target, timeout)

    def unread_traces(self, timeout: float = 0) -> int:
        """How many traces cannot be searched yet, after waiting this long for there to be none."""
        with self._changed:
            if self._changed.wait_for(lambda: not self._skimmed, timeout):
                return 0
        return trace_table.count_skimmed(self._store)

    def read_now(self, trace_id: str) -> None:
        """Ahead of its turn, for a skimmed trace that someone is looking at."""
        with self._working:
            self._traces.settle(stored_ids=[trace_id])

    def rebuild(self, after_id: str, prices: PriceList | None) -> list[str]:
        """Settle the next page of stored traces afresh. New prices hold from now on."""
        with self._working:
            self._traces.prices = prices or self._traces.prices
            done = self._settle_page(after_id, after_batch=0)
        self.on_settled()
        return done

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        began, closing = 0.0, False
        while not closing:
            traces, batch, size = self._next_round(began + _ROUND_SECONDS)
            closing = self._closing and not self._pending
            try:
                if batch > self._settled:
                    began = time.monotonic()
                    self._settle(traces, batch)
                if self._may_read_skimmed():
                    self._read_skimmed()
                self._mark(now=closing)
            except Exception as error:
                logger.error("Settling failed, and will be tried again: %s", error)
                self._behind = batch > self._settled
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, _RETRY_SECONDS)
            del traces
            self._backlog.add(-size)

    def _next_round(self, due: float) -> _Stored:
        """Sleeps while there is nothing to do."""
        with self._changed:
            if not self._may_read_skimmed():
                has_chores = self._skimmed or self._marked < self._settled
                self._changed.wait_for(self._has_work, _CHORE_SECONDS if has_chores else None)
                self._changed.wait_for(self._is_urgent, due - time.monotonic())
            traces: list[TraceSteps] = []
            batch, size = self._submitted, 0
            while self._pending and size < _ROUND_BYTES:
                stored = self._pending.popleft()
                traces += stored.traces
                batch, size = stored.batch, size + stored.size
            self._pending_size -= size
            self._hurried &= bool(self._pending)
            return _Stored(traces, batch, size)

    def _has_work(self) -> bool:
        return self._closing or self._submitted > self._settled

    def _is_urgent(self) -> bool:
        return self._closing or self._hurried or self._pending_size >= _ROUND_BYTES

    def _may_read_skimmed(self) -> bool:
        # However long a burst lasts, the newest traces are read now and then.
        overdue = time.monotonic() > self._read_at + _READ_ANYWAY_SECONDS
        return self._skimmed and (overdue or not (self._backlog.saturated or self._is_urgent()))

    def _settle(self, traces: list[TraceSteps], batch: int) -> None:
        with self._working:
            if self._behind:
                # The records of a lost round are only in the store, beside these.
                page = [""]
                while page := self._settle_page(page[-1], self._settled):
                    pass
                self._behind = False
            elif self._traces.settle(traces):
                self._read_at = self._read_at if self._skimmed else time.monotonic()
                self._skimmed, self._read_up_to = True, None
        with self._changed:
            self._settled = batch
            self._changed.notify_all()
        self.on_settled()

    def _settle_page(self, after_id: str, after_batch: int) -> list[str]:
        page = record_table.trace_ids(
            self._store, after_id=after_id, after_batch=after_batch, limit=_PAGE_TRACES
        )
        self._traces.settle(stored_ids=page)
        return page

    def _read_skimmed(self) -> None:
        """One page at a time. The newest go first, as they are what people are looking at."""
        first = self._read_up_to is None
        limit = _NEWEST_TRACES if first else _PAGE_TRACES
        with self._working:
            page = trace_table.skimmed(self._store, after_id=self._read_up_to, limit=limit)
            self._traces.settle(stored_ids=page)
        with self._changed:
            self._skimmed, self._read_at = len(page) == limit, time.monotonic()
            self._read_up_to = page[-1] if page and not first else ""
            self._changed.notify_all()
        self.on_settled()

    def _mark(self, *, now: bool) -> None:
        due = now or time.monotonic() > self._marked_at + _MARK_SECONDS
        if due and self._marked < self._settled:
            trace_table.mark_settled(self._store, self._settled)
            self._marked, self._marked_at = self._settled, time.monotonic()
