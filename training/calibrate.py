"""Fits the judge's scores and thresholds to the validation scenes, through the users' runtime."""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jurat_judge import Judge
from jurat_judge.claims import find_statements
from jurat_judge.local import adapter, download
from jurat_judge.local.backend import LocalBackend
from jurat_judge.local.calibration import Calibration
from jurat_judge.local.findings import findings
from jurat_judge.local.model import Model, Reading
from jurat_judge.rows import read_rows
from jurat_judge.sources import sources_of
from jurat_judge.verdicts import ErrorRates
from training.examples import written_scenes
from training.measures import auc
from training.scenes import Scene

MEASURED_ON = Path(__file__).parent.parent / "benchmarks" / "data" / "agent_runs.jsonl"

MOST_FALSE_ALARMS = 0.03
MOST_MISSES = 0.12
# Between these the judge abstains, even if its errors would allow a verdict.
LEAST_BAND = (0.45, 0.6)


@dataclass(frozen=True)
class Variant:
    """One whole answer: the faithful one, or that with one option swapped in."""

    kind: str
    family: str
    readings: list[Reading]


def variants(scene: Scene, model: Model) -> Iterator[Variant]:
    texts = [("ok", answer.text()) for answer in scene.answers] + [
        (option.kind, answer.text({number: option}))
        for answer in scene.answers
        for number, options in enumerate(answer.choices)
        for option in options[1:]
    ]
    answers = [(kind, find_statements(text)) for kind, text in texts]
    distinct = list(dict.fromkeys(one for _, statements in answers for one in statements))
    sources = sources_of(scene.evidence, scene.question, scene.instructions)
    found = dict(zip(distinct, findings(model, distinct, sources), strict=True))
    for kind, statements in answers:
        readings = (found[statement].reading for statement in statements)
        if claims := [reading for reading in readings if reading and not reading.is_aside]:
            yield Variant(kind, scene.name.partition("-")[0], claims)


def fitted(answers: Sequence[Variant]) -> Calibration:
    faulty = np.array([answer.kind != "ok" for answer in answers])
    worst = [max(a.readings, key=lambda r: r.fault_odds + r.worst_token) for a in answers]
    features = np.array(
        [
            [reading.fault_odds, reading.worst_token, math.log(len(answer.readings)), 1]
            for reading, answer in zip(worst, answers, strict=True)
        ]
    )
    weights = [round(float(weight), 3) for weight in _logistic(features, faulty)]
    draft = Calibration(weights[0], weights[1], min(weights[2], 0), weights[3], 0.5, 0.5)
    doubts = np.array([_doubt(answer, draft) for answer in answers])
    accuse_from = max(np.quantile(doubts[~faulty], 1 - MOST_FALSE_ALARMS), LEAST_BAND[1])
    confirm_below = min(np.quantile(doubts[faulty], MOST_MISSES), LEAST_BAND[0])
    return replace(
        draft,
        accuse_from=round(float(accuse_from), 3),
        confirm_below=round(float(confirm_below), 3),
    )


def summary(answers: Sequence[Variant], calibration: Calibration) -> str:
    faulty = np.array([answer.kind != "ok" for answer in answers])
    doubts = np.array([_doubt(answer, calibration) for answer in answers])
    accused, passed = doubts >= calibration.accuse_from, doubts < calibration.confirm_below
    return (
        f"{len(answers)} answers, AUC {auc(list(doubts[faulty]), list(doubts[~faulty])):.3f},"
        f" false alarms {accused[~faulty].mean():.1%}, misses {passed[faulty].mean():.1%},"
        f" undecided {(~accused & ~passed).mean():.1%}"
    )


def published_rates(judge: Judge) -> ErrorRates:
    """On answers that had no part in the thresholds, as those that did would flatter them."""
    rows = list(read_rows(MEASURED_ON))
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda r: judge.check(r.answer, r.evidence, question=r.question), rows)
        verdicts = np.array([judgement.verdict for judgement in found])
    faithful = np.array([row.label for row in rows])
    accused, passed = verdicts == "unfaithful", np.isin(verdicts, ["faithful", "no_claims"])
    rates = (accused[faithful].mean(), passed[~faithful].mean(), (~accused & ~passed).mean())
    false_alarms, misses, undecided = (round(float(rate), 3) for rate in rates)
    return ErrorRates(false_alarms, misses, undecided, f"{len(rows)} model-labelled agent answers")


def _doubt(answer: Variant, calibration: Calibration) -> float:
    return max(calibration.doubt(reading, len(answer.readings)) for reading in answer.readings)


def _logistic(features: NDArray[np.float64], faulty: NDArray[np.bool_]) -> NDArray[np.float64]:
    """By Newton's method, with both classes weighing the same."""
    share = np.where(faulty, 1 / faulty.sum(), 1 / (~faulty).sum())
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (share * chances * (1 - chances)) @ features
        weights += np.linalg.solve(curvature, features.T @ (share * (faulty - chances)))
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", type=Path, default=adapter.FOLDER)
    folder = parser.parse_args().tuned
    model = Model(download.model_folder(), folder / adapter.WEIGHTS, threads=1)
    with ThreadPoolExecutor(2) as pool:
        by_scene = pool.map(lambda scene: list(variants(scene, model)), written_scenes()[1])
        answers = [answer for found in by_scene for answer in found]
    calibration = fitted(answers)
    families = defaultdict(list, {"all": list(answers)})
    for answer in answers:
        families[answer.family].append(answer)
    for name, family in families.items():
        print(f"{name:12}", summary(family, calibration))
    calibration.write(folder / adapter.CALIBRATION)
    rates = published_rates(Judge(LocalBackend(threads=1, tuned=folder)))
    replace(calibration, error_rates=rates).write(folder / adapter.CALIBRATION)
    print(calibration, rates)


if __name__ == "__main__":
    main()
