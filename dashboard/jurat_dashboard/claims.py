"""A judgement: each claim beside the evidence that it was checked against."""

from jurat.figures import dollars
from jurat.markup import Html, tag
from jurat_dashboard.api import Json
from jurat_dashboard.markup import link, notice, quiet, verdict_chip, verdict_tone

_CONTEXT_CHARACTERS = 80
_MEANINGS = {
    "faithful": "Every claim is supported by the evidence.",
    "unfaithful": "The evidence contradicts a claim, or does not hold it.",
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
    meaning = f"{_MEANINGS[judgement['verdict']]} {judgement['reason']}"
    partial = trace["evidence_is_partial"] and judgement["verdict"] != "faithful"
    return tag(
        "div",
        tag("h3", "Claims"),
        tag("p", verdict_chip(judgement["verdict"]), meaning, css="row"),
        notice("The sender cut or left out some of the evidence.", "doubt") if partial else None,
        *(_claim(claim, trace) for claim in judgement["claims"]),
        _about_the_judge(judgement),
    )


def _why_unjudged(status: Json) -> Html:
    if status["judge"] == "off":
        return notice("Not judged, as the server runs with --judge off.")
    if status["judge_problem"]:
        return notice(status["judge_problem"], "bad")
    line = f"Answers in line: {status['judge_backlog']:,}."
    if status["judge_sample"] < 1:
        return notice(
            f"Not judged. The judge reads {status['judge_sample'] * 100:g}% of traces. {line}"
        )
    return notice(f"Waiting for the judge. {line}")


def _about_the_judge(judgement: Json) -> Html:
    cost = f", for {dollars(judgement['cost_usd'])}" if judgement["cost_usd"] else ""
    record = "Its error rates have not been measured." if judgement["claims"] else ""
    if rates := judgement["error_rates"]:
        record = (
            f"It accuses {rates['false_alarms']:.0%} of faithful answers and passes"
            f" {rates['misses']:.0%} of unfaithful ones, on {rates['measured_on']}."
        )
    said = quiet(f"Judged by {judgement['judge']}{cost}. {record} ")
    return tag("p", said, link("Measure it on yours.", page="judge"), css="small")


def _claim(claim: Json, trace: Json) -> Html:
    said = tag(
        "div",
        verdict_chip(claim["verdict"]),
        tag("div", claim["text"], css="text"),
        tag("div", claim["reason"], css="label") if claim["reason"] else None,
    )
    quotes = (_quote(quote, trace, claim["verdict"]) for quote in claim["quotes"])
    return tag("div", said, tag("div", *quotes), css="card pair claim")


def _quote(quote: Json, trace: Json, verdict: str) -> Html | None:
    key, start, end = quote["evidence"], quote["start"], quote["end"]
    if isinstance(key, str):
        text, source = trace[key], f"the {key}, not the evidence"
    elif 0 <= key < len(trace["evidence"]):
        entry = trace["evidence"][key]
        text, source = entry["result"], f"evidence {key + 1}, {entry['tool']}"
    else:
        return None
    opening, closing = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    is_quoted = verdict in ("supported", "contradicted")
    excerpt = tag(
        "div",
        quiet("…" * (opening > 0) + text[opening:start]),
        tag("mark", text[start:end], css=verdict_tone(verdict) if is_quoted else "doubt"),
        quiet(text[end:closing] + "…" * (closing < len(text))),
        css="text code",
    )
    label = f"Quoted from {source}" if is_quoted else f"Nearest text, in {source}"
    return tag("div", tag("div", label, css="label"), excerpt)
