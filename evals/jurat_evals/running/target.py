"""Asks one version of an agent for trials, and outlasts the crashes and hangs of its process."""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict

from jurat.errors import UsageError
from jurat_evals.running.protocol import Notice, Reply, Request, Setup, timed_out

_LONGEST_LINE = 256 * 1024 * 1024
_CLOSING_SECONDS = 5
# The process keeps its own time, unless the agent blocks its event loop.
_GRACE_SECONDS = 3


class _Process:
    def __init__(self, child: asyncio.subprocess.Process, on_busy: Callable[[], None]) -> None:
        self.first_notice = asyncio.Future[Notice]()
        self.waiting: dict[str, asyncio.Future[Reply]] = {}
        # It ends when the process does, with its exit code.
        self.listening = asyncio.create_task(self._listen(on_busy))
        self._child = child

    @classmethod
    async def start(cls, setup: Setup, on_busy: Callable[[], None]) -> "_Process":
        # -P keeps the workspace from standing in for a library that Jurat uses.
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "jurat_evals.running.host"),
            cwd=setup.files,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_LONGEST_LINE,
            # Ctrl-C is the runner's to handle.
            start_new_session=True,
        )
        (process := cls(child, on_busy)).send(setup)
        return process

    def send(self, message: Setup | Request) -> None:
        if self._child.stdin:
            self._child.stdin.write(json.dumps(asdict(message)).encode() + b"\n")

    async def close(self, patience: float) -> None:
        if self._child.stdin:
            self._child.stdin.close()
        await asyncio.wait([self.listening], timeout=patience)
        with suppress(ProcessLookupError):
            self._child.kill()
        await asyncio.wait([self.listening], timeout=_CLOSING_SECONDS)

    async def _listen(self, on_busy: Callable[[], None]) -> int:
        while self._child.stdout and (line := await self._child.stdout.readline()):
            message = json.loads(line)
            if not self.first_notice.done():
                self.first_notice.set_result(Notice(**message))
            elif "trace_id" not in message:
                on_busy()
            elif waiting := self.waiting.get(message["trace_id"]):
                waiting.set_result(Reply(**message))
        code = await self._child.wait()
        if not self.first_notice.done():
            self.first_notice.set_result(Notice(f"The agent's process ended with code {code}."))
        return code


class Target:
    """Once its process has been lost, it runs one trial at a time, so each loss has an owner."""

    def __init__(self, setup: Setup, on_busy: Callable[[], None]) -> None:
        self._setup = setup
        self._on_busy = on_busy
        self._is_fragile = False
        self._alone = asyncio.Lock()

    async def __aenter__(self) -> "Target":
        self._process = await _Process.start(self._setup, self._on_busy)
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self._process.close(_CLOSING_SECONDS)

    async def ready(self) -> list[str]:
        """Returns what the user should be told of the agent's file."""
        notice, setup = await asyncio.shield(self._process.first_notice), self._setup
        place = setup.code if setup.code == setup.origin else f"(version {setup.version})"
        if notice.problem:
            raise UsageError(notice.problem.replace(setup.code, place))
        return [note.replace(setup.code, place) for note in notice.notes]

    async def attempt(self, request: Request) -> Reply:
        async with AsyncExitStack() as stack:
            if is_alone := self._is_fragile or self._process.listening.done():
                await stack.enter_async_context(self._alone)
                await self._revive()
            process, seconds = self._process, self._setup.timeout_seconds
            answer = process.waiting[request.trace_id] = asyncio.Future[Reply]()
            stack.callback(process.waiting.pop, request.trace_id)
            process.send(request)
            either: list[asyncio.Future[Reply] | asyncio.Task[int]] = [answer, process.listening]
            await asyncio.wait(
                either, timeout=seconds + _GRACE_SECONDS, return_when="FIRST_COMPLETED"
            )
            if answer.done():
                return answer.result()
            self._is_fragile, has_crashed = True, process.listening.done()
            await process.close(0)
            if not is_alone:
                return Reply(request.trace_id, "lost", has_trace=False)
            if not has_crashed:
                return timed_out(request.trace_id, seconds, has_trace=False)
            problem = f"The agent ended its process, with code {process.listening.result()}."
            return Reply(request.trace_id, "failed", None, problem, has_trace=False)

    async def _revive(self) -> None:
        self._is_fragile = True
        if self._process.waiting or self._process.listening.done():
            await self._process.close(0)
            self._process = await _Process.start(self._setup, self._on_busy)
            await self.ready()
