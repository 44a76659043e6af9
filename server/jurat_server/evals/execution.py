"""Runs a prepared eval, saving it as it goes."""

import asyncio
import shutil
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, dataclass, replace
from typing import cast

from jurat.errors import JuratError
from jurat_collector.queries.detail import TraceContent
from jurat_collector.queries.usage import Usage
from jurat_evals.records import Progress, RunFacts, Side, Slot, Trial
from jurat_evals.reports.report import Report
from jurat_evals.running.observer import Observer
from jurat_evals.running.pacing import Purse, Throttle
from jurat_evals.running.protocol import Setup
from jurat_evals.running.runner import Runner
from jurat_evals.running.target import Target
from jurat_judge import Judgement
from jurat_runtime.outbox import Outbox
from jurat_server.client import Api
from jurat_server.evals import history
from jurat_server.evals.options import EvalOptions
from jurat_server.evals.preparation import Prepared
from jurat_server.evals.sides import Runnable
from jurat_server.settings import Places
from jurat_server.state.state import State

_SAVE_SECONDS = 0.2


class ApiTraces:
    def __init__(self, api: Api, outbox: Outbox) -> None:
        self.url = api.url
        self._api = api
        self._outbox = outbox

    def contents(self, trace_ids: Sequence[str]) -> list[TraceContent]:
        self._outbox.deliver(self._api.send_otlp)
        found = self._api.get("contents", trace_id=list(trace_ids))
        return [TraceContent.model_validate(content) for content in found]

    def store_judgements(self, judged: Mapping[str, tuple[str, Judgement]]) -> None:
        body = [
            {"trace_id": trace_id, "fingerprint": fingerprint, "judgement": asdict(judgement)}
            for trace_id, (fingerprint, judgement) in judged.items()
        ]
        self._api.request("PUT", "/api/v1/judgements", json=body)

    def usage(self, run_id: str) -> Usage:
        self._outbox.deliver(self._api.send_otlp)
        return Usage.model_validate(self._api.get("usage", eval_run=run_id)["total"])


@dataclass
class Execution:
    places: Places
    state: State
    traces: ApiTraces
    options: EvalOptions
    prepared: Prepared
    purse: Purse

    def __post_init__(self) -> None:
        self.problem: JuratError | None = None
        self._runs = self.state.eval_runs
        self._facts = replace(self.prepared.facts, status="running", problem="")
        self._trials = {trial.slot: trial for trial in self._runs.trials(self._facts.id)}
        self._unsaved: dict[Slot, Trial] = {}
        self._runner: Runner | None = None

    def check(self) -> None:
        """Raises if the agent does not load."""

        async def load() -> None:
            async with AsyncExitStack() as stack:
                await self._started(stack, lambda: None)

        asyncio.run(load())

    def run(self, tell: Callable[[str], None], show: Callable[[Progress], None]) -> Report:
        """Raises only if it could not start. If it was cut short, its report says so."""
        folder = self._runs.folder_of(self._facts.id)
        with self._runs.claimed(self._facts.id):
            try:
                asyncio.run(self._run(tell, show))
                self._facts = replace(self._facts, status="finished")
            except (KeyboardInterrupt, asyncio.CancelledError):
                self._facts = replace(self._facts, status="interrupted")
            except JuratError as problem:
                self._facts = replace(self._facts, status="stopped", problem=str(problem))
                self.problem = problem
            if not self._runner:
                raise self.problem or KeyboardInterrupt
            report = self._conclude(self._runner.progress)
        if report.outcome != "could_not_measure":
            shutil.rmtree(folder, ignore_errors=True)
        return report

    async def _run(self, tell: Callable[[str], None], show: Callable[[Progress], None]) -> None:
        options, plan, task = self.options, self.prepared.plan, asyncio.current_task()
        cancel = cast(asyncio.Task[None], task).cancel
        with suppress(NotImplementedError):
            # CI systems end a job with SIGTERM.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, cancel)
        throttle, sides = Throttle(options.concurrency), self.prepared.sides
        async with AsyncExitStack() as stack:
            targets = await self._started(stack, throttle.slow_down)
            for note in await targets["candidate"].ready():
                tell(note)
            is_remote = any(side.agent.url for side in sides.values())
            self.purse.begin_run(self._spent()[0] if self._trials else 0)
            self._runner = runner = Runner(
                self._facts.id,
                plan,
                self._trials,
                targets,
                throttle,
                self.purse,
                Observer(self.traces, options.span_wait_seconds if is_remote else 0),
                self.prepared.scorer,
                lambda trial: self._unsaved.update({trial.slot: trial}),
            )
            self._runs.begin(
                self._facts, plan, replace(options, agent=plan.agent, batch=self.prepared.batch)
            )
            running = asyncio.create_task(runner.run())
            try:
                while not (await asyncio.wait([running], timeout=_SAVE_SECONDS))[0]:
                    show(runner.progress)
                    if self._save(replace(self._facts, progress=runner.progress)):
                        cancel()
            finally:
                running.cancel()
                await asyncio.wait([running])
            running.result()

    async def _started(
        self, stack: AsyncExitStack, on_busy: Callable[[], None]
    ) -> dict[Side, Target]:
        targets = {
            side: await stack.enter_async_context(Target(self._setup(runnable), on_busy))
            for side, runnable in self.prepared.sides.items()
        }
        for target in targets.values():
            await target.ready()
        return targets

    def _save(self, facts: RunFacts) -> bool:
        done, self._unsaved = self._unsaved, {}
        return self._runs.save(facts, done.values())

    def _conclude(self, progress: Progress) -> Report:
        facts = replace(self._facts, progress=progress)
        self._save(replace(facts, status="running"))
        # The collector also has the trials that were cancelled. If it is gone, our own sum stands.
        with suppress(JuratError):
            spent, is_lower_bound = self._spent()
            progress = replace(progress, spent_usd=spent)
            facts = replace(facts, progress=progress, cost_is_lower_bound=is_lower_bound)
        report = history.report_of(self.state, facts, self.prepared.plan, [*self._trials.values()])
        self._runs.save(facts, [], history.summary_of(report))
        return report

    def _spent(self) -> tuple[float, bool]:
        """And whether that is only a lower bound."""
        usage = self.traces.usage(self._facts.id)
        judging = sum(trial.judge_cost_usd for trial in self._trials.values())
        is_unknown = any(t.is_scored and t.steps is None for t in self._trials.values())
        return usage.cost_usd + judging, usage.cost_is_lower_bound or is_unknown

    def _setup(self, runnable: Runnable) -> Setup:
        options, folder = self.options, self._runs.folder_of(self._facts.id).resolve()
        origin = self.places.workspace.resolve()
        origin_top, code_top = runnable.tops or (origin, runnable.code)
        return Setup(
            agent=runnable.agent.name,
            version=runnable.subject.version,
            digest=runnable.digest,
            code=str(runnable.code),
            files=str(runnable.files),
            origin=str(origin),
            origin_top=str(origin_top),
            code_top=str(code_top),
            data=str(self.places.data.resolve()),
            collector=self.traces.url,
            suite=self.prepared.plan.suite,
            project=options.project,
            timeout_seconds=options.timeout_seconds,
            confine_tools=not options.trust_tools,
            recordings=str(folder) if options.frozen else "",
            url=runnable.url,
        )
