"""Trains the local judge's adapter. It needs torch, which users do not."""

import argparse
import json
import os
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from jurat_judge.local import adapter, download
from jurat_judge.local.adapter import FAULTS
from jurat_judge.local.encoding import Encoder
from training import generated
from training.examples import Example, examples_of, varied, with_fewer_cues, written_scenes
from training.measures import auc
from training.network import Network
from training.scenes import ROUNDS, Scene

TOKENS_A_BATCH = 520
LEARNING_RATE = 6e-4
WARM_UP_STEPS = 12
# For each stage: the share of each round that it takes, and generated scenes for each written one.
STAGES = (
    ({"first": 1.0}, 0.12),
    ({"second": 1.0}, 0.12),
    ({"first": 0.45, "second": 0.45, "third": 1.0}, 0.2),
)
# How far training has come when the learning curve gets a point.
CURVE = (1 / 24, 1 / 12, 1 / 6, 1 / 3, 2 / 3, 1)
CURVE_FILE = Path(__file__).with_name("curve.json")

# Two batches of about one size. A core to each is faster than two cores to one.
Step = list[list[Example]]


def batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
    batch: list[Example] = []
    for example in examples:
        batch.append(example)
        if _size(batch) >= TOKENS_A_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def steps_of(
    scenes: list[Scene], to_generate: float, encoder: Encoder, chance: random.Random
) -> list[Step]:
    mixed = scenes + generated.scenes(int(len(scenes) * to_generate), chance)
    chance.shuffle(mixed)
    examples = (e for s in mixed for e in examples_of(varied(s, scenes, chance), encoder))
    return paired(batches(with_fewer_cues(one, chance) for one in examples), chance)


def paired(unpaired: Iterable[list[Example]], chance: random.Random) -> list[Step]:
    by_size = sorted(unpaired, key=_size)
    steps = [by_size[at : at + 2] for at in range(0, len(by_size), 2)]
    return chance.sample(steps, len(steps))


def _size(batch: list[Example]) -> int:
    return sum(example.size for example in batch)


def loss_of(network: Network, batch: list[Example]) -> Tensor:
    logits, token_logits = network(batch)
    labels = torch.tensor([item.label for example in batch for item in example.labelled])
    chances = logits.log_softmax(-1)
    exact = chances.gather(1, labels[:, None])[:, 0]
    # Which kind of fault it is matters less than that it is one.
    either = torch.where(torch.isin(labels, torch.tensor(FAULTS)), _faulty(chances), exact)
    statements = -(0.7 * either + 0.27 * exact + 0.03 * chances.mean(-1)).sum()
    marks: list[int] = []
    for example in batch:
        marks += [-1] * len(example.trunk.ids)
        for branch, item in zip(example.branches, example.labelled, strict=True):
            faulty = item.faulty_words
            marks += [-1 if n < 0 or faulty is None else n in faulty for n in branch.owners]
    wanted = torch.tensor(marks)
    tokens = functional.binary_cross_entropy_with_logits(
        token_logits[wanted >= 0], wanted[wanted >= 0].float(), reduction="sum"
    )
    return (statements + 0.15 * tokens) / 40


def _faulty(log_chances: Tensor) -> Tensor:
    return log_chances[:, FAULTS].logsumexp(-1)


def validate(network: Network, examples: Sequence[Example], pool: Executor) -> dict[str, float]:
    """The AUC of single statements: over all, and for each kind of fault."""

    def doubts(batch: list[Example]) -> list[float]:
        with torch.no_grad():
            return list(_faulty(network(batch)[0].log_softmax(-1)).tolist())

    scores: dict[str, list[float]] = defaultdict(list)
    found = (doubt for some in pool.map(doubts, batches(examples)) for doubt in some)
    for item, doubt in zip((i for e in examples for i in e.labelled), found, strict=True):
        scores[item.kind].append(doubt)
    faithful = scores.pop("ok")
    kinds = {"all": [s for kind in scores.values() for s in kind], **dict(sorted(scores.items()))}
    return {kind: round(auc(faulty, faithful), 3) for kind, faulty in kinds.items()}


