"""How faithful the answers are, how far the judge can be believed, and the review queue."""

import streamlit as st

from jurat.figures import counted, dollars
from jurat.markup import Html, tag
from jurat_dashboard import first_steps, marking, scope
from jurat_dashboard.api import Api, Json
from jurat_dashboard.claims import answer_beside_evidence, most_telling
from jurat_dashboard.markup import figures, link, notice, quiet, show, table, verdict_chip
from jurat_dashboard.picking import pick


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Judge")
    status, report = api.get("status"), api.get("faithfulness", wanted)
    verdicts = (
        link(verdict_chip(verdict), f" {count:,}", page="traces", verdict=verdict, **wanted)
        for verdict, count in sorted(report["verdicts"].items(), key=lambda pair: -pair[1])
    )
    show(
        figures(*_rates(report), *_progress(status)),
        notice(status["judge_problem"], "bad") if status["judge_problem"] else None,
        tag("p", *verdicts, css="row"),
        tag("h3", "Against your labels"),
        _agreement(report["judges"]),
    )
    _review(api, api.get("review-queue", wanted)["trace_ids"])


def _rates(report: Json) -> list[tuple[str, object, str]]:
    judged, corrected = report["judged"], report["corrected"]
    lacking = report["drawn_labels_needed"] - report["drawn_labels"]
    return [
        (
            "Faithful, by the judge",
            f"{judged['value']:.0%}" if judged else "-",
            f"of {counted(judged['answers'], 'answer')}; uncertain counts half" if judged else "",
        ),
        (
            "Corrected by your reviews",
            f"{corrected['value']:.0%}" if corrected else "-",
            f"{_interval(corrected)}, from {corrected['answers']:,} reviews"
            if corrected
            else f"needs {counted(lacking, 'more review')}",
        ),
    ]


def _progress(status: Json) -> list[tuple[str, object, str]]:
    doing = f"{status['judge']} judge, on {status['judge_sample'] * 100:g}% of traces"
    return [
        (
            "Waiting",
            f"{status['judge_backlog']:,}",
            "the judge is off" if status["judge"] == "off" else doing,
        ),
        (
            "Spent on Claude today",
            dollars(status["judge_spent_today_usd"]),
            f"of {dollars(status['judge_budget_usd'])}",
        ),
    ]


def _agreement(judges: list[Json]) -> Html:
    if not judges:
        return tag("p", quiet("No verdict has been marked yet. Begin with the queue below."))
    columns = [("Judge", "wide"), ("Labels", "fixed"), ("Number", "number")]
    columns += [(title, "number") for title in ("Sensitivity", "Specificity", "Undecided")]
    rows = (
        [judge["judge"], title, f"{judge[key]['labels']:,}"]
        + [_rate(judge[key][rate]) for rate in ("sensitivity", "specificity", "undecided")]
        for judge in judges
        for key, title in (("drawn", "Drawn at random"), ("all", "All"))
    )
    meaning = (
        "Of the answers that the judge decided, sensitivity is the share of unfaithful ones that it"
        " caught, and specificity the share of faithful ones that it passed. Intervals are 95%."
    )
    return tag("div", table(columns, rows), tag("p", quiet(meaning), css="small"))


def _rate(rate: Json | None) -> Html:
    if not rate:
        return quiet("-")
    return tag(
        "span", f"{rate['value']:.0%} ", quiet(f"({_interval(rate)}, of {rate['answers']:,})")
    )


def _interval(rate: Json) -> str:
    return f"{rate['low']:.0%} to {rate['high']:.0%}"


def _review(api: Api, queue: list[str]) -> None:
    show(tag("h3", "Review queue"))
    if not queue:
        show(tag("p", quiet("No judged answer in this period is left to review.")))
        return
    trace = api.get(f"traces/{queue[0]}", {"attributes": False})
    if not trace["judgement"]:
        st.rerun()
    whole = link("Open its trace.", page="trace", id=queue[0])
    show(
        tag("p", "Drawn at random. Does the evidence support all that this answer states? ", whole)
    )
    with st.container(horizontal=True):
        marking.mark_buttons(api, trace, drawn=True)
    marking.show_failure()
    pick("claim", answer_beside_evidence(trace), most_telling(trace))
