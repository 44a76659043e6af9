"""Reads finished trials back from the collector, so that a run's figures are the stored ones."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from jurat_collector.queries.detail import TraceContent
from jurat_judge import Judgement

_TRACES_A_REQUEST = 200
_PAUSE_SECONDS = 0.15
_PATIENCE_SECONDS = 30


class Traces(Protocol):
    def contents(self, trace_ids: Sequence[str]) -> list[TraceContent]:
        """Delivers the spans that are waiting first."""

    def store_judgements(self, judged: Mapping[str, tuple[str, Judgement]]) -> None:
        """By trace id, each with the fingerprint of the content that was judged."""


@dataclass
class _Wanted:
    since: float = field(default_factory=time.monotonic)
    found: asyncio.Future[TraceContent | None] = field(default_factory=asyncio.Future)


class Observer:
    """Asks for many traces at once. An agent behind HTTP gets `late_seconds` to send its spans."""

    def __init__(self, traces: Traces, late_seconds: float) -> None:
        self._traces = traces
        self._late_seconds = late_seconds
        self._wanted: dict[str, _Wanted] = {}
        self._judged: dict[str, tuple[str, Judgement]] = {}
        self._has_work = asyncio.Event()

    async def content(self, trace_id: str) -> TraceContent | None:
        wanted = self._wanted[trace_id] = _Wanted()
        self._has_work.set()
        try:
            return await wanted.found
        finally:
            del self._wanted[trace_id]

    def keep(self, content: TraceContent, judgement: Judgement) -> None:
        self._judged[content.trace_id] = content.fingerprint, judgement
        self._has_work.set()

    async def watch(self) -> None:
        while await self._has_work.wait():
            self._has_work.clear()
            waiting = [item for item in self._wanted.items() if not item[1].found.done()]
            for first in range(0, len(waiting), _TRACES_A_REQUEST):
                await self._look(dict(waiting[first : first + _TRACES_A_REQUEST]))
            await self.flush()
            await asyncio.sleep(_PAUSE_SECONDS)

    async def flush(self) -> None:
        judged, self._judged = self._judged, {}
        if judged:
            await asyncio.to_thread(self._traces.store_judgements, judged)

    async def _look(self, batch: dict[str, _Wanted]) -> None:
        asked_at = time.monotonic()
        contents = await asyncio.to_thread(self._traces.contents, list(batch))
        found = {content.trace_id: content for content in contents}
        for trace_id, wanted in batch.items():
            content, waited = found.get(trace_id), asked_at - wanted.since
            if wanted.found.done():
                continue
            if content and self._is_whole(content, waited):
                wanted.found.set_result(content)
            elif waited > self._late_seconds + _PATIENCE_SECONDS:
                wanted.found.set_result(None)
            else:
                self._has_work.set()

    def _is_whole(self, content: TraceContent, waited: float) -> bool:
        # A span around all of the agent's work ends last, so it is also the last to be sent.
        is_enclosed = content.branches == ["agent"] or (
            content.branches == ["other"] and content.usage.model_calls > 0
        )
        return content.status != "incomplete" and (is_enclosed or waited >= self._late_seconds)
