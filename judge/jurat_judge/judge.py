"""Judges one answer."""

from collections.abc import Sequence
from typing import Protocol

from jurat.errors import JuratError
from jurat.evidence import Evidence
from jurat_judge.claims import find_claims
from jurat_judge.local.entailment import EntailmentModel
from jurat_judge.passages import Passage, PassageIndex, terms
from jurat_judge.verdicts import Claim, Judgement

MOST_CLAIMS = 200
MOST_ANSWER_CHARACTERS = 200_000

_RULES_VERSION = 1
_SUPPORTED_FROM = 0.9
_PASSAGES_A_CLAIM = 3


class Entailment(Protocol):
    name: str

    def probability(self, premise: str, claim: str) -> float:
        """How likely it is that the premise entails the claim."""


class Judge:
    """Confirms claims, and never accuses.

    The model is not tuned on tool output, where it rejects most faithful answers. So its "no"
    is reported as uncertain.
    """

    def __init__(self, model: Entailment | None = None) -> None:
        self._model = model or EntailmentModel()
        self.name = f"{self._model.name}/rules-{_RULES_VERSION}"

    def check(self, answer: str, evidence: Sequence[Evidence | str]) -> Judgement:
        """Raises UnavailableError if the model is needed and cannot be had."""
        if len(answer) > MOST_ANSWER_CHARACTERS:
            return self._unscored(f"the answer is over {MOST_ANSWER_CHARACTERS:,} characters long")
        entries = [Evidence(entry) if isinstance(entry, str) else entry for entry in evidence]
        try:
            return self._check(_encodable(answer), entries)
        except JuratError:
            raise
        except Exception as error:
            return self._unscored(f"{type(error).__name__}: {error}")

    def _check(self, answer: str, evidence: list[Evidence]) -> Judgement:
        statements = find_claims(answer)
        if not statements:
            return Judgement("no_claims", self.name)
        if not any(entry.result.strip() for entry in evidence):
            return Judgement("no_evidence", self.name)
        if len(statements) > MOST_CLAIMS:
            return self._unscored(f"the answer makes more than {MOST_CLAIMS} claims")
        index = PassageIndex(evidence)
        claims = tuple(self._claim(s, index.nearest(s, _PASSAGES_A_CLAIM)) for s in statements)
        faithful = all(claim.verdict == "supported" for claim in claims)
        score = min(claim.score for claim in claims)
        return Judgement("faithful" if faithful else "uncertain", self.name, score, claims)

    def _claim(self, statement: str, nearest: list[Passage]) -> Claim:
        figures = {term for term in terms(statement) if term[0].isdigit()}
        readings = [nearest[:1]] if nearest else []
        if len(nearest) > 1:
            readings.append(sorted(nearest, key=lambda p: (p.quote.evidence, p.quote.start)))
        best = 0.0
        for passages in readings:
            premise = _encodable(" ".join(passage.text for passage in passages))
            score = self._model.probability(premise, statement)
            # The model waves wrong sums through, so a figure that it was not shown stays in doubt.
            if not figures <= terms(premise):
                score /= 2
            if score >= _SUPPORTED_FROM:
                quotes = tuple(passage.quote for passage in passages)
                return Claim(statement, "supported", round(score, 4), quotes)
            best = max(best, score)
        return Claim(statement, "uncertain", round(best, 4), tuple(p.quote for p in nearest[:1]))

    def _unscored(self, reason: str) -> Judgement:
        return Judgement("unscored", self.name, reason=reason)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
