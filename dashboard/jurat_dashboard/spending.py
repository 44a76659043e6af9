"""The kinds of cost, and the cache's misses, as several pages show them."""

from functools import partial
from operator import itemgetter

from jurat.figures import counted, dollars, version_name
from jurat.markup import Html, tag
from jurat_dashboard.api import Json
from jurat_dashboard.charts import COLOURS, Measure
from jurat_dashboard.markup import chip, link, quiet, table

KINDS = {
    "fresh_input_usd": ("Fresh input", "blue"),
    "cache_write_usd": ("Cache write", "orange"),
    "cache_read_usd": ("Cache read", "teal"),
    "output_usd": ("Output", "purple"),
    "other_usd": ("Other", "grey"),
}
# A call counts when it is made, which may be well after its trace began.
DEAREST = {"sort": "cost", "running": "true"}
CAUSES = {
    "system_changed": "System prompt changed",
    "tools_changed": "Tools changed",
    "messages_changed": "History changed",
    "model_changed": "Model changed",
    "expired": "Cache expired",
    "not_cached": "Not cached",
    "unknown": "Cause unknown",
}
_RANKING_COLUMNS = [
    ("Cause", "fixed"),
    ("Agent", "name"),
    ("What to do", "wide"),
    ("Calls", "number"),
    ("Tokens", "number"),
    ("Wasted", "number"),
    ("", "fixed"),
]


def measures(total: Json) -> list[Measure]:
    return [
        Measure(title, colour, partial(_part, key))
        for key, (title, colour) in KINDS.items()
        if total[key] or key != "other_usd"
    ]


def _part(key: str, bucket: Json) -> float:
    return float(bucket["cost"][key])


def split_bar(parts: list[tuple[float, str]], whole: float) -> Html:
    """Each part is an amount and a colour."""
    pieces = (
        tag("b", style=f"width:{amount / whole:.2%};background:{COLOURS[colour]}")
        for amount, colour in parts
        if amount > 0 and whole
    )
    return tag("span", *pieces, css="split")


def cache_split(usage: Json) -> Html:
    read, written = usage["cache_read_tokens"], usage["cache_write_tokens"]
    fresh = usage["input_tokens"] - read - written
    bar = split_bar([(read, "teal"), (written, "orange"), (fresh, "blue")], usage["input_tokens"])
    return tag(
        "span", bar, title=f"{read:,} read from the cache, {written:,} written, {fresh:,} fresh"
    )


def ranking_table(rows: list[Json], filters: Json) -> Html:
    return table(_RANKING_COLUMNS, (_ranked(row, filters) for row in rows))


def miss_cards(misses: list[Json], trace_id: str) -> list[Html]:
    """The dearest miss of each cause stands for the others."""
    cards = []
    for cause in dict.fromkeys(map(itemgetter("cause"), misses)):
        alike = [miss for miss in misses if miss["cause"] == cause]
        cards.append(miss_card(max(alike, key=itemgetter("tokens")), trace_id, alike))
    return cards


def miss_card(miss: Json, trace_id: str, alike: list[Json] | None = None) -> Html:
    alike = alike or [miss]
    about = "about " * any(one["is_estimate"] for one in alike)
    tokens = sum(one["tokens"] for one in alike)
    wasted = sum(one["wasted_usd"] or 0 for one in alike)
    earlier = "the call before" if miss["earlier_trace_id"] == trace_id else "the turn before"
    heading = tag(
        "div",
        chip(CAUSES[miss["cause"]], "doubt"),
        tag("strong", f"{about}{dollars(wasted)} wasted" if wasted else "unpriced"),
        quiet(f"{counted(len(alike), 'call')}, {about}{tokens:,} tokens"),
        tag("span", css="gap"),
        link("this call", page="trace", id=trace_id, span=miss["span_id"]),
        link(earlier, page="trace", id=miss["earlier_trace_id"], span=miss["earlier_span_id"]),
        css="heading wraps",
    )
    return tag(
        "div",
        heading,
        tag("p", miss["explanation"]),
        _difference(miss["difference"]) if miss["difference"] else None,
        tag("p", tag("strong", "Fix: "), miss["fix"]),
        css="card miss",
    )


def _difference(found: Json) -> Html:
    def side(title: str, text: str) -> Html:
        own = tag("mark", text or "(nothing)", css="doubt")
        words = tag(
            "div", quiet(found["common"]), own, quiet(found["shared_rest"]), css="text code"
        )
        return tag("div", tag("div", title, css="label"), words)

    where = f"{found['place']}, from character {found['offset']:,}"
    return tag(
        "div", side(f"Before: {where}", found["before"]), side("Then", found["after"]), css="pair"
    )


def _ranked(row: Json, filters: Json) -> list[object]:
    narrowed = {"agent": row["agent"], "version": row["version"], "cache_cause": row["cause"]}
    wasted = "≥ " * bool(row["unpriced_calls"]) + dollars(row["wasted_usd"])
    return [
        link(CAUSES[row["cause"]], page="traces", **filters | DEAREST | narrowed),
        tag("span", row["agent"], " ", quiet(version_name(row["version"])), css="line"),
        quiet(row["fix"]),
        f"{row['calls']:,}",
        f"{row['tokens']:,}",
        tag("strong", wasted if row["wasted_usd"] else "unpriced"),
        link("Example", page="trace", id=row["worst_trace_id"]),
    ]
