"""The traces that pass a filter, as a file with one row for each."""

from typing import Literal

from jurat.errors import UsageError
from jurat_collector.queries.filters import DURATION_MS, Conditions, TraceFilter
from jurat_collector.queries.usage import TRACE_USAGE
from jurat_collector.store.connection import Store

TableFormat = Literal["csv", "parquet"]

MOST_ROWS = 500_000
_TEXTS = {
    **{name: name for name in ("name", "project", "agent", "version", "session", "user")},
    "models": "arrayStringConcat(arrayDistinct(`calls.model`), ', ')",
    "tools": "arrayStringConcat(tools, ', ')",
    "question_preview": "question",
    "answer_preview": "answer",
}


def exported(store: Store, wanted: TraceFilter, form: TableFormat) -> bytes:
    conditions = Conditions(wanted)
    counting = f"SELECT count() AS traces FROM traces FINAL WHERE {conditions.started_in_range}"
    if (count := store.rows(counting, conditions.parameters)[0]["traces"]) > MOST_ROWS:
        raise UsageError(
            f"{count:,} traces match, and a file takes {MOST_ROWS:,}: narrow `from` and `to`."
        )
    # A spreadsheet would run a cell that begins with one of these.
    guard = (
        "if(match({0}, '^\\\\s*[=+@-]|^[\\t\\r]'), concat('''', {0}), {0})"
        if form == "csv"
        else "{0}"
    )
    columns = {
        "trace_id": "toString(trace_id)",
        "start": "fromUnixTimestamp64Micro(intDiv(start_ns, 1000), 'UTC')",
        "duration_ms": DURATION_MS,
        "status": "toString(status)",
        "verdict": "toString(verdict)",
        "score": "score",
        **{name: guard.format(f"toValidUTF8(toString({sql}))") for name, sql in _TEXTS.items()},
        **{name: sql for name, sql in TRACE_USAGE.items() if name != "traces"},
    }
    selected = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    table = store.raw(
        f"SELECT {selected} FROM {conditions.with_verdicts('*')} ORDER BY start_ns DESC"
        " SETTINGS format_csv_null_representation = ''",
        conditions.parameters,
        "CSVWithNames" if form == "csv" else "Parquet",
    )
    # Without the mark, Excel reads UTF-8 as a local code page.
    return "\ufeff".encode() + table if form == "csv" else table
