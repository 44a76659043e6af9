"""The list of sessions."""

from jurat.figures import cost, counted
from jurat.markup import tag
from jurat_dashboard import first_steps, scope, summaries
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import chip, link, quiet, show, table

_COLUMNS = [
    ("Last turn (UTC)", "fixed"),
    ("Session", "name"),
    ("First question", "wide"),
    ("Agent", "name"),
    ("User", "name"),
    ("Turns", "number"),
    ("Cached", "number"),
    ("Cost", "number"),
]


def render(api: Api) -> None:
    if first_steps.are_needed(api):
        return
    wanted = scope.heading(api, "Sessions")
    page = api.get("sessions", {**wanted, "cursor": summaries.cursor_for(wanted)})
    if page["items"]:
        show(table(_COLUMNS, map(_row, page["items"])), summaries.pager(page))
    else:
        how = "A trace joins one through session.id, gen_ai.conversation.id or jurat.session()."
        show(tag("p", "There is no session here. ", quiet(how)))


def _row(session: Json) -> list[object]:
    failed, here = session["failed_traces"], {"page": "session", "id": session["session"]}
    question = tag("span", session["first_question"] or "No question was recorded", css="line")
    errors = chip(counted(failed, "error"), "bad") if failed else None
    return [
        quiet(summaries.when(session["last_start"])),
        link(session["session"], css="line", **here),
        tag("span", link(question, css="preview line", **here), errors, css="heading"),
        tag("span", ", ".join(session["agents"]), css="line"),
        tag("span", ", ".join(session["users"]), css="line"),
        f"{session['usage']['traces']:,}",
        summaries.cache_share(session["usage"]),
        cost(session["usage"]),
    ]
