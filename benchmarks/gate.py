"""How often the gate raises a false alarm, and how often it catches a real fault."""

import sys
from pathlib import Path
from random import Random
from statistics import fmean

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.simulation import alarm_rate, with_one_broken

RUNS = 4000


def ten_points_lower(random, rates):
    return [rate * max(1 - 0.1 / fmean(rates), 0) for rate in rates]


print("| Cases | False alarms | Catches one broken case | Catches a 10-point drop |")
for cases in (10, 30, 100):
    rates = [alarm_rate(Random(cases), cases, RUNS)]
    rates += [
        alarm_rate(Random(cases), cases, RUNS, f) for f in (with_one_broken, ten_points_lower)
    ]
    print(f"| {cases} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
