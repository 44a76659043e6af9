"""The read-only file tools. Their docstrings are what the model is told."""

import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import regex

from jurat_runtime.tools.function_tool import MOST_RESULT_CHARACTERS, ToolError

NAMES = ("read_file", "list_files", "glob", "grep")

PRIVATE = frozenset({".git", ".jurat"})
NOT_SEARCHED = frozenset({".venv", "node_modules", "__pycache__"})
_MOST_LINES = 500
_SEARCH_SECONDS = 10


class FileTools:
    """A checkout of another revision links to the ignored files of its `origin`."""

    def __init__(self, workspace: Path, data: Path, origin: Path | None = None) -> None:
        self._root = workspace.resolve()
        self._roots = [self._root, *([origin.resolve()] if origin else [])]
        self._data = data.resolve()

    def read_file(self, path: str, offset: int = 1, limit: int = 2000) -> str:
        """Read a text file in the workspace: `limit` lines, starting at line number `offset`."""
        file = self._inside(path)
        if not file.is_file():
            raise ToolError(f"{path} is not a file.")
        first, text = max(offset, 1), ""
        lines = islice(_lines(file), first - 1, None)
        for number, line in enumerate(lines, first):
            if number - first >= limit or (text and len(text + line) > MOST_RESULT_CHARACTERS - 99):
                return f"{text}[The file goes on: read again with offset={number}.]"
            text += line
        return text

    def list_files(self, path: str = ".") -> str:
        """List a folder in the workspace. Folders end in a slash."""
        folder = self._inside(path)
        if not folder.is_dir():
            raise ToolError(f"{path} is not a folder.")
        entries = filter(self._allowed, sorted(folder.iterdir()))
        return _listing((entry.name + "/" * entry.is_dir() for entry in entries), "It is empty.")

    def glob(self, pattern: str, path: str = ".") -> str:
        """Find the files under `path` that match a pattern such as `**/*.md`."""
        folder, parts = self._inside(path), Path(pattern).parts
        found = (f for f in self._walk(folder) if _matches(f.relative_to(folder).parts, parts))
        return _listing(map(self._shown, found), "No files match.")

    def grep(self, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
        """Find the lines that match a regular expression, in a file or under a folder."""
        try:
            wanted = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
            return _listing(self._search(wanted, self._inside(path)), "No lines match.")
        except regex.error as error:
            raise ToolError(f"Invalid pattern: {error}.") from None
        except TimeoutError:
            raise ToolError("The search took too long: narrow the pattern or the path.") from None

    def _search(self, wanted: "regex.Pattern[str]", start: Path) -> Iterator[str]:
        deadline = time.monotonic() + _SEARCH_SECONDS
        for file in self._walk(start):
            try:
                for number, line in enumerate(_lines(file), 1):
                    if (seconds_left := deadline - time.monotonic()) <= 0:
                        raise TimeoutError
                    if wanted.search(line, timeout=seconds_left):
                        yield f"{self._shown(file)}:{number}: {line.rstrip()[:500]}"
            except (ToolError, PermissionError):
                continue

    def _walk(self, start: Path) -> Iterator[Path]:
        if not start.exists():
            raise ToolError(f"{self._shown(start)} does not exist.")
        if start.is_file():
            yield start
        for parent, folders, names in os.walk(start):
            searched = (name for name in folders if name not in NOT_SEARCHED)
            folders[:] = sorted(name for name in searched if self._allowed(Path(parent, name)))
            files = (Path(parent, name) for name in sorted(names))
            yield from (file for file in files if file.is_file() and self._allowed(file))

    def _inside(self, path: str) -> Path:
        if not self._allowed(self._root / path):
            raise ToolError(f"{path} is outside the workspace, or private to it.")
        return (self._root / path).resolve()

    def _allowed(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return not real.is_relative_to(self._data) and any(
            PRIVATE.isdisjoint(part.lower() for part in real.relative_to(root).parts)
            for root in self._roots
            if real.is_relative_to(root)
        )

    def _shown(self, path: Path) -> str:
        return path.relative_to(next(filter(path.is_relative_to, self._roots))).as_posix()


def _lines(file: Path) -> Iterator[str]:
    """A line too long for one result comes in pieces."""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        while line := stream.readline(MOST_RESULT_CHARACTERS // 2):
            if "\0" in line:
                raise ToolError(f"{file.name} is not a text file.")
            yield line


def _matches(names: tuple[str, ...], patterns: tuple[str, ...]) -> bool:
    reached = {0}
    for pattern in patterns:
        if pattern == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], pattern)}
    return len(names) in reached


def _listing(lines: Iterator[str], if_none: str) -> str:
    shown = list(islice(lines, _MOST_LINES + 1))
    if len(shown) > _MOST_LINES:
        shown[-1] = f"[There are more than these {_MOST_LINES}.]"
    return "\n".join(shown) or if_none
