"""Finds claims in the answer, and cuts evidence down to what is around their quotes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_WORD = re.compile(r"\w+")
# A link's address and a list's numbers are in the answer and not in its claims.
_MOST_WORDS_SKIPPED = 40
_WHOLE_CHARACTERS = 20_000
_AROUND_A_QUOTE = 600


class Piece(NamedTuple):
    text: str
    # The keys of the stretches that cover it.
    keys: list[int]
    # How many characters stand before it and are not shown.
    skipped: int


def places(answer: str, claims: Sequence[str]) -> list[tuple[int, int] | None]:
    """Where each claim stands. A claim is plain text, and the answer may be Markdown."""
    found = list(_WORD.finditer(answer))
    words = [match[0].strip("_") for match in found]
    located: list[tuple[int, int] | None] = []
    position = 0
    for claim in claims:
        wanted = [word.strip("_") for word in _WORD.findall(claim)]
        if run := _run(words, wanted, position):
            start, end, position = found[run[0]].start(), found[run[1]].end(), run[1] + 1
            opening = re.search(r"[^\w\s]*\Z", answer[max(start - 4, 0) : start])
            closing = re.match(r"[^\w\s]*", answer[end : end + 6])
            located.append(
                (
                    start - len(opening[0] if opening else ""),
                    end + len(closing[0] if closing else ""),
                )
            )
        elif line := _table_row(answer, set(wanted), found[position - 1].end() if position else 0):
            located.append(line)
            position = next((n for n, m in enumerate(found) if m.start() >= line[1]), len(found))
        else:
            located.append(None)
    return located


def pieces(
    text: str, stretches: Sequence[tuple[int, int, int]], *, whole: bool = False
) -> Iterator[Piece]:
    """Each stretch is a start, an end and a key. They may overlap."""
    shown = [(0, len(text))]
    if len(text) > _WHOLE_CHARACTERS and not whole:
        around = (
            (a - _AROUND_A_QUOTE, min(b, a + 5000) + _AROUND_A_QUOTE) for a, b, _ in stretches
        )
        shown = [(0, 2 * _AROUND_A_QUOTE), *around]
    cuts = {min(max(cut, 0), len(text)) for ends in (*shown, *stretches) for cut in ends[:2]}
    skipped = 0
    for start, end in pairwise(sorted({*cuts, len(text)})):
        if any(low <= start < high for low, high in shown):
            keys = [key for low, high, key in stretches if low <= start < high]
            yield Piece(text[start:end], keys, skipped)
            skipped = 0
        else:
            skipped += end - start
    if skipped:
        yield Piece("", [], skipped)


def _run(words: list[str], wanted: list[str], position: int) -> tuple[int, int] | None:
    """The tightest stretch from `position` on that holds the wanted words in order."""
    best = None
    starts = (n for n in range(position, len(words)) if wanted and words[n] == wanted[0])
    for start in starts:
        at, limit = start, start + len(wanted) + _MOST_WORDS_SKIPPED
        try:
            for word in wanted[1:]:
                at = words.index(word, at + 1, limit)
        except ValueError:
            continue
        if at - start == len(wanted) - 1:
            return start, at
        best = min(best or (start, at), (start, at), key=lambda run: run[1] - run[0])
    return best


def _table_row(answer: str, wanted: set[str], offset: int) -> tuple[int, int] | None:
    """A row's claim has the columns' titles too, so its row is the first with no other words."""
    for row, below in pairwise([*re.finditer(r"[^\n]+", answer[offset:]), None]):
        is_header = below and re.fullmatch(r"[\s|:-]+", below[0])
        if row and "|" in row[0] and not is_header and set() < set(_WORD.findall(row[0])) <= wanted:
            return offset + row.start(), offset + row.end()
    return None
