"""Suites in CSV, with commas, semicolons or tabs."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jurat_evals.suites.cases import column_of
from jurat_evals.suites.tables import Row, Table
from jurat_runtime.workspace.source import FileError

_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab"}
_LINES_ABOVE_THE_HEADER = 50
# A spreadsheet would run such a cell as a formula, were it not for an apostrophe in front.
_FORMULA = re.compile(r"'*[=+@-]")


def read(text: str, path: Path) -> Table:
    lines = text.split("\n")
    start, delimiter = _header(lines, path)
    header, *rows = _rows(lines, start, delimiter, path)
    width = max(number for number, title in enumerate(header.cells, 1) if title)
    for row in rows:
        if any(row.cells[width:]):
            raise FileError(
                path,
                row.start + 1,
                f"the row has {len(row.cells)} cells and the header {width}: put double quotes"
                f" around a cell that holds a {_DELIMITERS[delimiter]}.",
            )

    def write(cells: Sequence[str]) -> str:
        line = io.StringIO()
        guarded = ("'" * bool(_FORMULA.match(cell)) + cell for cell in cells)
        csv.writer(line, delimiter=delimiter).writerow(guarded)
        return line.getvalue().removesuffix("\r\n")

    header, *rows = (r._replace(cells=(r.cells + ("",) * width)[:width]) for r in (header, *rows))
    return Table(lines, header, rows, lambda titles: [write(titles)], lambda _, cells: write(cells))


def _header(lines: list[str], path: Path) -> tuple[int, str]:
    """The line that has a `Prompt` cell, and the delimiter that sets it apart."""
    for index, line in enumerate(lines[:_LINES_ABOVE_THE_HEADER]):
        for delimiter in _DELIMITERS:
            columns = set(map(column_of, line.split(delimiter)))
            if "prompt" in columns and len(columns) > 1:
                return index, delimiter
    raise FileError(path, 1, "there is no header row with `Prompt` and another column.")


def _rows(lines: list[str], start: int, delimiter: str, path: Path) -> Iterator[Row]:
    csv.field_size_limit(1024 * 1024)
    source = (
        line.rstrip(" ") + "\n" if line.endswith('" ') else line + "\n" for line in lines[start:]
    )
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    first = start
    try:
        for cells in reader:
            if any(texts := tuple(map(_text, cells))):
                yield Row(first, start + reader.line_num, texts)
            first = start + reader.line_num
    except csv.Error as error:
        raise FileError(
            path,
            first + 1,
            f"the row cannot be read ({error}): a cell that opens with a double quote must close"
            ' with one, and one inside it is written "".',
        ) from None


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
