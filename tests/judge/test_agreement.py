import random
from collections import Counter

import pytest

from jurat_judge.agreement import agreement, corrected_rate, judged_rate, wilson


@pytest.mark.parametrize(
    ("hits", "answers", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_wilsons_interval(hits, answers, interval):
    rate = wilson(hits, answers)
    assert (rate.low, rate.high) == pytest.approx(interval, abs=1e-4)


def test_undecided_answers_are_counted_apart():
    outcomes = {
        ("unfaithful", False): 6,
        ("faithful", False): 1,
        ("no_claims", False): 1,
        ("faithful", True): 9,
        ("unfaithful", True): 1,
        ("uncertain", True): 2,
    }
    found = agreement(Counter(outcomes))
    rates = (found.sensitivity, found.specificity, found.undecided)
    assert [rate.value for rate in rates] == [0.75, 0.9, 0.1]
    assert agreement(Counter()).sensitivity is None


@pytest.mark.parametrize(("truth", "false_alarms", "misses"), [(0.9, 0.25, 0.1), (0.7, 0, 0.03)])
def test_the_corrected_rate_covers_the_truth_whatever_the_judges_bias(truth, false_alarms, misses):
    chance, covered, values = random.Random(0), 0, []
    for _ in range(300):
        answers = []
        for _ in range(600):
            faithful = chance.random() < truth
            right = chance.random() > (false_alarms if faithful else misses)
            verdict = "faithful" if faithful == right else "unfaithful"
            answers.append(("uncertain" if chance.random() < 0.05 else verdict, faithful))
        verdicts = Counter(verdict for verdict, _ in answers)
        rate = corrected_rate(verdicts, Counter(answers[:60]))
        covered += rate.low <= truth <= rate.high
        values.append(rate.value)
    assert covered >= 0.93 * 300
    assert sum(values) / 300 == pytest.approx(truth, abs=0.01)


def test_too_few_labels_correct_nothing():
    verdicts = Counter(faithful=80, uncertain=10, unfaithful=10, no_claims=500)
    assert judged_rate(verdicts).value == 0.85
    assert corrected_rate(verdicts, Counter({("faithful", True): 49})) is None
