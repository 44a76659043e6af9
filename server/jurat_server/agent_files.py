"""Changes an agent's files, and keeps what they held before."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from jurat.errors import StaleError, UsageError
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import Agent, find_agent, parse_agent
from jurat_runtime.workspace.source import read_text, replace_file, write_text
from jurat_server.settings import Places
from jurat_server.state.versions import Versions


def digest_of(text: str) -> str:
    """Lets an editor say which text it started from."""
    return sha256(text.encode()).hexdigest()[:16]


def check_unchanged(path: Path, text: str, seen: str) -> None:
    if seen != digest_of(text):
        raise StaleError(f"{path.name} has changed since it was read: reload it, and edit again.")


def current(workspace: Path, name: str, versions: Versions) -> Agent:
    """As it is now, with its number."""
    path = find_agent(workspace, name)
    return versions.numbered(workspace, parse_agent(read_text(path), path, workspace))


def standing(workspace: Path, name: str, versions: Versions) -> tuple[str, int | None]:
    """Its proper name and present number. One that is broken or gone has only earlier versions."""
    try:
        agent = current(workspace, name, versions)
        return agent.name, int(agent.version)
    except UsageError:
        if not versions.of(name):
            raise
        return name, None


def save(workspace: Path, name: str, text: str, seen: str, versions: Versions) -> Agent:
    path = find_agent(workspace, name)
    check_unchanged(path, read_text(path), seen)
    parse_agent(text, path, workspace)
    with suppress(UsageError):
        current(workspace, name, versions)
    write_text(path, text)
    return versions.numbered(workspace, parse_agent(read_text(path), path, workspace))


def restore(places: Places, name: str, number: int, versions: Versions) -> tuple[list[str], Path]:
    """Returns the files that changed, and the folder that has copies of them as they were."""
    workspace, copies = places.workspace, places.data / "replaced" / str(time.time_ns())
    wanted = versions.content(standing(workspace, name, versions)[0], number)
    wanted.check_paths()
    then = parse_agent(wanted.text(wanted.path), workspace / wanted.path, workspace)
    # What would shape the agent now and did not then has to go, or this were another version.
    shaping = [file for file in snapshot.take(workspace, then).files if file.startswith(".agents/")]
    with suppress(UsageError):
        shaping.append(find_agent(workspace, name).relative_to(workspace).as_posix())
    changed = []
    for file in dict.fromkeys([*wanted.files, *shaping]):
        path = workspace / file
        before = path.read_bytes() if path.is_file() else None
        after = wanted.content(file) if file in wanted.files else None
        if before != after:
            changed.append(file)
            if before is not None:
                replace_file(copies / file, before)
            if after is None:
                path.unlink()
            else:
                replace_file(path, after)
    return changed, copies
