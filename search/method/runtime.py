"""TensorFlow, started quietly on one CPU thread, and only when it is needed."""

import os
from functools import cache
from typing import Any


@cache
def tensorflow() -> Any:
    """Call this before anything imports Keras."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", CUDA_VISIBLE_DEVICES="-1")
    os.environ.update(KERAS_BACKEND="tensorflow")
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")

    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")  # Each new shape is traced, which is no cause for warning.
    return tf
