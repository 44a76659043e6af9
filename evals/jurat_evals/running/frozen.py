"""Gives equal tool calls equal results, on both sides of a diff."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from jurat_runtime.tools.function_tool import Tool, ToolError, failure_text


class FrozenTool:
    """The first call with some arguments runs, and is recorded in a folder that both share."""

    def __init__(self, tool: Tool, folder: Path) -> None:
        self.definition = tool.definition
        self._tool = tool
        self._folder = folder

    async def call(self, given: object) -> str:
        call = json.dumps([self.definition["name"], given], sort_keys=True)
        recording = self._folder / sha256(call.encode()).hexdigest()
        if not recording.exists():
            await self._record(given, recording)
        result, failed = json.loads(recording.read_bytes())
        if failed:
            raise ToolError(result)
        return str(result)

    async def _record(self, given: object, recording: Path) -> None:
        try:
            outcome = await self._tool.call(given), False
        except Exception as error:
            outcome = failure_text(error), True
        draft = recording.with_suffix(f".{os.urandom(6).hex()}")
        draft.write_text(json.dumps(outcome))
        # Unlike a rename, a link lets the first of two calls that ran at once stand.
        with suppress(FileExistsError):
            os.link(draft, recording)
        draft.unlink()
