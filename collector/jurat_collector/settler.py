"""Settles what intake has stored, in rounds, and catches up after a crash or an outage."""

import logging
import threading
import time
from collections.abc import Callable

from jurat.prices import PriceList
from jurat_collector import limits
from jurat_collector.backlog import Backlog
from jurat_collector.open_traces import OpenTraces
from jurat_collector.record import Record
from jurat_collector.store import records as record_table
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Store

logger = logging.getLogger(__name__)

# A round costs a few inserts whatever its size, so records gather for this long first.
_ROUND_SECONDS = 0.3
_MARK_SECONDS = 2.0
_RETRY_SECONDS = 2.0
_PAGE_TRACES = 500


class Settler:
    def __init__(self, store: Store, prices: PriceList, backlog: Backlog) -> None:
        self.on_settled: Callable[[], None] = lambda: None
        self._store = store
        self._backlog = backlog
        self._traces = OpenTraces(store, prices)
        self.large_traces = self._traces.large
        self._working = threading.Lock()
        self._changed = threading.Condition()
        self._pending: list[Record] = []
        self._pending_size = 0
        self._hurried = self._closing = False
        self._marked = self._settled = trace_table.settled_batch(store)
        self._submitted = record_table.last_batch(store)
        # Batches must sort after all earlier ones, even if the clock was put back.
        store.next_version(after=self._submitted)
        self._behind = self._submitted > self._settled
        self._thread = threading.Thread(target=self._run, name="jurat-settle", daemon=True)
        self._thread.start()

    def submit(self, records: list[Record], batch: int, size: int) -> None:
        """Take records that are on disk. Their `size` leaves the backlog once they are settled."""
        with self._changed:
            self._pending += records
            self._pending_size += size
            self._submitted = batch
            self._changed.notify_all()

    def catch_up(self, timeout: float) -> bool:
        """Wait until everything acknowledged so far shows in queries."""
        with self._changed:
            target = self._submitted
            if self._settled < target:
                self._hurried = True
                self._changed.notify_all()
            return self._changed.wait_for(lambda: self._settled >= target, timeout)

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
        last_round = last_mark = 0.0
        while True:
            with self._changed:
                unmarked = self._marked < self._settled
                self._changed.wait_for(self._has_work, _MARK_SECONDS if unmarked else None)
                self._changed.wait_for(self._is_due, last_round + _ROUND_SECONDS - time.monotonic())
                records, size, batch = self._pending, self._pending_size, self._submitted
                self._pending, self._pending_size, self._hurried = [], 0, False
                closing = self._closing
            last_round = time.monotonic()
            try:
                if batch > self._settled:
                    self._settle(records, batch)
                if batch > self._marked and (closing or last_round > last_mark + _MARK_SECONDS):
                    trace_table.mark_settled(self._store, batch)
                    self._marked, last_mark = batch, last_round
            except Exception as error:
                logger.error("Settling failed, and will be tried again: %s", error)
                self._behind = batch > self._settled
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, _RETRY_SECONDS)
            del records
            self._backlog.add(-size)
            if closing:
                return

    def _has_work(self) -> bool:
        return self._closing or self._submitted > self._settled

    def _is_due(self) -> bool:
        return self._closing or self._hurried or self._pending_size > limits.BACKLOG_BYTES // 3

    def _settle(self, records: list[Record], batch: int) -> None:
        with self._working:
            if self._behind:
                # The records of a lost round are only in the store, beside these.
                page = [""]
                while page := self._settle_page(page[-1], self._settled):
                    pass
                self._behind = False
            else:
                self._traces.settle(records)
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
