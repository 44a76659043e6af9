"""Judges finished traces in the background, newest first."""

import logging
import os
import sys
import threading
import time
from dataclasses import asdict

from jurat.errors import UnavailableError
from jurat_collector.queries import detail
from jurat_collector.store import judgements
from jurat_collector.store.connection import Store
from jurat_judge import Judge
from jurat_judge.local import download
from jurat_judge.local.entailment import EntailmentModel

logger = logging.getLogger(__name__)

_TRACES_A_TURN = 20
_PAUSE_SECONDS = 0.5
_QUIET_SECONDS = 10
_RETRY_SECONDS = 120


class BackgroundJudge:
    def __init__(self, store: Store) -> None:
        self.problem = ""
        self._store = store
        self._judge = Judge(EntailmentModel(threads=max(1, (os.cpu_count() or 2) // 2)))
        self._woken = threading.Event()
        self._closing = threading.Event()
        # Held while the store is in use. A download is not waited for at shutdown.
        self._working = threading.Lock()
        threading.Thread(target=self._run, name="jurat-judge", daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closing.set()
        self._woken.set()
        with self._working:
            pass

    def _run(self) -> None:
        if sys.platform == "linux":
            # Here a priority belongs to one thread, and to the threads that it starts.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
        while not self._closing.is_set():
            try:
                download.model_folder()
                self.problem = ""
                self._judge_as_they_come()
            except Exception as error:
                known = isinstance(error, UnavailableError)
                problem = str(error) if known else f"Judging failed, and will resume: {error}"
                if problem != self.problem:
                    logger.error(problem)
                self.problem = problem
                self._closing.wait(_RETRY_SECONDS if known else _QUIET_SECONDS)

    def _judge_as_they_come(self) -> None:
        # The pause lets spans that were sent together with the root arrive first.
        while not self._closing.wait(_PAUSE_SECONDS):
            self._woken.clear()
            with self._working:
                if self._closing.is_set():
                    return
                quiet_since = time.time_ns() - _QUIET_SECONDS * 10**9
                due = judgements.waiting(
                    self._store, quiet_since_ns=quiet_since, limit=_TRACES_A_TURN
                )
                for trace_id, fingerprint in due:
                    if not self._closing.is_set():
                        self._judge_trace(trace_id, fingerprint)
                unfinished = not due and judgements.backlog(self._store)
            if not due:
                self._woken.wait(_QUIET_SECONDS / 2 if unfinished else None)

    def _judge_trace(self, trace_id: str, fingerprint: int) -> None:
        content = detail.content(self._store, trace_id)
        judgement = self._judge.check(content.answer or "", content.evidence)
        judgements.write(self._store, trace_id, fingerprint, {"id": trace_id, **asdict(judgement)})
