"""TensorFlow, started quietly on one CPU thread, and only when it is needed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# These nearly halve the time that XLA takes to compile a loop, and the loop runs no slower.
_XLA_FLAGS = (
    "--xla_backend_optimization_level=1 "
    "--xla_backend_extra_options=xla_cpu_disable_new_fusion_emitters=true"
)


@cache
def tensorflow() -> Any:
    """Call this before anything imports Keras."""
    is_callers = "tensorflow" in sys.modules  # A program that uses it too keeps its own settings.
    with _settings():
        import tensorflow as tf

        if not is_callers:
            tf.config.set_visible_devices([], "GPU")
            tf.config.threading.set_intra_op_parallelism_threads(1)
            tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.zeros(1)  # Some settings are read only when the first operation runs.
    tf.get_logger().setLevel("ERROR")  # Each new shape is traced, which is no cause for warning.
    return tf


def tensorflow_alone() -> None:
    """For a process that only trains: TensorFlow loads a third sooner if it cannot find Keras."""
    os.environ["XLA_FLAGS"] = f"{_XLA_FLAGS} {os.environ.get('XLA_FLAGS', '')}"  # Later ones win.
    sys.modules["keras"] = None  # type: ignore[assignment]
    try:
        tensorflow()
    finally:
        del sys.modules["keras"]


@cache
def keras() -> Any:
    """Keras 3 on TensorFlow, which `tf.keras` is not under TF_USE_LEGACY_KERAS."""
    tensorflow()
    with _settings():
        import keras

    return keras


@contextmanager
def _settings() -> Iterator[None]:
    """The environment while these libraries load. The caller's own is then put back."""
    wanted = {
        "TF_CPP_MIN_LOG_LEVEL": os.environ.get("TF_CPP_MIN_LOG_LEVEL", "3"),
        "TF_ENABLE_ONEDNN_OPTS": "0",
        "TF_USE_LEGACY_KERAS": "0",
        "KERAS_BACKEND": "tensorflow",
    }
    before = dict(os.environ)
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():  # TensorFlow adds some of its own.
            del os.environ[name]
        os.environ.update(before)
