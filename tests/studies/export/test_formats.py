"""Each saved form of a network gives the network's own classes."""

import shutil
import subprocess
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.activations import ACTIVATIONS
from objectives.loading import load_challenge, read_inputs
from search.method.runtime import tensorflow
from studies.export.c_header import header
from studies.export.keras_model import keras_model
from studies.saved.structure import examine

SHAPES = [(), *((name,) for name in ACTIVATIONS), ("gaussian", "abs", "silu")]
PROGRAM = """
#include "model.h"
#include <stdio.h>
int main(void) {
    fewest_number row[FEWEST_INPUTS];
    double value;
    for (int i = 0; scanf("%lf", &value) == 1; i = (i + 1) % FEWEST_INPUTS) {
        row[i] = (fewest_number)value;
        if (i == FEWEST_INPUTS - 1) puts(fewest_class_names[fewest_predict(row)]);
    }
    puts(fewest_input_names[1]);
    return 0;
}
"""


@pytest.fixture(scope="module")
def poker(dealt):
    return load_challenge(dealt)


@pytest.fixture(params=SHAPES, ids="-".join)
def network(request, random_network):
    return random_network([6] * len(request.param), request.param, seed=1)


def probabilities(network, x):
    return tensorflow().nn.softmax(network.logits(x)).numpy()


def run_in_c(folder, submission, rows):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (folder / "model.h").write_text(header(submission), "ascii")
    (folder / "main.c").write_text(PROGRAM)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    subprocess.run(["cc", *flags, "main.c", "-o", "main"], cwd=folder, check=True)
    text = " ".join(map(repr, np.ravel(rows).tolist()))
    output = subprocess.check_output([folder / "main"], input=text, encoding="utf-8")
    return output.splitlines()


def test_keras_loads_it_in_safe_mode_and_verify_reads_it_back(network, poker, tmp_path):
    keras_model(network).save(tmp_path / "model.keras")
    with warnings.catch_warnings(action="error", category=UserWarning):
        model = tensorflow().keras.models.load_model(tmp_path / "model.keras", safe_mode=True)
    x = poker.train.x
    np.testing.assert_allclose(model(x), probabilities(network, x), atol=1e-5)
    assert model.count_params() == network.parameters
    layers, same = examine(model)
    assert layers == network.layers
    assert same.to_bytes() == network.to_bytes()


def test_onnxruntime_agrees(network, poker):
    runtime = pytest.importorskip("onnxruntime")
    from studies.export.onnx_model import onnx_bytes

    x = poker.train.x.astype(np.float32)
    (found,) = runtime.InferenceSession(onnx_bytes(network)).run(["probabilities"], {"inputs": x})
    np.testing.assert_allclose(found, probabilities(network, x), atol=1e-5)


def test_the_c_header_agrees(network, poker, submit, tmp_path):
    expected = [poker.classes[number] for number in network.predict(poker.train.x)]
    assert len(set(expected)) > 1
    assert run_in_c(tmp_path, submit(network, poker), poker.train.x) == [*expected, "C1"]


def test_the_c_header_keeps_a_delicate_network_right(perfect, poker, submit, tmp_path):
    expected = [poker.classes[number] for number in poker.test.y]
    assert run_in_c(tmp_path, submit(perfect, poker), poker.test.x)[:-1] == expected


def test_the_c_header_takes_a_table_as_it_is_written(table, random_network, submit, tmp_path):
    challenge = load_challenge(table)
    network = random_network([], [], inputs=4, outputs=2)
    network = replace(network, weights=(np.float32([[1, 0], [0, 1], [1, 0], [0.04, 0]]),))
    size, colour, time = pd.read_csv(table.train).iloc[:, 1:4].T.to_numpy()
    rows = np.array([size, colour != "red", colour == "red", time], float).T
    classes = network.predict(read_inputs(table.train, challenge).x)
    *names, column = run_in_c(tmp_path, submit(network, challenge), rows)
    assert names == [challenge.classes[number] for number in classes]
    assert set(names) == {"=1+1", "low\\"}
    assert column == '"""é??/=bl"ue*/'
