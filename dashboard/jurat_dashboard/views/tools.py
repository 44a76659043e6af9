"""How each tool is doing, and what its results add to prompts."""

from jurat.figures import duration
from jurat.markup import tag
from jurat_dashboard import first_steps, scope, spending, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import link, quiet, show, table

_NUMBERS = ("Calls", "Errors", "Median", "95th percentile", "Tokens a call", "Tokens added")
_COLUMNS = [("Tool", "name"), ("Agents", "wide"), *((t, "number") for t in _NUMBERS), ("", "share")]
_METHOD = (
    "Tokens added are the growth of the prompt from the call before a tool to the call after it."
    " Where that cannot be told, four characters count as one. Every later call sends them again."
)


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Tools")
    report = api.get("tools", wanted)
    if not (rows := report["rows"]):
        show(summaries.unread_notice(report), tag("p", "No tool was called here."))
        return
    most = max(row["tokens"] for row in rows)
    show(
        summaries.unread_notice(report),
        table(_COLUMNS, (_row(row, wanted, most) for row in rows)),
        tag("p", quiet(_METHOD), css="small"),
    )


def _row(row: Json, wanted: Json, most_tokens: int) -> list[object]:
    failed, calls, used = row["failed_calls"], row["calls"], wanted | {"tool": row["tool"]}
    errors = f"{failed / calls:.1%} ({failed:,})"
    return [
        link(row["tool"], page="traces", css="line", **used),
        tag("span", ", ".join(row["agents"]), css="line quiet"),
        f"{calls:,}",
        link(errors, page="traces", **wanted | {"failed_tool": row["tool"]})
        if failed
        else quiet("0"),
        *(quiet("-") if row[key] is None else duration(row[key]) for key in ("p50_ms", "p95_ms")),
        f"{row['tokens'] / calls:,.0f}",
        f"{row['tokens']:,}",
        link(
            spending.split_bar([(row["tokens"], "blue")], most_tokens),
            page="traces",
            sort="tokens",
            **used,
        ),
    ]
