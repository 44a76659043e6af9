"""Suites in Markdown.

A Markdown parser ends a table at a blank line and drops a row's surplus cells, both in silence.
Either would lose cases, so the rows are read here.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jurat_evals.suites.cases import column_of
from jurat_evals.suites.tables import Row, Table
from jurat_runtime.workspace.source import FileError

_PIPE = re.compile(r"(?<!\\)\|")
_ESCAPE = re.compile(r"\\(\||<br ?/?>)|<br ?/?>", re.IGNORECASE)
_SPECIAL = re.compile(r"\||<br ?/?>", re.IGNORECASE)
_RULE = re.compile(r"[ \t:]*[-\u2013\u2014]+[ \t:]*")


def read(text: str, path: Path, first_line: int) -> Table:
    lines = text.split("\n")
    found = list(_piped(lines, first_line))
    at = next((n for n, row in enumerate(found) if _is_header(row)), None)
    if at is None:
        line = found[0].start if found else first_line
        raise FileError(path, line + 1, "there is no table with a `Prompt` column.")
    header, rows = found[at], list[Row]()
    for row, below in zip(found[at + 1 :], [*found[at + 2 :], None], strict=False):
        above = rows[-1] if rows else header
        if _is_rule(row):
            header = header._replace(end=row.end) if row.start == header.end else header
        elif row.start > above.end and (_is_header(row) or _heads_a_table(row, below)):
            break
        elif any(row.cells) and (row.start == above.end or _is_fenced(lines[row.start])):
            rows.append(_fitted(row, len(header.cells), path))
    return Table(lines, header, rows, _write_header, lambda _, cells: _write(cells))


def _piped(lines: list[str], first: int) -> Iterator[Row]:
    """The lines that have cells, outside code blocks and comments."""
    closer = ""
    for index, line in enumerate(lines[first:], first):
        line = line.strip()
        if closer:
            closer = "" if closer in line else closer
        elif line.startswith(("```", "~~~")):
            closer = line[:3]
        elif line.startswith("<!--"):
            closer = "" if "-->" in line else "-->"
        elif len(cells := _PIPE.split(line)) > 1:
            cells = cells[not cells[0] : len(cells) - (not cells[-1])]
            unescaped = (_ESCAPE.sub(lambda m: m[1] or "\n", cell.strip()) for cell in cells)
            yield Row(index, index + 1, tuple(unescaped))


def _is_header(row: Row) -> bool:
    return "prompt" in map(column_of, row.cells)


def _is_rule(row: Row) -> bool:
    return bool(row.cells) and all(map(_RULE.fullmatch, row.cells))


def _heads_a_table(row: Row, below: Row | None) -> bool:
    return below is not None and below.start == row.end and _is_rule(below)


def _is_fenced(line: str) -> bool:
    """After a gap, a line with a pipe in it may be prose."""
    return line.lstrip().startswith("|")


def _fitted(row: Row, width: int, path: Path) -> Row:
    if any(row.cells[width:]):
        raise FileError(
            path,
            row.start + 1,
            f"the row has {len(row.cells)} cells and the header {width}:"
            " write a `|` inside a cell as `\\|`.",
        )
    return row._replace(cells=(row.cells + ("",) * width)[:width])


def _write_header(titles: Sequence[str]) -> list[str]:
    return [_write(titles), "|" + "---|" * len(titles)]


def _write(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(cell: str) -> str:
    lines = re.split(r"\r\n?|\n", _SPECIAL.sub(r"\\\g<0>", cell))
    # A backslash at the end of a line would escape the break after it.
    return "<br>".join(line + " " * line.endswith("\\") for line in lines)
