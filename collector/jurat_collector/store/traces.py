"""Writes settled traces to the tables derived from them, and finds what was written before."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from jurat_collector import search_text
from jurat_collector.settling.settle import SettledTrace
from jurat_collector.settling.tool_calls import ToolCall
from jurat_collector.store import cache_misses
from jurat_collector.store.connection import Row, Store, id_list, nested

_PREVIEW_CHARACTERS = 200
_INSERT_CHARACTERS = 4_000_000
_CALL_COLUMNS = (
    *("span_id", "start_ns", "duration_ns", "model", "provider", "agent"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("cache_write_1h_tokens", "reasoning_tokens"),
    *("cost", "unpriced", "lacks_usage", "failed", "spans"),
    *("input_rate", "read_rate", "write_rate", "output_rate"),
)
_SKIMMED = "FROM traces FINAL WHERE skimmed AND NOT withdrawn"
_NO_RATES = (0.0,) * 4


def stored_starts(store: Store, trace_ids: Collection[str]) -> dict[str, int]:
    """The key under which each of these traces is stored, if it is."""
    if not trace_ids:
        return {}
    rows = store.rows(
        "SELECT trace_id, argMax(start_ns, (revision, NOT withdrawn)) AS start FROM traces"
        f" WHERE trace_id IN {id_list(trace_ids)} GROUP BY trace_id"
    )
    return {row["trace_id"]: row["start"] for row in rows}


def newest(store: Store, trace_id: str, columns: str) -> Row | None:
    rows = store.rows(
        f"SELECT {columns} FROM traces PREWHERE trace_id = {{id:FixedString(32)}}"
        " WHERE NOT withdrawn ORDER BY revision DESC LIMIT 1",
        {"id": trace_id},
    )
    return rows[0] if rows else None


def holding_links(store: Store, links: Collection[int], since_ns: int, until_ns: int) -> set[str]:
    if not links:
        return set()
    rows = store.rows(
        "SELECT DISTINCT trace_id FROM traces"
        f" WHERE start_ns <= {until_ns:d} AND end_ns >= {since_ns:d}"
        f" AND arrayExists(link -> link IN ({','.join(map(str, links))}), links)"
    )
    return {row["trace_id"] for row in rows}


def write(store: Store, traces: Sequence[SettledTrace], old_starts: Mapping[str, int]) -> None:
    if not traces:
        return
    revision = store.next_version()
    # The trace's own row goes last: once it shows, everything else about the trace does.
    for texts in _text_rows(traces, revision):
        store.insert_rows("trace_texts", texts)
    scores = [{"trace_id": t.trace_id, **asdict(score)} for t in traces for score in t.scores]
    store.insert_rows("scores", scores)
    cache_misses.write(store, traces, revision)
    rows = []
    for trace in traces:
        rows.append(row := _row(trace, revision))
        if (old_start := old_starts.get(trace.trace_id, trace.start_ns)) != trace.start_ns:
            rows.append({**row, "start_ns": old_start, "withdrawn": 1})
    store.insert_rows("traces", rows)


def skimmed(store: Store, *, after_id: str | None, limit: int) -> list[str]:
    """In order of id, which is the order of their records. With no `after_id`, the newest."""
    rows = store.rows(
        f"SELECT trace_id {_SKIMMED} AND trace_id > {{after:String}}"
        f" ORDER BY {'start_ns DESC' if after_id is None else 'trace_id'} LIMIT {limit:d}",
        {"after": after_id or ""},
    )
    return [row["trace_id"] for row in rows]


def count_skimmed(store: Store) -> int:
    return int(store.rows(f"SELECT count() AS traces {_SKIMMED}")[0]["traces"])


def settled_batch(store: Store) -> int:
    return int(store.rows("SELECT max(batch) AS batch FROM settled")[0]["batch"])


def mark_settled(store: Store, batch: int) -> None:
    store.insert("settled", {"batch": [batch]})


def _text_rows(traces: Sequence[SettledTrace], revision: int) -> Iterator[list[Row]]:
    """In groups, because indexing can take seventy times the text's size in memory."""
    rows: list[Row] = []
    size = 0
    for trace in traces:
        if trace.outline.nodes and not trace.outline.source.skimmed:
            for piece, text in enumerate(search_text.of_trace(trace)):
                key = {"trace_id": trace.trace_id, "piece": piece, "revision": revision}
                rows.append(key | {"text": text})
                if (size := size + len(text)) > _INSERT_CHARACTERS:
                    yield rows
                    rows, size = [], 0
    yield rows


def _row(trace: SettledTrace, revision: int) -> Row:
    content = trace.content
    tools = {entry.tool for entry in content.evidence}
    tools.update(n.step.tool or n.step.name for n in trace.outline.nodes if n.step.kind == "tool")
    calls: list[tuple[Any, ...]] = [
        (*call[:6], call.tokens.input or 0, call.tokens.output or 0, *call.tokens[2:6], *call[7:12])
        + (call.rates.floats(call.tokens) if call.rates else _NO_RATES)
        for call in trace.calls
    ]
    row = {
        "start_ns": trace.start_ns,
        "trace_id": trace.trace_id,
        "revision": revision,
        # Log records whose spans have not come yet leave a row, so that they are found again.
        "withdrawn": int(not trace.outline.nodes),
        "end_ns": trace.end_ns,
        "name": trace.name[:_PREVIEW_CHARACTERS],
        "status": trace.status,
        "project": trace.project,
        "agent": trace.agent,
        "version": trace.version,
        "session": trace.session,
        "user": trace.user,
        "spans": trace.outline.source.span_count,
        "failed_spans": trace.failed_spans,
        "tools": sorted(tools),
        "skimmed": int(trace.outline.source.skimmed),
        "question": content.question[:_PREVIEW_CHARACTERS],
        "answer": (content.answer or "")[:_PREVIEW_CHARACTERS],
        "fingerprint": content.fingerprint,
        "links": list(trace.outline.links),
        "counted_in": trace.counted_in,
    }
    row |= nested("tool_calls", ToolCall._fields, trace.tool_calls)
    return row | nested("calls", _CALL_COLUMNS, calls)
