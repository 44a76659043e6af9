"""Runs the trials that a plan still needs, and keeps each result as it comes."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from jurat import trial_ids
from jurat.errors import JuratError, UnavailableError, UsageError
from jurat.figures import dollars
from jurat_collector.queries.detail import TraceContent
from jurat_evals.records import Plan, Progress, Side, Slot, Trial, TrialState
from jurat_evals.results import Results
from jurat_evals.running.observer import Observer
from jurat_evals.running.pacing import Purse, Throttle
from jurat_evals.running.protocol import Reply, Request
from jurat_evals.running.scoring import Scorer
from jurat_evals.running.target import Target

# With no trial answered in this long, a rate limit is an outage.
_BUSY_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 8
_OUTAGE_ATTEMPTS = 2
_OUTAGE_FAILURES_IN_A_ROW = 10


@dataclass
class _Bill:
    dollars: float = 0.0


@dataclass
class Runner:
    run_id: str
    plan: Plan
    # Those that an earlier sitting left, to which this one's are added.
    trials: dict[Slot, Trial]
    targets: Mapping[Side, Target]
    throttle: Throttle
    purse: Purse
    observer: Observer
    scorer: Scorer
    keep: Callable[[Trial], None]

    def __post_init__(self) -> None:
        self._cases = {case.id: case for case in self.plan.cases}
        self._planned = self.plan.size
        self._done = self._missing = self._failures_in_a_row = 0
        self._answered_at = time.monotonic()
        self._halt: JuratError | None = None
        judges = filter(None, [self.scorer.judge, self.scorer.reporter])
        self._judging = ThreadPoolExecutor(max((j.concurrency for j in judges), default=1))

    @property
    def progress(self) -> Progress:
        limit = int(self.throttle.limit)
        return Progress(self._done, self._planned, self._missing, self.purse.spent_here, limit)

    async def run(self) -> None:
        """Raises if the cap or an outage stops it, once the trials under way have been kept."""
        try:
            async with asyncio.TaskGroup() as tasks:
                watching = tasks.create_task(self.observer.watch())
                await self._fill(self._results().first_slots())
                so_far = self._results()
                if not self._halt and not so_far.lacks_planned_trials:
                    self._planned += len(extra := so_far.extra_slots())
                    await self._fill(extra)
                watching.cancel()
            await self.observer.flush()
        except* JuratError as failures:
            raise _first(failures) from None
        finally:
            self._judging.shutdown(wait=False, cancel_futures=True)
        if self._halt:
            raise self._halt

    def _results(self) -> Results:
        return Results(self.plan, self.trials.values())

    async def _fill(self, slots: Iterable[Slot]) -> None:
        due = [s for s in slots if s not in self.trials or not self.trials[s].is_scored]
        self._done = self._planned - len(due)
        async with asyncio.TaskGroup() as tasks:
            for slot in due:
                if not await self.purse.open_trial():
                    self._halt = self._halt or UnavailableError(
                        f"Another trial could pass the cap of {dollars(self.purse.cap or 0)}:"
                        " raise --max-cost."
                    )
                if self._halt:
                    break
                tasks.create_task(self._try(slot))

    async def _try(self, slot: Slot) -> None:
        bill = _Bill()
        try:
            trial = self.trials.get(slot)
            # An answer that is paid for is scored, not asked for again.
            if not trial or not trial.can_be_scored:
                trial = await self._ask(slot, bill)
                if not trial:
                    return
                self._keep(trial)
                content = await self._observed(trial.trace_id, bill) if trial.trace_id else None
            else:
                content = await self.observer.content(trial.trace_id)
            if trial.can_be_scored:
                self._keep(trial := await self._scored(trial, content, bill))
            self._done += 1
            self._missing += trial.state == "missing"
        finally:
            self.purse.close_trial(bill.dollars)

    async def _ask(self, slot: Slot, bill: _Bill) -> Trial | None:
        """None if the run was halted before its turn came."""
        case, attempts, outages = self._cases[slot.case], 0, 0
        while True:
            async with self.throttle.turn():
                if self._halt:
                    return None
                request = Request(trial_ids.new_trace_id(self.run_id), case.id, case.prompt)
                reply = await self.targets[slot.side].attempt(request)
                self._take_note(reply)
            attempts, outages = attempts + 1, outages + (reply.ending == "unavailable")
            if reply.ending == "lost":
                continue
            if not reply.has_trace:
                state: TrialState = "failed" if reply.ending == "failed" else "missing"
                return Trial(slot, state, reason=reply.problem)
            if reply.ending in ("answered", "failed"):
                return Trial(slot, "answered", reply.trace_id, reply.answer, reply.problem)
            if self._halt or reply.ending == "timed_out" or outages == _OUTAGE_ATTEMPTS:
                return Trial(slot, "missing", reply.trace_id, reason=reply.problem)
            pause = min(0.25 * 2 ** min(attempts, 10), _LONGEST_PAUSE_SECONDS)
            await asyncio.gather(
                self._observed(reply.trace_id, bill),
                asyncio.sleep(random.uniform(pause / 2, pause)),
            )

    def _take_note(self, reply: Reply) -> None:
        if reply.ending in ("answered", "failed"):
            self._failures_in_a_row, self._answered_at = 0, time.monotonic()
            self.throttle.speed_up()
        elif reply.ending == "misconfigured":
            self._halt = self._halt or UsageError(reply.problem)
        elif reply.ending == "busy":
            self.throttle.slow_down()
            if time.monotonic() - self._answered_at > _BUSY_SECONDS:
                self._halt = self._halt or UnavailableError(reply.problem)
        elif reply.ending != "lost":
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _OUTAGE_FAILURES_IN_A_ROW:
                self._halt = self._halt or UnavailableError(reply.problem)

    async def _observed(self, trace_id: str, bill: _Bill) -> TraceContent | None:
        if content := await self.observer.content(trace_id):
            bill.dollars += content.usage.cost_usd
            if self.purse.cap is not None and (flaw := _unknown_cost(content)):
                self._halt = self._halt or UsageError(f"--max-cost cannot be held, as {flaw}.")
        return content

    async def _scored(self, trial: Trial, content: TraceContent | None, bill: _Bill) -> Trial:
        if not content:
            return Trial(trial.slot, "missing", reason="Its trace did not reach the collector.")
        case = self._cases[trial.slot.case]
        if self.scorer.needs_a_judge(case, content):
            scored, judgement = await asyncio.wrap_future(
                self._judging.submit(self.scorer.score, case, trial, content)
            )
        else:
            scored, judgement = self.scorer.score(case, trial, content)
        bill.dollars += scored.judge_cost_usd - trial.judge_cost_usd
        if judgement:
            self.observer.keep(content, judgement)
        return scored

    def _keep(self, trial: Trial) -> None:
        if earlier := self.trials.get(trial.slot):
            trial = replace(trial, judge_cost_usd=max(trial.judge_cost_usd, earlier.judge_cost_usd))
        self.trials[trial.slot] = trial
        self.keep(trial)


def _unknown_cost(content: TraceContent) -> str:
    if content.usage.unpriced_calls:
        return f"{', '.join(content.models)} has no price: add it to .agents/prices.yaml"
    if content.status == "ok" and not content.usage.input_tokens:
        return "the agent reports no token counts: have it send its spans, or leave the cap out"
    return ""


def _first(failures: BaseExceptionGroup[JuratError]) -> JuratError:
    first = failures.exceptions[0]
    return _first(first) if isinstance(first, BaseExceptionGroup) else first
