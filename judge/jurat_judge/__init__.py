"""Checks an answer, claim by claim, against the evidence that the agent had."""

from jurat_judge.judge import Judge
from jurat_judge.verdicts import Claim, Judgement, Quote

__all__ = ["Claim", "Judge", "Judgement", "Quote"]
