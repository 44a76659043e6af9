"""Turns scenes into labelled statements, encoded as the judge itself encodes them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from zlib import crc32

from jurat.evidence import Evidence
from jurat_judge.claims import Statement, find_statements
from jurat_judge.local import wording
from jurat_judge.local.adapter import Label
from jurat_judge.local.encoding import Branch, Cue, Encoder, Tokens
from jurat_judge.local.windows import Shelf
from jurat_judge.sources import sources_of
from training.scenes import CONTRADICTING, FOLDER, ROUNDS, Answer, Scene, read_scenes

_VALIDATION_SHARE = 12
_WORD_CUES = (Cue.WORD_FOUND, Cue.WORD_TOLD, Cue.WORD_MISSING, Cue.NAME_MISSING)


@dataclass(frozen=True)
class Labelled:
    statement: Statement
    label: Label
    kind: str
    # The indexes of the words that make it faulty. None if they are not known.
    faulty_words: frozenset[int] | None = frozenset()


@dataclass(frozen=True)
class Example:
    trunk: Tokens
    branches: list[Branch]
    labelled: list[Labelled]

    @property
    def size(self) -> int:
        return len(self.trunk.ids) + sum(len(branch.ids) for branch in self.branches)


def written_scenes(rounds: Sequence[str] = ROUNDS) -> tuple[list[Scene], list[Scene]]:
    """Those to train on, and those to validate on. A new file moves no scene across."""
    paths = (path for name in rounds for path in sorted((FOLDER / name).glob("*.txt")))
    scenes = [scene for path in paths for scene in read_scenes(path)]
    held = [crc32(scene.name.encode()) % _VALIDATION_SHARE == 0 for scene in scenes]
    return (
        [scene for scene, is_held in zip(scenes, held, strict=True) if not is_held],
        [scene for scene, is_held in zip(scenes, held, strict=True) if is_held],
    )


def labelled_statements(answer: Answer) -> Iterator[Labelled]:
    faithful = find_statements(answer.text())
    asides = {s.text for aside in answer.asides for s in find_statements(aside)}
    for statement in faithful:
        is_aside = statement.text in asides
        yield Labelled(statement, Label.ASIDE if is_aside else Label.SUPPORTED, "ok")
    before = [statement.text for statement in faithful]
    for number, options in enumerate(answer.choices):
        for option in options[1:]:
            variant = find_statements(answer.text({number: option}))
            new = [statement for statement in variant if statement.text not in before]
            if option.kind == "ok":
                yield from (Labelled(statement, Label.SUPPORTED, "ok") for statement in new)
            # With two new sentences there is no telling which of them holds the fault.
            elif len(new) == 1:
                after = {statement.text for statement in variant}
                gone = " ".join(text for text in before if text not in after)
                label = Label.CONTRADICTED if option.kind in CONTRADICTING else Label.UNSUPPORTED
                yield Labelled(new[0], label, option.kind, _changed_words(gone, new[0].text))


def examples_of(scene: Scene, encoder: Encoder) -> Iterator[Example]:
    labelled = {
        item.statement: item for answer in scene.answers for item in labelled_statements(answer)
    }
    shelf = Shelf(sources_of(scene.evidence, scene.question, scene.instructions), encoder.count)
    for window in shelf.windows(list(labelled)) if labelled else ():
        yield Example(*encoder.encode(window), [labelled[s] for s in window.statements])


def varied(scene: Scene, others: Sequence[Scene], chance: random.Random) -> Scene:
    """The same labels, among unrelated results or with less known about the calls."""
    evidence = list(scene.evidence)
    if chance.random() < 0.1:
        evidence = [Evidence(entry.result, is_error=entry.is_error) for entry in evidence]
    if chance.random() < 0.15:
        for other in chance.sample(others, chance.randint(1, 3)):
            if other.name.partition("-")[0] != scene.name.partition("-")[0]:
                evidence.insert(chance.choice([0, len(evidence)]), chance.choice(other.evidence))
    return replace(scene, evidence=tuple(evidence))


def with_fewer_cues(example: Example, chance: random.Random) -> Example:
    """Now and then the model must do without knowing which words are in the evidence."""
    if chance.random() > 0.1:
        return example
    branches = [
        replace(branch, cues=[Cue.FILLER if cue in _WORD_CUES else cue for cue in branch.cues])
        for branch in example.branches
    ]
    return replace(example, branches=branches)


def _changed_words(before: str, after: str) -> frozenset[int]:
    old, new = (
        [word.strip(".,;") for word in wording.readable(text, weekdays=False).split()]
        for text in (before, after)
    )
    changes = [c for c in SequenceMatcher(None, old, new, False).get_opcodes() if c[0] != "equal"]
    added = {word for *_, start, end in changes for word in range(start, end)}
    # Where words were only taken out, the fault is in the word that follows them.
    return frozenset(added or (min(start, len(new) - 1) for *_, start, _ in changes))
