"""Bounds the bytes that are received but not yet settled, and with them the memory in use."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from jurat_collector import limits
from jurat_collector.otlp.errors import TryLaterError

_BUSY = "the collector is overloaded: try again"
_SATURATION_SECONDS = 0.5


class Backlog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._saturated_until = 0.0
        self.size = 0
        # All the bytes that were ever added. Its growth is the rate of ingest.
        self.taken = 0

    @property
    def saturated(self) -> bool:
        return time.monotonic() < self._saturated_until

    def note_saturation(self) -> None:
        self._saturated_until = time.monotonic() + _SATURATION_SECONDS

    def add(self, size: int) -> None:
        with self._lock:
            self.size += size
            self.taken += max(size, 0)

    @asynccontextmanager
    async def claim(self) -> AsyncIterator["Claim"]:
        """Wait for room for one request. What it has not handed on is freed at the end."""
        deadline = time.monotonic() + limits.WAIT_SECONDS
        while self.size > limits.BACKLOG_BYTES:
            if time.monotonic() > deadline:
                raise TryLaterError(_BUSY)
            self.note_saturation()
            await asyncio.sleep(0.01)
        claim = Claim(self)
        try:
            yield claim
        finally:
            self.add(-claim.hand_on())
            claim.ended = True


class Claim:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self.size = 0
        # A cancelled request may still be in the hands of the decoding thread.
        self.ended = False

    def grow_to(self, size: int) -> None:
        growth = max(size - self.size, 0)
        if self.ended or self._backlog.size + growth > limits.BACKLOG_CEILING_BYTES:
            raise TryLaterError(_BUSY)
        self._backlog.add(growth)
        self.size += growth

    def hand_on(self) -> int:
        """Whoever takes these bytes frees them."""
        size, self.size = self.size, 0
        return size
