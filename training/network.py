"""DeBERTa-v3 in torch, frozen in bfloat16, with the adapter's parameters on top.

The adapter is a low-rank update of each dense layer, an embedding of the cues at each layer, and
two heads: one labels a statement, and one marks its faulty tokens.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from jurat_judge.local.adapter import FAULTS, Label
from jurat_judge.local.deberta import WORD_EMBEDDINGS, branch_positions, relative_rows
from jurat_judge.local.encoding import Branch, Cue
from training.examples import Example

RANK = 24
FROZEN_LAYERS = 3

_DENSE = (
    *(f"attention.self.{kind}_proj" for kind in ("query", "key", "value")),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)
_HALF = torch.bfloat16


class Layout:
    """Where one example's tokens lie in a batch, and how far apart its pairs of tokens are."""

    def __init__(self, example: Example, config: dict[str, int]) -> None:
        self.size, self.trunk = example.size, len(example.trunk.ids)
        lengths = torch.tensor([len(branch.ids) for branch in example.branches])
        steps = torch.arange(int(lengths.max()))
        self.is_real = steps < lengths[:, None]
        self.openings = self.trunk + lengths.cumsum(0) - lengths
        self.padded = (self.openings[:, None] + steps) * self.is_real
        self.unpadded = self.is_real.flatten().nonzero()[:, 0]
        trunk, branch = np.arange(self.trunk), branch_positions(self.trunk, len(steps))
        pairs = [(trunk, trunk), (branch, trunk[1:-1]), (branch, branch)]
        rows = [relative_rows(queries, keys, config) for queries, keys in pairs]
        low, high = min(r.min() for r in rows), max(r.max() for r in rows)
        self.used = slice(int(low), int(high) + 1)
        self.in_trunk, self.to_trunk, self.in_branch = (torch.from_numpy(r - low) for r in rows)
        self.padding = torch.where(self.is_real, 0.0, -1e4)[None, :, None, :]


