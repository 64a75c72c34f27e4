"""A network as stock Keras layers."""

from typing import Any

from objectives.network import Network
from search.runtime import tf


def keras_model(network: Network) -> Any:
    """The layers and their compilation. All are stock, so the saved model needs no custom code."""
    keras, layers = tf.keras, tf.keras.layers
    x = inputs = keras.Input((len(network.weights[0]),), name="inputs")
    for width, activation in zip(network.layers, network.activations, strict=True):
        if activation == "gaussian":  # exp(-z * z)
            z = layers.Dense(width)(x)
            x = layers.Activation("exponential")(layers.Rescaling(-1.0)(layers.Multiply()([z, z])))
        elif activation == "abs":  # max(z, -z)
            z = layers.Dense(width)(x)
            x = layers.Maximum()([z, layers.Rescaling(-1.0)(z)])
        else:
            x = layers.Dense(width, activation)(x)
    model = keras.Model(inputs, layers.Dense(len(network.biases[-1]), "softmax")(x), name="fewest")
    model.set_weights(
        [a for pair in zip(network.weights, network.biases, strict=True) for a in pair]
    )
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    model.optimizer.build(model.trainable_variables)  # Or loading warns of missing variables.
    return model