class Trainer:
    def __init__(self, network: Network, pool: Executor, rate: float = LEARNING_RATE) -> None:
        self._rate = rate
        self._network = network
        self._pool = pool
        self._parameters = list(network.parameters.values())
        self._steps = 0
        groups = [
            {"params": [parameter], "pace": 3 if name.endswith((".cues", "faults.weight")) else 1}
            for name, parameter in network.parameters.items()
        ]
        self._optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True
        )

    def learn(self, step: Step, progress: float) -> float:
        """Returns the loss. `progress` runs from 0 to 1."""
        self._steps += 1
        rate = self._rate * min(self._steps / WARM_UP_STEPS, 1, 1.4 * (1.01 - progress))
        for group in self._optimizer.param_groups:
            group["lr"] = rate * group["pace"]
        parts = zip(*self._pool.map(self._loss_and_gradients, step), strict=True)
        loss, *gradients = (sum(rest, first) for first, *rest in parts)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1)
        self._optimizer.step()
        return float(loss)

    def _loss_and_gradients(self, batch: list[Example]) -> tuple[Tensor, ...]:
        loss = loss_of(self._network, batch)
        return loss.detach(), *torch.autograd.grad(loss, self._parameters)


def schedule(share: float, first_stage: int, encoder: Encoder) -> Iterator[tuple[Step, float]]:
    """Each step with the progress that it makes. A trial takes a share of the first round."""
    chance = random.Random(0)
    stages = STAGES if share == 1 else [({ROUNDS[0]: share}, STAGES[0][1])]
    for done, (parts, to_generate) in list(enumerate(stages))[first_stage - 1 :]:
        scenes: list[Scene] = []
        for name, part in parts.items():
            written = written_scenes([name])[0]
            scenes += chance.sample(written, int(len(written) * part))
        steps = steps_of(scenes, to_generate, encoder, chance)
        print(f"stage {done + 1} of {len(stages)}: {len(steps)} steps", flush=True)
        for number, step in enumerate(steps, 1):
            yield step, (done + number / len(steps)) / len(stages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=adapter.FOLDER)
    parser.add_argument("--stage", type=int, default=1, help="go on from the adapter in --out")
    parser.add_argument("--share", type=float, default=1, help="of the scenes, for a short trial")
    parser.add_argument("--base", type=Path, help="a folder with another base model to try")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(max((os.cpu_count() or 1) // 2, 1))
    folder = options.base or download.model_folder()
    encoder, network = Encoder(folder / "tokenizer.json"), Network(folder)
    held = written_scenes(ROUNDS[:1])[1][::2]
    validation = [example for scene in held for example in examples_of(scene, encoder)]
    points = (
        [p for p in CURVE if p > (options.stage - 1) / len(STAGES)] if options.share == 1 else [1]
    )
    curve = []
    if options.stage > 1:
        curve = json.loads(CURVE_FILE.read_text())[: len(CURVE) - len(points)]
        for name, saved in load_file(options.out / adapter.WEIGHTS).items():
            network.parameters[name].data.copy_(saved)
    options.out.mkdir(exist_ok=True)
    losses, seen, started = [], curve[-1]["statements"] if curve else 0, time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        trainer = Trainer(network, pool)
        for step, progress in schedule(options.share, options.stage, encoder):
            losses.append(trainer.learn(step, progress))
            seen += sum(len(example.labelled) for batch in step for example in batch)
            if len(losses) % 20 == 0:
                seconds = time.monotonic() - started
                print(
                    f"{progress:.0%}: loss {fmean(losses[-20:]):.3f}, {seconds:.0f} s", flush=True
                )
            if progress >= points[0]:
                points.pop(0)
                weights = {name: p.detach().half() for name, p in network.parameters.items()}
                save_file(weights, options.out / adapter.WEIGHTS)
                curve.append({"statements": seen, "auc": validate(network, validation, pool)})
                print(curve[-1], flush=True)
                if options.share == 1:
                    CURVE_FILE.write_text(json.dumps(curve, indent=1) + "\n")


if __name__ == "__main__":
    main()
