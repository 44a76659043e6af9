"""Runs the tuned entailment model on onnxruntime."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors import safe_open
from safetensors.numpy import load_file

from jurat_judge.local import deberta
from jurat_judge.local.adapter import FAULTS, Label
from jurat_judge.local.encoding import Branch, Encoder, Tokens

# Attention grows with the square of a pass's length.
_BRANCH_TOKENS_A_PASS = 450


@dataclass(frozen=True)
class Reading:
    """What the model makes of one statement."""

    # By label.
    chances: tuple[float, ...]
    # The logit of its most suspect token.
    worst_token: float

    @property
    def fault_odds(self) -> float:
        """As a logit."""
        faulty = sum(self.chances[label] for label in FAULTS)
        sound = self.chances[Label.SUPPORTED] + self.chances[Label.ASIDE]
        return float(np.log(faulty / sound))

    @property
    def is_aside(self) -> bool:
        return self.chances[Label.ASIDE] > 0.5


class Model:
    """`threads` of 0 means every core."""

    def __init__(self, base: Path, adapter: Path, threads: int = 0) -> None:
        self.encoder = Encoder(base / "tokenizer.json")
        self._config = json.loads((base / "config.json").read_text("utf-8"))
        weights = base / "model.safetensors"
        mapped: Any = safe_open(weights, "numpy")
        self._words = mapped.get_slice(deberta.WORD_EMBEDDINGS)
        with safe_open(weights, "numpy") as file:
            graph = deberta.Graph(file.get_tensor, load_file(adapter), self._config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A pattern is planned for each length of input, and each would hold its own memory.
        options.enable_mem_pattern = False
        # Kept, as the runtime does not promise to copy them.
        self._weights = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, graph.weights.values()))
        options.add_external_initializers(list(graph.weights), self._weights)
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            graph.serialized(), options, providers=["CPUExecutionProvider"], enable_fallback=False
        )

    def read(self, trunk: Tokens, branches: Sequence[Branch]) -> Iterator[Reading]:
        group: list[Branch] = []
        for branch in branches:
            if group and sum(len(one.ids) for one in (*group, branch)) > _BRANCH_TOKENS_A_PASS:
                yield from self._pass(trunk, group)
                group = []
            group.append(branch)
        if group:
            yield from self._pass(trunk, group)

    def _pass(self, trunk: Tokens, branches: list[Branch]) -> Iterator[Reading]:
        inputs = deberta.graph_inputs(trunk, branches, self._config)
        ids = [token for run in (trunk, *branches) for token in run.ids]
        inputs["words"] = np.stack([self._words[token] for token in ids]).astype(np.float32)
        labels, faults = self._session.run(None, inputs)
        for branch, start, logits in zip(branches, inputs["openings"], labels, strict=True):
            own = faults[start : start + len(branch.ids), 0][np.array(branch.owners) >= 0]
            odds = np.exp(logits.astype(np.float64))
            # One suspect token is enough to make a long statement faulty.
            odds[FAULTS] *= np.exp(own.astype(np.float64)).sum() + 1e-9
            yield Reading(tuple(odds / odds.sum()), float(own.max(initial=-10)))
