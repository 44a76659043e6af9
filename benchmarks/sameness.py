"""How often the local model passes and fails Near cases rightly, at the default threshold."""

import json
from collections import Counter
from pathlib import Path

from jurat_evals.suites.cases import NEAR_THRESHOLD
from jurat_judge import Judge
from jurat_judge.agreement import wilson

judge = Judge()
for file in sorted(Path(__file__).with_name("data").glob("sameness_*.jsonl")):
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    errors = {True: Counter(), False: Counter()}
    for row in rows:
        score = judge.compare(row["expected"], row["answer"], prompt=row["prompt"]).score
        if (score >= NEAR_THRESHOLD) != row["same"]:
            errors[row["same"]][row["kind"]] += 1
    print(file.name)
    for same, title in ((True, "right answers failed"), (False, "wrong answers passed")):
        rate = wilson(errors[same].total(), sum(row["same"] == same for row in rows))
        print(f"  {title}: {rate}; {dict(errors[same])}")
