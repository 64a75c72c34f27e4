"""A network as stock Keras layers, saved so that Keras 3.8 and later can load it."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.network import Block, Network, spans
from objectives.spec import Spec
from search.method import runtime
from studies.export.raw_rows import Preparation

keras = runtime.keras()

# Later releases write these even at their defaults, and earlier ones refuse to read them.
_NEWER_KEYS = ("quantization_config", "input_axes", "output_axes", "optional", "ragged")


def keras_layers(network: Network, spec: Spec) -> Any:
    """Stock layers from a raw row to class probabilities, holding the network's weights."""
    inputs, prepared = input_layer(spec)
    x = prepared
    for blocks, weight, bias in zip(network.blocks, network.weights, network.biases, strict=False):
        # One Dense layer for each activation, side by side.
        parts = [neurons(x, block, weight[:, own], bias[own]) for block, own in spans(blocks)]
        x = keras.layers.Concatenate()(parts) if len(parts) > 1 else parts[0]
    weight, bias = network.weights[-1], network.biases[-1]
    if network.shortcut is not None:  # The output layer reads the inputs too.
        x = keras.layers.Concatenate()([x, prepared])
        weight = np.vstack([weight, network.shortcut])
    return keras.Model(inputs, dense(x, weight, bias, "softmax"), name="fewest")


def keras_model(network: Network, spec: Spec) -> Any:
    """The layers, compiled with the loss that the trainer minimises, for Keras to evaluate."""
    model = keras_layers(network, spec)
    model.compile(loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def input_layer(spec: Spec) -> tuple[Any, Any]:
    """The raw row, and the same with its offsets subtracted and its empty cells filled."""
    preparation = Preparation.of(spec)
    dtype = preparation.dtype if preparation else "float32"
    x = inputs = keras.Input((len(spec.columns),), dtype=dtype, name="inputs")
    if preparation is None:
        return inputs, x
    if preparation.offsets.any():
        x = keras.layers.Rescaling(1.0, -preparation.offsets, dtype=dtype)(x)
        x = keras.layers.Activation("linear")(x)  # Which casts to float32.
    return inputs, keras.ops.where(keras.ops.isnan(inputs), preparation.stand_ins, x)


def neurons(x: Any, block: Block, weight: Any, bias: Any) -> Any:
    form = ACTIVATIONS[block.activation].keras
    if isinstance(form, str):
        return dense(x, weight, bias, form)
    return form(keras, dense(x, weight, bias), *block.constants)


def dense(x: Any, weight: Any, bias: Any, activation: str | None = None) -> Any:
    layer = keras.layers.Dense(len(bias), activation)
    output = layer(x)
    layer.set_weights([weight, bias])
    return output


def keras_bytes(model: Any) -> bytes:
    """The model as a `.keras` file."""

    def portable(fields: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in fields.items() if value or key not in _NEWER_KEYS}

    model.optimizer.build(model.trainable_variables)  # Or loading warns of missing variables.
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        with zipfile.ZipFile(path) as saved:
            parts = {name: saved.read(name) for name in saved.namelist()}
    config = json.loads(parts["config.json"], object_hook=portable)
    parts["config.json"] = json.dumps(config).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()
