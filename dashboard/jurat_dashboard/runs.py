"""Eval runs in a list, and across versions."""

from jurat.figures import OUTCOME_TITLES, dollars, version_name
from jurat.markup import Html, tag
from jurat_dashboard import summaries
from jurat_dashboard.api import Json
from jurat_dashboard.markup import Tone, chip, link, quiet, table

_TONES: dict[str, Tone] = {
    "passed": "good",
    "no_regression": "good",
    "failed": "bad",
    "regression": "bad",
}
_COLUMNS = [
    ("Started (UTC)", "fixed"),
    ("Suite", "name"),
    ("Agent", "fixed"),
    ("Outcome", "fixed"),
    ("", "wide"),
    ("Pass rate", "number"),
    ("Cost", "number"),
]


def outcome_chip(run: Json) -> Html:
    progress = run["progress"]
    if run["status"] == "running":
        said = chip(f"running, {progress['done']:,} of {progress['planned']:,}")
    elif run["status"] == "finished":
        outcome = run["summary"]["outcome"]
        said = chip(OUTCOME_TITLES[outcome].lower(), _TONES.get(outcome, "doubt"))
    else:
        said = chip(run["status"], "doubt")
    return link(said, page="run", id=run["id"])


def runs_table(runs: list[Json]) -> Html:
    return table(_COLUMNS, map(_row, runs))


def history(runs: list[Json]) -> Html | None:
    """The newest whole result of each version, with its interval."""
    newest: dict[tuple[str, int], tuple[Json, Json]] = {}
    for run in (run for run in runs if run["status"] == "finished"):
        for side, subject in run["subjects"].items():
            if rate := run["summary"]["pass_rates"][side]:
                newest.setdefault((run["agent"], subject["version"]), (run, rate))
    columns = [("Version", "fixed"), ("Pass rate, with its 95% interval", "wide")]
    rows = (
        [
            link(f"{agent} {version_name(version)}", page="run", id=run["id"]),
            _range(rate),
            _pass_rate(rate),
            f"{run['summary']['cases']:,}",
        ]
        for (agent, version), (run, rate) in sorted(newest.items(), reverse=True)
    )
    return table([*columns, ("", "number"), ("Cases", "number")], rows) if newest else None


def _row(run: Json) -> list[object]:
    versions = " to ".join(version_name(side["version"]) for side in run["subjects"].values())
    reason = run["summary"]["reason"] if run["summary"] else ""
    return [
        link(summaries.when(run["started"]), page="run", id=run["id"]),
        link(run["suite"], page="suite", css="line", name=run["suite"]),
        f"{run['agent']} {versions}",
        outcome_chip(run),
        tag("span", reason, css="line quiet", title=reason),
        _pass_rate(
            run["summary"]["pass_rates"]["candidate"] if run["status"] == "finished" else None
        ),
        "≥ " * run["cost_is_lower_bound"] + dollars(run["progress"]["spent_usd"]),
    ]


def _pass_rate(rate: Json | None) -> Html:
    if not rate:
        return quiet("-")
    return tag("span", f"{rate['value']:.0%} ", quiet(f"({rate['low']:.0%} to {rate['high']:.0%})"))


def _range(rate: Json) -> Html:
    span = tag("span", style=f"left:{rate['low']:.1%};right:{1 - rate['high']:.1%}")
    return tag("span", span, tag("b", style=f"left:{rate['value']:.1%}"), css="range")
