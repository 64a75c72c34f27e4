"""Every activation, with the form that it takes wherever a network runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Activation:
    """A named, closed formula of one weighted sum, `z`."""

    formula: str  # For readers.
    arrays: Callable[[Any, Any], Any]  # Given NumPy or TensorFlow, so both share one definition.
    keras: str | Callable[[Any, Any], Any]  # Keras's name for it, or stock layers from `keras`.
    onnx: tuple[tuple[str, ...], ...]  # Operators and operands; "last" is the step before.
    c: str  # May call the helpers of `studies.export.c_header`.
    even: bool = False  # The same at z and at -z.


ACTIVATIONS = {
    "gaussian": Activation(
        "exp(-z * z)",
        arrays=lambda xp, z: xp.exp(-xp.minimum(z * z, 60.0)),  # Capped: denormals are slow.
        keras=lambda keras, z: keras.layers.Activation("exponential")(
            keras.layers.Rescaling(-1.0)(keras.layers.Multiply()([z, z]))
        ),
        onnx=(("Mul", "z", "z"), ("Neg", "last"), ("Exp", "last")),
        c="fewest_decay(z * z)",
        even=True,
    ),
    "relu": Activation(
        "max(z, 0)",
        arrays=lambda xp, z: xp.maximum(z, 0.0),
        keras="relu",
        onnx=(("Relu", "z"),),
        c="z < 0 ? 0 : z",
    ),
    "silu": Activation(
        "z / (1 + exp(-z))",
        arrays=lambda xp, z: z * (0.5 + 0.5 * xp.tanh(0.5 * z)),
        keras="silu",
        onnx=(("Sigmoid", "z"), ("Mul", "z", "last")),
        c="z * (0.5f + 0.5f * fewest_tanh(0.5f * z))",
    ),
    "tanh": Activation(
        "tanh(z)",
        arrays=lambda xp, z: xp.tanh(z),
        keras="tanh",
        onnx=(("Tanh", "z"),),
        c="fewest_tanh(z)",
    ),
    "abs": Activation(
        "|z|",
        arrays=lambda xp, z: xp.abs(z),
        keras=lambda keras, z: keras.layers.Maximum()([z, keras.layers.Rescaling(-1.0)(z)]),
        onnx=(("Abs", "z"),),
        c="z < 0 ? -z : z",
        even=True,
    ),
}
