"""Starts an agent's process, and asks it for trials."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

from jurat.errors import UnavailableError, UsageError
from jurat_evals.running.protocol import Notice, Reply, Request, Setup

_LONGEST_LINE = 256 * 1024 * 1024
_CLOSING_SECONDS = 5


class Target:
    def __init__(self, setup: Setup, on_busy: Callable[[], None]) -> None:
        self._setup = setup
        self._on_busy = on_busy
        self._waiting: dict[str, asyncio.Future[Reply]] = {}
        self._first_notice: asyncio.Future[Notice] = asyncio.Future()
        self._ended = ""

    @asynccontextmanager
    async def started(self) -> AsyncIterator["Target"]:
        # -P keeps the workspace from standing in for a library that Jurat uses.
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "jurat_evals.running.host"),
            cwd=self._setup.files,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_LONGEST_LINE,
            # Ctrl-C is the runner's to handle.
            start_new_session=True,
        )
        listening = asyncio.create_task(self._listen())
        try:
            self._send(self._setup)
            yield self
        finally:
            if process.stdin:
                process.stdin.close()
            await asyncio.wait([listening], timeout=_CLOSING_SECONDS)
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def ready(self) -> list[str]:
        """Returns what the user should be told of the agent's file."""
        notice = await asyncio.shield(self._first_notice)
        if notice.problem:
            raise UsageError(notice.problem.replace(self._setup.code, self._place))
        return [note.replace(self._setup.code, self._place) for note in notice.notes]

    async def attempt(self, request: Request) -> Reply:
        if self._ended:
            raise UnavailableError(self._ended)
        waiting = self._waiting[request.trace_id] = asyncio.Future[Reply]()
        try:
            self._send(request)
            return await waiting
        finally:
            del self._waiting[request.trace_id]

    @property
    def _place(self) -> str:
        setup = self._setup
        return setup.code if setup.code == setup.origin else f"(version {setup.version})"

    def _send(self, message: Setup | Request) -> None:
        if self._process.stdin:
            self._process.stdin.write(json.dumps(asdict(message)).encode() + b"\n")

    async def _listen(self) -> None:
        while self._process.stdout and (line := await self._process.stdout.readline()):
            message = json.loads(line)
            if not self._first_notice.done():
                self._first_notice.set_result(Notice(**message))
            elif "trace_id" not in message:
                self._on_busy()
            elif (waiting := self._waiting.get(message["trace_id"])) and not waiting.done():
                waiting.set_result(Reply(**message))
        self._ended = f"The agent's process ended with code {await self._process.wait()}."
        if not self._first_notice.done():
            self._first_notice.set_result(Notice(self._ended))
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(UnavailableError(self._ended))
