"""Verdicts beside people's labels, and the answers that are next to be labelled."""

from collections.abc import Collection
from typing import NamedTuple

from jurat_collector.queries.filters import Conditions, TraceFilter
from jurat_collector.store.connection import Store

_LABELLED = "SELECT trace_id, fingerprint, faithful, drawn FROM labels FINAL"


class Tally(NamedTuple):
    judge: str
    verdict: str
    label: bool | None
    drawn: bool
    answers: int


def tallies(store: Store, wanted: TraceFilter) -> list[Tally]:
    conditions = Conditions(wanted)
    rows = store.rows(
        "SELECT judge, verdict, faithful AS label, drawn, count() AS answers"
        f" FROM (SELECT trace_id, fingerprint, judge, verdict {_judged(conditions)}) AS judged"
        f" LEFT JOIN ({_LABELLED}) AS labelled USING (trace_id, fingerprint)"
        " GROUP BY ALL ORDER BY judge",
        conditions.parameters,
    )
    return [Tally(**row) for row in rows]


def queue(store: Store, wanted: TraceFilter, verdicts: Collection[str], limit: int) -> list[str]:
    """In an order that is random and fixed, so that reloading cannot pass over a hard case.

    A trace that someone chose to label is drawn like any other. Leaving those out would leave
    out the verdicts that looked wrong.
    """
    conditions = Conditions(wanted)
    rows = store.rows(
        f"SELECT trace_id {_judged(conditions)}"
        f" AND verdict IN {conditions.bind(list(verdicts), 'Array(String)')}"
        " AND (trace_id, fingerprint) NOT IN"
        f" (SELECT trace_id, fingerprint FROM ({_LABELLED}) WHERE drawn AND faithful IS NOT NULL)"
        f" ORDER BY sipHash64(trace_id) LIMIT {limit:d}",
        conditions.parameters,
    )
    return [row["trace_id"] for row in rows]


def _judged(conditions: Conditions) -> str:
    return (
        "FROM judgements FINAL WHERE (trace_id, fingerprint) IN"
        f" (SELECT trace_id, fingerprint FROM traces FINAL WHERE {conditions.started_in_range})"
    )
