"""The running parts that the routes and the receivers share."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from jurat.errors import MissingError
from jurat_collector.collector import Collector
from jurat_collector.otlp.errors import RefusalError
from jurat_collector.otlp.export_request import ExportRequest
from jurat_collector.queries.filters import TraceFilter
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Row
from jurat_runtime.workspace.prices import load_prices
from jurat_server.data_directory import DataDirectory
from jurat_server.evals.launcher import Launcher
from jurat_server.judges import Judges
from jurat_server.judging import BackgroundJudge
from jurat_server.settings import Places, Serving
from jurat_server.state.state import State

_OUTBOX_SECONDS = 1.0
_CATCH_UP_SECONDS = 2.0
_READING_SECONDS = 20.0


class Service:
    def __init__(self, places: Places, serving: Serving, directory: DataDirectory) -> None:
        self.places = places
        self.directory = directory
        self.judges = Judges(places, serving.judging)
        # A missing key stops the server before it has opened anything.
        judge = self.judges.of(serving.judging.backend) if serving.judging.backend else None
        self.state = State(directory)
        self.launcher = Launcher(places, serving, self.state.eval_runs)
        # Held while a workspace file is checked and written.
        self.editing = threading.Lock()
        self.collector = Collector(places.data, load_prices(places.workspace))
        self.store = self.collector.store
        self.judge: BackgroundJudge | None = None
        if judge:
            self.judge = BackgroundJudge(self.collector, judge, serving.judging)
            self.collector.settler.on_settled = self.judge.wake

    @asynccontextmanager
    async def emptying_outbox(self) -> AsyncIterator[None]:
        """Shows a run's steps while it goes on, and those of a run that crashed."""
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()

        def send(body: bytes) -> None:
            asyncio.run_coroutine_threadsafe(self._take(body), loop).result()

        async def keep_emptying() -> None:
            while not stopping.is_set():
                with suppress(RefusalError, OSError):
                    await asyncio.to_thread(self.directory.outbox.deliver, send)
                with suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), _OUTBOX_SECONDS)

        task = asyncio.create_task(keep_emptying())
        try:
            yield
        finally:
            stopping.set()
            await task

    def catch_up(self) -> None:
        """Whoever asks for a trace by its id has probably just sent it."""
        self.collector.settler.catch_up(_CATCH_UP_SECONDS)

    def catch_up_for(self, wanted: TraceFilter) -> None:
        if wanted.trace_id or wanted.eval_run:
            self.catch_up()
        if wanted.q or wanted.tool:
            self.collector.settler.unread_traces(_READING_SECONDS)

    def stored_trace(self, trace_id: str, *columns: str) -> Row:
        self.catch_up()
        if row := trace_table.newest(self.store, trace_id, ", ".join(columns)):
            return row
        raise MissingError(f"There is no trace {trace_id}.")

    def close(self) -> None:
        if self.judge:
            self.judge.close()
        self.collector.close()
        self.state.engine.dispose()

    async def _take(self, body: bytes) -> None:
        intake = self.collector.intake
        async with intake.backlog.claim() as claim:
            await intake.take(ExportRequest("traces", body), claim)
