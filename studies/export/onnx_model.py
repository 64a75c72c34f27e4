"""A network as an ONNX graph. Needs the `onnx` extra."""

from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from objectives.activations import ACTIVATIONS
from objectives.network import Network


def onnx_bytes(network: Network) -> bytes:
    nodes: list[NodeProto] = []
    tensors, signal = [], "inputs"

    def add(operator: str, *operands: str) -> str:
        name = "probabilities" if operator == "Softmax" else f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, operands, [name]))
        return name

    functions = [*(ACTIVATIONS[name].onnx for name in network.activations), [("Softmax", "z")]]
    for layer, steps in enumerate(functions):
        tensors.append(numpy_helper.from_array(network.weights[layer], f"weight{layer}"))
        tensors.append(numpy_helper.from_array(network.biases[layer], f"bias{layer}"))
        z = signal = add("Add", add("MatMul", signal, f"weight{layer}"), f"bias{layer}")
        for operator, *operands in steps:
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
