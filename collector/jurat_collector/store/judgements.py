"""The `judgements` table, and the traces that are waiting for one."""

from collections.abc import Mapping
from typing import Any

import orjson

from jurat_collector.store.connection import Store

_UNJUDGED = (
    "FROM traces FINAL WHERE NOT withdrawn AND answer != ''"
    " AND (trace_id, fingerprint) NOT IN (SELECT trace_id, fingerprint FROM judgements FINAL)"
)


def write(store: Store, trace_id: str, fingerprint: int, judgement: Mapping[str, Any]) -> None:
    """`judgement` is kept whole, and has at least `verdict`, `score` and `judge`."""
    row = {
        "trace_id": trace_id,
        "revision": store.next_version(),
        "fingerprint": fingerprint,
        **{key: judgement[key] for key in ("verdict", "score", "judge")},
        "details": orjson.dumps(judgement),
    }
    store.insert("judgements", {name: [value] for name, value in row.items()})


def read(store: Store, trace_id: str, fingerprint: int) -> dict[str, Any] | None:
    rows = store.rows(
        "SELECT details FROM judgements FINAL"
        " WHERE trace_id = {id:String} AND fingerprint = {fingerprint:UInt64}",
        {"id": trace_id, "fingerprint": fingerprint},
    )
    return dict(orjson.loads(rows[0]["details"])) if rows else None


def waiting(store: Store, *, quiet_since_ns: int, limit: int) -> list[tuple[str, int]]:
    """Newest first. A trace with no root counts as finished once it has gone quiet."""
    rows = store.rows(
        f"SELECT trace_id, fingerprint {_UNJUDGED}"
        " AND (status != 'incomplete' OR revision < {quiet:UInt64})"
        " ORDER BY start_ns DESC LIMIT {limit:UInt32}",
        {"quiet": quiet_since_ns, "limit": limit},
    )
    return [(row["trace_id"], row["fingerprint"]) for row in rows]


def backlog(store: Store) -> int:
    return int(store.rows(f"SELECT count() AS traces {_UNJUDGED}")[0]["traces"])
