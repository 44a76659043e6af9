"""What the model makes of each statement, beside what it is not to be trusted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jurat_judge.claims import Statement
from jurat_judge.local.encoding import MOST_BRANCH_TOKENS, Branch, Cue
from jurat_judge.local.language import is_foreign
from jurat_judge.local.model import Model, Reading
from jurat_judge.local.windows import Shelf
from jurat_judge.sources import Source
from jurat_judge.verdicts import Quote

_FOREIGN_WORDS_IN_A_CLAIM = 2
# Logs and records are full of odd words.
_FOREIGN_WORDS_IN_EVIDENCE = 5
_FOUND_IN_RESULTS = (Cue.WORD_FOUND, Cue.FIGURE_FOUND, Cue.FIGURE_RESTATED, Cue.FIGURE_DERIVED)


@dataclass(frozen=True)
class Finding:
    # None for a statement that is too long to read whole.
    reading: Reading | None
    quotes: tuple[Quote, ...]
    is_foreign: bool
    is_only_in_arguments: bool


def findings(
    model: Model, statements: Sequence[Statement], sources: Sequence[Source]
) -> Iterator[Finding]:
    encoder = model.encoder
    for window in Shelf(sources, encoder.count).windows(statements):
        trunk, branches = encoder.encode(window)
        readings = model.read(trunk, [b for b in branches if len(b.ids) <= MOST_BRANCH_TOKENS])
        results = " ".join(p.text for p in window.passages() if isinstance(p.quote.evidence, int))
        foreign_results = is_foreign(results.split(), encoder, _FOREIGN_WORDS_IN_EVIDENCE)
        for branch, quotes in zip(branches, window.quotes(), strict=True):
            yield Finding(
                next(readings) if len(branch.ids) <= MOST_BRANCH_TOKENS else None,
                quotes,
                foreign_results or is_foreign(branch.words, encoder, _FOREIGN_WORDS_IN_A_CLAIM),
                _is_only_in_arguments(branch),
            )


def _is_only_in_arguments(branch: Branch) -> bool:
    cues = {owner: cue for owner, cue in zip(branch.owners, branch.cues, strict=True) if owner >= 0}
    said = [cue for cue in cues.values() if cue != Cue.FILLER]
    argued = said.count(Cue.WORD_IN_ARGUMENTS)
    return argued >= max(2, 0.75 * len(said)) and not set(said) & set(_FOUND_IN_RESULTS)
