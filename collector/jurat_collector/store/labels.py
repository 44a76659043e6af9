"""The `labels` table: what people made of answers."""

from jurat_collector.store.connection import Row, Store


def write(
    store: Store, trace_id: str, fingerprint: int, faithful: bool | None, drawn: bool
) -> None:
    """A label that was once drawn stays so, or corrections would thin the random sample."""
    row = {
        "trace_id": trace_id,
        "fingerprint": fingerprint,
        "revision": store.next_version(),
        "faithful": faithful,
        "drawn": drawn or any(row["drawn"] for row in _rows(store, trace_id, fingerprint)),
    }
    store.insert_rows("labels", [row])


def read(store: Store, trace_id: str, fingerprint: int) -> bool | None:
    return next((row["faithful"] for row in _rows(store, trace_id, fingerprint)), None)


def _rows(store: Store, trace_id: str, fingerprint: int) -> list[Row]:
    return store.rows(
        "SELECT faithful, drawn FROM labels FINAL"
        " WHERE trace_id = {id:String} AND fingerprint = {fingerprint:UInt64}",
        {"id": trace_id, "fingerprint": fingerprint},
    )
