"""A passage in the making, whose fields can still be ranked against those of other records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import sentencex

MOST_CHARACTERS = 360

_AMOUNT = re.compile(
    r"[$€£¥]? ?(-?\d{1,3}(?:,\d{3}){1,5}|-?\d{1,15})(\.\d{1,15})? ?(?:%|[a-zA-Z]{1,3})?"
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ].{5,20})?")
_LABEL = re.compile(r"(\b|#)(id|no|number|code|line|year|port|pid|sku|ref|rank|version|phone|zip)$")
# From the strongest boundary to the weakest: fields, then words.
_BOUNDARIES = (re.compile(r"(?<=[,;])\s*"), re.compile(r"\s+"))


@dataclass(slots=True)
class Cell:
    """One field of a record. Cells of one `column` are the same field of sibling records."""

    column: str
    text: str
    rank: str = ""

    @property
    def amount(self) -> float | None:
        match = None if _LABEL.search(self.column) else _AMOUNT.fullmatch(self.text)
        return float(match[1].replace(",", "") + (match[2] or "")) if match else None


@dataclass(slots=True)
class Draft:
    start: int
    end: int
    parts: list[str | Cell] = field(default_factory=list)
    # Says which record this is part of, for a reader who is not shown the passage before it.
    heading: str = ""

    def cells(self) -> list[Cell]:
        return [part for part in self.parts if isinstance(part, Cell)]


def rank(drafts: Iterable[Draft]) -> None:
    """Marks each column's extremes, since a small model cannot compare figures by itself."""
    amounts: dict[str, list[tuple[float | str, Cell]]] = defaultdict(list)
    moments: dict[str, list[tuple[float | str, Cell]]] = defaultdict(list)
    for cell in (cell for draft in drafts for cell in draft.cells()):
        if _MOMENT.fullmatch(cell.text):
            moments[cell.column].append((cell.text, cell))
        elif (amount := cell.amount) is not None:
            amounts[cell.column].append((amount, cell))
    for columns, words in ((amounts, ("lowest", "highest")), (moments, ("earliest", "latest"))):
        for column in columns.values():
            values = [value for value, _ in column]
            extremes = dict(zip((min(values), max(values)), words, strict=True))
            if len(extremes) == 2:
                for value, cell in column:
                    cell.rank = extremes.get(value, "")


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Covers the range with sentences, or with parts of those that are too long."""
    if end - start <= MOST_CHARACTERS // 3:
        yield start, end
        return
    # The segmenter is given a bounded stretch, as its time grows faster than its input.
    for low, high in _pieces(text, start, end, 0, 20 * MOST_CHARACTERS):
        at = low
        for sentence in sentencex.segment("en", text[low:high]):
            found = text.find(sentence, at, high)
            if found >= 0 and sentence.strip():
                yield from _pieces(text, at, found + len(sentence), 0, MOST_CHARACTERS)
                at = found + len(sentence)
        if text[at:high].strip():
            yield from _pieces(text, at, high, 0, MOST_CHARACTERS)


def _pieces(text: str, start: int, end: int, level: int, most: int) -> Iterator[tuple[int, int]]:
    if end - start <= most:
        yield start, end
        return
    if level == len(_BOUNDARIES):
        for at in range(start, end, most):
            yield at, min(at + most, end)
        return
    piece_start = piece_end = start
    cuts = (match.end() for match in _BOUNDARIES[level].finditer(text, start, end))
    for cut in (*cuts, end):
        if cut - piece_start > most and piece_end > piece_start:
            yield from _pieces(text, piece_start, piece_end, level + 1, most)
            piece_start = piece_end
        piece_end = cut
    if end > piece_start:
        yield from _pieces(text, piece_start, end, level + 1, most)
