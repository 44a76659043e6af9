"""Settles stored records into stored traces, keeping recent traces at hand for their next spans."""

import logging
from collections import OrderedDict
from collections.abc import Collection, Iterable

from jurat.prices import PriceList
from jurat_collector import limits
from jurat_collector.settling.pairing import Call
from jurat_collector.settling.settle import Outline, outline, settle, shared_calls
from jurat_collector.settling.trace_steps import TraceSteps
from jurat_collector.store import records as record_table
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Store, is_outage

logger = logging.getLogger(__name__)

_KEPT_BYTES = 32 * limits.MIB
_LARGE_TRACE_SPANS = 1_000
_LINK_REACH_NS = 300 * 10**9


class OpenTraces:
    """For one thread at a time."""

    def __init__(self, store: Store, prices: PriceList) -> None:
        self.prices = prices
        # Span counts of the traces that could reach the limit. Other threads read it.
        self.large: dict[str, int] = {}
        self._store = store
        self._kept: OrderedDict[str, TraceSteps] = OrderedDict()
        self._starts: dict[str, int] = {}
        self._sizes: dict[str, int] = {}
        self._size = 0

    def settle(self, arrived: Iterable[TraceSteps] = (), stored_ids: Collection[str] = ()) -> bool:
        """Settle the traces of which these parts were just stored, and these from the store.

        Returns whether any of them was only skimmed.
        """
        try:
            self._forget(stored_ids)
            self._load(stored_ids)
            changed, unknown = set(stored_ids), []
            for part in arrived:
                changed.add(part.trace_id)
                if (known := self._kept.setdefault(part.trace_id, part)) is part:
                    unknown.append(part.trace_id)
                else:
                    known.absorb(part)
            self._read_stored(self._find_starts(unknown))
            self._write(changed)
        except BaseException:
            self._forget(list(self._kept))
            raise
        skimmed = any(self._kept[trace_id].skimmed for trace_id in changed)
        while self._size > _KEPT_BYTES:
            self._forget([next(iter(self._kept))])
        return skimmed

    def _write(self, changed: set[str]) -> None:
        outlines = self._outlines(changed)
        # A call that two traces share changes both, and settling the second needs its own links.
        neighbours = self._outlines(self._linked(outlines) - changed)
        context = self._outlines(self._linked(neighbours) - changed - _ids(neighbours))
        shared = shared_calls(outlines + neighbours + context)
        self._store_settled(outlines + neighbours, shared)

    def _store_settled(self, traces: list[Outline], shared: dict[Call, Call]) -> None:
        try:
            settled = [settle(trace, shared, self.prices) for trace in traces]
            trace_table.write(self._store, settled, self._starts)
            self._starts.update((trace.trace_id, trace.start_ns) for trace in settled)
        except Exception as error:
            if is_outage(error):
                raise
            # A trace that trips a fault of ours must not hold up all the others.
            if len(traces) == 1:
                logger.exception("Trace %s could not be settled", traces[0].source.trace_id)
                return
            for half in (traces[::2], traces[1::2]):
                self._store_settled(half, shared)

    def _outlines(self, trace_ids: Collection[str]) -> list[Outline]:
        self._load(trace_ids)
        found = []
        for trace_id in trace_ids:
            steps = self._kept[trace_id]
            steps.rest()
            self._kept.move_to_end(trace_id)
            self._size += steps.size - self._sizes.get(trace_id, 0)
            self._sizes[trace_id] = steps.size
            if steps.span_count >= _LARGE_TRACE_SPANS:
                self.large[trace_id] = steps.span_count
            try:
                found += [outline(steps)] if steps.size else []
            except Exception:
                logger.exception("Trace %s could not be settled", trace_id)
        return found

    def _linked(self, traces: list[Outline]) -> set[str]:
        ends = [call.step.end_ns for trace in traces for call in trace.calls]
        if not ends:
            return set()
        links = {link for trace in traces for link in trace.links}
        since, until = min(ends) - _LINK_REACH_NS, min(max(ends) + _LINK_REACH_NS, 2**63 - 1)
        return trace_table.holding_links(self._store, links, since, until)

    def _load(self, trace_ids: Collection[str]) -> None:
        missing = [trace_id for trace_id in trace_ids if trace_id not in self._kept]
        self._kept.update((trace_id, TraceSteps(trace_id)) for trace_id in missing)
        self._find_starts(missing)
        self._read_stored(missing)

    def _find_starts(self, trace_ids: Collection[str]) -> Collection[str]:
        """Returns those of the traces that have been settled before."""
        starts = trace_table.stored_starts(self._store, trace_ids)
        self._starts |= starts
        return starts

    def _read_stored(self, trace_ids: Collection[str]) -> None:
        for record in record_table.of_traces(self._store, trace_ids):
            self._kept[record.trace_id].add(record)

    def _forget(self, trace_ids: Iterable[str]) -> None:
        for trace_id in trace_ids:
            self._kept.pop(trace_id, None)
            self._starts.pop(trace_id, None)
            self._size -= self._sizes.pop(trace_id, 0)


def _ids(traces: list[Outline]) -> set[str]:
    return {trace.source.trace_id for trace in traces}
