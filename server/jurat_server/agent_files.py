"""Changes an agent's files, and keeps what they held before."""

import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from jurat.errors import StaleError, UsageError
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import CONTEXT_FILE, Agent, find_agent, parse_agent
from jurat_runtime.workspace.source import read_text, write_text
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
    workspace = places.workspace
    wanted = versions.content(standing(workspace, name, versions)[0], number)
    # What shapes the agent now and did not then has to go, or this would be another version.
    shaping = [CONTEXT_FILE]
    with suppress(UsageError):
        agent = current(workspace, name, versions)
        shaping.append(agent.path.relative_to(workspace).as_posix())
    skills = {Path(*Path(n).parts[:3]) for n in wanted.files if n.startswith(".agents/skills/")}
    for file in (file for skill in skills for file in (workspace / skill).rglob("[!.]*")):
        shaping.append(file.relative_to(workspace).as_posix())
    surplus = [n for n in shaping if n not in wanted.files and (workspace / n).is_file()]
    differing = {
        name: text
        for name, text in wanted.files.items()
        if not (workspace / name).is_file()
        or (workspace / name).read_bytes() != wanted.content(name)
    }
    copies = places.data / "replaced" / str(time.time_ns())
    for file_name in (*differing, *surplus):
        if (workspace / file_name).is_file():
            (copies / file_name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(workspace / file_name, copies / file_name)
    snapshot.Snapshot(wanted.agent, wanted.model, wanted.path, differing).write_to(workspace)
    for file_name in surplus:
        (workspace / file_name).unlink()
    return [*differing, *surplus], copies
