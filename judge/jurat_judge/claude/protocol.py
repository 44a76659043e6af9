"""What is sent to Claude, and the form of its reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from jurat_judge.claims import Statement
from jurat_judge.claude.caller import Task
from jurat_judge.claude.fences import fenced
from jurat_judge.sources import Source

_CALL_CHARACTERS = 2000
_OVERLAP_CHARACTERS = 1000


class Citation(BaseModel):
    source: str
    text: str


class Calculation(BaseModel):
    expression: str
    result: str


class Ruling(BaseModel):
    """The verdict comes last, so that it is written with the quotes in view."""

    statement: int
    quotes: list[Citation]
    calculations: list[Calculation]
    justification: str
    # The API does not hold an enum to its letter case.
    verdict: Annotated[
        Literal["supported", "contradicted", "absent", "unsure", "no_claim"],
        BeforeValidator(lambda word: str(word).lower()),
    ]


class Reply(BaseModel):
    rulings: list[Ruling]


TASK = Task(Path(__file__).with_name("prompt.md").read_text("utf-8"), Reply)


@dataclass(frozen=True)
class Stretch:
    """Part of a source, or all of it."""

    source: Source
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start + len(_call(self.source)) + 100


def chunks(sources: Sequence[Source], most: int) -> Iterator[list[Stretch]]:
    """They cover every source. Where one is cut, the parts overlap."""
    chunk: list[Stretch] = []
    size = 0
    for source in sources:
        for start in range(0, max(len(source.text) - _OVERLAP_CHARACTERS, 1), most):
            stretch = Stretch(
                source, start, min(start + most + _OVERLAP_CHARACTERS, len(source.text))
            )
            if chunk and size + stretch.size > most:
                yield chunk
                chunk, size = [], 0
            chunk.append(stretch)
            size += stretch.size
    yield chunk


def message(stretches: Sequence[Stretch], statements: Sequence[Statement]) -> str:
    pieces: list[tuple[str, str, str]] = []
    for stretch in stretches:
        source = stretch.source
        if call := _call(source):
            pieces.append(("call", f' of="{source.key}"', call))
        marks = ' failed="true"' * source.is_error
        marks += ' part="true"' * (stretch.end - stretch.start < len(source.text))
        text = source.text[stretch.start : stretch.end]
        pieces.append(("source", f' name="{source.key}"{marks}', text))
    for number, statement in enumerate(statements, 1):
        if statement.context:
            pieces.append(("context", f' of="{number}"', statement.context))
        pieces.append(("statement", f' number="{number}"', statement.text))
    return fenced(pieces)


def _call(source: Source) -> str:
    return f"{source.tool} {source.arguments}"[:_CALL_CHARACTERS].strip()
