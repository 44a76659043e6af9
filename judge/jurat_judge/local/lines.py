"""Reads text by the sentence, and the tables in it by the row, each cell under its title."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from jurat_judge.local import wording
from jurat_judge.local.drafts import MOST_CHARACTERS, Cell, Draft, sentences

_LINE = re.compile(r"[^\n\r]+")
_RULE = re.compile(r"[\s|+:=─-╿-]+")
_TITLE = re.compile(r"(?!.*[.!?:=]( |$))(?:[^\W\d]|[#%(]|\d{4}$).{0,30}|")
_WORDS_A_TITLE = 4

_SPLITTERS: tuple[Callable[[str], list[str]], ...] = (
    lambda line: re.split("[|│]", line.strip().strip("|│")),
    lambda line: line.split("\t"),
    lambda line: next(csv.reader([line])),
    lambda line: line.split(";"),
    lambda line: re.split(r" {2,}", line.strip()),
    # The columns of `df` or `ps` may stand only one space apart.
    lambda line: line.replace("Mounted on", "Mounted").split() if "  " in line else [],
)


def read_lines(text: str) -> Iterator[Draft]:
    lines = [line for line in _LINE.finditer(text) if not _RULE.fullmatch(line[0])]
    at = 0
    while at < len(lines):
        if rows := _table(lines, at):
            yield from rows
            at += len(rows) + 1
            continue
        for start, end in sentences(text, *lines[at].span()):
            said = text[start:end].strip()
            unended = end == lines[at].end() and said[-1:] not in ".!?:;,"
            yield Draft(start, end, [said, ";" * unended])
        at += 1


def _table(lines: list[re.Match[str]], at: int) -> list[Draft]:
    """The rows under line `at`, if it holds their titles."""
    # Two lines of prose may hold as many commas by chance. They are followed by a space.
    for split in () if ", " in lines[at][0] else _SPLITTERS:
        titles = _cells(lines[at], split)
        if len(titles) < 2 or not all(map(_is_title, titles)):
            continue
        following = ((lines[n], _cells(lines[n], split)) for n in range(at + 1, len(lines)))
        if fitting := list(takewhile(_as_wide_as(titles), following)):
            names = list(map(wording.field_name, titles))
            drafts = [_row(line, names, cells, at) for line, cells in fitting]
            if len(drafts) > 1:
                drafts[0].parts.insert(0, f"{len(drafts)} rows: ")
            return drafts
    return []


def _as_wide_as(titles: list[str]) -> Callable[[tuple[re.Match[str], list[str]]], bool]:
    return lambda row: len(row[1]) == len(titles)


def _cells(line: re.Match[str], split: Callable[[str], list[str]]) -> list[str]:
    if line.end() - line.start() > 2 * MOST_CHARACTERS or "\0" in line[0]:
        return []
    return [cell.strip() for cell in split(line[0])]


def _is_title(cell: str) -> bool:
    return bool(_TITLE.fullmatch(cell)) and len(cell.split()) <= _WORDS_A_TITLE


def _row(line: re.Match[str], names: list[str], cells: list[str], table: int) -> Draft:
    parts: list[str | Cell] = ["("]
    for name, cell in zip(names, cells, strict=True):
        parts += [f"{name}: " if name else "", Cell(f"{table} {name}", cell or "empty"), ", "]
    return Draft(*line.span(), [*parts[:-1], "),"])
