"""Reads the files in `pairs/`, whose format is in PAIRS.md."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jurat_judge.local.adapter import Label

FOLDER = Path(__file__).with_name("pairs")
_LABELS = {"+": Label.SUPPORTED, "!": Label.CONTRADICTED, "?": Label.UNSUPPORTED}


class Pair(NamedTuple):
    prompt: str
    expected: str
    answer: str
    label: Label


def written_pairs() -> Iterator[Pair]:
    for file in sorted(FOLDER.glob("*.txt")):
        group: dict[str, str] = {}
        for line in filter(str.strip, file.read_text("utf-8").splitlines()):
            mark, _, text = line.replace("\\n", "\n").partition(" ")
            if mark in ("P:", "E:"):
                group[mark] = text
            else:
                yield Pair(group["P:"], group["E:"], text, _LABELS[mark])
