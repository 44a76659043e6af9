"""Finds a suite's file and reads its cases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from jurat.errors import MissingError, UsageError
from jurat_evals.suites import csv_table, jsonl_table, markdown_table
from jurat_evals.suites.cases import TITLES, Case, case_of, cells_of, column_of
from jurat_evals.suites.tables import Table
from jurat_runtime.workspace.source import (
    FileError,
    Names,
    files_in,
    parse_markdown,
    read_text,
    suggestion,
    validated,
)

FOLDER = ".agents/evals"
SUFFIXES = (".md", ".csv", ".tsv", ".jsonl")
MOST_MIB = 64


class _FrontMatter(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = ""
    description: str = ""
    agents: Names = []


@dataclass(frozen=True)
class Suite:
    name: str
    path: Path
    description: str
    agents: tuple[str, ...]
    cases: list[Case]
    table: Table
    # What the file holds and a run will not use.
    notes: tuple[str, ...]

    @property
    def rows(self) -> list[dict[str, str]]:
        """Its cells as they were typed, by title."""
        return [dict(zip(self.table.titles, row.cells, strict=True)) for row in self.table.rows]

    def with_cases(self, cases: Sequence[Case]) -> str:
        """Its file's text with these added, each under an id that is free."""
        titles = {column: names[0] for column, names in TITLES.items()}
        titles |= {column: title for title in self.table.titles if (column := column_of(title))}
        taken, rows = {case.id for case in self.cases}, self.rows
        for case in cases:
            numbered = (f"{case.id}-{number}" for number in range(2, len(taken) + 3))
            free = next(name for name in (case.id, *numbered) if name not in taken)
            taken.add(free)
            rows.append(
                {titles[key]: cell for key, cell in (cells_of(case) | {"id": free}).items()}
            )
        return self.table.rewritten(rows)


def suite_files(workspace: Path) -> list[tuple[str, Path]]:
    """Each with its suite's name. A broken file goes by its file name."""
    return [(_name_of(path), path) for path in files_in(workspace / FOLDER, *SUFFIXES)]


def find_suite(workspace: Path, name: str) -> Path:
    named = suite_files(workspace)
    matches = [path for found, path in named if found == name] or [
        path
        for found, path in named
        if name.lower() in (found.lower(), path.stem.lower(), path.name.lower())
    ]
    if len(matches) > 1:
        raise UsageError(f"Both {matches[0]} and {matches[1]} are named `{name}`: rename one.")
    if not matches:
        known = sorted({found for found, _ in named})
        hint = suggestion(name, known) if known else f"add {name}.md to {workspace / FOLDER}."
        raise MissingError(f"There is no suite named `{name}`: {hint}")
    return matches[0]


def load_suite(path: Path) -> Suite:
    return parse_suite(read_text(path, MOST_MIB), path)


def new_suite(workspace: Path, name: str, agent: str) -> Suite:
    """An empty one, which is not written yet."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UsageError(f"`{name}` cannot name a suite: use letters, digits, `-` and `_`.")
    quoted = agent.replace("'", "''")
    text = f"---\nagents: ['{quoted}']\n---\n\n" if agent != name else ""
    text += "| ID | Prompt | Expected | Type |\n|---|---|---|---|\n"
    return parse_suite(text, workspace / FOLDER / f"{name}.md")


def parse_suite(text: str, path: Path) -> Suite:
    keys = _FrontMatter()
    if path.suffix.lower() == ".md":
        document = parse_markdown(text, path)
        keys = validated(_FrontMatter, document.front_matter, path)
        table = markdown_table.read(text, path, document.body_offset)
    else:
        table = (jsonl_table if path.suffix.lower() == ".jsonl" else csv_table).read(text, path)
    notes = (*_unused_columns(table, path), *_unused_tables(table, path))
    name = keys.name or path.stem
    agents = tuple(dict.fromkeys(keys.agents)) or (name,)
    return Suite(name, path, keys.description, agents, _cases(table, path), table, notes)


def _name_of(path: Path) -> str:
    try:
        if path.suffix.lower() == ".md":
            front_matter = parse_markdown(read_text(path, MOST_MIB), path).front_matter
            return validated(_FrontMatter, front_matter, path).name or path.stem
    except UsageError:
        pass
    return path.stem


def _unused_columns(table: Table, path: Path) -> Iterator[str]:
    """A title that is nearly one of ours is a slip, which would quietly change what is checked."""
    line, seen = table.header.start + 1, dict[str, str]()
    known = {title.lower(): title for titles in TITLES.values() for title in titles}
    columns = set(map(column_of, table.titles))
    for title in filter(None, table.titles):
        if (key := column_of(title) or title) in seen:
            raise FileError(path, line, f"`{seen[key]}` and `{title}` are one column: remove one.")
        seen[key] = title
        if column_of(title):
            continue
        close = get_close_matches(title.lower(), known, 1, 0.75)
        if close and (column_of(close[0]) not in columns or path.suffix.lower() == ".jsonl"):
            hint = f"did you mean `{known[close[0]]}`?"
            raise FileError(path, line, f"unknown column `{title}`: {hint}")
        yield f"{path}:{line}: the column `{title}` is not used."


def _unused_tables(table: Table, path: Path) -> Iterator[str]:
    end = (table.rows or [table.header])[-1].end
    for number, line in enumerate(table.lines[end:], end + 1):
        if "|" in line and "prompt" in map(column_of, line.split("|")):
            yield f"{path}:{number}: only the first table is run."


def _cases(table: Table, path: Path) -> list[Case]:
    columns = [column_of(title) or "" for title in table.titles]
    cases, lines = list[Case](), dict[str, int]()
    for row in table.rows:
        line = row.start + 1
        # Long sheets repeat their header.
        if row.cells == table.titles:
            continue
        try:
            case = case_of(dict(zip(columns, row.cells, strict=True)), len(cases) + 1)
        except ValueError as error:
            raise FileError(path, line, str(error)) from None
        if lines.setdefault(case.id, line) != line:
            raise FileError(path, line, f"the ID `{case.id}` is also on line {lines[case.id]}.")
        cases.append(case)
    return cases
