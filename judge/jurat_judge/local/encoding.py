"""Turns a window into the model's input: tokens, each with a cue that says where it comes from.

The evidence is encoded once. Each statement is a branch that sees the evidence and itself, so it
costs only its own tokens and no statement sways the verdict on another.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

from jurat_judge.claims import Statement
from jurat_judge.figures import Figure, figures_in
from jurat_judge.local import wording
from jurat_judge.local.reckoning import Reckoner
from jurat_judge.local.search import terms
from jurat_judge.local.windows import Excerpt, Window

MOST_BRANCH_TOKENS = 300

_CONTEXT_WORDS = 24
_WORD = re.compile(r"\S+")
_DIGITS = re.compile(r"(?<=[\d:/-][:/-])\d{1,4}|\d{1,4}(?=[:/-]\d)")
_ECHO_WORDS = 3


class Cue(IntEnum):
    """The adapter has an embedding for each, so a change here needs a new adapter."""

    # The text that is given.
    RESULT = 0
    TOLD = 1
    ARGUMENT = 2
    CONTEXT = 3
    # A statement's words. One that joins several takes the highest of their cues.
    FILLER = 4
    WORD_FOUND = 5
    FIGURE_FOUND = 6
    FIGURE_RESTATED = 7
    WORD_TOLD = 8
    WORD_IN_ARGUMENTS = 9
    FIGURE_DERIVED = 10
    WORD_MISSING = 11
    NAME_MISSING = 12
    FIGURE_TOLD = 13
    FIGURE_LOOSELY_DERIVED = 14
    FIGURE_MISSING = 15


@dataclass
class Tokens:
    ids: list[int] = field(default_factory=list)
    cues: list[int] = field(default_factory=list)


@dataclass
class Branch(Tokens):
    """An opening token, any context, a separator, the statement and another separator."""

    words: list[str] = field(default_factory=list)
    # For each token, the index of its word in the statement, or -1.
    owners: list[int] = field(default_factory=list)


class Encoder:
    def __init__(self, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        opening, separator = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))
        if opening is None or separator is None:
            raise ValueError(f"{tokenizer} is not DeBERTa's")
        self._opening, self._separator = opening, separator
        self._ids = lru_cache(50_000)(self._word_ids)

    def count(self, text: str) -> int:
        return sum(len(self._ids(word)) for word in text.split())

    def encode(self, window: Window) -> tuple[Tokens, list[Branch]]:
        runs = [run for excerpt in window.excerpts for run in _runs(excerpt)]
        trunk = Tokens([self._opening], [Cue.RESULT])
        for text, cue in runs:
            self._extend(trunk, text, cue)
        trunk.ids.append(self._separator)
        trunk.cues.append(Cue.RESULT)
        given = _Given(runs, window)
        return trunk, [self._branch(statement, given) for statement in window.statements]

    def _branch(self, statement: Statement, given: "_Given") -> Branch:
        branch = Branch([self._opening], [Cue.FILLER])
        context = wording.readable(statement.context, weekdays=False).split()[:_CONTEXT_WORDS]
        self._extend(branch, " ".join(word[:40] for word in context), Cue.CONTEXT)
        branch.ids.append(self._separator)
        branch.cues.append(Cue.FILLER)
        branch.owners = [-1] * len(branch.ids)
        # One that is longer than this is not read at all.
        branch.words = wording.readable(statement.text, weekdays=False).split()[:MOST_BRANCH_TOKENS]
        text = " ".join(branch.words)
        for number, (word, cue) in enumerate(zip(branch.words, given.cues(text), strict=True)):
            self._extend(branch, word, cue)
            branch.owners += [number] * (len(branch.ids) - len(branch.owners))
        branch.ids.append(self._separator)
        branch.cues.append(Cue.FILLER)
        branch.owners.append(-1)
        return branch

    def _extend(self, tokens: Tokens, text: str, cue: Cue) -> None:
        for word in text.split():
            tokens.ids += self._ids(word)
        tokens.cues += [cue] * (len(tokens.ids) - len(tokens.cues))

    def _word_ids(self, word: str) -> tuple[int, ...]:
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        # Evidence that spells out a separator must not be able to end the premise.
        return tuple(token for token in ids if token not in (self._opening, self._separator))


def _runs(excerpt: Excerpt) -> Iterator[tuple[str, Cue]]:
    source = excerpt.source
    body = " ".join(
        passage.text if follows else f"... {passage.heading} {passage.text}"
        for passage, follows in excerpt.passages
    )
    if not source.is_evidence:
        yield ("User:" if source.key == "question" else "Instructions:"), Cue.FILLER
        yield body, Cue.TOLD
        return
    if source.tool or excerpt.arguments:
        yield f"Called {wording.field_name(source.tool)}", Cue.TOLD
        yield excerpt.arguments and f"({excerpt.arguments})", Cue.ARGUMENT
    yield ("Failed:" if source.is_error else "Result:"), Cue.FILLER
    for value in re.split(r"(?:^|, )[\w ]+: ", excerpt.arguments):
        echo = len(value.split()) >= _ECHO_WORDS and re.search(
            rf"(?i)\b(?:query|q|search(?:ed)?|for|matching|term)\W{{1,4}}({re.escape(value)})", body
        )
        if echo:
            yield body[: echo.start(1)], Cue.RESULT
            yield echo[1], Cue.ARGUMENT
            body = body[echo.end(1) :]
    yield body, Cue.RESULT


class _Given:
    """The words and figures of one window."""

    def __init__(self, runs: list[tuple[str, Cue]], window: Window) -> None:
        texts = {cue: " ; ".join(text for text, kind in runs if kind == cue) for cue in Cue}
        self._words = {cue: terms(texts[cue]) for cue in (Cue.RESULT, Cue.TOLD, Cue.ARGUMENT)}
        amounts = (amount for passage in window.counted for amount in passage.amounts)
        found = list(figures_in(texts[Cue.RESULT]))
        told = list(figures_in(f"{texts[Cue.TOLD]} ; {texts[Cue.ARGUMENT]}"))
        self._found = Reckoner(found, ())
        self._all = Reckoner(found + told, amounts)
        self._digits = [float(digits) for digits in _DIGITS.findall(texts[Cue.RESULT])]

    def cues(self, text: str) -> list[Cue]:
        """One for each word."""
        figures = [(figure, self._figure(figure)) for figure in figures_in(text)]
        return [
            max(
                [cue for f, cue in figures if f.start < word.end() and word.start() < f.end]
                or [self._word(word[0], is_first=not word.start())]
            )
            for word in _WORD.finditer(text)
        ]

    def _figure(self, figure: Figure) -> Cue:
        standing = self._all.standing(figure, self._digits)
        if standing == "found" and self._found.standing(figure) != "found":
            return Cue.FIGURE_TOLD
        return Cue[f"FIGURE_{standing.upper().replace(' ', '_')}"]

    def _word(self, word: str, *, is_first: bool) -> Cue:
        lacking = terms(word)
        if not lacking:
            return Cue.FILLER
        for cue, held in zip(
            (Cue.WORD_FOUND, Cue.WORD_TOLD, Cue.WORD_IN_ARGUMENTS),
            self._words.values(),
            strict=True,
        ):
            if not (lacking := lacking - held):
                return cue
        return Cue.NAME_MISSING if word[0].isupper() and not is_first else Cue.WORD_MISSING
