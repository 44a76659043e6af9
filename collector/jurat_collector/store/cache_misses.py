"""The `cache_misses` table. A turn is diagnosed again when the one before it arrives or changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from jurat_collector.cache.misses import REACH_NS, CacheOutline, Link, Miss, in_session
from jurat_collector.cache.prompts import Prompt
from jurat_collector.settling.settle import SettledTrace
from jurat_collector.store.connection import Row, Store, id_list, nested

# Sub-agents and side jobs may have traces of their own between two turns.
_TURNS_LOOKED_BACK = 10


class _Turn(NamedTuple):
    start_ns: int
    trace_id: str
    outline: CacheOutline
    # Those that are stored. None for a turn that has just been settled.
    misses: list[Miss] | None


def write(store: Store, traces: Sequence[SettledTrace], revision: int) -> None:
    sessions = defaultdict[tuple[str, str], list[_Turn]](list)
    for trace in traces:
        if trace.cache:
            turn = _Turn(trace.start_ns, trace.trace_id, trace.cache, None)
            sessions[trace.project, trace.session].append(turn)
    for key, turn in _neighbours(store, [t for t in traces if t.cache and t.session]):
        if key in sessions:
            sessions[key].append(turn)
    rows = []
    for (project, session), turns in sessions.items():
        turns.sort(key=lambda turn: turn[:2])
        for index, turn in enumerate(turns):
            earlier = turns[max(index - _TURNS_LOOKED_BACK, 0) : index] if session else []
            if any(one.misses is None for one in (turn, *earlier)):
                misses = in_session(turn.outline, [one.outline for one in earlier])
                if misses != turn.misses:
                    rows.append(_row(project, session, turn, misses, revision))
    store.insert_rows("cache_misses", rows)


def of_trace(store: Store, session: str, trace_id: str) -> list[Miss]:
    columns = ", ".join(f"`misses.{field}`" for field in Miss._fields)
    rows = store.rows(
        f"SELECT {columns} FROM cache_misses FINAL"
        " WHERE session = {session:String} AND trace_id = {id:String}",
        {"session": session, "id": trace_id},
    )
    return _misses_in(rows[0]) if rows else []


def _neighbours(
    store: Store, traces: Sequence[SettledTrace]
) -> Iterator[tuple[tuple[str, str], _Turn]]:
    """The stored turns that are nearest to these, however long their sessions are."""
    if not traces:
        return
    starts, reach = [trace.start_ns for trace in traces], 2 * _TURNS_LOOKED_BACK
    given = {
        "sessions": [trace.session for trace in traces],
        "projects": [trace.project for trace in traces],
        "starts": starts,
        "since": min(starts) - 2 * REACH_NS,
        "until": min(max(starts) + 2 * REACH_NS, 2**63 - 1),
    }
    stored = (
        "FROM cache_misses FINAL WHERE session IN {sessions:Array(String)}"
        " AND start_ns BETWEEN {since:Int64} AND {until:Int64}"
        f" AND trace_id NOT IN {id_list(trace.trace_id for trace in traces)}"
    )
    for row in store.rows(
        f"SELECT * {stored} AND trace_id IN (SELECT trace_id FROM"
        " (SELECT trace_id, max(trace_id = '') OVER (PARTITION BY project, session"
        f" ORDER BY start_ns ROWS BETWEEN {reach} PRECEDING AND {reach} FOLLOWING)"
        " AS is_near FROM"
        f" (SELECT project, session, start_ns, toString(trace_id) AS trace_id {stored} UNION ALL"
        " SELECT project, session, start_ns, '' FROM system.one ARRAY JOIN"
        " {projects:Array(String)} AS project, {sessions:Array(String)} AS session,"
        " {starts:Array(Int64)} AS start_ns)) WHERE is_near AND trace_id != '')",
        given,
    ):
        turn = _Turn(row["start_ns"], row["trace_id"], _decoded(row["outline"]), _misses_in(row))
        yield (row["project"], row["session"]), turn


def _row(project: str, session: str, turn: _Turn, misses: list[Miss], revision: int) -> Row:
    return {
        "session": session,
        "trace_id": turn.trace_id,
        "revision": revision,
        "project": project,
        "start_ns": turn.start_ns,
        "outline": orjson.dumps(turn.outline, default=tuple) if session else b"",
    } | nested("misses", Miss._fields, misses)


def _misses_in(row: Row) -> list[Miss]:
    columns = (row[f"misses.{field}"] for field in Miss._fields)
    return [Miss(*fields) for fields in zip(*columns, strict=True)]


def _decoded(text: str) -> CacheOutline:
    misses, openings, closings = orjson.loads(text)
    return CacheOutline(
        [Miss(*fields) for fields in misses],
        [Prompt(*fields) for fields in openings],
        [Link(Prompt(*call), *rest) for call, *rest in closings],
    )
