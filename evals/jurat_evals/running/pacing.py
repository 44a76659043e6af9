"""How many trials run at once: fewer under a rate limit, and no more than the cost cap allows."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# The refusals of requests that were in flight together are one event.
_ONE_EVENT_SECONDS = 0.5
# Trials that are answered and not yet scored hold their evidence in memory.
_MOST_OPEN_TRIALS = 400


class Throttle:
    """Starts with one trial, which warms the prompt cache for the others."""

    def __init__(self, most: int) -> None:
        self.limit = 1.0
        self._most = most
        self._running = 0
        self._slowed_at: float | None = None
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while self._running >= int(self.limit):
            self._waiting.append(waiting := asyncio.Future[None]())
            await waiting
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._wake()

    def speed_up(self) -> None:
        """Quickly until the first rate limit, and after that by one for each round of trials."""
        self.limit = min(self.limit + (1 / self.limit if self._slowed_at else 1), self._most)

    def slow_down(self) -> None:
        now = time.monotonic()
        if not self._slowed_at or now - self._slowed_at > _ONE_EVENT_SECONDS:
            self.limit, self._slowed_at = max(self.limit / 2, 1), now

    def _wake(self) -> None:
        room = int(self.limit) - self._running
        while room > 0 and self._waiting:
            if not (waiting := self._waiting.popleft()).done():
                waiting.set_result(None)
                room -= 1


class Purse:
    """Counts each trial that is under way as if it will be as dear as the dearest so far.

    One serves all the runs of a command.
    """

    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent_here = self._spent_before = 0.0
        self._open = 0
        self._dearest: float | None = None

    def begin_run(self, already_spent: float) -> None:
        self._spent_before += self.spent_here
        self.spent_here = already_spent
        self._closed = asyncio.Event()

    async def open_trial(self) -> bool:
        """Waits for room. False if the cap leaves none."""
        while not self._has_room():
            if not self._open:
                return False
            self._closed.clear()
            await self._closed.wait()
        self._open += 1
        return True

    def close_trial(self, cost: float) -> None:
        self._open -= 1
        self.spent_here += cost
        self._dearest = max(self._dearest or 0, cost) or None
        self._closed.set()

    def _has_room(self) -> bool:
        if self.cap is None:
            return self._open < _MOST_OPEN_TRIALS
        spent = self._spent_before + self.spent_here
        if self._dearest is None:
            return not self._open and spent < self.cap
        expected = spent + (self._open + 1) * self._dearest
        return self._open < _MOST_OPEN_TRIALS and expected <= self.cap
