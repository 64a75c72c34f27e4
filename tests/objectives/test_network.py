import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import pack
from objectives.network import Block, Network


def mixed():
    random = np.random.default_rng(0)
    shapes = (4, 3), (3, 2), (3,), (2,), (4, 2)
    first, last, *biases, shortcut = (random.standard_normal(s, np.float32) for s in shapes)
    blocks = Block("periodic", 2, 1.5), Block("relu", 1)
    return Network((first, last), tuple(biases), (blocks,), shortcut)


def test_a_mixed_layer_and_a_shortcut_follow_their_formulas():
    network, x = mixed(), np.random.default_rng(1).standard_normal((9, 4))
    z = x @ network.weights[0] + network.biases[0]
    hidden = np.hstack([np.exp(-((1.5 * np.sin(z[:, :2] / 1.5)) ** 2)), np.maximum(z[:, 2:], 0)])
    expected = hidden @ network.weights[1] + network.biases[1] + x @ network.shortcut
    np.testing.assert_allclose(network.logits(x), expected, atol=1e-5)


def test_periods_and_shortcuts_are_stored_and_count_as_parameters():
    network = Network.from_bytes(mixed().to_bytes())
    assert (network.blocks, network.activations) == (mixed().blocks, ("periodic+relu",))
    assert np.array_equal(network.shortcut, mixed().shortcut)
    assert (network.hidden_neurons, network.parameters) == (3, 15 + 8 + 8 + 1)


def test_format_1_bytes_still_load():
    arrays = {
        f"{kind}{i}": np.ones(shape)
        for i in (0, 1)
        for kind, shape in (("weight", (2, 2)), ("bias", 2))
    }
    network = Network.from_bytes(pack({"activations": ["tanh"]}, arrays))
    assert (network.blocks, network.shortcut) == (((Block("tanh", 2),),), None)


def test_the_periodic_bump_is_a_gaussian_that_comes_back():
    z, period = np.linspace(-2, 2, 41), 50.0
    gaussian = ACTIVATIONS["gaussian"].arrays(np, z)
    for turns in (0, 1, -3):
        bump = ACTIVATIONS["periodic"].arrays(np, z + turns * np.pi * period, period)
        np.testing.assert_allclose(bump, gaussian, atol=1e-3)
