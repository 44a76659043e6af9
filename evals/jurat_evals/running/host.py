"""The process in which one version of an agent runs its trials.

Two versions of one Python module cannot share a process, and the user's code may print, exit or
set up tracing of its own.
"""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import asdict, replace
from pathlib import Path
from typing import TextIO

from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

import jurat
from jurat import attributes, claude
from jurat.configuration import ask_sdk_for_content
from jurat.errors import BusyError, JuratError, UnavailableError, UsageError
from jurat_evals.running import confinement
from jurat_evals.running.frozen import FrozenTool
from jurat_evals.running.protocol import Ending, Notice, Reply, Request, Setup, timed_out
from jurat_runtime.loop import AgentLoop
from jurat_runtime.outbox import Outbox
from jurat_runtime.outside import HttpAgent, PythonAgent
from jurat_runtime.runs import Answerer, Run, recorded
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.function_tool import Tool, in_thread
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import load_agent

_trace_id = ContextVar[int]("jurat.trial")
_ENDINGS: dict[type[JuratError], Ending] = {
    BusyError: "busy",
    UnavailableError: "unavailable",
    UsageError: "misconfigured",
}


class _TrialIds(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        return _trace_id.get()


class Host:
    def __init__(self, setup: Setup, say: Callable[[Reply | Notice], None]) -> None:
        self._setup = setup
        self._say = say
        self._code, self._origin = Path(setup.code), Path(setup.origin)
        agent = load_agent(self._code, setup.agent)
        if snapshot.take(self._code, agent).digest != setup.digest:
            raise UsageError(f"{agent.path} changed while the run was starting: try again.")
        self._agent = replace(agent, version=str(setup.version), url=setup.url or agent.url)
        self._recorder = Outbox(Path(setup.data, "outbox")).recorder(setup.project, _TrialIds())
        self.notes = list(agent.notes)
        self._answerer = self._outside() if agent.is_outside else self._loop()

    async def serve(self, requests: TextIO) -> None:
        """Until the runner closes the pipe or dies, which cancels what is still running."""
        tasks = set[asyncio.Task[None]]()
        while line := await asyncio.to_thread(requests.readline):
            tasks.add(task := asyncio.create_task(self._try(Request(**json.loads(line)))))
            task.add_done_callback(tasks.discard)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _try(self, request: Request) -> None:
        _trace_id.set(int(request.trace_id, 16))
        labels = {attributes.EVAL_SUITE: self._setup.suite, attributes.EVAL_CASE: request.case}
        session = f"trial-{request.trace_id[-14:]}"
        try:
            async with asyncio.timeout(self._setup.timeout_seconds) as limit:
                run = await recorded(
                    self._agent,
                    self._answerer,
                    self._recorder,
                    request.prompt,
                    session=session,
                    labels=labels,
                )
            if self._agent.entrypoint:
                await in_thread(jurat.flush)
            reply = Reply(run.trace_id, _ending(run), run.answer, str(run.problem or ""))
        except Exception as error:
            reply = Reply(request.trace_id, "unavailable", None, repr(error))
        # An agent that blocks the event loop runs past the limit without tripping it.
        if asyncio.get_running_loop().time() >= (limit.when() or 0):
            reply = timed_out(request.trace_id, self._setup.timeout_seconds)
        self._say(reply)

    def _loop(self) -> Answerer:
        setup = self._setup
        files = FileTools(Path(setup.files), Path(setup.data), self._origin)
        toolbox = Toolbox(self._agent, self._code, files)
        self.notes += toolbox.notes
        tools: dict[str, Tool] = dict(toolbox.tools)
        if setup.confine_tools:
            confinement.guard([self._code, self._origin])
            tools = {name: confinement.ConfinedTool(tool) for name, tool in tools.items()}
        if setup.recordings:
            tools = {name: FrozenTool(tool, Path(setup.recordings)) for name, tool in tools.items()}
        client = claude.connect(on_busy=lambda: self._say(Notice()))
        return AgentLoop(self._agent, tools, client, self._recorder)

    def _outside(self) -> Answerer:
        if self._agent.url:
            return HttpAgent(self._agent)
        os.environ["JURAT_ENDPOINT"] = self._setup.collector
        ask_sdk_for_content()
        answerer = PythonAgent(self._agent, self._code)
        # After the import, so that it joins a tracer provider which the app has set up.
        jurat.configure(project=self._setup.project)
        return answerer


def _ending(run: Run) -> Ending:
    kinds = (ending for kind, ending in _ENDINGS.items() if isinstance(run.problem, kind))
    return next(kinds, "failed" if run.problem else "answered")


def _import_from(code: Path, origin: Path) -> None:
    """An editable install points at the working copy, which is not this version."""
    for index, entry in enumerate(sys.path):
        folder = Path(entry).resolve()
        if folder.is_relative_to(origin) and not folder.is_relative_to(Path(sys.prefix).resolve()):
            sys.path[index] = str(code / folder.relative_to(origin))


def _prefer_to_installed(workspace: Path) -> None:
    """A copy of the project in site-packages would be the same on both sides."""
    installed = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
    at = next(installed, len(sys.path))
    sys.path[at:at] = [str((workspace / root).resolve()) for root in snapshot.IMPORT_ROOTS]


def _check_imports(code: Path, origin: Path) -> None:
    """Some installs redirect imports in ways that the path does not show."""
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "/")
        if file.is_relative_to(origin) and not name.startswith(("jurat", "__")):
            twin = code / file.relative_to(origin)
            if twin.is_file() and twin.read_bytes() != file.read_bytes():
                raise UsageError(
                    f"Python imports `{name}` from the working copy, so the other version cannot"
                    " run its own: uninstall that package, and Jurat imports it from the workspace."
                )


def main() -> None:
    # The pipes move out of the way of the user's code, whose prints go to standard error.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True

    def say(message: Reply | Notice) -> None:
        with suppress(BrokenPipeError):
            replies.write(json.dumps(asdict(message)) + "\n")

    setup = Setup(**json.loads(requests.readline()))
    code, origin = Path(setup.code_top), Path(setup.origin_top)

    try:
        _import_from(code, origin)
        _prefer_to_installed(Path(setup.code))
        host = Host(setup, say)
        if code != origin:
            _check_imports(code, origin)
    except JuratError as error:
        say(Notice(str(error)))
    else:
        say(Notice(notes=host.notes))
        asyncio.run(host.serve(requests))
    jurat.flush()
    sys.stdout.flush()
    # The user's threads must not keep it alive.
    os._exit(0)


if __name__ == "__main__":
    main()
