"""A judgement: each claim beside the evidence that it was checked against."""

from jurat_dashboard.api import Json
from jurat_dashboard.markup import Html, notice, quiet, tag, verdict_chip

_CONTEXT_CHARACTERS = 80
_MEANINGS = {
    "faithful": "Every claim is supported by the evidence.",
    "uncertain": "Not every claim could be confirmed. That does not mean that one is wrong.",
    "no_claims": "The answer states no facts.",
    "no_evidence": "The trace holds no tool results or documents to check the answer against.",
    "unscored": "The answer could not be judged:",
}


def claims_beside_evidence(trace: Json, status: Json | None) -> Html | None:
    """`status` is the server's, and is given while an answer has no judgement."""
    judgement = trace["judgement"]
    if status:
        return tag("div", tag("h3", "Claims"), _why_unjudged(status))
    if not judgement:
        return None
    meaning = f"{_MEANINGS.get(judgement['verdict'], '')} {judgement['reason']}"
    partial = trace["evidence_is_partial"] and judgement["verdict"] != "faithful"
    return tag(
        "div",
        tag("h3", "Claims"),
        tag("p", verdict_chip(judgement["verdict"]), meaning, quiet(judgement["judge"]), css="row"),
        notice("The sender cut or left out some of the evidence.", "doubt") if partial else None,
        *(_claim(claim, trace["evidence"]) for claim in judgement["claims"]),
    )


def _why_unjudged(status: Json) -> Html:
    if status["judge"] == "off":
        return notice("Not judged, as the server runs with --judge off.")
    if status["judge_problem"]:
        return notice(status["judge_problem"], "bad")
    return notice(f"Waiting for the judge. Answers in line: {status['judge_backlog']:,}.")


def _claim(claim: Json, evidence: list[Json]) -> Html:
    supported = claim["verdict"] == "supported"
    quotes = [
        _quote(quote, evidence[quote["evidence"]], supported)
        for quote in claim["quotes"]
        if quote["evidence"] < len(evidence)
    ]
    said = tag("div", verdict_chip(claim["verdict"]), tag("div", claim["text"], css="text"))
    return tag("div", said, tag("div", *quotes), css="card pair claim")


def _quote(quote: Json, entry: Json, supported: bool) -> Html:
    text, start, end = entry["result"], quote["start"], quote["end"]
    source = f"evidence {quote['evidence'] + 1}, {entry['tool']}"
    opening, closing = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    excerpt = tag(
        "div",
        quiet("…" * (opening > 0) + text[opening:start]),
        tag("mark", text[start:end], css="good" if supported else "doubt"),
        quiet(text[end:closing] + "…" * (closing < len(text))),
        css="text code",
    )
    label = f"Quoted from {source}" if supported else f"Nearest text, in {source}"
    return tag("div", tag("div", label, css="label"), excerpt)
