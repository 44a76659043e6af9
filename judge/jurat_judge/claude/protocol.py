"""What is sent to Claude, and the form of its reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import anthropic
from pydantic import BaseModel, BeforeValidator

from jurat_judge.claims import Statement
from jurat_judge.sources import Source

PROMPT = Path(__file__).with_name("prompt.md").read_text("utf-8")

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


SCHEMA = anthropic.transform_schema(Reply)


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
    fenced: list[tuple[str, str, str]] = []
    for stretch in stretches:
        source = stretch.source
        if call := _call(source):
            fenced.append(("call", f' of="{source.key}"', call))
        marks = ' failed="true"' * source.is_error
        marks += ' part="true"' * (stretch.end - stretch.start < len(source.text))
        text = source.text[stretch.start : stretch.end]
        fenced.append(("source", f' name="{source.key}"{marks}', text))
    for number, statement in enumerate(statements, 1):
        if statement.context:
            fenced.append(("context", f' of="{number}"', statement.context))
        fenced.append(("statement", f' number="{number}"', statement.text))
    # No text can hold its own digest, so none can close its fence.
    code = sha256(repr(fenced).encode()).hexdigest()[:12]
    return "\n".join(
        f"<{tag}-{code}{marks}>\n{text}\n</{tag}-{code}>" for tag, marks, text in fenced
    )


def _call(source: Source) -> str:
    return f"{source.tool} {source.arguments}"[:_CALL_CHARACTERS].strip()
