"""The float header gives the network's own scores, from raw rows, wherever it is built."""

from dataclasses import replace

import numpy as np
import pytest

from objectives.activations import ACTIVATIONS
from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.network import Block, Network
from studies.export.c_header import program
from tests.support.devices import TARGETS, UNO, WARNINGS, classify, header_of, run, spec_of

TIME = 1_700_000_025.5
COLUMNS = [
    {"name": "size", "fill": 2.5, "offset": 0.0},
    {"name": '"""é??/', "categories": ['bl"ue*/', "fewest_red"]},
    {"name": "time", "fill": TIME + 3, "offset": TIME},
]
RAW = np.array([[1, 1, 0, TIME - 20], [np.nan, 0, 1, TIME + 0.25], [4, np.nan, np.nan, np.nan]])
ENCODED = np.array([[1, 1, 0, -20], [2.5, 0, 1, 0.25], [4, 0, 0, 3]])


@pytest.fixture(scope="module")
def mixed(random_network):
    """Every activation, two periods, a sparse layer and a shortcut."""
    first = (*(Block.named(name, 3) for name in ACTIVATIONS), Block("periodic", 2, 0.37))
    network = random_network([sum(block.width for block in first), 5], ["relu", "tanh"])
    random = np.random.default_rng(0)
    sparse = network.weights[0] * (random.random(network.weights[0].shape) < 0.3)
    shortcut = random.normal(0, 0.01, (10, 10)).astype(np.float32)
    return Network((sparse, *network.weights[1:]), network.biases, (first, "tanh"), shortcut)


@pytest.fixture(scope="module")
def linear(random_network):
    return random_network([], [], inputs=4, outputs=2)


@pytest.mark.parametrize("target", TARGETS)
def test_it_gives_the_networks_scores(mixed, target, tmp_path):
    x = np.random.default_rng(1).normal(0, 8, (30, 10)).round(2)
    classes, scores = classify(tmp_path, header_of(mixed), x, target)
    np.testing.assert_allclose(scores, mixed.logits(x), atol=2e-6)
    assert classes.tolist() == mixed.predict(x).tolist()
    assert len(set(classes)) > 3


def test_its_sine_holds_far_from_zero(tmp_path):
    weights, biases = (np.float32([[1]]), np.float32([[1, 0]])), (np.zeros(1), np.zeros(2))
    network = Network(weights, biases, ((Block("periodic", 1, 2.0),),))
    x = np.linspace(-3000, 3000, 2001, dtype=np.float32)[:, None]
    expected = np.exp(-((2 * np.sin(x[:, 0].astype(float) / 2)) ** 2))
    np.testing.assert_allclose(
        classify(tmp_path, header_of(network), x)[1][:, 0], expected, atol=5e-7
    )


def test_it_keeps_a_delicate_network_right(perfect, dealt, tmp_path):
    poker = load_challenge(dealt)
    rows = poker.test.select(np.flatnonzero(poker.test.y > 1))
    classes, _ = classify(tmp_path, header_of(perfect, poker), rows.x.astype(float))
    assert classes.tolist() == rows.y.tolist()


@pytest.mark.parametrize("target", ["host", "fast-math"])
def test_it_fills_empty_cells_and_subtracts_offsets(linear, target, tmp_path):
    _, scores = classify(tmp_path, header_of(linear, spec_of(COLUMNS)), RAW, target)
    np.testing.assert_allclose(scores, linear.logits(ENCODED), atol=1e-6)


@pytest.mark.parametrize("target", ["host", "fast-math"])
def test_an_infinite_input_has_no_class_and_a_huge_one_does_no_harm(mixed, target, tmp_path):
    x = np.repeat([[np.inf], [-np.inf], [1e30], [-1e9]], 10, axis=1)
    classes, _ = classify(tmp_path, header_of(mixed), x, target)
    assert classes.tolist() == [-1, -1, *mixed.predict(x[2:])]


