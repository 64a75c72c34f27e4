"""Each saved form of a network takes the same raw row, and gives the network's own classes."""

import io
import json
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from objectives.activations import ACTIVATIONS
from objectives.loading import load_challenge
from objectives.network import Block
from objectives.poker.domain import POKER
from search.method.runtime import keras, tensorflow
from studies.export import Submission
from studies.export.keras_model import keras_bytes, keras_model
from studies.saved.model import SavedModel
from studies.saved.predict import predict
from tests.support.devices import classify

MIXED = Block("periodic", 3, 0.7), Block("gaussian", 1), Block("relu", 1), Block("periodic", 1, 6.2)
SHAPES = {
    "linear": ([], False),
    **{name: ([name], False) for name in ACTIVATIONS},
    "deep": (["gaussian", "abs", "silu"], False),
    "mixed with a shortcut": ([MIXED], True),
    "deep and mixed with a shortcut": ([MIXED, MIXED[::-1]], True),
}


@pytest.fixture(scope="module")
def hands(dealt):
    return load_challenge(dealt).train.x.astype(np.float32)


@pytest.fixture(params=SHAPES)
def network(request, random_network):
    hidden, shortcut = SHAPES[request.param]
    return random_network([6] * len(hidden), hidden, seed=1, shortcut=shortcut)


def probabilities(network, x):
    return tensorflow().nn.softmax(network.logits(x)).numpy()


def run_onnx(model, x):
    session = pytest.importorskip("onnxruntime").InferenceSession(model)
    return session.run(["probabilities"], {"inputs": x})[0]


def test_keras_loads_it_in_safe_mode_and_verify_reads_it_back(network, hands, tmp_path):
    (tmp_path / "model.keras").write_bytes(keras_bytes(keras_model(network, POKER)))
    with warnings.catch_warnings(action="error", category=UserWarning):
        model = keras().models.load_model(tmp_path / "model.keras", safe_mode=True)
    np.testing.assert_allclose(model(hands), probabilities(network, hands), atol=1e-5)
    saved = SavedModel.open(tmp_path / "model.keras", POKER)
    assert (saved.layers, saved.parameters) == (network.layers, network.parameters)
    assert saved.network.to_bytes() == network.to_bytes()


def test_onnxruntime_agrees(network, hands):
    pytest.importorskip("onnx")
    from studies.export.onnx_model import onnx_bytes

    found = run_onnx(onnx_bytes(network, POKER), hands)
    np.testing.assert_allclose(found, probabilities(network, hands), atol=1e-5)


def test_the_keras_file_holds_no_setting_that_keras_3_8_lacks(table_export):
    known = {
        *("name", "trainable", "dtype", "layers", "input_layers", "output_layers"),
        *("batch_shape", "sparse", "units", "activation", "use_bias", "scale", "offset", "axis"),
        *("kernel_initializer", "kernel_regularizer", "kernel_constraint"),
        *("bias_initializer", "bias_regularizer", "bias_constraint"),
    }
    archive = zipfile.ZipFile(io.BytesIO((table_export / "model.keras").read_bytes()))
    model = json.loads(archive.read("config.json"))["config"]
    assert {*model, *(key for layer in model["layers"] for key in layer["config"])} <= known
    assert model["layers"][-1]["config"]["kernel_initializer"]["config"] == {"seed": None}


def test_every_form_takes_a_tables_raw_rows(table, table_export, tmp_path):
    """The times need an offset, and each column has empty cells."""
    frame = pd.read_csv(table.train)
    frame.iloc[::9, 1] = frame.iloc[::7, 3] = None
    frame.to_csv(tmp_path / "new.csv", index=False)
    size, colour, time = frame.iloc[:, 1:4].T.to_numpy()
    submission = Submission.load(table_export / "weights.npz")
    assert submission.spec.columns[1].endswith("=red")
    raw = np.array([size, colour == "red", time], float).T

    expected = predict(table_export, tmp_path / "new.csv")
    assert 0.3 < expected.classes.mean() < 0.7
    assert submission.network.predict(raw).tolist() == expected.classes.tolist()
    shares = probabilities(submission.trained, expected.inputs.x)
    assert "Only float64 can hold 'time'" in submission.caveats[-1]
    model = keras().models.load_model(table_export / "model.keras")
    np.testing.assert_allclose(model(raw), shares, atol=1e-5)
    np.testing.assert_allclose(run_onnx(table_export / "model.onnx", raw), shares, atol=1e-5)
    in_c, _ = classify(tmp_path, (table_export / "model.h").read_text(), raw)
    assert in_c.tolist() == expected.classes.tolist()