class Network:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        self._heads = self._config["num_attention_heads"]
        base = {name: t.float() for name, t in load_file(folder / "model.safetensors").items()}
        self._base = {name: tensor.to(_HALF) for name, tensor in base.items()}
        self._layers = [
            f"deberta.encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])
        ]
        self._positions = self._position_tables(base)
        self.parameters = self._starting_parameters(base)

    def __call__(self, batch: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """The logits of each statement's labels, and of each token's being faulty."""
        runs = [run for example in batch for run in (example.trunk, *example.branches)]
        ids = torch.tensor([token for run in runs for token in run.ids])
        cues = torch.tensor([cue for run in runs for cue in run.cues])
        cues = functional.one_hot(cues, len(Cue)).to(_HALF)
        layouts = [Layout(example, self._config) for example in batch]
        hidden = self._norm(self._base[WORD_EMBEDDINGS][ids], "deberta.embeddings.LayerNorm")
        for layer in self._layers:
            if (table := self.parameters.get(f"{layer}.cues")) is not None:
                hidden = torch.addmm(hidden, cues, table.to(_HALF))
            hidden = self._layer(hidden, layer, layouts)
        hidden = hidden.float()
        starts = np.cumsum([0, *(layout.size for layout in layouts)])[:-1]
        openings = torch.cat([at + one.openings for at, one in zip(starts, layouts, strict=True)])
        pooled = functional.gelu(self._dense(hidden[openings].to(_HALF), "pooler.dense")).float()
        faults = self._head(hidden, "faults")[:, 0]
        by_run = zip(runs, faults.split([len(run.ids) for run in runs]), strict=True)
        suspicion = [
            logits[torch.tensor(run.owners) >= 0].logsumexp(0)
            for run, logits in by_run
            if isinstance(run, Branch)
        ]
        is_fault = torch.tensor([label in FAULTS for label in Label])
        return self._head(pooled, "labels") + torch.stack(suspicion)[:, None] * is_fault, faults

    def _layer(self, hidden: Tensor, layer: str, layouts: list[Layout]) -> Tensor:
        sizes = [layout.size for layout in layouts]
        # Small products of ever new shapes are quicker in float32.
        projected = [self._dense(hidden, f"{layer}.{n}").float().split(sizes) for n in _DENSE[:3]]
        attended = [self._attend(layer, *one) for one in zip(layouts, *projected, strict=True)]
        mixed = self._dense(torch.cat(attended).to(_HALF), f"{layer}.attention.output.dense")
        hidden = self._norm(hidden + mixed, f"{layer}.attention.output.LayerNorm")
        widened = functional.gelu(self._dense(hidden, f"{layer}.intermediate.dense"))
        narrowed = self._dense(widened, f"{layer}.output.dense")
        return self._norm(hidden + narrowed, f"{layer}.output.LayerNorm")

    def _attend(self, layer: str, at: Layout, *projected: Tensor) -> Tensor:
        """The judge's masked attention, without computing the pairs that the mask hides."""
        heads, (count, length) = self._heads, at.padded.shape
        q, k, v = (x[: at.trunk].view(at.trunk, heads, -1).transpose(0, 1) for x in projected)
        bq, bk, bv = (
            x.index_select(0, at.padded.flatten()).view(count * length, heads, -1).transpose(0, 1)
            for x in projected
        )
        as_query, as_key = (table[:, :, at.used] for table in self._positions[layer])
        scale = 1 / math.sqrt(3 * q.shape[-1])

        def picked(scores: Tensor, rows: Tensor) -> Tensor:
            return scores.gather(-1, rows.expand(*scores.shape[:-2], -1, -1))

        from_keys = k @ as_query
        scores = q @ k.mT + picked(q @ as_key, at.in_trunk) + picked(from_keys, at.in_trunk.T).mT
        trunk = (scores * scale).softmax(-1) @ v

        def by_branch(x: Tensor) -> Tensor:
            return x.reshape(heads, count, length, -1)

        both = picked(by_branch(bq @ as_key), torch.cat([at.to_trunk, at.in_branch], 1))
        outer = (
            by_branch(bq @ k[:, 1:-1].mT) + picked(from_keys[:, 1:-1], at.to_trunk.T).mT[:, None]
        )
        inner = by_branch(bq) @ by_branch(bk).mT + at.padding
        inner = inner + picked(by_branch(bk @ as_query), at.in_branch.T).mT
        weights = ((torch.cat([outer, inner], -1) + both) * scale).softmax(-1)
        outer, inner = weights.split([at.trunk - 2, length], -1)
        branches = outer.flatten(1, 2) @ v[:, 1:-1] + (inner @ by_branch(bv)).flatten(1, 2)
        branches = branches.transpose(0, 1).index_select(0, at.unpadded)
        return torch.cat([trunk.transpose(0, 1), branches]).flatten(1)

    def _dense(self, given: Tensor, name: str) -> Tensor:
        result = functional.linear(given, self._base[f"{name}.weight"], self._base[f"{name}.bias"])
        if f"{name}.down" not in self.parameters:
            return result
        down, up = (self.parameters[f"{name}.{part}"].to(_HALF) for part in ("down", "up"))
        return result.addmm_(given @ down.T, up.T)

    def _norm(self, given: Tensor, name: str) -> Tensor:
        weight, bias = self._base[f"{name}.weight"], self._base[f"{name}.bias"]
        epsilon = self._config["layer_norm_eps"]
        return functional.layer_norm(given, weight.shape, weight, bias, epsilon)

    def _head(self, given: Tensor, name: str) -> Tensor:
        weight, bias = (self.parameters[f"{name}.{part}"] for part in ("weight", "bias"))
        return functional.linear(given, weight, bias)

    def _position_tables(self, base: dict[str, Tensor]) -> dict[str, list[Tensor]]:
        """They keep the base model's projections, so they are computed once."""
        norm = [base[f"deberta.encoder.LayerNorm.{part}"] for part in ("weight", "bias")]
        relative = functional.layer_norm(
            base["deberta.encoder.rel_embeddings.weight"],
            norm[0].shape,
            *norm,
            self._config["layer_norm_eps"],
        )

        def table(name: str) -> Tensor:
            rows = functional.linear(relative, base[f"{name}.weight"], base[f"{name}.bias"])
            return rows.view(len(rows), self._heads, -1).permute(1, 2, 0).contiguous()

        return {layer: [table(f"{layer}.{name}") for name in _DENSE[:2]] for layer in self._layers}

    def _starting_parameters(self, base: dict[str, Tensor]) -> dict[str, Tensor]:
        width = self._config["hidden_size"]
        tuned = self._layers[FROZEN_LAYERS:]
        found = {f"{layer}.cues": torch.zeros(len(Cue), width) for layer in tuned}
        for name in ["pooler.dense", *(f"{layer}.{part}" for layer in tuned for part in _DENSE)]:
            outputs, inputs = base[f"{name}.weight"].shape
            found[f"{name}.down"] = torch.randn(RANK, inputs) / math.sqrt(inputs)
            found[f"{name}.up"] = torch.zeros(outputs, RANK)
        known = ("entailment", "neutral", "contradiction", "neutral")
        rows = [self._config["label2id"][name] for name in known]
        # The base model is sure of its mistakes, and unlearning that would waste steps.
        found["labels.weight"] = base["classifier.weight"][rows] / 4
        found["labels.bias"] = base["classifier.bias"][rows] / 4
        found["labels.bias"][Label.ASIDE] -= 2
        found["faults.weight"], found["faults.bias"] = torch.zeros(1, width), torch.tensor([-3.0])
        return {name: tensor.requires_grad_() for name, tensor in found.items()}
