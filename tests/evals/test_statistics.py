from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from jurat_collector.queries.moments import Moments
from jurat_evals.records import Plan, Slot, Subject, Trial
from jurat_evals.results import Results
from jurat_evals.statistics import intervals, metrics, production
from jurat_evals.statistics.gate import Count, Pair, p_value
from jurat_evals.statistics.sensitivity import smallest_drop
from jurat_evals.suites.cases import Case
from tests.support.simulation import alarm_rate, simulated, suite_rates, with_one_broken

counts = st.integers(1, 9).flatmap(lambda n: st.builds(Count, st.integers(0, n), st.just(n)))


@given(counts, counts)
def test_one_case_is_fishers_exact_test(base, candidate):
    table = [[side.passes, side.trials - side.passes] for side in (candidate, base)]
    expected = stats.fisher_exact(table, alternative="less").pvalue
    assert p_value([Pair(base, candidate)]) == pytest.approx(expected)


@given(st.integers(0, 30), st.integers(1, 30), st.integers(0, 30))
def test_one_trial_a_side_is_mcnemars_exact_test(gained, lost, kept):
    passed, failed = Count(1, 1), Count(0, 1)
    pairs = [Pair(failed, passed)] * gained + [Pair(passed, failed)] * lost
    expected = stats.binomtest(gained, gained + lost, alternative="less").pvalue
    assert p_value(pairs + [Pair(passed, passed)] * kept) == pytest.approx(expected)


@pytest.mark.parametrize("cases", [10, 30, 100])
def test_equal_versions_seldom_raise_an_alarm(cases):
    assert alarm_rate(Random(cases), cases, 500) < 0.05


def test_one_broken_case_in_thirty_is_caught():
    assert alarm_rate(Random(1), 30, 1000, with_one_broken) >= 0.95


def test_a_noisy_judge_seldom_fails_a_perfect_agent_and_still_fails_a_wrong_one():
    random = Random(2)
    outcomes = [simulated(random, [1] * 30, trials=1).outcome for _ in range(300)]
    assert outcomes.count("failed") < 0.03 * 300
    outcomes = [simulated(random, [1] * 29 + [0], trials=1).outcome for _ in range(300)]
    assert outcomes.count("failed") > 0.93 * 300


@pytest.mark.parametrize("cases", [12, 60])
def test_the_smallest_visible_drop_is_caught_about_four_times_in_five(cases):
    random = Random(cases)
    rates = suite_rates(random, cases)
    kept = 1 - smallest_drop(rates, 5 if cases < 30 else 3) / fmean(rates)
    lower = [rate * kept for rate in rates]
    caught = [simulated(random, rates, lower, noise=0).decision.suite_dropped for _ in range(400)]
    assert 0.72 < fmean(caught) < 0.88
    assert smallest_drop([1.0], 1) is None


def test_the_interval_of_a_difference_covers_it_even_on_ten_cases():
    random, covered = Random(3), 0
    for _ in range(1000):
        found = intervals.padded_mean([-1.0 * (random.random() < 0.08) for _ in range(10)])
        covered += found.low <= -0.08 <= found.high
    assert covered >= 950


def noisy_trials(random, side, dearer=1.0):
    return {
        str(case): [
            Trial(
                Slot(str(case), side, number),
                "passed",
                verdict=random.choice(["faithful", "uncertain"]),
                cost_usd=dearer * (case + 1) * random.lognormvariate(0, 0.2),
                input_tokens=100,
                cache_read_tokens=random.randrange(100),
                duration_ms=random.lognormvariate(5, 1),
                steps=random.randint(1, 4),
            )
            for number in range(3)
        ]
        for case in range(20)
    }


def test_noise_in_any_figure_is_seldom_given_a_direction_and_a_real_rise_is():
    random, flagged = Random(4), 0
    for _ in range(200):
        sides = noisy_trials(random, "base"), noisy_trials(random, "candidate")
        flagged += any(metrics.measure(name, *sides).direction for name in metrics.NAMES)
    assert flagged <= 10
    cost = metrics.measure("cost_usd", sides[0], noisy_trials(random, "candidate", 1.5))
    assert cost.direction == "worse"
    assert cost.change.low < 0.5 < cost.change.high


def test_long_sessions_do_not_make_production_noise_look_real():
    random, flagged = Random(5), 0

    def traffic(level=0.0):
        turns = [random.randint(1, 40) for _ in range(60)]
        sums = [(n * random.lognormvariate(level, 0.6), n) for n in turns]
        totals = [(y, x, y * y, x * y, x * x) for y, x in sums]
        found = Moments(len(sums), *map(sum, zip(*totals, strict=True)))
        nothing = dict.fromkeys(metrics.NAMES, Moments(0, 0, 0, 0, 0, 0))
        return nothing | {"cost_usd": found}

    for _ in range(400):
        flagged += any(metric.direction for metric in production.compare(traffic(), traffic()))
    assert flagged <= 12
    assert production.compare(traffic(), traffic(1))[2].direction == "worse"


def results(states, *, judge="", score=None, scope="fail"):
    """`states` has a letter for each trial, by case and then by side."""
    letters = {"p": "passed", "f": "failed", "m": "missing"}
    sides = ("base", "candidate")[-len(states[0]) :]
    cases = [Case(str(number), "?", "!", scope=scope) for number in range(len(states))]
    subjects = dict.fromkeys(sides, Subject(1, ""))
    trials = [
        Trial(
            Slot(case.id, side, n), letters[letter], answer="", score=score, is_judged=bool(judge)
        )
        for case, found in zip(cases, states, strict=True)
        for side, row in zip(sides, found, strict=True)
        for n, letter in enumerate(row)
    ]
    return Results(Plan("s", "a", cases, subjects, len(states[-1][0]), judge), trials)


SOUND = [("ppp", "ppp")] * 20
BROKEN = ("ppp" + "p" * 8, "fff" + "f" * 8)


@pytest.mark.parametrize(
    ("states", "options", "outcome", "first"),
    [
        ([BROKEN, *SOUND], {}, "regression", "worse"),
        ([BROKEN, *SOUND], {"scope": "warn"}, "no_regression", "worse"),
        ([("ppp" + "p" * 8, "fff" + "p" * 8), *SOUND], {}, "no_regression", "flaky"),
        ([("ppp" + "m" * 8, "fff" + "m" * 8), *SOUND], {}, "could_not_measure", "unmeasured"),
        ([("ppp", "mmm"), *SOUND], {}, "could_not_measure", "unmeasured"),
        ([("ppp", "ppm"), *SOUND], {}, "no_regression", "same"),
        ([("ppm", "ppp")] * 5, {}, "could_not_measure", "same"),
        ([("fff", "ppp"), *SOUND], {}, "no_regression", "better"),
        ([BROKEN, *SOUND], {"judge": "local/x", "score": 0.6}, "no_regression", "flaky"),
        ([BROKEN, *SOUND], {"judge": "local/x", "score": 0.1}, "regression", "worse"),
        ([("ppf",), ("ppp",)], {}, "failed", "failed"),
        ([("fpppp",), ("p",)], {"judge": "claude"}, "passed", "flaky"),
        ([("fffpp",), ("p",)], {"judge": "claude"}, "failed", "failed"),
        ([("fmmmm",), ("p",)], {"judge": "claude"}, "could_not_measure", "unmeasured"),
    ],
)
def test_what_trials_amount_to(states, options, outcome, first):
    found = results(states, **options)
    assert (found.outcome, found.outcome_of(found.plan.cases[0])) == (outcome, first)
