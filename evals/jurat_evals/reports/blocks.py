"""A report as a list of blocks, so that it is laid out once for the terminal, Markdown and HTML."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

Tone = Literal["plain", "quiet", "good", "doubt", "bad"]

_SHOWN_CHARACTERS = 3000


class Phrase(NamedTuple):
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Verdict:
    title: str
    tone: Tone
    reason: str
    about: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Grid:
    titles: list[str]
    rows: list[list[list[Phrase]]]


@dataclass(frozen=True)
class Patch:
    file: str
    lines: list[Phrase]


@dataclass(frozen=True)
class Column:
    """In `answer` and `tools`, a phrase that is not plain is one that the other column lacks."""

    title: str
    answer: list[Phrase]
    tools: list[Phrase] | None = None
    reason: str = ""
    link: str = ""


@dataclass(frozen=True)
class Comparison:
    case: str
    outcome: Phrase
    about: str
    prompt: str
    left: Column
    right: Column


Block = Verdict | Heading | Note | Grid | Patch | Comparison


def shortened(text: str, most: int = _SHOWN_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def words(text: str) -> list[str]:
    return re.findall(r"\w+\s*|[^\w\s]\s*|\s+", shortened(text))


def marked(before: list[str], after: list[str]) -> tuple[list[Phrase], list[Phrase]]:
    """Both lists, with what only the first has as bad, and what only the second has as good."""
    old, new = list[Phrase](), list[Phrase]()
    first, second = ([piece.strip() for piece in pieces] for pieces in (before, after))
    for change, a, b, c, d in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        old += [Phrase("".join(before[a:b]), "plain" if change == "equal" else "bad")] * (b > a)
        new += [Phrase("".join(after[c:d]), "plain" if change == "equal" else "good")] * (d > c)
    return old, new


def patches(changes: dict[str, str]) -> list[Patch]:
    tones: dict[str, Tone] = {"+": "good", "-": "bad", "@": "quiet"}
    return [
        Patch(
            file, [Phrase(x, tones.get(x[:1], "plain")) for x in shortened(text, 9000).split("\n")]
        )
        for file, text in changes.items()
    ]
