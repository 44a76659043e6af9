"""Finds the passages nearest a claim, by the words that they share."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# One for each text.
Scores = NDArray[np.float64]
# The texts that hold it, and its weight.
_Term = tuple[NDArray[np.int64], float]

_TERM = re.compile(r"\d+(?:[.,]\d+)*|[A-Z]?[a-z]+(?![^\W\d_])|[A-Z]?[a-z]+(?=[A-Z])|[^\W\d_]+")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s|ly)$")
_STEM_CHARACTERS = 6
_FILLERS = frozenset(
    "a an the of to in on at for by with from as and or is are was were be been has have had it"
    " its that this which you your i we they their he she his her s there also will".split()
)
# A passage is worth reading if it scores at least this share of the best one.
_LEAST_SHARE = 0.25


def terms(text: str) -> set[str]:
    words = (word.lower() for word in _TERM.findall(text))
    return {_stem(word) for word in words if word not in _FILLERS}


def _stem(word: str) -> str:
    if not word[0].isdigit():
        return _ENDING.sub("", word)[:_STEM_CHARACTERS]
    number = word.replace(",", "")
    return number.rstrip("0").rstrip(".") if number.count(".") == 1 else number


class Index:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, text in enumerate(self._texts):
            for term in terms(text):
                self._holders[term].append(number)

    def scores(self, text: str) -> Scores:
        return self._scores(self._weighted(text).values())

    def nearest(self, text: str, limit: int, favour: Scores) -> list[int]:
        """Best first. Each is chosen for the terms that those before it lack.

        A text's score is multiplied by its `favour`.
        """
        weighted = self._weighted(text)
        chosen: list[int] = []
        least = 0.0
        while weighted and len(chosen) < limit:
            scores = self._scores(weighted.values()) * favour
            scores[chosen] = 0
            best = int(scores.argmax())
            if scores[best] <= least:
                break
            least = least or scores[best] * _LEAST_SHARE
            chosen.append(best)
            for term in terms(self._texts[best]) & weighted.keys():
                holders, weight = weighted[term]
                weighted[term] = holders, weight / 5
        return chosen

    def _weighted(self, text: str) -> dict[str, _Term]:
        held = {term: self._holders[term] for term in sorted(terms(text)) if term in self._holders}
        return {
            term: (np.array(holders), math.log(1 + len(self._texts) / len(holders)))
            for term, holders in held.items()
        }

    def _scores(self, weighted: Iterable[_Term]) -> Scores:
        scores = np.zeros(len(self._texts))
        for holders, weight in weighted:
            scores[holders] += weight
        return scores
