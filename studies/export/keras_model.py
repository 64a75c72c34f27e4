"""A network as stock Keras layers."""

from typing import Any

from objectives.activations import ACTIVATIONS
from objectives.network import Network
from search.method.runtime import tensorflow


def neurons(keras: Any, x: Any, width: int, activation: str) -> Any:
    form = ACTIVATIONS[activation].keras
    if isinstance(form, str):
        return keras.layers.Dense(width, form)(x)
    return form(keras, keras.layers.Dense(width)(x))


def keras_model(network: Network) -> Any:
    """The layers and their compilation. All are stock, so the saved model needs no custom code."""
    keras = tensorflow().keras
    x = inputs = keras.Input((len(network.weights[0]),), name="inputs")
    for width, activation in zip(network.layers, network.activations, strict=True):
        x = neurons(keras, x, width, activation)
    model = keras.Model(
        inputs, keras.layers.Dense(len(network.biases[-1]), "softmax")(x), name="fewest"
    )
    model.set_weights(
        [a for pair in zip(network.weights, network.biases, strict=True) for a in pair]
    )
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    model.optimizer.build(model.trainable_variables)  # Or loading warns of missing variables.
    return model
