"""Plays made-up agents through the shipped schedule and gate."""

from jurat_evals.records import Plan, Subject, Trial
from jurat_evals.results import Results
from jurat_evals.statistics import gate
from jurat_evals.suites.cases import Case

JUDGE_NOISE = 0.03


def suite_rates(random, cases):
    """Most cases nearly always pass. A fifth are flaky, and a tenth hardly ever pass."""
    kinds = random.choices([(0.97, 1), (0.3, 0.9), (0, 0.1)], [7, 2, 1], k=cases)
    return [random.uniform(*kind) for kind in kinds]


def simulated(random, *rates, trials=None, noise=JUDGE_NOISE):
    """Each side's chance of passing each case. One list makes an eval, and two a diff."""
    by_side = dict(zip(("base", "candidate")[-len(rates) :], rates, strict=True))
    cases = [Case(str(number), "?", "!") for number in range(len(rates[0]))]
    subjects = {side: Subject(1, "stored") for side in by_side}
    plan = Plan("s", "a", cases, subjects, trials or gate.trials_for(len(cases)))

    def played(slots):
        done = []
        for slot in sorted(slots):
            is_right = random.random() < by_side[slot.side][int(slot.case)]
            passes = is_right != (random.random() < noise)
            done.append(Trial(slot, "passed" if passes else "failed", answer="", is_judged=True))
        return done

    first = played(Results(plan, []).first_slots())
    return Results(plan, first + played(Results(plan, first).extra_slots()))


def with_one_broken(random, rates):
    """A case that worked now never does."""
    working = [number for number, rate in enumerate(rates) if rate > 0.9]
    broken = random.choice(working or [0])
    return [0 if number == broken else rate for number, rate in enumerate(rates)]


def alarm_rate(random, cases, runs, change=lambda random, rates: rates):
    alarms = 0
    for _ in range(runs):
        rates = suite_rates(random, cases)
        alarms += simulated(random, rates, change(random, rates)).outcome == "regression"
    return alarms / runs
