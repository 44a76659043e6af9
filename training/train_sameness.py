"""Trains the adapter for Near cases, starting from the judge's. It needs torch."""

import os
import random
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from safetensors.torch import load_file, save_file

from jurat_judge.local import adapter, download
from jurat_judge.local.encoding import Encoder
from jurat_judge.local.sameness import posed
from jurat_judge.local.windows import Shelf
from training.examples import Example, Labelled, with_fewer_cues
from training.network import Network
from training.pairs import Pair, written_pairs
from training.train import Trainer, batches, paired

EPOCHS = 2
# Starting from a trained adapter, the full rate would undo it.
RATE = 4e-4


def examples_of(pairs: Iterable[Pair], encoder: Encoder) -> Iterator[Example]:
    for pair in pairs:
        statements, sources = posed(pair.expected, pair.answer, pair.prompt)
        # Of several statements, there is no telling which one a wrong answer fails.
        if len(statements) == 1:
            [window] = Shelf(sources, encoder.count).windows(statements)
            yield Example(*encoder.encode(window), [Labelled(statements[0], pair.label, "", None)])


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(max((os.cpu_count() or 1) // 2, 1))
    folder, chance = download.model_folder(), random.Random(0)
    network = Network(folder)
    for name, saved in load_file(adapter.FOLDER / adapter.WEIGHTS).items():
        network.parameters[name].data.copy_(saved)
    examples = list(examples_of(written_pairs(), Encoder(folder / "tokenizer.json")))
    steps = []
    for _ in range(EPOCHS):
        shuffled = chance.sample(examples, len(examples))
        steps += paired(batches(with_fewer_cues(one, chance) for one in shuffled), chance)
    started = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        trainer, losses = Trainer(network, pool, RATE), []
        for number, step in enumerate(steps, 1):
            losses.append(trainer.learn(step, number / len(steps)))
            if number % 50 == 0:
                seconds, loss = time.monotonic() - started, sum(losses[-50:]) / 50
                print(f"{number} of {len(steps)}: loss {loss:.3f}, {seconds:.0f} s", flush=True)
    weights = {name: parameter.detach().half() for name, parameter in network.parameters.items()}
    save_file(weights, adapter.FOLDER / adapter.SAMENESS_WEIGHTS)


if __name__ == "__main__":
    main()
