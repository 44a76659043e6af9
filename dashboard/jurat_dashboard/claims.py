"""An answer coloured claim by claim, beside the evidence that it was checked against."""

from collections import defaultdict

from jurat.figures import counted, dollars
from jurat.markup import Html, tag
from jurat.messages import as_text
from jurat_dashboard import highlights, texts
from jurat_dashboard.api import Json
from jurat_dashboard.markup import Tone, chip, link, notice, quiet, verdict_chip, verdict_tone

_MOST_EVIDENCE = 40
_MOST_ANSWER_CHARACTERS = 200_000
_MEANINGS = {
    "faithful": "Every claim is supported by the evidence.",
    "unfaithful": "The evidence contradicts a claim, or does not hold it.",
    "uncertain": "Not every claim could be confirmed. That does not mean that one is wrong.",
    "no_claims": "The answer states no facts.",
    "no_evidence": "The trace holds no tool results or documents to check the answer against.",
    "unscored": "The answer could not be judged:",
}
_FINDINGS = {
    "supported": "The quote is marked in the evidence.",
    "contradicted": "The marked text says otherwise.",
    "unsupported": "The evidence does not say this. The nearest text is marked.",
    "uncertain": "It could not be confirmed. The nearest text is marked.",
}


def answer_beside_evidence(trace: Json, unjudged: Html | None = None) -> Html:
    """A claim is picked by its number, from 1. `unjudged` says why there is no judgement."""
    judgement = trace["judgement"]
    claims = list(enumerate(judgement["claims"] if judgement else [], 1))
    said = tag(
        "div",
        texts.labelled("Question", trace["question"] or "None was recorded.", prose=True),
        tag("div", "Answer", css="label"),
        _answer(trace["answer"] or "None was recorded.", claims),
        *(_finding(number, claim) for number, claim in claims),
        *(_verdict(trace) if judgement else [unjudged]),
        css="card",
    )
    if not trace["evidence"]:
        return tag("div", said, css="grounded")
    return tag("div", said, _evidence(trace, claims), css="pair grounded")


def most_telling(trace: Json) -> str:
    """The number of the claim to show first: the weakest."""
    claims = trace["judgement"]["claims"] if trace["judgement"] else []
    return str(min(range(len(claims)), key=lambda n: claims[n]["score"]) + 1) if claims else ""


def why_unjudged(status: Json, is_trial: bool) -> Html:
    if is_trial:
        return notice("A trial is judged only if its eval asks for that.")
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


def _answer(answer: str, claims: list[tuple[int, Json]]) -> Html:
    if not claims or len(answer) > _MOST_ANSWER_CHARACTERS:
        return texts.words(answer, prose=True)
    places = highlights.places(answer, [claim["text"] for _, claim in claims])
    by_number = dict(claims)
    stretches = [(*place, number) for place, number in zip(places, by_number, strict=True) if place]
    coloured = (
        _claim(text, keys[0], by_number[keys[0]]) if keys else text
        for text, keys, _ in highlights.pieces(answer, stretches, whole=True)
    )
    placed = {number for *_, number in stretches}
    apart = (tag("div", _claim(c["text"], n, c)) for n, c in claims if n not in placed)
    return tag("div", *coloured, *apart, css="text answer scrolling")


def _claim(text: str, number: int, claim: Json) -> Html:
    css = f"claim {verdict_tone(claim['verdict'])}"
    return tag("span", text, css=css, data_pick=str(number), tabindex="0", title=claim["verdict"])


def _finding(number: int, claim: Json) -> Html:
    """It shows while its claim is chosen."""
    meaning = claim["reason"] or (_FINDINGS[claim["verdict"]] if claim["quotes"] else "")
    return tag(
        "p", verdict_chip(claim["verdict"]), " ", meaning, css="finding", data_of=str(number)
    )


def _verdict(trace: Json) -> list[Html | None]:
    judgement = trace["judgement"]
    meaning = f"{_MEANINGS[judgement['verdict']]} {judgement['reason']}"
    is_partial = trace["evidence_is_partial"] and judgement["verdict"] != "faithful"
    cost = f", for {dollars(judgement['cost_usd'])}" if judgement["cost_usd"] else ""
    record = "Its error rates have not been measured." if judgement["claims"] else ""
    if rates := judgement["error_rates"]:
        record = (
            f"It accuses {rates['false_alarms']:.0%} of faithful answers and passes"
            f" {rates['misses']:.0%} of unfaithful ones, on {rates['measured_on']}."
        )
    judge = quiet(f"Judged by {judgement['judge']}{cost}. {record} ")
    return [
        tag("p", verdict_chip(judgement["verdict"]), " ", meaning, css="whole"),
        notice("The sender cut or left out some of the evidence.", "doubt") if is_partial else None,
        tag("p", judge, link("Measure it on yours.", page="judge"), css="small"),
    ]


def _evidence(trace: Json, claims: list[tuple[int, Json]]) -> Html:
    quoted = defaultdict[int | str, list[tuple[int, int, int]]](list)
    for number, claim in claims:
        for quote in claim["quotes"]:
            quoted[quote["evidence"]].append((quote["start"], quote["end"], number))
    tones = {number: verdict_tone(claim["verdict"]) for number, claim in claims}
    entries = trace["evidence"]
    shown = [n for n in range(len(entries)) if n < _MOST_EVIDENCE or n in quoted]
    sources = [
        tag(
            "section",
            _entry_heading(trace, entries[index]),
            _marked(entries[index]["result"], quoted[index], tones),
        )
        for index in shown
    ]
    sources += [
        tag(
            "section",
            quiet(f"The {key}, which is no evidence"),
            _marked(trace[key], quoted[key], tones),
        )
        for key in ("question", "instructions")
        if key in quoted
    ]
    left_out = len(entries) - len(shown)
    return tag(
        "div",
        tag("div", f"Evidence: {counted(len(entries), 'tool result')}", css="label"),
        tag(
            "div",
            *sources,
            tag("p", quiet(f"{left_out:,} more are among the spans.")) if left_out else None,
            css="scrolling",
        ),
        css="card evidence",
    )


def _entry_heading(trace: Json, entry: Json) -> Html:
    return tag(
        "div",
        link(
            tag("strong", entry["tool"]), page="trace", id=trace["trace_id"], span=entry["span_id"]
        ),
        chip("error", "bad") if entry["is_error"] else None,
        tag("span", as_text(entry["arguments"])[:300], css="line quiet code"),
        css="heading",
    )


def _marked(text: str, quotes: list[tuple[int, int, int]], tones: dict[int, Tone]) -> Html:
    """As it was stored and judged, so JSON is not indented here."""
    parts: list[object] = []
    for piece, keys, skipped in highlights.pieces(text, quotes):
        parts += [tag("div", f"… {skipped:,} characters …", css="label")] * bool(skipped)
        numbers = " ".join(map(str, keys))
        parts.append(tag("mark", piece, css=tones[keys[0]], data_of=numbers) if keys else piece)
    return tag("div", *parts, css="text code")
