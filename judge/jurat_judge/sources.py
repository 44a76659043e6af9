"""The texts that may support a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from jurat.evidence import Evidence
from jurat_judge.verdicts import SourceKey


@dataclass(frozen=True)
class Source:
    """The tool and its arguments say what `text` is about. They support nothing."""

    key: SourceKey
    text: str
    tool: str = ""
    arguments: str = ""
    is_error: bool = False

    @property
    def is_evidence(self) -> bool:
        return isinstance(self.key, int)


def sources_of(
    evidence: Sequence[Evidence | str], question: str = "", instructions: str = ""
) -> list[Source]:
    told = [
        Source("instructions", encodable(instructions)),
        Source("question", encodable(question)),
    ]
    entries = (Evidence(entry) if isinstance(entry, str) else entry for entry in evidence)
    return [source for source in told if source.text.strip()] + [
        Source(number, encodable(e.result), encodable(e.tool), encodable(e.arguments), e.is_error)
        for number, e in enumerate(entries)
    ]


def encodable(text: str) -> str:
    """Half a surrogate pair becomes one other character, so offsets stay true."""
    return text.encode(errors="replace").decode()
