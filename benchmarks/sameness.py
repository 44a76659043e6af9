"""How often the local model passes and fails Near cases rightly, at the default threshold."""

import json
from collections import Counter
from pathlib import Path

from jurat_evals.results import CLEAR_MISS
from jurat_evals.suites.cases import NEAR_THRESHOLD
from jurat_judge import Judge
from jurat_judge.agreement import wilson

judge = Judge()
for file in sorted(Path(__file__).with_name("data").glob("sameness_*.jsonl")):
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    errors, far_off = {True: Counter(), False: Counter()}, Counter()
    for row in rows:
        score = judge.compare(row["expected"], row["answer"], prompt=row["prompt"]).score
        far_off[row["same"]] += score < CLEAR_MISS
        if (score >= NEAR_THRESHOLD) != row["same"]:
            errors[row["same"]][row["kind"]] += 1
    print(file.name)
    for same, title in ((True, "right answers failed"), (False, "wrong answers passed")):
        rate = wilson(errors[same].total(), sum(row["same"] == same for row in rows))
        print(f"  {title}: {rate}; {dict(errors[same])}")
    print(f"  below {CLEAR_MISS}: {far_off[True]} right answers, {far_off[False]} wrong ones")
