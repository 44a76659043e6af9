"""The judge's training data still reads, and is labelled as it is marked."""

import json
import random
from pathlib import Path

from jurat_judge.local.adapter import Label
from training import generated
from training.examples import labelled_statements, written_scenes
from training.pairs import written_pairs
from training.scenes import parse_scenes

SCENE = """===
T: get_order {"id": 7}
{"state": "packed"}
A: It is [[packed;;ok:boxed up;;entity:shipped]].[[;;detail: It is blue.]] <<Keep the receipt.>>
"""


def test_each_option_labels_the_one_statement_that_it_changes():
    [scene] = parse_scenes(SCENE, "sample")
    assert [
        (item.statement.text, item.label, set(item.faulty_words))
        for item in labelled_statements(scene.answers[0])
    ] == [
        ("It is packed.", Label.SUPPORTED, set()),
        ("Keep the receipt.", Label.ASIDE, set()),
        ("It is boxed up.", Label.SUPPORTED, set()),
        ("It is shipped.", Label.CONTRADICTED, {2}),
        ("It is blue.", Label.UNSUPPORTED, {0, 1, 2}),
    ]


def test_validation_shares_no_scene_with_training():
    trained, held = ({(s.question, s.evidence) for s in part} for part in written_scenes())
    assert len(held) > 100
    assert not trained & held


def test_a_generated_fault_always_changes_the_answer():
    answers = [a for scene in generated.scenes(300, random.Random(0)) for a in scene.answers]
    assert all(a.text({0: a.choices[0][1]}) != a.text() for a in answers)


def test_the_pairs_read_and_share_no_answer_with_those_that_measure_them():
    trained = {(pair.prompt, pair.expected, pair.answer) for pair in written_pairs()}
    held_out = Path(__file__).parents[2] / "benchmarks/data/sameness_held_out.jsonl"
    rows = map(json.loads, held_out.read_text("utf-8").splitlines())
    assert len(trained) > 3000
    assert not trained & {(row["prompt"], row["expected"], row["answer"]) for row in rows}
