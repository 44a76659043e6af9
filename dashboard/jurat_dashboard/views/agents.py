"""The workspace's agents, and those that are known only from their traffic."""

from jurat.figures import cost, version_name
from jurat.markup import tag
from jurat_dashboard.api import Api, Json
from jurat_dashboard.markup import chip, link, quiet, show, table

_COLUMNS = [
    ("Agent", "name"),
    ("", "wide"),
    ("Model", "fixed"),
    ("Version", "fixed"),
    ("Suites", "name"),
    ("Runs", "number"),
    ("Cost", "number"),
]
_MOST_SENDERS = 200


def render(api: Api) -> None:
    traffic = {row["agent"]: row for row in api.get("usage", {"group_by": "agent"})["rows"]}
    agents = {agent["name"]: agent for agent in api.get("agents")}
    senders = sorted(traffic.keys() - agents.keys() - {""}, key=lambda n: -traffic[n]["traces"])
    rows = [_row(n, agents.get(n), traffic.get(n)) for n in [*agents, *senders[:_MOST_SENDERS]]]
    hint = "There are no agents yet. Write one as .agents/agents/NAME.md, or send traces from one."
    show(tag("h1", "Agents"), table(_COLUMNS, rows) if rows else tag("p", hint))


def _row(name: str, agent: Json | None, usage: Json | None) -> list[object]:
    used = [link(f"{usage['traces']:,}", page="traces", agent=name), cost(usage)] if usage else []
    known: list[object] = [quiet("Known from its traces"), "", "", ""]
    if agent:
        known = [
            tag("span", agent["problem"] or agent["description"], css="line quiet"),
            agent["model"],
            version_name(agent["version"]) if agent["version"] else chip("broken file", "bad"),
            tag("span", *(link(s, page="suite", name=s) for s in agent["suites"]), css="row"),
        ]
    return [link(name, page="agent", css="line", name=name), *known, *(used or ["0", quiet("-")])]
