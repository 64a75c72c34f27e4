"""Counting the neurons of a loaded Keras model, from the graph that it really runs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.network import Network
from search.method.runtime import tensorflow
from studies.export.keras_model import neurons
from studies.saved.opening import INERT, NONLINEAR, Uncountable

T = TypeVar("T")


@dataclass(eq=False)
class _Neurons:
    """One use of a Dense layer. Whatever reads these neurons must read the same `output`."""

    layer: Any
    source: "_Signal"
    output: "_Signal | None" = None


@dataclass(frozen=True, eq=False)
class _Signal:
    """A tensor: `formula` applied to each of the `owner`'s neurons, or with no owner, a mixture."""

    width: int
    depth: int
    owner: _Neurons | None
    formula: str


def trace(model: Any, inputs: list[T], apply: Callable[[Any, list[T]], T]) -> list[T]:
    """Carry values through a model and those nested in it. `apply` gets each call of a layer."""
    known = dict(zip(map(id, model.inputs), inputs, strict=True))

    def value_of(tensor: Any) -> T:
        if id(tensor) not in known:
            layer, index, _ = tensor._keras_history
            call = layer._inbound_nodes[index]
            if call.arguments.kwargs.get("training"):
                raise Uncountable(f"Layer {layer.name!a} stays in training mode.")
            sources = [value_of(each) for each in call.input_tensors]
            nested = hasattr(layer, "layers")
            results = trace(layer, sources, apply) if nested else [apply(call, sources)]
            known.update(zip(map(id, call.outputs), results, strict=True))
        return known[id(tensor)]

    return [value_of(tensor) for tensor in model.outputs]


@dataclass
class _Walk:
    uses: list[_Neurons] = field(default_factory=list)

    def apply(self, call: Any, sources: list[_Signal]) -> _Signal:
        layer, shape = call.operation, call.outputs[0].shape
        kind, first = type(layer).__name__, sources[0]
        activation = getattr(layer, "activation", None)
        function = getattr(activation, "__name__", type(activation).__name__)
        hides_a_layer = hasattr(activation, "weights") and function not in NONLINEAR - {
            "Activation"
        }
        if len(shape) != 2 or hides_a_layer:
            raise Uncountable(f"Layer {layer.name!a} is not one row of plain neurons.")
        width, depth = shape[1], max(source.depth for source in sources)
        if kind in INERT or (kind, function) == ("Activation", "linear"):
            return first
        if kind == "Dense":
            self.uses.append(_Neurons(layer, self.read(first)))
            formula = "z" if function == "linear" else f"{function}(z)"
            return _Signal(width, depth + 1, self.uses[-1], formula)
        if first.owner and all((s.owner, s.width) == (first.owner, width) for s in sources):
            negates = kind == "Rescaling" and np.array_equal([layer.scale, layer.offset], [-1, 0])
            name = "negated" if negates else function if kind == "Activation" else kind
            formula = f"{name}({', '.join(source.formula for source in sources)})"
            return _Signal(width, depth, first.owner, formula[:100])
        if kind in NONLINEAR:
            raise Uncountable(f"Layer {layer.name!a} acts as neurons that no Dense layer holds.")
        return _Signal(width, max(self.read(source).depth for source in sources), None, kind)

    def read(self, signal: _Signal) -> _Signal:
        if signal.owner:
            if signal.owner.output not in (None, signal):
                name = signal.owner.layer.name
                raise Uncountable(f"Layer {name!a} is read through more than one activation.")
            signal.owner.output = signal
        return signal


def examine(model: Any) -> tuple[list[int], Network | None]:
    """The hidden widths, and the model as a Network if it is one.

    Dense layers at the same depth add up to one hidden layer, and each use of a shared one counts.
    """
    walk, inputs = _Walk(), _Signal(model.inputs[0].shape[1], 0, None, "inputs")
    output = walk.read(trace(model, [inputs], walk.apply)[0])
    widths = Counter[int]()
    for use in walk.uses:
        if use is not output.owner:
            widths[use.source.depth] += use.layer.units
    return [widths[depth] for depth in sorted(widths)], _as_network(walk.uses, inputs, output)


@cache
def _names_by_formula() -> dict[str, str]:
    """How each of our activations reads, as layers applied to a Dense layer's sum."""
    keras, names = tensorflow().keras, {}
    for name in ACTIVATIONS:
        model = keras.Model(x := keras.Input((1,)), neurons(keras, x, 1, name))
        names[trace(model, [_Signal(1, 0, None, "inputs")], _Walk().apply)[0].formula] = name
    return names


def _as_network(uses: list[_Neurons], inputs: _Signal, output: _Signal) -> Network | None:
    signals = [inputs, *(use.output for use in uses)]
    activations = [_names_by_formula().get(s.formula, "") if s else "" for s in signals[1:-1]]
    layers = [use.layer for use in uses]
    if (
        signals != [*(use.source for use in uses), output]
        or not (uses and all(activations))
        or output.formula not in ("z", "softmax(z)", "Softmax(z)")
        or any(layer.compute_dtype != "float32" for layer in layers)
    ):
        return None
    return Network(
        tuple(layer.kernel.numpy() for layer in layers),
        tuple(d.bias.numpy() if d.use_bias else np.zeros(d.units, np.float32) for d in layers),
        tuple(activations),
    )
