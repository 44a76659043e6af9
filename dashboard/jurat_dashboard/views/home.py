"""How the agents are doing, against the period before."""

from collections.abc import Callable
from typing import NamedTuple

from jurat.figures import cost, counted, dollars, duration, version_name
from jurat.markup import Html, tag
from jurat_dashboard import first_steps, scope, spending, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.charts import Measure, chart
from jurat_dashboard.markup import chip, link, quiet, show

_MOST_CAUSES = 3
_MOST_CHANGES = 6


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _cache_hit_rate(period: Json) -> float | None:
    return _share(period["cost"]["cache_read_tokens"], period["cost"]["input_tokens"])


def _faithfulness(period: Json) -> float | None:
    judged = period["faithful"] + period["uncertain"] + period["unfaithful"]
    return _share(period["faithful"] + period["uncertain"] / 2, judged)


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _whole_number(number: float) -> str:
    return f"{number:,.0f}" if number == int(number) else ""


class _Panel(NamedTuple):
    title: str
    # Of a period, as text.
    headline: Callable[[Json], str]
    # The figure whose change the API tests, and how the page names it.
    tested: tuple[str, str]
    measures: list[Measure]
    write: Callable[[float], str]
    # Brings the telling traces to the top of the list.
    leads_to: Json
    as_lines: bool = False
    top: float | None = None


def _or_dash(value: float | None, write: Callable[[float], str]) -> str:
    return "-" if value is None else write(value)


_PANELS = [
    _Panel(
        "Runs",
        lambda period: f"{period['runs']:,}",
        ("", ""),
        [Measure("Runs", "blue", lambda period: period["runs"])],
        _whole_number,
        {},
    ),
    _Panel(
        "Errors",
        lambda period: _or_dash(_share(period["errors"], period["runs"]), _percent),
        ("pass_rate", ""),
        [Measure("Errors", "red", lambda period: period["errors"])],
        _whole_number,
        {"status": "error"},
    ),
    _Panel(
        "Cost",
        lambda period: cost(period["cost"]),
        ("cost_usd", " a run"),
        [Measure("Cost", "blue", lambda period: period["cost"]["cost_usd"])],
        dollars,
        spending.DEAREST,
    ),
    _Panel(
        "Cache hit rate",
        lambda period: _or_dash(_cache_hit_rate(period), _percent),
        ("cache_hit_rate", ""),
        [Measure("Cache hit rate", "teal", _cache_hit_rate)],
        _percent,
        spending.DEAREST,
        as_lines=True,
        top=1,
    ),
    _Panel(
        "Median latency",
        lambda period: _or_dash(period["p50_ms"], duration),
        ("latency_ms", " on average"),
        [
            Measure("Median", "blue", lambda period: period["p50_ms"]),
            Measure("95th percentile", "grey", lambda period: period["p95_ms"]),
        ],
        duration,
        {"sort": "duration"},
        as_lines=True,
    ),
    _Panel(
        "Faithfulness",
        lambda period: _or_dash(_faithfulness(period), _percent),
        ("faithfulness", ""),
        [Measure("Faithful", "purple", _faithfulness)],
        _percent,
        {"verdict": "unfaithful"},
        as_lines=True,
        top=1,
    ),
]


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Home", "Last 7 days")
    overview = api.get("overview", wanted)
    if not (overview["whole"]["runs"] or overview["whole"]["cost"]["model_calls"]):
        ever = scope.same_page("Show all time.", period="All time", **{"from": "", "to": ""})
        show(tag("p", "Nothing ran in this period. ", ever))
        return
    causes = api.get("cache-misses", wanted)["rows"][:_MOST_CAUSES]
    show(
        tag("div", *(_panel(panel, overview, wanted) for panel in _PANELS), css="panels"),
        _version_changes(overview["version_changes"]),
        summaries.lower_bound_notice(overview["whole"]["cost"]),
        tag("h3", "What to fix first") if causes else None,
        spending.ranking_table(causes, wanted) if causes else None,
    )


def _panel(panel: _Panel, overview: Json, wanted: Json) -> Html:
    name, qualifier = panel.tested
    direction = next((c["direction"] for c in overview["changes"] if c["name"] == name), None)
    previous = overview["previous"]
    before = f"{panel.headline(previous)} in the period before" if previous["runs"] else ""
    filters = wanted | panel.leads_to
    return tag(
        "div",
        quiet(panel.title),
        tag(
            "div",
            link(tag("strong", panel.headline(overview["whole"])), page="traces", **filters),
            quiet(before),
            chip(direction + qualifier, "good" if direction == "better" else "bad")
            if direction
            else None,
            css="row",
        ),
        chart(
            overview, panel.measures, panel.write, filters, as_lines=panel.as_lines, top=panel.top
        ),
        css="card panel",
    )


def _version_changes(changes: list[Json]) -> Html:
    links = (
        link(
            f"{change['agent']} {version_name(change['version'])}",
            quiet(f" {summaries.when(change['at'])[5:16]}"),
            page="agent",
            name=change["agent"],
            tab="In production",
        )
        for change in changes[-_MOST_CHANGES:]
    )
    marks = quiet(f"Dashed lines mark {counted(len(changes), 'new version')}:") if changes else None
    rule = quiet(
        "Better or worse is said only of what is more than noise. An uncertain answer counts half."
    )
    return tag("p", marks, *links, tag("span", css="gap"), rule, css="row small")
