"""Blocks for a terminal. Without colour, changed words are [-removed-] and {+added+}."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from jurat.terminal import printable
from jurat_evals.reports.blocks import (
    Block,
    Column,
    Comparison,
    Grid,
    Heading,
    Note,
    Patch,
    Phrase,
    Verdict,
)

_STYLES = {"plain": "", "quiet": "dim", "good": "green", "doubt": "yellow", "bad": "red"}
_BRACKETS = {"bad": r"[-\1-]", "good": r"{+\1+}"}


def show(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    # A log has no width, and a table that is squeezed into eighty columns reads badly.
    console.width = console.width if console.is_terminal else 140
    for block in blocks:
        for piece in _pieces(block, console.color_system is not None and not console.no_color):
            console.print(piece)


def _pieces(block: Block, has_colour: bool) -> Iterator[RenderableType]:
    match block:
        case Verdict(title, tone, reason, about):
            yield Text.assemble((f"{title}. ", f"bold {_STYLES[tone]}"), printable(reason))
            yield _text([Phrase(about, "quiet")])
        case Heading(text):
            yield Text(f"\n{printable(text)}", "bold")
        case Note(text):
            yield _text([Phrase(text, "quiet")])
        case Grid(titles, rows):
            table = Table(*titles, box=None, pad_edge=False)
            for row in rows:
                table.add_row(*map(_text, row))
            yield from ("", table, "")
        case Patch(file, lines):
            yield from (_text([line]) for line in (Phrase(file), *lines))
        case Comparison(case, outcome, about, prompt, left, right):
            yield _text([Phrase(f"\n{case} "), outcome, Phrase(f" ({about})", "quiet")])
            yield _text([Phrase("  Prompt: ", "quiet"), Phrase(prompt)])
            for column in (left, right):
                yield from _column(column if has_colour else _bracketed(column))


def _column(column: Column) -> Iterator[Text]:
    yield Text(f"  {column.title}", "bold")
    lines = [column.answer]
    if column.tools is not None:
        calls = [Phrase(phrase.text.replace("\n", "  "), phrase.tone) for phrase in column.tools]
        lines.append([Phrase("Tools: ", "quiet"), *(calls or [Phrase("none")])])
    lines += [[Phrase("Why: ", "quiet"), Phrase(column.reason)]] if column.reason else []
    lines += [[Phrase(column.link, "quiet")]] if column.link else []
    for line in lines:
        yield _text(
            [Phrase("    "), *(Phrase(t.replace("\n", "\n    "), tone) for t, tone in line)]
        )


def _bracketed(column: Column) -> Column:
    answer = [
        Phrase(re.sub(r"(?s)(.*\S)", _BRACKETS.get(tone, r"\1"), text, count=1))
        for text, tone in column.answer
    ]
    return replace(column, answer=answer)


def _text(phrases: Iterable[Phrase]) -> Text:
    return Text.assemble(*((printable(text), _STYLES[tone]) for text, tone in phrases))
