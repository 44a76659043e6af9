"""Judges finished traces in the background, newest first."""

import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial

from jurat.errors import JuratError, UnavailableError
from jurat_collector.collector import Collector
from jurat_collector.queries import detail
from jurat_collector.settling.settle import Content
from jurat_collector.store import judgements
from jurat_collector.store.connection import Store
from jurat_judge import Judge, Judgement
from jurat_judge.local import download
from jurat_server.settings import Judging

logger = logging.getLogger(__name__)

_TRACES_A_TURN = 40
_PAUSE_SECONDS = 0.5
_QUIET_SECONDS = 10
_RETRY_SECONDS = 120
_CLOSING_SECONDS = 15
# Bytes of requests a second, above which the collector needs the processor for itself.
_BUSY_BYTES = 2 * 1024 * 1024


def judged(judge: Judge, content: Content) -> Judgement:
    return judge.check(
        content.answer or "",
        content.evidence,
        question=content.question,
        instructions=content.instructions,
        evidence_is_partial=content.evidence_is_partial,
    )


class _ClosingError(Exception):
    pass


class BackgroundJudge:
    """It keeps no state: what is waiting is whatever has no judgement in the store."""

    def __init__(self, collector: Collector, judge: Judge, settings: Judging) -> None:
        self.problem = ""
        self.version = judge.backend.name
        self._collector = collector
        self._judge = judge
        self._settings = settings
        self._woken = threading.Event()
        self._closing = threading.Event()
        self._store_in_use = threading.Lock()
        self._workers: list[threading.Thread] = []
        threading.Thread(target=self._run, name="jurat-judge", daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """A download or a slow reply is not waited for. Its trace is judged at the next start."""
        self._closing.set()
        self._woken.set()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for worker in self._workers:
            worker.join(deadline - time.monotonic())
        with self._store_in_use:
            pass

    def _run(self) -> None:
        if sys.platform == "linux":
            # Here a priority belongs to one thread, and to the threads that it starts.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        while not self._closing.is_set():
            try:
                if self._settings.backend == "local":
                    download.model_folder()
                with suppress(_ClosingError):
                    self._judge_as_they_come()
            except Exception as error:
                known = isinstance(error, JuratError)
                problem = str(error) if known else f"Judging failed, and will resume: {error}"
                if problem != self.problem:
                    logger.error(problem)
                self.problem = problem
                self._closing.wait(_RETRY_SECONDS if known else _QUIET_SECONDS)

    def _judge_as_they_come(self) -> None:
        while True:
            self._woken.clear()
            self._give_way()
            now, sample = time.time_ns(), self._settings.sample
            with self._store() as store:
                waiting = partial(
                    judgements.waiting, store, sample, now - _QUIET_SECONDS * 10**9, _TRACES_A_TURN
                )
                # Failures go last, so that one which keeps failing holds up no other.
                due = waiting() or waiting(retry_before_ns=now - _RETRY_SECONDS * 10**9)
                unfinished = not due and judgements.backlog(store, sample)
            if due:
                self._judge_all(deque(due))
            else:
                self._woken.wait(_QUIET_SECONDS / 2 if unfinished else None)
            self.problem = ""

    def _give_way(self) -> None:
        """The pause also lets spans that were sent together with a root arrive first."""
        backlog = self._collector.intake.backlog
        while True:
            before = backlog.taken
            if self._closing.wait(_PAUSE_SECONDS) or (
                backlog.taken - before < _BUSY_BYTES * _PAUSE_SECONDS and not backlog.saturated
            ):
                return

    def _judge_all(self, due: deque[tuple[str, int]]) -> None:
        failures: list[Exception] = []
        backlog = self._collector.intake.backlog
        taken, started = backlog.taken, time.monotonic()

        def is_calm() -> bool:
            return backlog.taken - taken < _BUSY_BYTES * max(time.monotonic() - started, 1)

        def work() -> None:
            while not failures and is_calm():
                try:
                    trace_id, fingerprint = due.popleft()
                except IndexError:
                    return
                try:
                    self._judge_trace(trace_id, fingerprint)
                except Exception as error:
                    failures.append(error)

        count = min(self._judge.backend.concurrency, len(due))
        workers = [threading.Thread(target=work, daemon=True) for _ in range(count)]
        for worker in workers:
            worker.start()
        self._workers = workers
        for worker in workers:
            worker.join()
        if failures:
            raise failures[0]

    def _judge_trace(self, trace_id: str, fingerprint: int) -> None:
        with self._store() as store:
            # Someone may have had it judged since it was listed.
            earlier = judgements.read(store, trace_id, fingerprint)
            if earlier and not earlier["worth_retrying"]:
                return
            content = detail.content(store, trace_id)
        judgement = judged(self._judge, content)
        with self._store() as store:
            judgements.write(store, trace_id, fingerprint, asdict(judgement))
        if judgement.worth_retrying:
            raise UnavailableError(f"Judging is paused, and will resume: {judgement.reason}")

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with self._store_in_use:
            if self._closing.is_set():
                raise _ClosingError
            yield self._collector.store
