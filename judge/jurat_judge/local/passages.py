"""Cuts a source into passages: a sentence, a line, a table's row or a record each."""

from dataclasses import dataclass

from jurat_judge.local import wording
from jurat_judge.local.drafts import Cell, Draft, rank
from jurat_judge.local.lines import read_lines
from jurat_judge.local.records import OPENING, read_records
from jurat_judge.sources import Source
from jurat_judge.verdicts import Quote

_ARGUMENT_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Passage:
    quote: Quote
    # As the model reads it.
    text: str
    heading: str = ""
    # Its figures by column, from which totals can be redone.
    amounts: tuple[tuple[str, float], ...] = ()


def passages_of(source: Source) -> list[Passage]:
    """At least one, and together they hold all that the source says."""
    drafts = _drafts(source.text)
    rank(drafts)
    found = [passage for draft in drafts if (passage := _finished(draft, source)).text]
    return found or [Passage(Quote(source.key, 0, len(source.text)), "empty")]


def arguments_of(source: Source) -> str:
    drafts = _drafts(source.arguments[: 2 * _ARGUMENT_CHARACTERS])
    text = " ".join(_finished(draft, source).text for draft in drafts)
    return "" if text == "none" else text[:_ARGUMENT_CHARACTERS]


def _drafts(text: str) -> list[Draft]:
    return read_records(text) if OPENING.match(text) else list(read_lines(text))


def _finished(draft: Draft, source: Source) -> Passage:
    quoted = source.text[draft.start : draft.end]
    start = draft.start + len(quoted) - len(quoted.lstrip())
    return Passage(
        Quote(source.key, start, start + len(quoted.strip())),
        wording.readable("".join(map(_shown, draft.parts))),
        draft.heading and wording.readable(draft.heading),
        tuple(_amount(cell) for cell in draft.cells() if cell.column),
    )


def _amount(cell: Cell) -> tuple[str, float]:
    """Any other value counts as one in a column of its own, whose total is how often it occurs."""
    amount = cell.amount
    return (f"{cell.column}={cell.text}", 1) if amount is None else (cell.column, amount)


def _shown(part: str | Cell) -> str:
    if isinstance(part, str):
        return part
    return f"{part.text} {part.rank}" if part.rank else part.text
