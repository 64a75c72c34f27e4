"""Every activation, with the form that it takes wherever a network runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Activation:
    """A named, closed formula of one weighted sum, `z`.

    One that repeats has a learned constant too. Its functions take that after `z`, and its
    ONNX and C forms call it `period`.
    """

    formula: str  # For readers.
    arrays: Callable[..., Any]  # Given NumPy or TensorFlow, so both share one definition.
    keras: str | Callable[..., Any]  # Keras's name for it, or stock layers from `keras`.
    onnx: tuple[tuple[str, ...], ...]  # Operators and operands; "last" is the step before.
    c: str  # May call the helpers of `studies.export.c_header`.
    even: bool = False  # The same at z and at -z.
    bump: bool = False  # It fades to 0 on both sides of z = 0.
    repeats: str | None = None  # The activation that it becomes as its period grows without end.


def _bump(xp: Any, z: Any) -> Any:
    return xp.exp(-xp.minimum(z * z, 60.0))  # Capped: denormals are slow.


def _keras_bump(keras: Any, z: Any) -> Any:
    square = keras.layers.Multiply()([z, z])
    return keras.layers.Activation("exponential")(keras.layers.Rescaling(-1.0)(square))


def _keras_wave(keras: Any, z: Any, period: float) -> Any:
    return keras.layers.Rescaling(period)(keras.ops.sin(keras.layers.Rescaling(1 / period)(z)))


ACTIVATIONS = {
    "gaussian": Activation(
        "exp(-z * z)",
        arrays=_bump,
        keras=_keras_bump,
        onnx=(("Mul", "z", "z"), ("Neg", "last"), ("Exp", "last")),
        c="fewest_decay(z * z)",
        even=True,
        bump=True,
    ),
    "periodic": Activation(
        "exp(-(P * sin(z / P))^2)",  # A Gaussian near 0, and again after every P * pi.
        arrays=lambda xp, z, period: _bump(xp, period * xp.sin(z * (1 / period))),
        keras=lambda keras, z, period: _keras_bump(keras, _keras_wave(keras, z, period)),
        onnx=(
            ("Div", "z", "period"),
            ("Sin", "last"),
            ("Mul", "last", "period"),
            ("Mul", "last", "last"),
            ("Neg", "last"),
            ("Exp", "last"),
        ),
        c="fewest_decay(period * fewest_sin(z / period) * period * fewest_sin(z / period))",
        even=True,
        bump=True,
        repeats="gaussian",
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
    "square": Activation(
        "z * z",
        arrays=lambda xp, z: z * z,
        keras=lambda keras, z: keras.layers.Multiply()([z, z]),
        onnx=(("Mul", "z", "z"),),
        c="z * z",
        even=True,
    ),
    "sine": Activation(
        "sin(z)",
        arrays=lambda xp, z: xp.sin(z),
        keras=lambda keras, z: keras.ops.sin(z),
        onnx=(("Sin", "z"),),
        c="fewest_sin(z)",
    ),
}
