"""Chooses what the model reads beside a claim: all of the evidence, or else its nearest parts."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np

from jurat_judge.claims import Statement
from jurat_judge.local import wording
from jurat_judge.local.passages import Passage, arguments_of, passages_of
from jurat_judge.local.search import Index, Scores
from jurat_judge.sources import Source
from jurat_judge.verdicts import Quote, SourceKey

WINDOW_TOKENS = 800

_PASSAGES_A_CLAIM = 5
_QUOTES_A_CLAIM = 3
_NEIGHBOURS = 6
_TOLD_FAVOUR = 0.5


@dataclass(frozen=True)
class Excerpt:
    source: Source
    arguments: str
    # Each with whether it directly follows the one before it.
    passages: list[tuple[Passage, bool]]


@dataclass(frozen=True)
class Window:
    excerpts: list[Excerpt]
    statements: list[Statement]
    # All the passages of the excerpts' sources, since a total covers rows that are not shown.
    counted: list[Passage]

    def passages(self) -> list[Passage]:
        return [passage for excerpt in self.excerpts for passage, _ in excerpt.passages]

    def quotes(self) -> list[tuple[Quote, ...]]:
        """For each statement, the passages that share most with it. Evidence goes first."""
        quotable = [p for p in self.passages() if p.quote.end > p.quote.start]
        index = Index(f"{p.heading} {p.text}" for p in quotable)
        told = np.array([isinstance(p.quote.evidence, str) for p in quotable], bool)
        last_result = np.flatnonzero(~told)[-1:].tolist()
        found = []
        for statement in self.statements:
            favour = np.where(told, _TOLD_FAVOUR, 1) * (1 + index.scores(statement.context) / 20)
            best = index.nearest(_readable(statement.text), _QUOTES_A_CLAIM, favour)
            found.append(tuple(quotable[number].quote for number in best or last_result))
        return found


class Shelf:
    """The passages of all sources, numbered in order."""

    def __init__(self, sources: Sequence[Source], count_tokens: Callable[[str], int]) -> None:
        self._sources = {source.key: source for source in sources}
        self._arguments = {source.key: arguments_of(source) for source in sources}
        self._by_source = {source.key: passages_of(source) for source in sources}
        self._passages = [passage for some in self._by_source.values() for passage in some]
        self._count = cache(count_tokens)

    def windows(self, statements: Sequence[Statement]) -> Iterator[Window]:
        sizes = accumulate(self._count(passage.text) for passage in self._passages)
        everything = range(len(self._passages))
        if all(size <= WINDOW_TOKENS for size in sizes) and self._fits(everything):
            yield self._window(everything, statements)
            return
        index = Index(map(self._searched, self._passages))
        asked = self._sources["question"].text[-500:] if "question" in self._sources else ""
        topic = _readable(" ".join([asked, *(statement.text for statement in statements)]))
        favour = self._favour(index.scores(topic))
        questions = [n for n in everything if self._key(n) == "question"][-3:]
        base = self._as_many_as_fit([], questions + index.nearest(topic, 2, favour), 0.4)
        chosen, group = base, list[Statement]()
        for statement in statements:
            needed = index.nearest(_readable(statement.text), _PASSAGES_A_CLAIM, favour)
            needed += index.nearest(statement.context, 1, favour)
            if group and not self._fits({*chosen, *needed}):
                yield self._window(self._with_neighbours(chosen), group)
                chosen, group = base, []
            chosen = self._as_many_as_fit(chosen, needed)
            group.append(statement)
        yield self._window(self._with_neighbours(chosen), group)

    def _favour(self, topical: Scores) -> Scores:
        """Prefers the sources that are about the answer as a whole."""
        lengths = [len(passages) for passages in self._by_source.values()]
        best = np.maximum.reduceat(topical, np.cumsum([0, *lengths[:-1]]))
        told = np.array([isinstance(key, str) for key in self._by_source])
        favour = (0.3 + best / (best.max() or 1)) * np.where(told, _TOLD_FAVOUR, 1)
        return np.repeat(favour, lengths)

    def _with_neighbours(self, chosen: list[int]) -> list[int]:
        last = len(self._passages) - 1
        if not any(isinstance(self._key(number), int) for number in chosen):
            chosen = self._as_many_as_fit(chosen, [last], 1.5)
        around = [
            other
            for distance in range(1, _NEIGHBOURS + 1)
            for number in chosen
            for other in (number - distance, number + distance)
            if 0 <= other <= last and self._key(other) == self._key(number)
        ]
        return self._as_many_as_fit(chosen, around)

    def _as_many_as_fit(self, chosen: list[int], wanted: list[int], share: float = 1) -> list[int]:
        for number in wanted:
            if number not in chosen and self._fits([*chosen, number], share):
                chosen = [*chosen, number]
        return chosen

    def _fits(self, numbers: Collection[int], share: float = 1) -> bool:
        keys, shown = {self._key(number) for number in numbers}, set(numbers)
        texts = [f"Called {self._sources[k].tool[:80]} {self._arguments[k]} Result:" for k in keys]
        texts += [self._passages[number].text for number in shown]
        texts += [self._passages[number].heading for number in shown if number - 1 not in shown]
        return sum(map(self._count, texts)) <= share * WINDOW_TOKENS

    def _window(self, numbers: Iterable[int], statements: Sequence[Statement]) -> Window:
        excerpts: dict[SourceKey, Excerpt] = {}
        shown = set(numbers)
        for number in sorted(shown):
            key = self._key(number)
            excerpt = excerpts.setdefault(
                key, Excerpt(self._sources[key], self._arguments[key], [])
            )
            follows = number - 1 in shown or not number or self._key(number - 1) != key
            excerpt.passages.append((self._passages[number], follows))
        counted = [passage for key in excerpts for passage in self._by_source[key]]
        return Window(list(excerpts.values()), list(statements), counted)

    def _key(self, number: int) -> SourceKey:
        return self._passages[number].quote.evidence

    def _searched(self, passage: Passage) -> str:
        """A short result is found by its call too, as it may not say what it is about."""
        source = self._sources[passage.quote.evidence]
        call = f"{source.tool} {self._arguments[source.key]}" if passage.quote.start < 2 else ""
        return f"{call} {passage.heading} {passage.text}"


def _readable(text: str) -> str:
    return wording.readable(text, weekdays=False)
