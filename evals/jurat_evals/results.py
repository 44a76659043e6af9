"""What a run's trials so far amount to, and which trials it still needs."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from jurat_evals.records import Outcome, Plan, Side, Slot, Trial
from jurat_evals.statistics import gate
from jurat_evals.statistics.gate import Count, Pair
from jurat_evals.statistics.metrics import Direction
from jurat_evals.suites.cases import Case

CaseOutcome = Literal["passed", "failed", "flaky", "unmeasured", "worse", "better", "same"]

CONFIRMING_TRIALS = 5
CLEAR_MISS = 0.4
_MOST_MISSING = 0.1
_CASE_LEVEL = 0.05 + 1e-9


def count(trials: Iterable[Trial]) -> Count:
    states = [trial.state for trial in trials if trial.is_scored]
    return Count(states.count("passed"), len(states))


class Results:
    def __init__(self, plan: Plan, trials: Iterable[Trial]) -> None:
        self.plan = plan
        self.gated = [case for case in plan.cases if case.scope == "fail"]
        self._trials = defaultdict[tuple[str, Side], list[Trial]](list)
        for trial in sorted(trials, key=lambda trial: trial.slot.number):
            self._trials[trial.slot.case, trial.slot.side].append(trial)

    def trials(self, case: str, side: Side) -> list[Trial]:
        return self._trials[case, side]

    def planned(self, case: str, side: Side) -> list[Trial]:
        """Extra trials go to the cases that looked bad, so no average may include them."""
        return [t for t in self._trials[case, side] if t.slot.number < self.plan.trials]

    def first_slots(self) -> list[Slot]:
        """Shuffled, with a case's two versions side by side, so that drift falls on both alike."""
        shuffler, slots = random.Random(), list[Slot]()
        for number in range(self.plan.trials):
            for case in shuffler.sample(self.plan.cases, len(self.plan.cases)):
                sides = shuffler.sample(list(self.plan.subjects), len(self.plan.subjects))
                slots += [Slot(case.id, side, number) for side in sides]
        return slots

    def extra_slots(self) -> list[Slot]:
        first = self.plan.trials
        if self.plan.is_diff:
            slots = [
                Slot(case, side, number)
                for case in self._suspects
                for side in self.plan.subjects
                for number in range(first, first + gate.FRESH_TRIALS)
            ]
            return random.sample(slots, len(slots))
        doubted = [case for case in self.plan.cases if self._is_doubted(case)]
        numbers = range(first, CONFIRMING_TRIALS)
        return [Slot(case.id, "candidate", number) for case in doubted for number in numbers]

    @cached_property
    def decision(self) -> gate.Decision:
        fresh = {case: self._fresh(case) for case in self._suspects}
        return gate.decide(self._pairs, fresh, self.plan.comparisons)

    @cached_property
    def direction(self) -> Direction | None:
        """Of the pass rate, by the suite test and its mirror."""
        if self.decision.suite_dropped:
            return "worse"
        chance = gate.p_value(pair.swapped() for pair in self._pairs.values())
        return "better" if chance <= gate.SUITE_LEVEL / self.plan.comparisons else None

    @cached_property
    def lacks_planned_trials(self) -> str:
        cases, sides = self.gated or self.plan.cases, list(self.plan.subjects)
        scored = sum(count(self.planned(c.id, side)).trials for c in cases for side in sides)
        wanted = len(cases) * len(sides) * self.plan.trials
        lacking = wanted - scored
        is_too_many = lacking > _MOST_MISSING * wanted
        return f"{lacking:,} of {wanted:,} trials have no result." if is_too_many else ""

    @cached_property
    def gap(self) -> str:
        """Why the run could not measure, if it could not."""
        unmeasured = (case.id for case in self.gated if self.outcome_of(case) == "unmeasured")
        reasons = (f"The case {case} has too few trials with a result." for case in unmeasured)
        base = [t for case in self.plan.cases for t in self.trials(case.id, "base") if t.is_scored]
        if base and all(trial.answer is None for trial in base):
            return "The base gave no answer at all, so there is nothing to compare with."
        return self.lacks_planned_trials or next(reasons, "")

    @property
    def outcome(self) -> Outcome:
        if self.gap:
            return "could_not_measure"
        if self.plan.is_diff:
            return "regression" if self.decision.is_regression else "no_regression"
        return "failed" if "failed" in map(self.outcome_of, self.gated) else "passed"

    def outcome_of(self, case: Case) -> CaseOutcome:
        if self.plan.is_diff:
            return self._change(case)
        trials = self.trials(case.id, "candidate")
        passes, scored = count(trials)
        if any(trial.state == "failed" and not trial.is_judged for trial in trials):
            return "failed"
        if passes == scored:
            return "passed" if scored else "unmeasured"
        if passes > max(scored, CONFIRMING_TRIALS) / 2:
            return "flaky"
        return "failed" if scored - passes >= max(scored, CONFIRMING_TRIALS) / 2 else "unmeasured"

    def _is_doubted(self, case: Case) -> bool:
        misses = [t for t in self.planned(case.id, "candidate") if t.state == "failed"]
        return bool(misses) and all(trial.is_judged for trial in misses)

    def _change(self, case: Case) -> CaseOutcome:
        pair = _pair(self.trials(case.id, "base"), self.trials(case.id, "candidate"))
        if case.id in self.decision.broken:
            return "worse"
        if not pair.is_measured:
            return "unmeasured"
        if self._is_borderline(case):
            return "flaky"
        if case.id in self._suspects:
            fresh = self._fresh(case.id)
            if fresh.base.trials + fresh.candidate.trials < 1.5 * gate.FRESH_TRIALS:
                return "unmeasured"
            return "worse" if self.decision.suite_dropped and fresh.drop > 0 else "flaky"
        if gate.p_value([pair]) <= _CASE_LEVEL or (
            self.decision.suite_dropped and pair.drop >= 0.5
        ):
            return "worse"
        if gate.p_value([pair.swapped()]) <= _CASE_LEVEL:
            return "better"
        return "same" if pair.base.rate == pair.candidate.rate in (0, 1) else "flaky"

    @cached_property
    def _pairs(self) -> dict[str, Pair]:
        return {
            case.id: _pair(self.planned(case.id, "base"), self.planned(case.id, "candidate"))
            for case in self.gated
        }

    @cached_property
    def _suspects(self) -> list[str]:
        clear = (case.id for case in self.gated if not self._is_borderline(case))
        return gate.suspects({case: self._pairs[case] for case in clear})

    def _is_borderline(self, case: Case) -> bool:
        """The local model repeats its slips, so more trials cannot confirm a near miss of its."""
        if case.type != "near" or not self.plan.judge.startswith("local/"):
            return False
        misses = [t for t in self.trials(case.id, "candidate") if t.state == "failed"]
        return bool(misses) and all((trial.score or 0) >= CLEAR_MISS for trial in misses)

    def _fresh(self, case: str) -> Pair:
        base, candidate = (
            [trial for trial in self.trials(case, side) if trial.slot.number >= self.plan.trials]
            for side in ("base", "candidate")
        )
        return _pair(base, candidate)


def _pair(base: Sequence[Trial], candidate: Sequence[Trial]) -> Pair:
    return Pair(count(base), count(candidate))
