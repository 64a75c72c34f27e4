"""A network as an ONNX graph. Needs the `onnx` extra."""

from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from objectives.network import Network

# Each step is an operator and its operands: "z" is the layer's sum, "last" the step before.
_STEPS: dict[str, list[tuple[str, ...]]] = {
    "gaussian": [("Mul", "z", "z"), ("Neg", "last"), ("Exp", "last")],
    "relu": [("Relu", "z")],
    "silu": [("Sigmoid", "z"), ("Mul", "z", "last")],
    "tanh": [("Tanh", "z")],
    "abs": [("Abs", "z")],
    "softmax": [("Softmax", "z")],
}


def onnx_bytes(network: Network) -> bytes:
    nodes: list[NodeProto] = []
    tensors, signal = [], "inputs"

    def add(operator: str, *operands: str) -> str:
        name = "probabilities" if operator == "Softmax" else f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, operands, [name]))
        return name

    for layer, activation in enumerate((*network.activations, "softmax")):
        tensors.append(numpy_helper.from_array(network.weights[layer], f"weight{layer}"))
        tensors.append(numpy_helper.from_array(network.biases[layer], f"bias{layer}"))
        z = signal = add("Add", add("MatMul", signal, f"weight{layer}"), f"bias{layer}")
        for operator, *operands in _STEPS[activation]:
            signal = add(operator, *(z if operand == "z" else signal for operand in operands))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", size])]
        for name, size in (("inputs", len(network.weights[0])), (signal, len(network.biases[-1])))
    )
    model = helper.make_model_gen_version(
        helper.make_graph(nodes, "fewest", inputs, outputs, tensors),
        opset_imports=[helper.make_opsetid("", 13)],  # Old enough for embedded runtimes.
        producer_name="fewest",
    )
    checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())
