"""An integer network follows its float network closely, whatever the sizes of the columns."""

from dataclasses import replace

import numpy as np
import pytest

from objectives.costs import sizes
from objectives.integer import WEIGHT_BUDGET
from objectives.network import Network
from objectives.quantising import quantised
from tests.support.devices import CASES, integer_case, spec_of


@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_the_float_network(case):
    network, x, spec = integer_case(case)
    integer = quantised(network, x, spec)
    expected = network.predict(x)
    assert np.bincount(expected).max() < 0.9 * len(x)
    assert (integer.predict(x) == expected).mean() > 0.975
    assert (integer.predict(x) == replace(integer, integer=None).predict(x)).mean() > 0.996
    assert sizes(integer, spec)["weights"] <= sizes(network, spec)["weights"]


@pytest.mark.parametrize("case", CASES)
def test_no_sum_can_pass_32_bits(case):
    assert 32768 * WEIGHT_BUDGET + 32768 < 2**31
    for layer in quantised(*integer_case(case)).integer.layers:
        assert np.abs(layer.weights.astype(int)).sum(axis=1).max() <= WEIGHT_BUDGET


@pytest.mark.parametrize(("case", "rescaled"), [("flags", False), ("unlike", True)])
def test_whole_numbers_go_in_as_they_are_and_are_rescaled_only_if_unlike(case, rescaled):
    network, x, spec = integer_case(case)
    inputs = quantised(network, x, spec).integer.inputs
    assert inputs.converted(x)[:, :3].tolist() == x[:, :3].tolist()
    assert inputs.rescaled == rescaled


def test_one_wild_cell_costs_the_other_rows_nothing():
    network, x, spec = integer_case("decimals")
    x[0, 0] = 999_999
    assert (quantised(network, x, spec).predict(x) == network.predict(x))[1:].mean() > 0.98


def test_it_is_stored_with_its_network():
    network, x, spec = integer_case("shortcut")
    integer = quantised(network, x, spec)
    assert np.array_equal(Network.from_bytes(integer.to_bytes()).logits(x), integer.logits(x))
    assert Network.from_bytes(network.to_bytes()).integer is None


def test_a_network_with_no_weights_keeps_its_class():
    weights = np.zeros((2, 1), np.float32), np.zeros((1, 2), np.float32)
    network = Network(weights, (np.zeros(1, np.float32), np.float32([1, 1.5])), ("relu",))
    x = np.float32([[0.5, 1], [2, 3]])
    assert quantised(network, x, spec_of(2)).predict(x).tolist() == [1, 1]
