"""Builds DeBERTa-v3's ONNX graph from its weights, so that users need no torch.

The graph reads one unpadded trunk and its branches. Word embeddings are looked up outside it:
they are half of the weights, and only a few rows are ever needed.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from jurat_judge.local.encoding import Tokens

Array = NDArray[Any]
Config = Mapping[str, Any]

WORD_EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"

_RUNTIME_OPERATORS = "com.microsoft"
_BLOCK = 128


def branch_positions(trunk: int, length: int) -> Array:
    """A branch's opening token stands first, and its others where the trunk's separator does."""
    return np.array([0, *range(trunk - 1, trunk + length - 2)])


def relative_rows(queries: Array, keys: Array, config: Config) -> Array:
    """Which relative-position embedding each pair of positions uses."""
    span = config["position_buckets"]
    near, farthest = span // 2, config["max_position_embeddings"] - 1
    reach = max(queries.max(), keys.max())
    distance = np.arange(-reach, reach + 1)
    size = np.maximum(np.abs(distance), 1)
    # Distances keep their own bucket up to `near`, and share logarithmic ones beyond.
    far = np.ceil(np.log(size / near) / math.log(farthest / near) * (near - 1)) + near
    bucket = np.where(size <= near, distance, np.sign(distance) * far).astype(np.int64)
    rows = np.clip(bucket + span, 0, 2 * span - 1)
    return np.asarray(rows[np.subtract.outer(queries, keys) + reach])


def graph_inputs(trunk: Tokens, branches: Sequence[Tokens], config: Config) -> dict[str, Array]:
    """All but the words. A branch sees itself and the inside of the trunk."""
    size, lengths = len(trunk.ids), [len(branch.ids) for branch in branches]
    positions = np.concatenate([np.arange(size), *(branch_positions(size, n) for n in lengths)])
    owners = np.repeat(np.arange(len(lengths) + 1), [size, *lengths])
    visible = np.equal.outer(owners, owners)
    visible[:, 1 : size - 1] = True
    rows = relative_rows(positions, positions, config)
    pairs = (rows - rows.min()).astype(np.int32)
    return {
        "cues": np.array([cue for run in (trunk, *branches) for cue in run.cues], np.int64),
        "rows": np.arange(rows.min(), rows.max() + 1),
        "pairs": np.repeat(pairs[None], config["num_attention_heads"], axis=0),
        "mask": np.where(visible, np.float32(0), np.float32(-1e4)),
        "openings": np.cumsum([size, *lengths[:-1]]),
    }


class Graph:
    """Gives each branch's logits for the labels, and each token's logit for being faulty."""

    def __init__(
        self, tensor: Callable[[str], Array], adapter: Mapping[str, Array], config: Config
    ) -> None:
        self._tensor: Callable[[str], Array] = lambda name: tensor(name).astype(np.float32)
        self._adapter = {name: array.astype(np.float32) for name, array in adapter.items()}
        self._epsilon = config["layer_norm_eps"]
        self._heads = config["num_attention_heads"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        # These reach the runtime beside the graph. Inside it they would be copied four times.
        self.weights: dict[str, Array] = {}

        relative = self._tensor("deberta.encoder.rel_embeddings.weight")
        relative -= relative.mean(axis=1, keepdims=True)
        relative /= np.sqrt(relative.var(axis=1, keepdims=True) + self._epsilon)
        relative *= self._tensor("deberta.encoder.LayerNorm.weight")
        self._relative = relative + self._tensor("deberta.encoder.LayerNorm.bias")

        hidden = self._norm("words", "deberta.embeddings.LayerNorm")
        for layer in range(config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"deberta.encoder.layer.{layer}")
        pooled = self._op(
            "Gelu", self._dense(self._op("Gather", hidden, "openings"), "pooler.dense")
        )
        self._outputs = [self._head(pooled, "labels"), self._head(hidden, "faults")]

    def serialized(self) -> bytes:
        value = helper.make_tensor_value_info
        inputs = [
            value("words", TensorProto.FLOAT, ["tokens", self._relative.shape[1]]),
            value("cues", TensorProto.INT64, ["tokens"]),
            value("rows", TensorProto.INT64, ["rows"]),
            value("pairs", TensorProto.INT32, [self._heads, "tokens", "tokens"]),
            value("mask", TensorProto.FLOAT, ["tokens", "tokens"]),
            value("openings", TensorProto.INT64, ["branches"]),
        ]
        outputs = [value(name, TensorProto.FLOAT, [None, None]) for name in self._outputs]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()
        )

    def _layer(self, hidden: str, name: str) -> str:
        if (cues := self._adapter.get(f"{name}.cues")) is not None:
            hidden = self._op("Add", hidden, self._op("Gather", self._constant(cues), "cues"))
        attended = self._dense(self._attention(hidden, name), f"{name}.attention.output.dense")
        hidden = self._norm(self._op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._norm(self._op("Add", narrowed, hidden), f"{name}.output.LayerNorm")

    def _attention(self, hidden: str, layer: str) -> str:
        """A score is content to content, plus content to position, plus position to content."""
        width = self._relative.shape[1] // self._heads
        by_head = self._constant(np.array([-1, self._heads, width]))
        scale = 1 / math.sqrt(3 * width)

        def projected(kind: str, order: list[int], factor: float = 1) -> str:
            flat = self._dense(hidden, f"{layer}.attention.self.{kind}_proj", factor)
            return self._op("Transpose", self._op("Reshape", flat, by_head), perm=order)

        def positions(kind: str, order: list[int], factor: float = 1) -> str:
            # The adapter leaves the positions' projections as they were.
            name = f"{layer}.attention.self.{kind}_proj"
            table = self._relative @ self._tensor(f"{name}.weight").T + self._tensor(f"{name}.bias")
            table = factor * table.reshape(-1, self._heads, width)
            used = self._op("Gather", self._constant(table), "rows")
            return self._op("Transpose", used, perm=order)

        rows, columns = [1, 0, 2], [1, 2, 0]
        query, key = projected("query", rows, scale), projected("key", columns)
        to_positions = self._op("MatMul", query, positions("key", columns))
        from_positions = self._op("MatMul", positions("query", rows, scale), key)
        scores = self._op("MatMul", query, key)
        for term in (
            self._op("GatherElements", to_positions, "pairs", axis=2),
            self._op("GatherElements", from_positions, "pairs", axis=1),
            "mask",
        ):
            scores = self._op("Add", scores, term)
        mixed = self._op("MatMul", self._op("Softmax", scores), projected("value", rows))
        flat = self._constant(np.array([-1, self._heads * width]))
        return self._op("Reshape", self._op("Transpose", mixed, perm=rows), flat)

    def _dense(self, given: str, name: str, factor: float = 1) -> str:
        """In 8 bits, with a scale for each block. One scale for a whole tensor ruins this model."""
        weight, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        if f"{name}.up" in self._adapter:
            weight += self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        product = self._op(
            "MatMulNBits",
            given,
            self._constant((np.rint(blocks / scales) + 128).astype(np.uint8)),
            self._constant(factor * scales[:, :, 0]),
            domain=_RUNTIME_OPERATORS,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,
        )
        return self._op("Add", product, self._constant(factor * bias))

    def _head(self, given: str, name: str) -> str:
        parameters = (self._adapter[f"{name}.{part}"] for part in ("weight", "bias"))
        return self._op("Gemm", given, *map(self._constant, parameters), transB=1)

    def _norm(self, given: str, name: str) -> str:
        parameters = (self._tensor(f"{name}.{part}") for part in ("weight", "bias"))
        return self._op(
            "LayerNormalization", given, *map(self._constant, parameters), epsilon=self._epsilon
        )

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        if array.ndim < 3:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        outside = TensorProto(name=name, data_type=kind, dims=array.shape, data_location="EXTERNAL")
        outside.external_data.add(key="location", value=name)
        self._constants.append(outside)
        self.weights[name] = np.ascontiguousarray(array)
        return name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, list(inputs), [name], **attributes))
        return name
