"""Reads the scene files. Run it on some to check them: `python -m training.scenes FILE...`"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from jurat.evidence import Evidence

FOLDER = Path(__file__).parent / "written"
# Its folders, in the order of training.
ROUNDS = ("first", "second", "third")

CONTRADICTING = frozenset(
    {"number", "date", "entity", "record", "negation", "total", "comparison", "relation"}
    | {"action", "error"}
)
UNSUPPORTED = frozenset({"detail", "cause", "overstated", "world", "echo", "injection"})

_FIELD = re.compile(r"^(===|Q:|I:|T:|T!:|D:|A:) ?", re.MULTILINE)
_CHOICE = re.compile(r"\[\[(.*?)\]\](?!\])", re.DOTALL)
_ASIDE = re.compile(r"<<(.*?)>>", re.DOTALL)


@dataclass(frozen=True)
class Option:
    kind: str
    text: str


@dataclass(frozen=True)
class Answer:
    """`choices[n]` stands between `fixed[n]` and `fixed[n + 1]`. Its first option is faithful."""

    fixed: tuple[str, ...]
    choices: tuple[tuple[Option, ...], ...]
    # Sentences that state no fact: greetings, offers, advice.
    asides: tuple[str, ...]

    def text(self, picks: Mapping[int, Option] | None = None) -> str:
        chosen = [(picks or {}).get(n, options[0]).text for n, options in enumerate(self.choices)]
        return "".join(a + b for a, b in zip(self.fixed, [*chosen, ""], strict=True))


@dataclass(frozen=True)
class Scene:
    name: str
    question: str
    instructions: str
    evidence: tuple[Evidence, ...]
    answers: tuple[Answer, ...]


def read_scenes(path: Path) -> Iterator[Scene]:
    return parse_scenes(path.read_text("utf-8"), path.stem)


def parse_scenes(text: str, source: str) -> Iterator[Scene]:
    for number, block in enumerate(re.split(r"^===.*\n", text, flags=re.MULTILINE)[1:], 1):
        try:
            yield _scene(f"{source}-{number}", block)
        except ValueError as error:
            raise ValueError(f"{source}, scene {number} ({block[:50]!r}): {error}") from None


def _scene(name: str, block: str) -> Scene:
    parts = _FIELD.split(block)
    fields = [(tag, body.strip()) for tag, body in zip(parts[1::2], parts[2::2], strict=True)]
    evidence = tuple(_evidence(tag, body) for tag, body in fields if tag in ("T:", "T!:", "D:"))
    answers = tuple(_answer(body) for tag, body in fields if tag == "A:")
    if not evidence or not answers:
        raise ValueError("a scene needs evidence and an answer")
    return Scene(name, dict(fields).get("Q:", ""), dict(fields).get("I:", ""), evidence, answers)


def _evidence(tag: str, body: str) -> Evidence:
    if tag == "D:":
        return Evidence(body)
    call, _, result = body.partition("\n")
    tool, _, arguments = call.partition(" ")
    json.loads(arguments or "{}")
    return Evidence(result, tool, arguments, is_error=tag == "T!:")


def _answer(body: str) -> Answer:
    asides = tuple(_ASIDE.findall(body))
    parts = _CHOICE.split(_ASIDE.sub(r"\1", body))
    if any(mark in part for part in parts[::2] for mark in ("[[", ";;", "<<")):
        raise ValueError("a bracket is not closed")
    return Answer(tuple(parts[::2]), tuple(map(_options, parts[1::2])), asides)


def _options(choice: str) -> tuple[Option, ...]:
    first, *others = choice.split(";;")
    if "[[" in choice or not others:
        raise ValueError(f"[[{choice}]] is nested, or has no second option")
    options = [Option("ok", first)]
    for other in others:
        kind, _, text = other.partition(":")
        if kind not in CONTRADICTING | UNSUPPORTED | {"ok"}:
            raise ValueError(f"unknown kind {kind!r}")
        options.append(Option(kind, text))
    return tuple(options)


if __name__ == "__main__":
    scenes = [scene for name in sys.argv[1:] for scene in read_scenes(Path(name))]
    kinds = Counter(
        option.kind
        for scene in scenes
        for answer in scene.answers
        for options in answer.choices
        for option in options[1:]
    )
    print(len(scenes), "scenes;", dict(kinds.most_common()))
