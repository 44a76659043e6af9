"""Builds DeBERTa-v3's ONNX graph from its weights, so that users need no torch.

The graph classifies one unpadded sequence. Word embeddings are looked up outside it: they are
half of the weights, and only a few rows are ever needed.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]

WORD_EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"


def position_inputs(length: int, config: Mapping[str, Any]) -> dict[str, Array]:
    """Which relative-position embedding each pair of tokens uses."""
    span = config["position_buckets"]
    near, farthest = span // 2, config["max_position_embeddings"] - 1
    distance = np.subtract.outer(np.arange(length), np.arange(length))
    size = np.maximum(np.abs(distance), 1)
    # Distances keep their own bucket up to `near`, and share logarithmic ones beyond.
    far = np.ceil(np.log(size / near) / math.log(farthest / near) * (near - 1)) + near
    bucket = np.where(size <= near, distance, np.sign(distance) * far).astype(np.int64)
    rows = np.clip(bucket + span, 0, 2 * span - 1)
    used = np.arange(rows.min(), rows.max() + 1)
    pairs = np.repeat((rows - used[0])[None], config["num_attention_heads"], axis=0)
    return {"rows": used, "pairs": pairs}


class Graph:
    """`weights` are inputs of the graph. As constants, the runtime would copy them twice."""

    def __init__(self, tensor: Callable[[str], Array], config: Mapping[str, Any]) -> None:
        self.weights: dict[str, Array] = {}
        self._tensor: Callable[[str], Array] = lambda name: tensor(name).astype(np.float32)
        self._epsilon = config["layer_norm_eps"]
        self._heads = config["num_attention_heads"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

        relative = self._tensor("deberta.encoder.rel_embeddings.weight")
        relative -= relative.mean(axis=1, keepdims=True)
        relative /= np.sqrt(relative.var(axis=1, keepdims=True) + self._epsilon)
        relative *= self._tensor("deberta.encoder.LayerNorm.weight")
        self._relative = relative + self._tensor("deberta.encoder.LayerNorm.bias")

        self._transposed_pairs = self._op("Transpose", "pairs", perm=[0, 2, 1])
        hidden = self._norm("words", "deberta.embeddings.LayerNorm")
        for layer in range(config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"deberta.encoder.layer.{layer}")
        opening = self._op("Gather", hidden, self._constant(np.array([0])))
        logits = self._dense(self._op("Gelu", self._dense(opening, "pooler.dense")), "classifier")
        self._output = self._op("Softmax", logits)

    def serialized(self) -> bytes:
        value = helper.make_tensor_value_info
        inputs = [
            value("words", TensorProto.FLOAT, ["tokens", self._relative.shape[1]]),
            value("rows", TensorProto.INT64, ["rows"]),
            value("pairs", TensorProto.INT64, [self._heads, "tokens", "tokens"]),
            *(value(name, TensorProto.FLOAT, array.shape) for name, array in self.weights.items()),
        ]
        outputs = [value(self._output, TensorProto.FLOAT, [1, "labels"])]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        return bytes(model.SerializeToString())

    def _layer(self, hidden: str, name: str) -> str:
        attended = self._dense(self._attention(hidden, name), f"{name}.attention.output.dense")
        hidden = self._norm(self._op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._norm(self._op("Add", narrowed, hidden), f"{name}.output.LayerNorm")

    def _attention(self, hidden: str, layer: str) -> str:
        """A score is content to content, plus content to position, plus position to content."""
        width = self._relative.shape[1] // self._heads
        by_head = self._constant(np.array([-1, self._heads, width]))

        def projected(kind: str) -> str:
            flat = self._dense(hidden, f"{layer}.attention.self.{kind}_proj")
            return self._op("Transpose", self._op("Reshape", flat, by_head), perm=[1, 0, 2])

        def against_positions(content: str, kind: str, pairs: str) -> str:
            name = f"{layer}.attention.self.{kind}_proj"
            table = self._relative @ self._tensor(f"{name}.weight").T + self._tensor(f"{name}.bias")
            table = table.reshape(-1, self._heads, width)
            used = self._op("Gather", self._constant(table), "rows")
            scores = self._op("MatMul", content, self._op("Transpose", used, perm=[1, 2, 0]))
            return self._op("GatherElements", scores, pairs, axis=2)

        query, key, value = map(projected, ("query", "key", "value"))
        from_keys = against_positions(key, "query", self._transposed_pairs)
        scores = self._op(
            "Sum",
            self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1])),
            against_positions(query, "key", "pairs"),
            self._op("Transpose", from_keys, perm=[0, 2, 1]),
        )
        scale = self._constant(np.array(1 / math.sqrt(3 * width), np.float32))
        mixed = self._op("MatMul", self._op("Softmax", self._op("Mul", scores, scale)), value)
        flat = self._constant(np.array([-1, self._heads * width]))
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), flat)

    def _dense(self, given: str, name: str) -> str:
        return self._op("Gemm", given, *self._weight_and_bias(name), transB=1)

    def _norm(self, given: str, name: str) -> str:
        parameters = self._weight_and_bias(name)
        return self._op("LayerNormalization", given, *parameters, epsilon=self._epsilon)

    def _weight_and_bias(self, name: str) -> list[str]:
        return [self._constant(self._tensor(f"{name}.{part}")) for part in ("weight", "bias")]

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants) + len(self.weights)}"
        if array.ndim < 2:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self.weights[name] = np.ascontiguousarray(array)
        return name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, list(inputs), [name], **attributes))
        return name
