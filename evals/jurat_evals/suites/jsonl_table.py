"""Suites in JSON Lines: an object for each case, with the columns' titles as its keys."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jurat_evals.suites.cases import column_of
from jurat_evals.suites.tables import Row, Table
from jurat_runtime.workspace.source import FileError

_MOST_KEYS = 100


def read(text: str, path: Path) -> Table:
    lines = text.split("\n")
    # Rows may spell a key differently. The first spelling is the column's title.
    titles: dict[str, str] = {}
    records: dict[int, dict[str, str]] = {}
    for index, line in enumerate(lines):
        is_title = not records and not any(mark in line for mark in "{[")
        if line.strip() and not is_title and not line.lstrip().startswith(("#", "//")):
            try:
                records[index] = _record(line.strip().removesuffix(","), titles)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", None) or error
                message = f"expected one JSON object on the line ({cause})."
                raise FileError(path, index + 1, message) from None
    rows = [
        Row(index, index + 1, tuple(record.get(title, "") for title in titles.values()))
        for index, record in records.items()
        if any(record.values())
    ]
    start = min(records, default=len(lines) - 1)
    header = Row(start, start, tuple(titles.values()))
    return Table(lines, header, rows, lambda _: [], _write)


def _record(line: str, titles: dict[str, str]) -> dict[str, str]:
    if not isinstance(record := json.loads(line), dict):
        raise ValueError("it is no object")
    # A number stays as it was written: 1.50 is not 1.5 to an Exact case.
    literal = json.loads(line, parse_float=str, parse_int=str)
    cells = {}
    for key, value in record.items():
        title = titles.setdefault(column_of(key) or key, key)
        if title in cells:
            raise ValueError(f"`{title}` is given twice")
        if len(titles) > _MOST_KEYS:
            raise ValueError(f"the file has over {_MOST_KEYS} different keys")
        cells[title] = _text(value if isinstance(value, dict | list) else literal[key], key)
    return cells


def _text(value: Any, key: str) -> str:
    if isinstance(value, list) and column_of(key) == "tools":
        return ", ".join(map(str, value))
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False)
    return str(value).strip().encode(errors="replace").decode()


def _write(titles: Sequence[str], cells: Sequence[str]) -> str:
    filled = {title: cell for title, cell in zip(titles, cells, strict=True) if cell}
    return json.dumps(filled, ensure_ascii=False)
