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
_LARGE = 100_000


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
    visible = np.equal.outer(owners[size:], owners)
    visible[:, 1 : size - 1] = True
    rows = relative_rows(positions, positions, config)
    pairs = (rows - rows.min()).astype(np.int32)
    return {
        "cues": np.array([cue for run in (trunk, *branches) for cue in run.cues], np.int64),
        "rows": np.arange(rows.min(), rows.max() + 1),
        "sizes": np.array([size, sum(lengths)]),
        "trunk_pairs": np.ascontiguousarray(pairs[:size, :size]),
        "branch_pairs": pairs[size:],
        "mask": np.where(visible, np.float32(0), np.float32(-1e4)),
        "openings": np.cumsum([0, *lengths[:-1]]),
    }


class Graph:
    """Gives each branch's logits for the labels, and each of its tokens' for being faulty."""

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
        layers = config["num_hidden_layers"]
        for layer in range(layers):
            hidden = self._layer(hidden, f"deberta.encoder.layer.{layer}", layer == layers - 1)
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
            value("sizes", TensorProto.INT64, [2]),
            value("trunk_pairs", TensorProto.INT32, ["trunk", "trunk"]),
            value("branch_pairs", TensorProto.INT32, ["branching", "tokens"]),
            value("mask", TensorProto.FLOAT, ["branching", "tokens"]),
            value("openings", TensorProto.INT64, ["branches"]),
        ]
        outputs = [value(name, TensorProto.FLOAT, [None, None]) for name in self._outputs]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()
        )

    def _layer(self, hidden: str, name: str, is_last: bool) -> str:
        """The last layer returns only the branches, since nothing reads the trunk after it."""
        if (cues := self._adapter.get(f"{name}.cues")) is not None:
            hidden = self._op("Add", hidden, self._op("Gather", self._constant(cues), "cues"))
        mixed = self._attention(hidden, name, is_last)
        attended = self._dense(mixed, f"{name}.attention.output.dense")
        if is_last:
            hidden = self._split(hidden, "sizes", 2, axis=0)[1]
        hidden = self._norm(self._op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._norm(self._op("Add", narrowed, hidden), f"{name}.output.LayerNorm")

    def _attention(self, hidden: str, layer: str, is_last: bool) -> str:
        """Head by head, so that the scores stay in the processor's cache."""
        width = self._relative.shape[1] // self._heads
        widths = self._constant(np.full(self._heads, width))
        scale = 1 / math.sqrt(3 * width)

        def projected(kind: str, factor: float = 1) -> list[str]:
            flat = self._dense(hidden, f"{layer}.attention.self.{kind}_proj", factor)
            return self._split(flat, widths, self._heads, axis=1)

        def positions(kind: str, factor: float = 1) -> list[str]:
            # The adapter leaves the positions' projections as they were.
            name = f"{layer}.attention.self.{kind}_proj"
            table = self._relative @ self._tensor(f"{name}.weight").T + self._tensor(f"{name}.bias")
            used = self._op("Gather", self._constant(factor * table), "rows")
            return self._split(used, widths, self._heads, axis=1)

        contents = projected("query", scale), projected("key"), projected("value")
        heads = zip(*contents, positions("query", scale), positions("key"), strict=True)
        return self._op("Concat", *(self._head_output(head, is_last) for head in heads), axis=1)

    def _head_output(self, head: Sequence[str], is_last: bool) -> str:
        """A score is content to content, plus content to position, plus position to content."""
        queries, keys, values, as_queries, as_keys = head
        from_positions = self._op("Gemm", as_queries, keys, transB=1)

        def attended(query: str, key: str, value: str, pairs: str, *mask: str) -> str:
            to_positions = self._op("Gemm", query, as_keys, transB=1)
            by_query = self._op("GatherElements", to_positions, pairs, axis=1)
            by_key = self._op("GatherElements", from_positions, pairs, axis=0)
            bias = self._op("Sum", by_query, by_key, *mask)
            weights = self._op("Softmax", self._op("Gemm", query, key, bias, transB=1))
            return self._op("MatMul", weights, value)

        trunk_queries, branch_queries = self._split(queries, "sizes", 2, axis=0)
        branches = attended(branch_queries, keys, values, "branch_pairs", "mask")
        if is_last:
            return branches
        own_keys, own_values = (self._split(x, "sizes", 2, axis=0)[0] for x in (keys, values))
        trunk = attended(trunk_queries, own_keys, own_values, "trunk_pairs")
        return self._op("Concat", trunk, branches, axis=0)

    def _split(self, given: str, sizes: str, parts: int, axis: int) -> list[str]:
        names = [f"Split{len(self._nodes)}.{part}" for part in range(parts)]
        self._nodes.append(helper.make_node("Split", [given, sizes], names, axis=axis))
        return names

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
        if array.size < _LARGE:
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
