"""What was spent, by day and by group."""

from datetime import date, timedelta

import streamlit as st

from jurat.figures import cost, dollars
from jurat.markup import Html, tag
from jurat_dashboard import summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import figures, link, quiet, show, table

_GROUPS = ["model", "agent", "version", "project", "user", "session"]
_MOST_ROWS = 100
_MOST_DAYS = 90
_NUMBERS = ("Traces", "Calls", "Input", "Cache read", "Cache write", "Output", "Cost")


def render(api: Api) -> None:
    show(tag("h1", "Costs"))
    period, grouping, _ = st.columns([1, 1, 4])
    with period:
        since = summaries.choose_period()
    group = grouping.selectbox("Group by", _GROUPS, key="group", bind="query-params")
    by_day = api.get("usage", {"from": since, "group_by": "day"})
    total = by_day["total"]
    if not by_day["rows"]:
        if since:
            show(tag("p", "Nothing ran in this period."))
        else:
            summaries.show_first_steps(api)
        return
    rows = api.get("usage", {"from": since, "group_by": group})["rows"]
    rows.sort(key=lambda row: -row["cost_usd"])
    columns = [(group.capitalize(), "wide"), ("Share of cost", "share")]
    columns += [(title, "number") for title in _NUMBERS]
    hidden = len(rows) - _MOST_ROWS
    show(
        figures(*summaries.usage_figures(total), ("Traces", f"{total['traces']:,}", "")),
        summaries.lower_bound_notice(total),
        tag("h3", "By day (UTC)"),
        _days(by_day["rows"]),
        tag("h3", f"By {group}"),
        table(columns, (_row(row, group, total, since) for row in rows[:_MOST_ROWS])),
        quiet(f"The {hidden:,} cheapest are not shown.") if hidden > 0 else None,
    )


def _days(rows: list[Json]) -> Html:
    """A bar for each day, quiet days included. Each leads to its traces."""
    by_day = {date.fromisoformat(row["day"]): row for row in rows}
    last = max(by_day)
    length = min(max((last - min(by_day)).days + 1, 14), _MOST_DAYS)
    days = [last - timedelta(back) for back in reversed(range(length))]
    highest = max(by_day[day]["cost_usd"] for day in days if day in by_day)
    bars = []
    for day in days:
        height = by_day[day]["cost_usd"] / highest if day in by_day and highest else 0
        title = f"{day}: {cost(by_day[day]) if day in by_day else 'nothing ran'}"
        bar = tag("span", tag("span", style=f"height:{height:.1%}"), title=title)
        bars.append(link(bar, **{"from": str(day), "to": str(day + timedelta(1))}))
    axis = tag("div", quiet(days[0]), quiet(last), css="axis")
    return tag("div", quiet(f"Highest: {dollars(highest)}"), tag("div", *bars, css="bars"), axis)


def _row(row: Json, group: str, total: Json, since: str | None) -> list[object]:
    share = row["cost_usd"] / total["cost_usd"] if total["cost_usd"] else 0
    counts = ("traces", "model_calls", "input_tokens", "cache_read_tokens", "cache_write_tokens")
    name = row[group]
    return [
        link(name, css="line", **{group: name, "from": since}) if name else quiet("Not set"),
        tag("span", tag("span", style=f"width:{share:.1%}"), css="meter", title=f"{share:.1%}"),
        *(f"{row[key]:,}" for key in (*counts, "output_tokens")),
        cost(row),
    ]
