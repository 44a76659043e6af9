"""Runs the entailment model on onnxruntime."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors import safe_open
from tokenizers import Tokenizer

from jurat.errors import UnavailableError
from jurat_judge.local import deberta, download

_MOST_TOKENS = 512
_MOST_CLAIM_TOKENS = 256


class EntailmentModel:
    """Loads when first asked. `threads` of 0 means every core."""

    name = f"local/deberta-v3-base-mnli@{download.REVISION[:7]}"

    def __init__(self, threads: int = 0) -> None:
        self._threads = threads

    def probability(self, premise: str, claim: str) -> float:
        return self._loaded.probability(premise, claim)

    @cached_property
    def _loaded(self) -> "_Loaded":
        folder = download.model_folder()
        try:
            return _Loaded(folder, self._threads)
        except Exception as error:
            raise UnavailableError(
                f"The judge's model in {folder} cannot be loaded ({type(error).__name__}):"
                " delete its files and fetch them again."
            ) from error


class _Loaded:
    def __init__(self, folder: Path, threads: int) -> None:
        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._opening, self._separator = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))
        weights = folder / "model.safetensors"
        mapped: Any = safe_open(weights, "numpy")
        self._words = mapped.get_slice(deberta.WORD_EMBEDDINGS)
        with safe_open(weights, "numpy") as file:
            graph = deberta.Graph(file.get_tensor, self._config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._weights = graph.weights
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            graph.serialized(), options, providers=["CPUExecutionProvider"]
        )

    def probability(self, premise: str, claim: str) -> float:
        hypothesis = self._ids(claim)
        if len(hypothesis) > _MOST_CLAIM_TOKENS:
            return 0.0  # Part of it would go unread, so it cannot be confirmed.
        context = self._ids(premise)[: _MOST_TOKENS - len(hypothesis) - 3]
        ids = [self._opening, *context, self._separator, *hypothesis, self._separator]
        inputs = deberta.position_inputs(len(ids), self._config)
        inputs["words"] = np.stack([self._words[token] for token in ids]).astype(np.float32)
        [[labels]] = self._session.run(None, inputs | self._weights)
        return float(labels[self._config["label2id"]["entailment"]])

    def _ids(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        # Evidence that spells out a separator must not be able to end the premise.
        return [token for token in ids if token not in (self._opening, self._separator)]
