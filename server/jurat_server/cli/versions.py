"""`jurat versions` and `jurat compare`."""

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from jurat.errors import UsageError
from jurat_server import agent_files
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.data_directory import DataDirectory
from jurat_server.settings import Places
from jurat_server.state.state import State


def list_versions(places: Places, name: str, as_json: bool) -> None:
    versions = State(DataDirectory(places.data)).versions
    name, now = agent_files.standing(places.workspace, name, versions)
    stored = versions.of(name)
    lines = (
        f"{'*' if version.number == now else ' '} v{version.number:<4}"
        f" {version.created:%Y-%m-%d %H:%M} UTC  {version.origin}"
        for version in stored
    )
    fields = {"agent": name, "current": now, "versions": to_jsonable_python(stored)}
    output.result(as_json, fields, "\n".join(lines))


def compare_text(places: Places, name: str, before: str, after: str, as_json: bool) -> None:
    versions = State(DataDirectory(places.data)).versions
    name, now = agent_files.standing(places.workspace, name, versions)
    if not (after or now):
        raise UsageError(f"The file of {name} is gone or broken: name a version with --to.")
    numbers = _number(before), _number(after or str(now))
    changes = versions.changes(name, *numbers)
    fields = {"agent": name, "from": numbers[0], "to": numbers[1], "changes": changes}
    output.result(as_json, fields, patch_text(changes, *numbers) or "Their files are the same.")


def patch_text(changes: dict[str, str], before: int, after: int) -> str:
    return "\n".join(
        f"--- v{before}/{file}\n+++ v{after}/{file}\n{patch}" for file, patch in changes.items()
    )


def restore_version(places: Places, name: str, version: str, as_json: bool) -> None:
    versions, number = State(DataDirectory(places.data)).versions, _number(version)
    files, copies = agent_files.restore(places, name, number, versions)
    said = f"Restored v{number}: {', '.join(files)}. What they held is in {copies}."
    fields = {"agent": name, "version": number, "files": files}
    output.result(as_json, fields, said if files else f"The files are already those of v{number}.")


def compare_traffic(places: Places, wanted: dict[str, str], as_json: bool) -> None:
    # They take a while to import, and the other commands here need none of them.
    from jurat_evals.reports import layout, terminal
    from jurat_evals.statistics.production import ProductionDiff

    with connect(places) as api:
        found = api.get("production-diff", **wanted)
    if as_json:
        output.result(as_json, found, "")
    else:
        terminal.show(layout.of_production(TypeAdapter(ProductionDiff).validate_python(found)))


def _number(version: str) -> int:
    if not (digits := version.lower().removeprefix("v")).isdecimal():
        raise UsageError(f"`{version}` is no version: write its number, such as 3.")
    return int(digits[:10])
