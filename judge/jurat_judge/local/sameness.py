"""Whether an answer says what was expected. The model has an adapter of its own for this."""

import math

from jurat_judge.claims import Statement, sentences
from jurat_judge.local.adapter import Label
from jurat_judge.local.findings import findings
from jurat_judge.local.model import Model
from jurat_judge.sources import Source
from jurat_judge.verdicts import Sameness

_SENTENCES_AT_ONCE = 3
_MOST_SENTENCES = 60
_PROMPT_CHARACTERS = 600
# The log odds against sameness at which the score is 0.8, the usual threshold. It was set on
# benchmarks/data/sameness_tuning.jsonl.
BORDER = 1.5


def posed(expected: str, answer: str, prompt: str) -> tuple[list[Statement], list[Source]]:
    """As entailment: the answer is the evidence, and what was expected is the claim."""
    prompt, said = prompt[-_PROMPT_CHARACTERS:], sentences(expected)
    parts = (said[n : n + _SENTENCES_AT_ONCE] for n in range(0, len(said), _SENTENCES_AT_ONCE))
    statements = [Statement(f"The answer is: {' '.join(part)}", prompt) for part in parts]
    return statements, [Source("question", prompt), Source(0, f"The answer is: {answer}")]


def sameness(model: Model, expected: str, answer: str, prompt: str) -> Sameness:
    if len(sentences(expected)) > _MOST_SENTENCES:
        return Sameness(None, f"the expected answer has over {_MOST_SENTENCES} sentences")
    readings = [found.reading for found in findings(model, *posed(expected, answer, prompt))]
    weakest = max(filter(None, readings), key=lambda reading: reading.fault_odds, default=None)
    if not weakest or None in readings:
        return Sameness(None, "the expected answer's sentences are too long for the local model")
    if weakest.fault_odds <= BORDER:
        reason = "The answer says what was expected."
    elif weakest.chances[Label.CONTRADICTED] > weakest.chances[Label.UNSUPPORTED]:
        reason = "The answer conflicts with the expected one."
    else:
        reason = "The answer lacks some or all of what was expected."
    return Sameness(round(1 / (1 + math.exp(weakest.fault_odds - BORDER) / 4), 3), reason)
