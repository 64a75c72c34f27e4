"""Opening anybody's `.keras` file without running anything that it brings or names."""

import json
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from objectives.errors import FewestError
from objectives.files.source import File
from search.method.runtime import keras

# At prediction, these pass their input on unchanged.
INERT = {
    *("InputLayer", "Identity", "Flatten", "Reshape", "ActivityRegularization"),
    *("Dropout", "AlphaDropout", "GaussianDropout", "GaussianNoise"),
}
# These give a linear function of their inputs, which the next Dense layer could absorb.
LINEAR = {
    *("BatchNormalization", "Normalization", "Rescaling", "Negative"),
    *("Add", "Subtract", "Average", "Concatenate"),
}
# These are part of a neuron's activation, so each must follow a Dense layer of its own.
NONLINEAR = {
    *("Activation", "ReLU", "LeakyReLU", "PReLU", "ELU", "Softmax"),
    *("LayerNormalization", "RMSNormalization", "UnitNormalization"),
    *("Multiply", "Maximum", "Minimum", "Square", "Exp", "Abs", "Absolute", "Sin", "Cos"),
    *("Relu", "Silu", "Gelu", "Tanh", "Sigmoid"),
}
_COUNTABLE = {"Dense", "Isnan", "Where", *INERT, *LINEAR, *NONLINEAR}
_ALLOWED: dict[str | None, set[str]] = {
    "keras": {"Sequential", "DTypePolicy", "FloatDTypePolicy"},
    "keras.src.models.functional": {"Functional"},
    "keras.layers": _COUNTABLE,
    "keras.src.ops.numpy": _COUNTABLE,
    "keras.src.ops.nn": _COUNTABLE,
    None: {"__keras_tensor__", "__tuple__", "__numpy__", "__tensor__"},
}
# These matter only to training, so they are dropped unread, whatever they name.
_TRAINING_ONLY = ("compile_config", "_initializer", "_regularizer", "_constraint")
_WEIGHTS = "model.weights.h5"
_LARGEST_CONFIG, _LARGEST_WEIGHTS = 1 << 24, 1 << 30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError)


class Uncountable(FewestError):
    """The file holds a model, but its neurons cannot be counted."""


def open_model(path: File) -> Any:
    """Load a model once every object that its file names is known to be a stock, countable one."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            config = json.loads(
                _read(archive, "config.json", _LARGEST_CONFIG), object_hook=_trimmed
            )
            unknown, weights = _unknown(config), _read(archive, _WEIGHTS, _LARGEST_WEIGHTS)
    except _DAMAGE as error:
        raise FewestError(f"{path} is damaged, or is not a .keras model.") from error
    if unknown:
        names = ", ".join(sorted(map(ascii, unknown)))[:200]
        raise Uncountable(f"The model uses {names}, whose neurons cannot be counted.")

    with tempfile.TemporaryDirectory() as folder:  # Keras sees only what was checked.
        with zipfile.ZipFile(copy := Path(folder, "model.keras"), "w") as archive:
            archive.writestr("config.json", json.dumps(config))
            archive.writestr(_WEIGHTS, weights)
        try:
            return keras().models.load_model(copy, compile=False, safe_mode=True)
        except Exception as error:  # Keras and h5py raise many kinds for a damaged file.
            cause = str(error).strip().partition("\n")[0][:200]
            raise FewestError(f"Keras cannot load {path}: {cause!a}") from error


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise FewestError(f"{archive.filename}: its {name} is past the limit of {limit:,} bytes.")
    return archive.read(name)


def _trimmed(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if not key.endswith(_TRAINING_ONLY)}


def _unknown(value: Any) -> set[str]:
    """The classes and functions named anywhere in a configuration that are not allowed."""
    if isinstance(value, dict):
        allowed = _ALLOWED.get(value.get("module"), set())
        if "class_name" in value and value["class_name"] not in allowed:
            return {str(value["class_name"])}
        value = list(value.values())
    return set[str]().union(*map(_unknown, value)) if isinstance(value, list) else set()
