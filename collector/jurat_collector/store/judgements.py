"""The `judgements` table, and the traces that are waiting for one."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from jurat import trial_ids
from jurat_collector.store.connection import Store

# The sample goes by the id, so a restart keeps it and a higher rate only adds to it.
# An eval judges its own trials.
_SAMPLED = (
    "NOT withdrawn AND answer != '' AND xxh3(trace_id) % 1000000 < {sample:Float64} * 1000000"
    f" AND NOT startsWith(trace_id, '{trial_ids.MARK}')"
)
_UNJUDGED = (
    f"FROM traces FINAL WHERE {_SAMPLED} AND (trace_id, fingerprint) NOT IN"
    " (SELECT trace_id, fingerprint FROM judgements FINAL"
    " WHERE NOT worth_retrying OR revision >= {retry_before:UInt64})"
)
_NEVER = 2**64 - 1


def write(store: Store, trace_id: str, fingerprint: int, judgement: Mapping[str, Any]) -> None:
    write_all(store, [(trace_id, fingerprint, judgement)])


def write_all(store: Store, judged: Iterable[tuple[str, int, Mapping[str, Any]]]) -> None:
    """Each judgement is kept whole. A failure to judge never replaces a verdict."""
    rows = []
    for trace_id, fingerprint, judgement in judged:
        earlier = judgement["verdict"] == "unscored" and read(store, trace_id, fingerprint)
        if not earlier or earlier["verdict"] == "unscored":
            kept = {key: judgement[key] for key in ("verdict", "score", "judge", "worth_retrying")}
            details = orjson.dumps({"id": trace_id, **judgement})
            key = {"trace_id": trace_id, "revision": store.next_version()}
            rows.append(key | kept | {"fingerprint": fingerprint, "details": details})
    store.insert_rows("judgements", rows)


def read(store: Store, trace_id: str, fingerprint: int) -> dict[str, Any] | None:
    rows = store.rows(
        "SELECT details FROM judgements FINAL"
        " WHERE trace_id = {id:String} AND fingerprint = {fingerprint:UInt64}",
        {"id": trace_id, "fingerprint": fingerprint},
    )
    return dict(orjson.loads(rows[0]["details"])) if rows else None


def waiting(
    store: Store, sample: float, quiet_since_ns: int, limit: int, retry_before_ns: int = 0
) -> list[tuple[str, int]]:
    """Newest first. A trace with no root counts as finished once it has gone quiet."""
    rows = store.rows(
        f"SELECT trace_id, fingerprint {_UNJUDGED}"
        " AND (status != 'incomplete' OR revision < {quiet:UInt64})"
        " ORDER BY start_ns DESC LIMIT {limit:UInt32}",
        {
            "sample": sample,
            "retry_before": retry_before_ns,
            "quiet": quiet_since_ns,
            "limit": limit,
        },
    )
    return [(row["trace_id"], row["fingerprint"]) for row in rows]


def backlog(store: Store, sample: float) -> int:
    given = {"sample": sample, "retry_before": _NEVER}
    return int(store.rows(f"SELECT count() AS traces {_UNJUDGED}", given)[0]["traces"])
