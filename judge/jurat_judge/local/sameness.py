"""Whether an answer says what was expected, by entailment in both directions."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jurat_judge.claims import Statement, sentences
from jurat_judge.local.adapter import Label
from jurat_judge.local.findings import Finding
from jurat_judge.sources import Source
from jurat_judge.verdicts import Sameness

Reader = Callable[[Sequence[Statement], Sequence[Source]], list[Finding]]

_MOST_SENTENCES = 40
_PROMPT_CHARACTERS = 600
_BARE_WORDS = 4
_TERSE_WORDS = 6
# In log odds against sameness. They were set on benchmarks/data/sameness_tuning.jsonl.
_MISSING_FIGURE = 2.0
_MISSING_SIGN = 6.0
_TERSENESS = 4.0
_CONTRADICTION_WEIGHT = 0.5
# Where the score is 0.8, the usual threshold.
_BORDER = 2.0
_NEGATIVE = re.compile(r"(?:(?<![\w.,)])[-\u2212]\W?|\b(?:minus|negative) )\d", re.IGNORECASE)


class _Reading(NamedTuple):
    sentence: str
    # Log odds that the other text does not say it, and that it says otherwise.
    unsaid: float
    contradicted: float
    lacks_figure: bool


def sameness(read: Reader, expected: str, answer: str, prompt: str) -> Sameness:
    prompt = prompt[-_PROMPT_CHARACTERS:]
    if len(sentences(expected)) > _MOST_SENTENCES:
        return Sameness(None, f"the expected answer has over {_MOST_SENTENCES} sentences")
    wanted = _readings(read, expected, answer, prompt)
    if len(wanted) < len(sentences(expected)) or not wanted:
        return Sameness(None, "a sentence of the expected answer is too long for the local model")
    given = _readings(read, answer, expected, prompt)
    weakest = max(wanted, key=lambda r: r.unsaid + _MISSING_FIGURE * r.lacks_figure)
    odds = weakest.unsaid + _MISSING_FIGURE * weakest.lacks_figure
    reason = f"The answer does not say: {weakest.sentence}"
    # "5432" says what "The port is 5432" does, though it entails little of it.
    if len(wanted) == len(given) == 1 and len(answer.split()) <= _TERSE_WORDS:
        odds = min(odds, max(given[0].unsaid + _TERSENESS, odds - _TERSENESS))
    if _NEGATIVE.match(expected) and not _NEGATIVE.search(answer):
        odds += _MISSING_SIGN
    if given and (clash := max(given, key=lambda r: r.contradicted)).contradicted > 0:
        odds += _CONTRADICTION_WEIGHT * clash.contradicted
        reason = f"The expected answer says otherwise than: {clash.sentence}"
    score = round(1 / (1 + math.exp(odds - _BORDER) / 4), 3)
    return Sameness(score, reason if odds > _BORDER else "The answer says what was expected.")


def _readings(read: Reader, text: str, against: str, prompt: str) -> list[_Reading]:
    said = sentences(text)[:_MOST_SENTENCES]
    # A bare value states nothing until it is read as the reply to its question.
    statements = [
        Statement(f"The answer is: {s}" if len(s.split()) < _BARE_WORDS else s, prompt)
        for s in said
    ]
    found = read(statements, [Source(0, f"Question: {prompt} The answer is: {against}")])
    readings = []
    for sentence, finding in zip(said, found, strict=True):
        if finding.reading:
            supported, unsupported, contradicted = finding.reading.chances[: Label.ASIDE]
            unsaid = math.log((unsupported + contradicted) / supported)
            clash = math.log(contradicted / (1 - contradicted + 1e-12))
            readings.append(_Reading(sentence, unsaid, clash, finding.lacks_figure))
    return readings
