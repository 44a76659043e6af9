"""The embedded ClickHouse engine, shared safely between threads."""

import shutil
import tempfile
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError, DataError

Row = dict[str, Any]
Parameters = Mapping[str, Any]

_DATABASE = "jurat"
_SETTINGS = {
    "async_insert": 0,
    "deduplicate_insert": "disable",
    "max_query_size": 64 * 1024 * 1024,
    "prefer_column_name_to_alias": 1,
}
_FORMATS = {"FixedString": "string"}


def is_outage(error: Exception) -> bool:
    """As opposed to a value that the client could not encode, which no retry would mend."""
    return isinstance(error, DatabaseError | OSError | MemoryError) and not isinstance(
        error, DataError
    )


def id_list(trace_ids: Iterable[str]) -> str:
    """Ids as SQL. Binding thousands as a parameter takes longer than the query does."""
    return "('" + "','".join([bytes.fromhex(trace_id).hex() for trace_id in trace_ids]) + "')"


def nested(name: str, fields: Sequence[str], items: Sequence[Sequence[Any]]) -> Row:
    """The arrays of a Nested column."""
    by_field = zip(*items, strict=True) if items else [()] * len(fields)
    return {f"{name}.{field}": values for field, values in zip(fields, by_field, strict=True)}


class Store:
    """The caller must be the only process that uses the directory."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / "clickhouse"
        # Each insert passes through a temporary file, which a crash would leave behind.
        scratch = directory / "clickhouse-inserts"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        self._outer_tempdir, tempfile.tempdir = tempfile.tempdir, str(scratch)
        self._lock = threading.Lock()
        self._column_types: dict[str, dict[str, str]] = {}
        self._version = 0
        first = self._connect(None)
        first.command(f"CREATE DATABASE IF NOT EXISTS {_DATABASE}")
        first.database = _DATABASE
        self._clients = [first]
        self._idle = [first]

    def next_version(self, after: int = 0) -> int:
        """The time in nanoseconds, but never backwards, and later than `after`."""
        with self._lock:
            self._version = max(time.time_ns(), self._version + 1, after + 1)
            return self._version

    def command(self, sql: str) -> None:
        with self._client() as client:
            client.command(sql)

    def rows(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        with self._client() as client:
            result = client.query(sql, dict(parameters or {}), query_formats=_FORMATS)
            return list(result.named_results())

    def raw(self, sql: str, parameters: Parameters, form: str) -> bytes:
        """In one of ClickHouse's output formats."""
        with self._client() as client:
            return bytes(client.raw_query(sql, dict(parameters), fmt=form))

    def blocks(
        self, sql: str, parameters: Parameters
    ) -> Generator[Sequence[Sequence[Any]], None, None]:
        """Rows as tuples, a block at a time. Strings stay bytes."""
        formats = {**_FORMATS, "String": "bytes"}
        with (
            self._client() as client,
            client.query_row_block_stream(sql, dict(parameters), query_formats=formats) as stream,
        ):
            yield from stream

    def insert(self, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        """Returns once the rows are on disk."""
        if table not in self._column_types:
            described = self.rows(f"DESCRIBE {table}")
            self._column_types[table] = {row["name"]: row["type"] for row in described}
        with self._client() as client:
            client.insert(
                table,
                list(columns.values()),
                list(columns),
                column_type_names=[self._column_types[table][name] for name in columns],
                column_oriented=True,
            )

    def insert_rows(self, table: str, rows: Sequence[Row]) -> None:
        """All must have the same keys, in the same order."""
        if rows:
            columns = zip(*(row.values() for row in rows), strict=True)
            self.insert(table, dict(zip(rows[0], columns, strict=True)))

    def insert_row_binary(self, table: str, columns: Sequence[str], rows: Sequence[bytes]) -> None:
        with self._client() as client:
            client.raw_insert(table, columns, (chunk for chunk in rows), fmt="RowBinary")

    def close(self) -> None:
        for client in self._clients:
            client.close()
        tempfile.tempdir = self._outer_tempdir

    @contextmanager
    def _client(self) -> Iterator[Client]:
        """A client serialises its calls, so each caller gets one to itself."""
        with self._lock:
            if not self._idle:
                self._clients.append(self._connect(_DATABASE))
                self._idle.append(self._clients[-1])
            client = self._idle.pop()
        try:
            yield client
        finally:
            with self._lock:
                self._idle.append(client)

    def _connect(self, database: str | None) -> Client:
        return clickhouse_connect.get_client(
            interface="chdb",
            path=str(self._path),
            database=database,
            settings=dict(_SETTINGS),
            chdb_options={"config-file": str(Path(__file__).with_name("engine.xml"))},
        )
