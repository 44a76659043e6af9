"""The files that shape an agent. Each distinct set of them is one version."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path, PurePosixPath

from jurat.errors import UsageError
from jurat_runtime.workspace.agents import CONTEXT_FILE, Agent
from jurat_runtime.workspace.source import replace_file

# Where `module:object` is looked for, in order.
IMPORT_ROOTS = (".", "src")
_MOST_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Snapshot:
    agent: str
    model: str
    # The agent's own file, which is one of `files`.
    path: str
    # By path in the workspace. Bytes that are not UTF-8 stand as lone surrogates.
    files: dict[str, str]

    @property
    def digest(self) -> str:
        """Line endings, a BOM and trailing blank lines differ between editors, and do not count."""
        texts = {name: _plain(text) for name, text in self.files.items()}
        return sha256(json.dumps([self.model, texts], sort_keys=True).encode()).hexdigest()

    def content(self, name: str) -> bytes:
        return self.files[name].encode(errors="surrogateescape")

    def text(self, name: str) -> str:
        return _plain(self.files[name]).encode(errors="replace").decode()

    def check_paths(self) -> None:
        """A cloned repository could bring a data folder of its own."""
        for name in self.files:
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise UsageError(f"The stored version names {name}, outside the workspace.")

    def write_to(self, folder: Path) -> None:
        self.check_paths()
        for name in self.files:
            replace_file(folder / name, self.content(name))


def take(workspace: Path, agent: Agent) -> Snapshot:
    skills = [workspace / ".agents" / "skills" / name for name in agent.skills]
    references = [name for name in (*agent.tools, agent.entrypoint) if ":" in name]
    paths = [
        agent.path,
        workspace / CONTEXT_FILE,
        *(file for skill in skills for file in sorted(skill.rglob("[!.]*"))),
        *_imported(workspace, [module_of(reference) for reference in references]),
    ]
    paths = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    if sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        raise UsageError(f"The code and skills of {agent.path} are over 16 MiB: trim them.")
    files = {
        path.relative_to(workspace).as_posix(): path.read_bytes().decode(errors="surrogateescape")
        for path in paths
    }
    return Snapshot(agent.name, agent.model, agent.path.relative_to(workspace).as_posix(), files)


def module_of(reference: str) -> str:
    return reference.partition(":")[0].removesuffix(".py").replace("/", ".")


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """A unified diff, without its two header lines, for each file that differs."""
    found = {}
    for name in dict.fromkeys([*after, *before]):
        old, new = (_plain(files.get(name, "")).splitlines() for files in (before, after))
        if lines := list(unified_diff(old, new, lineterm=""))[2:]:
            found[name] = "\n".join(lines).encode(errors="replace").decode()
    return found


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip()


def _imported(workspace: Path, modules: Iterable[str]) -> list[Path]:
    """The workspace's Python files that these modules import, found without running any."""
    found: dict[Path, None] = {}
    waiting = [file for module in modules for file in _files_of(workspace, module)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file] = None
            waiting += _imports_in(file, workspace)
    return sorted(found)


def _imports_in(file: Path, workspace: Path) -> Iterator[Path]:
    # A file that does not parse is reported when the agent loads it.
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (f for name in node.names for f in _files_of(workspace, name.name))
            elif isinstance(node, ast.ImportFrom):
                package = file.relative_to(workspace).parts[: -node.level] if node.level else ()
                for name in node.names:
                    module = ".".join(filter(None, [*package, node.module, name.name]))
                    yield from _files_of(workspace, module)


def _files_of(workspace: Path, module: str) -> Iterator[Path]:
    """Its own file, and those of the packages above it."""
    for root in IMPORT_ROOTS:
        place = workspace / root
        for part in filter(None, module.split(".")):
            place /= part
            yield from filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py")))