def test_a_four_byte_double_is_refused_until_the_caller_takes_the_offsets(linear, tmp_path):
    text = header_of(linear, spec_of(COLUMNS))
    with pytest.raises(RuntimeError, match="define_FEWEST_LESS_OFFSETS"):
        classify(tmp_path, text, RAW, "uno")
    assert f'input[3], "time": {TIME}' in text
    _, scores = classify(tmp_path, text, RAW - [0, 0, 0, TIME], "uno", ["-DFEWEST_LESS_OFFSETS"])
    np.testing.assert_allclose(scores, linear.logits(ENCODED), atol=1e-6)


def test_an_offset_that_a_float_can_bear_needs_nothing_of_the_caller(linear, tmp_path):
    spec = spec_of([{"name": name, "fill": 4000.0, "offset": 4000.0} for name in "abcd"])
    _, scores = classify(tmp_path, header_of(linear, spec), ENCODED + 4000, "uno")
    np.testing.assert_allclose(scores, linear.logits(ENCODED), atol=1e-6)


def test_it_stores_no_zeros(random_network):
    network = random_network([], [], inputs=50, outputs=2)
    assert program(network, spec_of(50)).stored_bytes == 4 * network.parameters
    kept = network.weights[0] * (np.arange(50) < 2)[:, None]
    sparse = replace(network, weights=(kept,), biases=(np.zeros(2),))
    assert program(sparse, spec_of(50))[2:] == (4 * (4 + 2) + 3 * 2, 4 * 52, 4)


def test_its_weights_take_no_ram_on_an_uno(mixed, tmp_path):
    (tmp_path / "model.h").write_text(header_of(mixed))
    (tmp_path / "a.c").write_text(
        '#include "model.h"\nint main(){return fewest_predict((float*)256);}'
    )
    run(tmp_path, "avr-gcc", "-std=c99", *UNO, "a.c", "-o", "a")
    assert run(tmp_path, "avr-size", "a").splitlines()[1].split()[1:3] == ["0", "0"]


def test_two_models_share_a_file_only_under_two_prefixes(mixed, linear, tmp_path):
    spec = replace(spec_of(COLUMNS), classes=("=1+1", "low\\"))
    (tmp_path / "a.h").write_text(header_of(mixed), "ascii")
    (tmp_path / "b.h").write_text(header_of(linear, spec, "pump"), "ascii")
    (tmp_path / "main.cpp").write_text("""
        #include "a.h"
        #include "b.h"
        #include "a.h"
        #include <stdio.h>
        int main() {
            fewest_number hand[FEWEST_INPUTS] = {1, 10, 1, 11, 1, 12, 1, 13, 1, 1};
            pump_number row[PUMP_INPUTS] = {1, 1, 0, 1700000005.5};
            puts(fewest_class_names[fewest_predict(hand)]);
            puts(pump_class_names[pump_predict(row)]);
            puts(pump_input_names[1]);
            puts(pump_input_names[2]);
        }""")
    build = ["c++", *WARNINGS, "main.cpp", "-o", "main"]
    run(tmp_path, *build)
    (first,) = mixed.predict(np.array([[1, 10, 1, 11, 1, 12, 1, 13, 1, 1]]))
    second = spec.classes[linear.predict(ENCODED)[0]]
    assert run(tmp_path, "./main").splitlines() == [str(first), second, *spec.columns[1:3]]
    (tmp_path / "b.h").write_text(header_of(linear, spec))
    with pytest.raises(RuntimeError, match="Another model has this prefix"):
        run(tmp_path, "c++", "-E", "-o", "out", "main.cpp")


@pytest.mark.parametrize("prefix", ["", "2x", "a-b", "_x", "é", "a\n"])
def test_a_prefix_must_begin_a_name(linear, prefix):
    with pytest.raises(FewestError, match="--prefix"):
        header_of(linear, prefix=prefix)
