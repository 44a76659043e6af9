"""Cuts evidence into passages that a small model can read, and finds those nearest a claim."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest

from jurat.evidence import Evidence
from jurat_judge.verdicts import Quote

_PASSAGE_CHARACTERS = 480
# From the strongest boundary to the weakest: paragraphs and records, lines, sentences, fields.
_BOUNDARIES = tuple(
    map(
        re.compile,
        (r"\n\s*\n|(?<=[}\]],)\s*", r"\n|\\n", r"(?<=[.!?])\s+", r"(?<=[,;])\s*", r"\s+"),
    )
)
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_ESCAPE = re.compile(r"\\u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|\\[nrt\"]")
_SYNTAX = re.compile(r'["{}\[\]_]')
_STEM_CHARACTERS = 5
_ECHO_WORDS = 3


@dataclass(frozen=True)
class Passage:
    quote: Quote
    # As the model reads it: without JSON's punctuation, and without the tool's own arguments.
    text: str


def terms(text: str) -> set[str]:
    return {
        term.replace(",", "") if term[0].isdigit() else term[:_STEM_CHARACTERS]
        for term in _TERM.findall(text.lower())
    }


class PassageIndex:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._passages: list[Passage] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(evidence):
            result = _without_echo(entry)
            for start, end in _spans(result, 0, len(result), 0):
                if text := _readable(result[start:end]):
                    for term in terms(text):
                        self._holders[term].append(len(self._passages))
                    self._passages.append(Passage(Quote(number, start, end), text))

    def nearest(self, claim: str, limit: int) -> list[Passage]:
        """Best first. Each is chosen for the claim's terms that those before it lack."""
        weights = {
            term: math.log(1 + len(self._passages) / len(self._holders[term]))
            for term in sorted(terms(claim))
            if term in self._holders
        }
        chosen: list[int] = []
        while len(chosen) < limit:
            scores: dict[int, float] = defaultdict(float)
            for term, weight in weights.items():
                for holder in self._holders[term]:
                    scores[holder] += weight
            best = nlargest(1, (n for n in scores if n not in chosen), key=scores.__getitem__)
            if not best:
                break
            chosen += best
            for term in terms(self._passages[best[0]].text) & weights.keys():
                weights[term] /= 4
        return [self._passages[number] for number in chosen] or self._passages[:1]


def _spans(text: str, start: int, end: int, level: int) -> Iterator[tuple[int, int]]:
    """Cover the text with pieces that are as long as fits, cut at the strongest boundaries."""
    if end - start <= _PASSAGE_CHARACTERS:
        yield start, end
        return
    if level == len(_BOUNDARIES):
        for at in range(start, end, _PASSAGE_CHARACTERS):
            yield at, min(at + _PASSAGE_CHARACTERS, end)
        return
    piece_start = piece_end = start
    cuts = (match.end() for match in _BOUNDARIES[level].finditer(text, start, end))
    for cut in (*cuts, end):
        if cut - piece_start > _PASSAGE_CHARACTERS and piece_end > piece_start:
            yield from _spans(text, piece_start, piece_end, level + 1)
            piece_start = piece_end
        piece_end = cut
    if end > piece_start:
        yield from _spans(text, piece_start, end, level + 1)


def _without_echo(entry: Evidence) -> str:
    """A search that repeats its query would otherwise seem to confirm it. Offsets stay true."""
    try:
        arguments = json.loads(entry.arguments)
    except (ValueError, RecursionError):
        arguments = entry.arguments
    result = entry.result
    for value in arguments.values() if isinstance(arguments, dict) else [arguments]:
        if isinstance(value, str) and len(value.split()) >= _ECHO_WORDS:
            result = result.replace(value, " " * len(value), 1)
    return result


def _readable(text: str) -> str:
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    return " ".join(_SYNTAX.sub(" ", text).split()).replace(" :", ":").replace(" ,", ",")
