"""A network as an ONNX graph. Needs the `onnx` extra."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Block, Network, spans
from objectives.spec import Spec
from studies.export.raw_rows import Preparation

_INPUTS, _OUTPUTS = "inputs", "probabilities"


@dataclass
class _Graph:
    """Each method adds to the graph, and returns the name of its result."""

    nodes: list[NodeProto] = field(default_factory=list)
    tensors: list[TensorProto] = field(default_factory=list)

    def add(self, operator: str, *operands: str, **attributes: Any) -> str:
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, operands, [name], **attributes))
        return name

    def constant(self, values: Array | float, dtype: str = "float32") -> str:
        name = f"constant{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def prepared(self, preparation: Preparation) -> str:
        x = _INPUTS
        if preparation.offsets.any():
            x = self.add("Sub", x, self.constant(preparation.offsets, preparation.dtype))
            x = self.add("Cast", x, to=TensorProto.FLOAT)
        return self.add("Where", self.add("IsNaN", x), self.constant(preparation.stand_ins), x)

    def dense(self, x: str, weight: Array, bias: Array) -> str:
        return self.add("Add", self.add("MatMul", x, self.constant(weight)), self.constant(bias))

    def activated(self, z: str, block: Block) -> str:
        known = (
            {"z": z} if block.period is None else {"z": z, "period": self.constant(block.period)}
        )
        for operator, *operands in ACTIVATIONS[block.activation].onnx:
            known["last"] = self.add(operator, *(known[operand] for operand in operands))
        return known["last"]


def onnx_bytes(network: Network, spec: Spec) -> bytes:
    graph, preparation = _Graph(), Preparation.of(spec)
    x = prepared = graph.prepared(preparation) if preparation else _INPUTS
    for blocks, weight, bias in zip(network.blocks, network.weights, network.biases, strict=False):
        parts = [
            graph.activated(graph.dense(x, weight[:, own], bias[own]), block)
            for block, own in spans(blocks)
        ]
        x = graph.add("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
    logits = graph.dense(x, network.weights[-1], network.biases[-1])
    if network.shortcut is not None:
        direct = graph.add("MatMul", prepared, graph.constant(network.shortcut))
        logits = graph.add("Add", logits, direct)
    graph.nodes.append(helper.make_node("Softmax", [logits], [_OUTPUTS]))

    given = helper.np_dtype_to_tensor_dtype(np.dtype(preparation.dtype if preparation else "f4"))
    inputs = helper.make_tensor_value_info(_INPUTS, given, ["rows", len(spec.columns)])
    outputs = helper.make_tensor_value_info(
        _OUTPUTS, TensorProto.FLOAT, ["rows", len(spec.classes)]
    )
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "fewest", [inputs], [outputs], graph.tensors),
        opset_imports=[helper.make_opsetid("", 13)],  # Old enough for embedded runtimes.
        producer_name="fewest",
    )
    checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())
