"""Keeps a trial's tools from changing the workspace or running commands.

It guards against accident and is no sandbox: Python's audit hook does not see native code.
"""

import os
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from jurat_runtime.tools.function_tool import Tool

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_COMMANDS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"})
# Each event that changes files, and which of its arguments are the paths that it changes.
_CHANGES = {
    **dict.fromkeys(["open", "os.remove", "os.rmdir", "os.mkdir", "shutil.rmtree"], (0,)),
    **dict.fromkeys(["os.truncate", "os.chmod", "os.chown", "os.utime"], (0,)),
    **dict.fromkeys(["os.link", "os.symlink"], (1,)),
    "os.rename": (0, 1),
}
_WAY_OUT = "unless the eval is run with --trust-tools"

_confined = ContextVar("jurat.confined", default=False)


def refusal(event: str, arguments: Sequence[Any], folders: Sequence[Path]) -> str | None:
    if event in _COMMANDS:
        return f"A trial cannot run commands, {_WAY_OUT}."
    if event == "open" and not arguments[2] & _WRITING:
        return None
    for position in _CHANGES.get(event, ()):
        if not isinstance(arguments[position], int):
            path = Path(os.path.realpath(os.fsdecode(arguments[position])))
            is_no_change = event == "os.mkdir" and path.is_dir()
            if any(map(path.is_relative_to, folders)) and not is_no_change:
                return f"A trial cannot change {path.name}, {_WAY_OUT}."
    return None


def guard(folders: Sequence[Path]) -> None:
    """For the rest of the process's life, inside the calls of a ConfinedTool."""
    real = [folder.resolve() for folder in folders]

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if _confined.get() and (reason := refusal(event, arguments, real)):
            raise PermissionError(reason)

    sys.addaudithook(audit)


class ConfinedTool:
    def __init__(self, tool: Tool) -> None:
        self.definition = tool.definition
        self._tool = tool

    async def call(self, given: object) -> str:
        token = _confined.set(True)
        try:
            return await self._tool.call(given)
        finally:
            _confined.reset(token)
