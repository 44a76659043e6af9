"""A suite's file as a table of text, whichever of the three formats it is in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Row(NamedTuple):
    """It takes up the file's lines from index `start` up to `end`."""

    start: int
    end: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    lines: list[str]
    header: Row
    # Each has a cell for each title, and none is blank.
    rows: list[Row]
    write_header: Callable[[Sequence[str]], list[str]]
    # Is given the titles and the cells.
    write_row: Callable[[Sequence[str], Sequence[str]], str]

    @property
    def titles(self) -> tuple[str, ...]:
        return self.header.cells

    def rewritten(self, rows: Sequence[Mapping[str, str]]) -> str:
        """The file with these rows, by title. All that need not change stays as it was typed."""
        added = (title for row in rows for title in row if row[title] and title not in self.titles)
        titles = (*self.titles, *dict.fromkeys(added))
        start, end = self.header.start, (self.rows or [self.header])[-1].end
        typed = defaultdict[tuple[str, ...], list[str]](list)
        for old in reversed(self.rows):
            typed[old.cells].append("\n".join(self.lines[old.start : old.end]))
        written = (
            self.lines[start : self.header.end]
            if titles == self.titles
            else self.write_header(titles)
        )
        for row in rows:
            cells = tuple(row.get(title, "") for title in titles)
            written.append(typed[cells].pop() if typed[cells] else self.write_row(titles, cells))
        return "\n".join([*self.lines[:start], *written, *self._asides(), *self.lines[end:]])

    def _asides(self) -> Iterator[str]:
        """Comments and headings that stand between the rows."""
        for above, row in zip([self.header, *self.rows], self.rows, strict=False):
            yield from (line for line in self.lines[above.end : row.start] if line.strip(",;|\t "))
