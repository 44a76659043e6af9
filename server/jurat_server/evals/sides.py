"""Turns what the user names, a git ref, a stored version or a URL, into a version that can run."""

import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from jurat.errors import MissingError, UsageError
from jurat_evals.records import Subject
from jurat_evals.running import checkout
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import Agent, load_agent
from jurat_server.state.versions import WORKING_COPY, Versions


@dataclass(frozen=True)
class Runnable:
    agent: Agent
    subject: Subject
    digest: str
    # Where its `.agents/` and code are, and what its file tools read.
    code: Path
    files: Path
    url: str = ""
    # For a git ref: the top of the repository in the working copy, and in its checkout.
    tops: tuple[Path, Path] | None = None


class Sides:
    """Its scratch folders last as long as `stack`."""

    def __init__(self, workspace: Path, versions: Versions, stack: ExitStack) -> None:
        self._workspace = workspace.resolve()
        self._versions = versions
        self._stack = stack

    def resolve(self, name: str, ref: str) -> Runnable:
        """An empty `ref` is the working copy."""
        if not ref:
            return self._loaded(name, self._workspace, self._workspace, WORKING_COPY)
        agent = load_agent(self._workspace, name)
        if re.match(r"(?i)https?://", ref):
            if not agent.url:
                raise UsageError(f"{agent.name} has no `url`, so {ref} cannot stand in for it.")
            return self._loaded(name, self._workspace, self._workspace, ref, url=ref)
        commit = checkout.commit_of(self._workspace, ref)
        number = int(match[1]) if (match := re.fullmatch(r"[vV]?(\d{1,9})", ref)) else 0
        if number and not commit:
            self._versions.keep(snapshot.take(self._workspace, agent))
        if number in (version.number for version in self._versions.of(agent.name)):
            if commit and not ref.isdecimal():
                raise UsageError(
                    f"`{ref}` is both a git ref and a stored version: write {number} for the"
                    f" version, or {commit[:12]} for the commit."
                )
            content = self._versions.content(agent.name, number)
            code = checkout.of_snapshot(self._workspace, content, self._scratch())
            subject = Subject(number, "stored")
            loaded = load_agent(code, agent.name)
            digest = snapshot.take(code, loaded).digest
            return Runnable(loaded, subject, digest, code, self._workspace)
        if not commit:
            raise UsageError(
                f"`{ref}` is neither a git ref here nor a version of {agent.name}: see"
                f" `jurat versions {agent.name}`. A shallow clone must fetch the ref first."
            )
        top, tree = checkout.top_of(self._workspace), self._scratch()
        checkout.of_commit(top, commit, tree)
        code = tree / self._workspace.relative_to(top)
        source = commit[:7] if commit.startswith(ref) else f"{ref} at {commit[:7]}"
        try:
            return replace(self._loaded(agent.name, code, code, source), tops=(top, tree))
        except MissingError:
            raise UsageError(
                f"{agent.name} is new since {source}, so it has no base: use `jurat eval`."
            ) from None
        except UsageError as error:
            raise UsageError(f"In {source}: {str(error).replace(f'{code}/', '')}") from None

    def _loaded(self, name: str, code: Path, files: Path, source: str, url: str = "") -> Runnable:
        agent = load_agent(code, name)
        content = snapshot.take(code, agent)
        number = self._versions.keep(content, WORKING_COPY if url else source)
        return Runnable(agent, Subject(number, source), content.digest, code, files, url)

    def _scratch(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory("", "jurat-"))).resolve()
