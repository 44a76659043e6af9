"""Holds Claude to its quotes and its sums. A ruling that fails either becomes uncertain."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from jurat_judge.claude.arithmetic import evaluate, numbers_in, rounds_to
from jurat_judge.claude.protocol import Calculation, Citation, Ruling
from jurat_judge.figures import figures_in
from jurat_judge.sources import Source
from jurat_judge.verdicts import Claim, ClaimVerdict, Quote

_VERDICTS: dict[str, tuple[ClaimVerdict, float]] = {
    "supported": ("supported", 1),
    "contradicted": ("contradicted", 0),
    "absent": ("unsupported", 0),
    "unsure": ("uncertain", 0.5),
}
_FACTORS = {24, 32, 52, 60, 100, 365, 1000, 1024, 3600, 86400, 10**6, 10**9, Fraction("1.8")}
_LARGEST_COUNT = 12
_SCALES = (1, 10**3, 10**6, 10**9)
_ECHO_WORDS = 3


def locate(citation: Citation, sources: Mapping[str, Source]) -> Quote | None:
    """Only the white space may differ."""
    source, words = sources.get(citation.source.strip().lower()), citation.text.split()
    if not source or not words:
        return None
    # "5 left" is not in "15 left", nor "paid" in "unpaid". JSON's \n does end a word.
    pattern = r"(?<!\d)(?<!\d[.,])" * words[0][0].isdigit()
    pattern += r"(?:(?<![a-z])|(?<=\\[nrt]))" * words[0][0].islower() + re.escape(words[0])
    for left, right in pairwise(words):
        pattern += (r"\s+" if (left[-1] + right[0]).isalnum() else r"\s*") + re.escape(right)
    found = re.search(pattern + r"(?!\d|\.\d)" * words[-1][-1].isdigit(), source.text)
    return Quote(source.key, *found.span()) if found else None


def bound(text: str, ruling: Ruling | None, sources: Mapping[str, Source]) -> Claim | None:
    if ruling is None:
        return Claim(text, "uncertain", 0.5, reason="The judge gave no single ruling on it.")
    if ruling.verdict == "no_claim":
        return None
    located = [locate(citation, sources) for citation in ruling.quotes]
    quotes = tuple(dict.fromkeys(filter(None, located)))
    if None in located:
        flaw = "A quote of the judge's is not in the evidence."
    elif ruling.verdict == "supported" and quotes and all(_is_echo(q, sources) for q in quotes):
        flaw = "It repeats a tool's arguments."
    else:
        quoted = " ; ".join(citation.text for citation in ruling.quotes)
        flaw = _flaw_in_sums(ruling.calculations, quoted, text, ruling.verdict == "supported")
    if flaw:
        return Claim(text, "uncertain", 0.5, quotes, flaw)
    sums = "".join(f" {one.expression} = {one.result}." for one in ruling.calculations)
    return Claim(text, *_VERDICTS[ruling.verdict], quotes, ruling.justification + sums)


def _is_echo(quote: Quote, sources: Mapping[str, Source]) -> bool:
    source = sources[str(quote.evidence)]
    words = re.findall(r"\w+", source.text[quote.start : quote.end].lower())
    arguments = " ".join(re.findall(r"\w+", source.arguments.lower()))
    # The first word may be the label of the echo, as in "query: ...".
    return len(words) >= _ECHO_WORDS and " ".join(words[len(words) > _ECHO_WORDS :]) in arguments


def _flaw_in_sums(sums: Sequence[Calculation], quoted: str, claim: str, supports: bool) -> str:
    known = {*numbers_in(quoted), *_values(quoted), *_FACTORS, *range(_LARGEST_COUNT + 1)}
    for number, one in enumerate(sums):
        try:
            exact = evaluate(one.expression)
        except ValueError as error:
            return f"The judge's sum cannot be redone: {error}."
        if not rounds_to(exact, one.result):
            return f"The judge's sum is wrong: {one.expression} is not {one.result}."
        if not known.issuperset(numbers_in(one.expression)):
            return f"The judge's sum, {one.expression}, uses a figure that it did not quote."
        [result] = numbers_in(one.result)
        known.add(result)
        is_a_step = any(result in numbers_in(later.expression) for later in sums[number + 1 :])
        if supports and not is_a_step and not _states(claim, abs(exact)):
            return f"The judge's sum, {one.expression}, does not give the claim's figure."
    return ""


def _states(claim: str, amount: Fraction) -> bool:
    """Perhaps rounded or in thousands. "It is within the limit" has no figure to compare."""
    figures = [figure for figure in figures_in(claim) if figure.kind == "number"]
    return not figures or any(
        abs(amount / scale - figure.value) <= max(figure.roundings) * 0.500001
        for figure in figures
        for scale in _SCALES
        if figure.value or scale == 1
    )


def _values(text: str) -> set[Fraction]:
    return {Fraction(str(figure.value)) for figure in figures_in(text)}
