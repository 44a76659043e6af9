"""Keeps eval runs and their trials."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Engine, bindparam, delete, insert, select, update

from jurat.errors import MissingError, UsageError
from jurat_evals.records import Plan, RunFacts, Summary, Trial
from jurat_server.evals.options import EvalOptions
from jurat_server.state.tables import eval_runs as runs
from jurat_server.state.tables import trials

_FACTS, _PLAN = TypeAdapter(RunFacts), TypeAdapter(Plan)
_SUMMARY, _TRIAL = TypeAdapter(Summary), TypeAdapter(Trial)
_OPTIONS = TypeAdapter(EvalOptions)
_KEY = ("run", "case_id", "side", "number")


@dataclass(frozen=True)
class ListedRun(RunFacts):
    # None until it has finished.
    summary: Summary | None = None

    @property
    def facts(self) -> RunFacts:
        return RunFacts(**{field.name: getattr(self, field.name) for field in fields(RunFacts)})


class EvalRuns:
    def __init__(self, engine: Engine, data: Path) -> None:
        self._engine = engine
        self._folder = data / "evals"

    def folder_of(self, run_id: str) -> Path:
        """For what a run needs until it has finished."""
        (folder := self._folder / run_id).mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def claimed(self, run_id: str) -> Iterator[None]:
        """A run is alive for as long as some process holds this, however that process ends."""
        try:
            lock = FileLock(self.folder_of(run_id) / "lock").acquire(timeout=1)
        except Timeout:
            raise UsageError(f"Run {run_id} is still running.") from None
        with lock:
            yield

    def begin(self, facts: RunFacts, plan: Plan, options: EvalOptions) -> None:
        values: dict[str, object] = {
            "stop_requested": False,
            "facts": _FACTS.dump_json(facts).decode(),
        }
        values |= {"summary": None, "options": _OPTIONS.dump_json(options).decode()}
        with self._engine.begin() as connection:
            if not connection.execute(update(runs).where(runs.c.id == facts.id), values).rowcount:
                named = {"id": facts.id, "suite": facts.suite, "agent": facts.agent}
                rest = {
                    "started": facts.started.timestamp(),
                    "plan": _PLAN.dump_json(plan).decode(),
                }
                connection.execute(insert(runs), values | named | rest)

    def save(
        self, facts: RunFacts, done: Collection[Trial], summary: Summary | None = None
    ) -> bool:
        """Returns whether someone has asked for the run to stop."""
        rows = [
            dict(zip(_KEY, (facts.id, *trial.slot), strict=True))
            | {"trial": _TRIAL.dump_json(trial).decode()}
            for trial in done
        ]
        this = runs.c.id == facts.id
        values = {
            "facts": _FACTS.dump_json(facts).decode(),
            "summary": summary and _SUMMARY.dump_json(summary).decode(),
        }
        with self._engine.begin() as connection:
            connection.execute(update(runs).where(this), values)
            if rows:
                same_slot = (trials.c[key] == bindparam(key) for key in _KEY)
                connection.execute(delete(trials).where(*same_slot), rows)
                connection.execute(insert(trials), rows)
            return bool(connection.scalar(select(runs.c.stop_requested).where(this)))

    def request_stop(self, run_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(update(runs).where(runs.c.id == run_id), {"stop_requested": True})

    def newest(self, suite: str = "", agent: str = "", limit: int = 100) -> list[ListedRun]:
        wanted = [runs.c[key] == name for key, name in (("suite", suite), ("agent", agent)) if name]
        return self._listed(wanted, limit)

    def get(self, run_id: str) -> ListedRun:
        if found := self._listed([runs.c.id == run_id], 1):
            return found[0]
        raise MissingError(f"There is no run {run_id}.")

    def plan(self, run_id: str) -> Plan:
        return _PLAN.validate_json(self._column("plan", run_id))

    def options(self, run_id: str) -> EvalOptions:
        return _OPTIONS.validate_json(self._column("options", run_id))

    def trials(self, run_id: str) -> list[Trial]:
        with self._engine.connect() as connection:
            stored = connection.scalars(select(trials.c.trial).where(trials.c.run == run_id))
            return [_TRIAL.validate_json(trial) for trial in stored]

    def _listed(self, wanted: list[ColumnElement[bool]], limit: int) -> list[ListedRun]:
        query = select(runs.c.facts, runs.c.summary).where(*wanted)
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc()).limit(limit)).all()
        listed = []
        for stored, summary in rows:
            facts = _FACTS.validate_json(stored)
            if facts.status == "running" and not self._is_alive(facts.id):
                facts = self._last_word(facts)
            listed.append(
                ListedRun(**vars(facts), summary=summary and _SUMMARY.validate_json(summary))
            )
        return listed

    def _last_word(self, facts: RunFacts) -> RunFacts:
        """It may have ended in good order since it was read."""
        facts = _FACTS.validate_json(self._column("facts", facts.id))
        return replace(facts, status="interrupted") if facts.status == "running" else facts

    def _column(self, name: str, run_id: str) -> str:
        with self._engine.connect() as connection:
            return str(connection.scalar(select(runs.c[name]).where(runs.c.id == run_id)))

    def _is_alive(self, run_id: str) -> bool:
        try:
            with FileLock(self.folder_of(run_id) / "lock").acquire(timeout=0):
                return False
        except Timeout:
            return True
