"""A `.keras` file as something to count, run and audit."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files.source import File
from objectives.network import Network, choose
from objectives.poker import audit as auditing
from objectives.poker.deck import COLUMN_ORDERS
from objectives.poker.hands import ORDERED_HANDS
from objectives.spec import Spec
from search.method.runtime import keras, tensorflow
from studies.export.raw_rows import as_raw
from studies.results.terminal import described
from studies.saved.opening import Uncountable, open_model
from studies.saved.recognising import as_network, block_of
from studies.saved.structure import Neurons, Structure, trace

_BATCH = 1 << 14


@dataclass(frozen=True, eq=False)
class SavedModel:
    keras: Any
    spec: Spec
    structure: Structure

    @classmethod
    def open(cls, path: File, spec: Spec) -> "SavedModel":
        """Load a model that has the inputs and outputs of this spec."""
        model = open_model(path)
        wanted = [[(len(side),)] for side in (spec.columns, spec.classes)]
        found = [
            [tuple(tensor.shape[1:]) for tensor in getattr(model, side, None) or ()]
            for side in ("inputs", "outputs")
        ]
        if found != wanted:
            raise FewestError(
                f"{path} must map {len(spec.columns)} raw inputs to "
                f"{len(spec.classes)} class scores, not shapes {found[0]} to {found[1]}."
            )
        try:
            return cls(model, spec, Structure.of(model))
        except RecursionError:
            raise Uncountable("The model has too many layers to count.") from None

    @cached_property
    def network(self) -> Network | None:
        """The same function, where the whole graph is like ours."""
        return as_network(self.structure)

    @property
    def layers(self) -> list[int]:
        return [sum(use.layer.units for use in layer) for layer in self.structure.hidden]

    @property
    def shape(self) -> str:
        def label(layer: list[Neurons]) -> str:
            names = (block.activation if block else "other" for block in map(block_of, layer))
            return "+".join(dict.fromkeys(names))

        labels = [label(layer) for layer in self.structure.hidden]
        return described(self.layers, labels, self.structure.has_shortcut)

    @property
    def parameters(self) -> int:
        """A learned period counts, though Keras holds it as a setting."""
        blocks = filter(None, map(block_of, self.structure.uses))
        return int(self.keras.count_params()) + sum(len(block.constants) for block in blocks)

    @property
    def finite(self) -> bool:
        return all(np.isfinite(weights).all() for weights in self.keras.get_weights())

    @property
    def quick_to_audit(self) -> bool:
        return self.parameters <= 2_000 or bool(self.network and auditing.is_quick(self.network))

    def predict(self, x: Array) -> Array:
        """The class of each prepared row, by Keras itself."""
        dtype = self.keras.inputs[0].dtype

        def classes(rows: Array) -> Array:
            # A model that subtracts offsets itself takes doubles. Those of format 1 did neither.
            raw = as_raw(rows, self.spec) if dtype == "float64" else rows
            cast = keras().ops.cast(raw, dtype)
            named = isinstance(getattr(self.keras, "input", None), dict)
            scores = self.keras(dict.fromkeys(self.keras.input, cast) if named else cast)
            first = keras().ops.convert_to_numpy(keras().tree.flatten(scores)[0])
            return choose(first.astype(np.float32))

        return np.concatenate([classes(x[i : i + _BATCH]) for i in range(0, len(x), _BATCH)])

    def deck_errors(self, progress: Callable[[float], None]) -> int:
        """The errors on every ordered hand."""
        threads, counted, right = os.cpu_count() or 1, 0, 0
        if self.network:
            parts = auditing.parts_of(self.network, tensorflow, threads)
        else:
            parts = auditing.in_every_order(self._compiled(), self.parameters, threads)
        for part in parts:
            counted, right = counted + int(part.sum()), right + int(part.trace())
            progress(counted / ORDERED_HANDS)
        return ORDERED_HANDS - right

    def _compiled(self) -> Callable[[Array], Array]:
        """The model's own layers on every card order, with signals held as (features, batch)."""
        tf = tensorflow()

        def apply(call: Any, sources: list[Any]) -> Any:
            layer = call.operation
            if type(layer).__name__ == "Dense" and layer.compute_dtype == "float32":
                z = tf.matmul(layer.kernel, tf.cast(sources[0], tf.float32), transpose_a=True)
                z += layer.bias[:, None] if layer.use_bias else 0.0
                return tf.transpose(layer.activation(tf.transpose(z)))
            given = zip(map(id, call.input_tensors), map(tf.transpose, sources), strict=True)
            arguments, options = call.arguments.fill_in(dict(given))
            return tf.transpose(layer(*arguments, **options))

        def classify(hands: Any) -> Any:
            columns = tf.cast(hands, self.keras.inputs[0].dtype)

            def in_order(order: Any) -> Any:
                scores = trace(self.keras, [tf.gather(columns, order)], apply)[0]
                return auditing.best_class(tf, tf.unstack(tf.cast(scores, tf.float32)))

            return tf.map_fn(in_order, tf.constant(COLUMN_ORDERS), fn_output_signature=tf.int8)

        compiled = tf.function(classify, jit_compile=True, autograph=False)
        return lambda hands: compiled(hands.T).numpy()
