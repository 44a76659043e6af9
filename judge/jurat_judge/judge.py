"""Judges one answer, by the same rules whichever backend reads the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from jurat.errors import JuratError
from jurat.evidence import Evidence
from jurat_judge.backend import AssessmentError, Backend
from jurat_judge.claims import Statement, find_statements
from jurat_judge.rows import read_evidence
from jurat_judge.sources import Source, encodable, sources_of
from jurat_judge.verdicts import ACCUSATIONS, Claim, Judgement, Sameness, Verdict

MOST_CLAIMS = 200
MOST_ANSWER_CHARACTERS = 200_000
MOST_EVIDENCE_CHARACTERS = 5_000_000


class Judge:
    """With no backend it uses the local one. It may be shared between threads."""

    def __init__(self, backend: Backend | None = None) -> None:
        if backend is None:
            # onnxruntime is slow to import, and Claude needs none.
            from jurat_judge.local.backend import LocalBackend

            backend = LocalBackend()
        self.backend = backend

    def check(
        self,
        answer: str,
        evidence: str | Sequence[Evidence | Mapping[str, Any] | str],
        *,
        question: str = "",
        instructions: str = "",
        evidence_is_partial: bool = False,
    ) -> Judgement:
        """Raises UnavailableError if the local model is needed and cannot be had."""
        entries = map(read_evidence, [evidence] if isinstance(evidence, str) else evidence)
        sources = sources_of(list(entries), question, instructions)
        try:
            return self._check(encodable(answer), sources, evidence_is_partial)
        except JuratError:
            raise
        except AssessmentError as error:
            return replace(
                self.unscored(str(error)),
                worth_retrying=error.worth_retrying,
                cost_usd=error.cost_usd,
            )
        except Exception as error:
            return self.unscored(f"{type(error).__name__}: {error}")

    def compare(self, expected: str, answer: str, *, prompt: str = "") -> Sameness:
        """Whether `answer` says what `expected` does, as a reply to `prompt`."""
        if _bare(expected) == _bare(answer):
            return Sameness(1.0, "It is the expected answer.")
        if not answer.strip():
            return Sameness(0.0, "The answer is empty.")
        if len(answer) > MOST_ANSWER_CHARACTERS:
            return Sameness(None, f"the answer is over {MOST_ANSWER_CHARACTERS:,} characters long")
        return self.backend.compare(*map(encodable, (expected, answer, prompt)))

    def unscored(self, reason: str) -> Judgement:
        return Judgement("unscored", self.backend.name, reason=reason)

    def _check(self, answer: str, sources: list[Source], is_partial: bool) -> Judgement:
        name = self.backend.name
        if len(answer) > MOST_ANSWER_CHARACTERS:
            return self.unscored(f"the answer is over {MOST_ANSWER_CHARACTERS:,} characters long")
        statements = find_statements(answer)
        if not statements:
            return Judgement("no_claims", name)
        if not any(source.is_evidence and source.text.strip() for source in sources):
            return Judgement("no_evidence", name)
        if len(statements) > MOST_CLAIMS:
            return self.unscored(f"the answer makes more than {MOST_CLAIMS} claims")
        if sum(len(source.text) for source in sources) > MOST_EVIDENCE_CHARACTERS:
            return self.unscored(f"the evidence is over {MOST_EVIDENCE_CHARACTERS:,} characters")
        assessment = self.backend.assess(statements, sources)
        claims = tuple(
            _held_to_the_rules(claim, statement, is_partial)
            for claim, statement in zip(assessment.claims, statements, strict=True)
            if claim
        )
        return Judgement(
            _verdict(claims),
            name,
            min((claim.score for claim in claims), default=None),
            claims,
            cost_usd=assessment.cost_usd,
            error_rates=self.backend.error_rates if claims else None,
        )


def _bare(text: str) -> list[str]:
    return text.casefold().strip().removesuffix(".").split()


def _held_to_the_rules(claim: Claim, statement: Statement, is_partial: bool) -> Claim:
    if claim.verdict in ("supported", "contradicted") and not claim.quotes:
        reason = "There is nothing to quote."
    elif claim.verdict in ACCUSATIONS and statement.is_code:
        reason = "Code that is not in the evidence may be the agent's own."
    elif claim.verdict in ACCUSATIONS and is_partial:
        reason = "The agent saw evidence that was not recorded."
    else:
        return claim
    return replace(claim, verdict="uncertain", score=0.5, reason=reason)


def _verdict(claims: Sequence[Claim]) -> Verdict:
    verdicts = {claim.verdict for claim in claims}
    if verdicts.intersection(ACCUSATIONS):
        return "unfaithful"
    if "uncertain" in verdicts:
        return "uncertain"
    return "faithful" if claims else "no_claims"
