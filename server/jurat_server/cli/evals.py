"""`jurat eval` and `jurat diff`."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from jurat.configuration import DEFAULT_ENDPOINT
from jurat.errors import JuratError, UsageError
from jurat.figures import dollars
from jurat_evals.records import Progress
from jurat_evals.reports import formats, layout, terminal
from jurat_evals.reports.report import Report, overall
from jurat_evals.running.pacing import Purse
from jurat_runtime.workspace.prices import load_prices
from jurat_runtime.workspace.source import replace_file
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.data_directory import DataDirectory
from jurat_server.evals.execution import ApiTraces, Execution
from jurat_server.evals.options import EvalOptions
from jurat_server.evals.preparation import prepare, suite_named
from jurat_server.launcher import INTERRUPTED, reporting_errors
from jurat_server.settings import Places
from jurat_server.state.state import State

_EXIT_CODES = {"failed": 1, "regression": 1, "could_not_measure": 3}
_MOST_CASES_SHOWN = 20
_LOG_SECONDS = 5


def run_suite(places: Places, options: EvalOptions, files: Sequence[Path], as_json: bool) -> None:
    for file in files:
        _check_writable(file)
    suite = suite_named(places.workspace, options.suite)
    options = replace(options, suite=str(suite.path.resolve()))
    # A broken price file should stop the run before it has cost anything.
    load_prices(places.workspace)
    for note in suite.notes:
        output.tell(note)
    directory = DataDirectory(places.data)
    state, reports = State(directory), list[Report]()
    problem: JuratError | None = None
    with ExitStack() as stack:
        runs = prepare(places, suite, options, state, stack)
        is_remote = any(side.agent.url for run in runs for side in run.sides.values())
        api = stack.enter_context(connect(places, port=options.port if is_remote else 0))
        traces, purse = ApiTraces(api, directory.outbox), Purse(options.max_cost_usd)
        executions = [Execution(places, state, traces, options, run, purse) for run in runs]
        # So that a broken agent does not stop the command after another has been paid for.
        for execution in executions[1:]:
            execution.check()
        for execution in executions:
            with _progress(execution.prepared.plan.agent) as show:
                reports.append(execution.run(output.tell, show))
            if reports[-1].status != "finished":
                problem = execution.problem
                break
    url = api.url if api.outlives_command else DEFAULT_ENDPOINT
    _report(reports, url, files, as_json)
    if overall(reports) == "could_not_measure":
        output.tell("Its results are kept: add --resume to the same command to go on.")
    if reports[-1].status == "interrupted":
        sys.exit(INTERRUPTED)
    code = _EXIT_CODES.get(overall(reports), 0)
    sys.exit(problem.exit_code if problem and code != 1 else code)


def _check_writable(file: Path) -> None:
    if file.suffix.lower() not in formats.SUFFIXES:
        raise UsageError(f"--report {file} must end in {', '.join(formats.SUFFIXES)}.")
    folder = next(parent for parent in file.absolute().parents if parent.exists())
    if file.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"--report {file} cannot be written: choose another place.")


def _report(reports: list[Report], url: str, files: Sequence[Path], as_json: bool) -> None:
    # The files go first, since whatever reads the terminal may hang up.
    for file in files:
        text = formats.rendered(reports, formats.SUFFIXES[file.suffix.lower()], url)
        replace_file(file, text.encode(errors="replace"))
    if as_json:
        output.result(as_json, formats.fields(reports), "")
    else:
        for report in reports:
            terminal.show(layout.of_run(report, url, _MOST_CASES_SHOWN))
            print()


@contextmanager
def _progress(agent: str) -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    logged_at = time.monotonic() - _LOG_SECONDS + 1
    with output.progress() as bar:
        task = bar.add_task(agent, total=None)

        def show(now: Progress) -> None:
            nonlocal logged_at
            said = (
                f"{agent}: {now.done:,} of {now.planned:,} trials,"
                f" {dollars(now.spent_usd)} so far, {now.concurrency} at once"
            )
            bar.update(task, description=said, completed=now.done, total=now.planned)
            if bar.disable and time.monotonic() > logged_at + _LOG_SECONDS:
                output.tell(said)
                logged_at = time.monotonic()

        yield show


if __name__ == "__main__":
    with reporting_errors():
        asked = TypeAdapter(EvalOptions).validate_json(sys.stdin.read())
        run_suite(Places(Path(sys.argv[1]), Path(sys.argv[2])), asked, [], as_json=True)
