"""Runs an eval that the API was asked for, as the command that a user would type.

So a run is the same from a page as from a terminal, and the user's code never enters the server.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, replace

from jurat import trial_ids
from jurat.errors import MissingError, UnavailableError, UsageError
from jurat_server.evals.options import EvalOptions
from jurat_server.settings import Places, Serving
from jurat_server.state.eval_runs import EvalRuns

_MOST_AT_ONCE = 4
_STARTING_SECONDS = 120
_CLOSING_SECONDS = 15


class Launcher:
    def __init__(self, places: Places, serving: Serving, runs: EvalRuns) -> None:
        self._places = places
        self._serving = serving
        self._runs = runs
        self._started: list[subprocess.Popen[bytes]] = []

    def start(self, options: EvalOptions) -> str:
        """Returns the run's id once it is under way."""
        self._started = [process for process in self._started if process.poll() is None]
        if len(self._started) >= _MOST_AT_ONCE:
            raise UnavailableError(f"{_MOST_AT_ONCE} runs are under way: wait for one to end.")
        options = replace(options, run_id=options.run_id or trial_ids.new_run_id())
        if scripted := self._serving.scripted_environment:
            # A scripted judge would be no judge.
            options = replace(options, judge=self._serving.judging.backend or "off")
        places = str(self._places.workspace.resolve()), str(self._places.data.resolve())
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as asked:
            asked.write(json.dumps(asdict(options)).encode())
            asked.seek(0)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "jurat_server.cli.evals", *places],
                stdin=asked,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=os.environ | scripted,
                start_new_session=True,
            )
            self._started.append(process)
            deadline = time.monotonic() + _STARTING_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(MissingError):
                    if self._runs.get(options.run_id).status == "running":
                        return options.run_id
                time.sleep(0.05)
            process.terminate()
            if process.wait() != UsageError.exit_code:
                with suppress(MissingError):
                    return self._runs.get(options.run_id).id
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()
            raise UsageError(said[-1] if said else "The run did not start.")

    def close(self) -> None:
        """They are kept as interrupted, and can be resumed."""
        for process in self._started:
            process.terminate()
        for process in self._started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_CLOSING_SECONDS)
