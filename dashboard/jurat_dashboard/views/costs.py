"""What was spent, on what, and what to fix."""

from datetime import date, timedelta

from jurat.figures import cost, counted, dollars, version_name
from jurat.markup import Html, tag
from jurat_dashboard import first_steps, scope, spending, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.charts import chart, swatch
from jurat_dashboard.markup import figures, link, quiet, show, table, tabs
from jurat_dashboard.trace_list import traces_table

_GROUPS = ("model", "agent", "version", "user", "session", "day", "project")
_PARTS = ("fresh_input_usd", "cache_write_usd", "cache_read_usd", "output_usd")
_MOST_ROWS = 30
_MOST_CAUSES = 10
_MOST_TRACES = 10


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Costs")
    series = api.get("series", wanted)
    if not (total := series["whole"]["cost"])["model_calls"]:
        show(tag("p", "No model was called here."))
        return
    misses, dearest = api.get("cache-misses", wanted), wanted | spending.DEAREST
    causes, unshown = misses["rows"][:_MOST_CAUSES], len(misses["rows"]) - _MOST_CAUSES
    show(
        figures(*_headlines(total, misses)),
        summaries.lower_bound_notice(total),
        tag(
            "div", chart(series, spending.measures(total), dollars, dearest), css="card panel tall"
        ),
        tag("h3", "What to fix"),
        summaries.unread_notice(misses),
        spending.ranking_table(causes, wanted) if causes else quiet("No call missed the cache."),
        tag("p", quiet(f"{unshown:,} cheaper causes are not shown."), css="small")
        if unshown > 0
        else None,
        tag("h3", "Where it went"),
    )
    group = tabs(*_GROUPS, key="group")
    report = api.get("costs", {**wanted, "by": group, "limit": _MOST_ROWS})
    costliest = api.get("traces", {**dearest, "limit": _MOST_TRACES})["items"]
    left_out = report["rows_left_out"]
    trials = api.get("usage", {**wanted, "trials": "only"})["total"]
    show(
        _groups(report, group, dearest),
        tag("p", quiet(f"{left_out:,} more are not shown."), css="small") if left_out else None,
        _evals(trials, dearest)
        if trials["traces"] and not {"trials", "eval_run"} & set(wanted)
        else None,
        tag("h3", "The costliest traces"),
        traces_table(costliest, dearest),
    )


def _headlines(total: Json, misses: Json) -> list[tuple[object, object, str]]:
    saved, read, written = (
        total["saved_usd"],
        total["cache_read_tokens"],
        total["cache_write_tokens"],
    )
    counts = (total["input_tokens"] - read - written, written, read, total["output_tokens"])
    parts = (
        (
            tag("span", swatch(spending.KINDS[key][1]), spending.KINDS[key][0]),
            dollars(total[key]) if total["cost_usd"] else "-",
            f"{count:,} tokens",
        )
        for key, count in zip(_PARTS, counts, strict=True)
    )
    return [
        ("Cost", cost(total), counted(total["model_calls"], "model call")),
        *parts,
        (
            "Caching saved" if saved >= 0 else "Caching lost",
            dollars(abs(saved)),
            f"{summaries.cache_share(total)} of input was read",
        ),
        ("Lost to misses", dollars(misses["wasted_usd"]), "see below" if misses["rows"] else ""),
    ]


def _groups(report: Json, group: str, filters: Json) -> Html:
    most = max((row["cost_usd"] for row in report["rows"]), default=0)
    titles = ("Calls", *(spending.KINDS[key][0] for key in _PARTS), "Saved", "Cost")
    rows = (
        [
            _name(row, group, filters),
            spending.split_bar([(row[key], kind[1]) for key, kind in spending.KINDS.items()], most),
            f"{row['model_calls']:,}",
            *(dollars(row[key]) if row["cost_usd"] else quiet("-") for key in _PARTS),
            "-" * (row["saved_usd"] < 0) + dollars(abs(row["saved_usd"])),
            tag("strong", cost(row)),
        ]
        for row in report["rows"]
    )
    return table(
        [(group.capitalize(), "wide"), ("", "share"), *((t, "number") for t in titles)], rows
    )


def _name(row: Json, group: str, filters: Json) -> Html:
    name, narrowed = row["name"], {group: row["name"]}
    if not name:
        return quiet(f"{row['agent']} Not set".strip())
    if group == "day":
        narrowed = {"from": name, "to": date.fromisoformat(name) + timedelta(1)}
    elif group == "version":
        name, narrowed["agent"] = f"{row['agent']} {version_name(name)}", row["agent"]
    return link(name, page="traces", css="line", **filters | narrowed)


def _evals(trials: Json, filters: Json) -> Html:
    said = f"{cost(trials)} on {counted(trials['traces'], 'trial')}"
    spent = link(said, page="traces", **filters | {"trials": "only"})
    return tag(
        "p", quiet("Apart from all this, evals' agents spent "), spent, quiet("."), css="small"
    )
