"""Lays out another version of the workspace in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from jurat.errors import UsageError
from jurat_runtime.tools.files import NOT_SEARCHED, PRIVATE
from jurat_runtime.workspace.snapshot import Snapshot

_NOT_LINKED = PRIVATE | NOT_SEARCHED


def commit_of(workspace: Path, ref: str) -> str | None:
    try:
        return _git(workspace, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except UsageError:
        return None


def top_of(workspace: Path) -> Path:
    return Path(_git(workspace, "rev-parse", "--show-toplevel")).resolve()


def of_commit(top: Path, commit: str, tree: Path) -> None:
    """The whole repository at that commit, with its submodules.

    Files that git ignores, such as settings and local data, belong to no commit, and are linked in.
    """
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        _git(top, "read-tree", commit, **index)
        _git(top, "checkout-index", "--all", f"--prefix={tree}/", **index)
    for entry in _git(top, "ls-tree", "-rz", commit).split("\0"):
        if (
            entry.startswith("160000")
            and (top / (name := entry.partition("\t")[2]) / ".git").exists()
        ):
            of_commit(top / name, entry.split()[2], tree / name)
    ignored = _git(
        top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    for name in filter(None, ignored.split("\0")):
        source, link = top / name, tree / name
        is_private = (
            not _NOT_LINKED.isdisjoint(Path(name).parts) or (source / "pyvenv.cfg").exists()
        )
        if not is_private and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            _link(source, link)


def of_snapshot(workspace: Path, snapshot: Snapshot, scratch: Path) -> Path:
    """The stored files, among links to the rest of the working copy, such as the code's data."""
    folder = scratch / "tree"
    snapshot.write_to(folder)
    for place in {folder / parent for name in snapshot.files for parent in Path(name).parents}:
        original = workspace / place.relative_to(folder)
        # A file in `.agents/` that the version lacks would make it another version.
        if original.is_dir() and ".agents" not in place.relative_to(folder).parts:
            for entry in original.iterdir():
                if entry.name not in _NOT_LINKED and not (place / entry.name).exists():
                    (place / entry.name).symlink_to(entry.absolute())
    return folder


def _link(source: Path, link: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        unwanted = shutil.ignore_patterns(*_NOT_LINKED)
        shutil.copytree(source, link, symlinks=True, ignore=unwanted, copy_function=os.symlink)
    else:
        link.symlink_to(source)


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments], capture_output=True, env=os.environ | variables
        )
    except OSError as error:
        raise UsageError(f"git cannot be run: {error.strerror}.") from None
    if done.returncode:
        raise UsageError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).rstrip("\r\n")
