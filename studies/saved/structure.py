"""Counting the neurons of a loaded Keras model, from the graph that it really runs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from studies.saved.opening import INERT, NONLINEAR, Uncountable

T = TypeVar("T")
_LONGEST_FORMULA = 1000  # Each squaring doubles its length.


@dataclass(eq=False)
class Neurons:
    """One use of a Dense layer. Whatever reads these neurons must read the same `output`."""

    layer: Any
    source: "Signal"
    output: "Part | None" = None

    @property
    def depth(self) -> int:
        return 1 + _depth(self.source)


@dataclass(frozen=True, eq=False)
class Part:
    """Adjacent columns: `formula` of each of the `owner`'s neurons, or with no owner, a mixture."""

    width: int
    depth: int
    owner: Neurons | None
    formula: str
    scales: frozenset[float] = frozenset()  # The factors in its formula.


Signal = tuple[Part, ...]  # A tensor, from left to right.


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
class Structure:
    """Every use of a Dense layer in a model, with what it reads and how it is read."""

    inputs: Part
    output: Signal = ()
    uses: list[Neurons] = field(default_factory=list)

    @classmethod
    def of(cls, model: Any) -> "Structure":
        found = cls(Part(model.inputs[0].shape[1], 0, None, "inputs"))
        inputs: Signal = (found.inputs,)
        found.output = _read(trace(model, [inputs], found._apply)[0])
        return found

    @property
    def last(self) -> Neurons | None:
        """The neurons that are the output, if one Dense layer gives it."""
        return self.output[0].owner if len(self.output) == 1 else None

    @property
    def hidden(self) -> list[list[Neurons]]:
        """Dense layers at one depth make one hidden layer. Each use of a shared one counts."""
        depth = attrgetter("depth")
        uses = sorted((use for use in self.uses if use is not self.last), key=depth)
        return [list(layer) for _, layer in groupby(uses, depth)]

    @property
    def has_shortcut(self) -> bool:
        """Whether the output layer reads the inputs beside hidden neurons."""
        depths = [part.depth for part in (self.last.source if self.last else self.output)]
        return min(depths) == 0 < max(depths)

    def _apply(self, call: Any, sources: list[Signal]) -> Signal:
        layer, shape = call.operation, call.outputs[0].shape
        kind, function, first = type(layer).__name__, _function(layer), sources[0]
        if len(shape) != 2:
            raise Uncountable(f"Layer {layer.name!a} is not one row of plain neurons.")
        width, joined = shape[1], sum(sources, ())
        if kind in INERT or (kind, function) == ("Activation", "linear"):
            return first
        if kind == "Dense":
            self.uses.append(use := Neurons(layer, _read(first)))
            return (Part(width, use.depth, use, "z" if function == "linear" else f"{function}(z)"),)
        if kind == "Concatenate" and sum(part.width for part in joined) == width:
            return joined
        if kind in ("Isnan", "Where"):  # They may fill empty cells, and do nothing else.
            wanted = "inputs" if kind == "Isnan" else "Isnan"
            if [part.formula for part in first] != [wanted] or _depth(joined):
                raise Uncountable(f"Layer {layer.name!a} does more than fill empty cells.")
        elif _same_neurons(sources, width):
            return tuple(_through(layer, parts) for parts in zip(*sources, strict=True))
        elif kind in NONLINEAR:
            raise Uncountable(f"Layer {layer.name!a} acts as neurons that no Dense layer holds.")
        return (Part(width, _depth(_read(joined)), None, kind),)


def _function(layer: Any) -> str:
    """The name of a layer's activation, which must not be a layer of neurons in disguise."""
    activation = getattr(layer, "activation", None)
    name: str = getattr(activation, "__name__", type(activation).__name__)
    if hasattr(activation, "weights") and name not in NONLINEAR - {"Activation"}:
        raise Uncountable(f"Layer {layer.name!a} is not one row of plain neurons.")
    return name


def _same_neurons(sources: list[Signal], width: int) -> bool:
    """Whether each column of every source comes from one and the same neuron."""
    owners = {tuple(part.owner for part in source) for source in sources}
    fits = sum(part.width for part in sources[0]) == width
    return fits and len(owners) == 1 and all(owners.pop())


def _through(layer: Any, parts: Signal) -> Part:
    """One Dense layer's neurons, a step further through their activation."""
    name, scales = type(layer).__name__, frozenset[float]().union(*(p.scales for p in parts))
    if name == "Activation":
        name = _function(layer)
    elif name == "Rescaling" and all(
        isinstance(n, int | float) for n in (layer.scale, layer.offset)
    ):
        name, scales = f"[{float(layer.scale)} * _ + {float(layer.offset)}]", scales | {layer.scale}
    if getattr(layer, "compute_dtype", "float32") != "float32":
        name += f" in {layer.compute_dtype}"
    formula = f"{name}({', '.join(part.formula for part in parts)})"
    return replace(parts[0], formula=formula[:_LONGEST_FORMULA], scales=scales)


def _read(signal: Signal) -> Signal:
    for part in signal:
        if part.owner:
            if part.owner.output not in (None, part):
                name = part.owner.layer.name
                raise Uncountable(f"Layer {name!a} is read through more than one activation.")
            part.owner.output = part
    return signal


def _depth(signal: Signal) -> int:
    return max(part.depth for part in signal)
