from itertools import combinations, pairwise

import numpy as np
import pytest

from objectives.network import Network


def build_referee(*, royal=True):
    """A network set by hand, so that its errors are known: none, or the 480 royal flushes."""
    first, bias, second = np.zeros((10, 27)), np.zeros(27), np.zeros((27, 4))
    for neuron, (i, j) in enumerate(combinations(range(1, 10, 2), 2)):
        first[[i, j], neuron] = 5, -5  # Equal ranks.
        first[[i, j], 10 + neuron] = 0.02, -0.02  # Close ranks.
    first[range(1, 10, 2), range(20, 25)], bias[20:25] = 5, -5  # Aces.
    first[1::2, 25], bias[25] = 5, -5 * 47  # The ranks of an ace-high straight add up to 47.
    first[0::2, 26] = 5 * np.array([1, 4, 16, 64, -85])  # Zero only for a flush.
    # The second layer holds: equal pairs, a straight, an ace-high straight, a flush.
    second[:10], second[10:20, 1], second[20:26, 2], second[26, 3] = (1, -100, -6, 0), 200, 2, 1
    pairs = np.array([0, 1, 2, 3, 0, 0, 4, 6, 0, 0])
    last, last_bias = np.zeros((4, 10)), -(pairs**2)
    last[0], last[1:3, 4], last[3, 5], last[1:, 8], last[2:, 9] = 2 * pairs, 4, 4, 4, (6, 4)
    last_bias[[4, 5, 8, 9]] = -2, -2, -5, -6 if royal else -60
    return Network(
        tuple(np.float32(weight) for weight in (first, second, last)),
        tuple(np.float32(values) for values in (bias, [0, -1995, -3, 0], last_bias)),
        ("gaussian", "relu"),
    )


@pytest.fixture(scope="session")
def perfect():
    return build_referee()


@pytest.fixture(scope="session")
def blind_to_royals():
    return build_referee(royal=False)


@pytest.fixture(scope="session")
def random_network():
    def build(layers, activations, seed=0, inputs=10, outputs=10):
        random, sizes = np.random.default_rng(seed), [inputs, *layers, outputs]
        return Network(
            tuple(
                random.normal(0, rows**-0.5 / 2, (rows, columns)).astype(np.float32)
                for rows, columns in pairwise(sizes)
            ),
            tuple(random.normal(0, 0.1, size).astype(np.float32) for size in sizes[1:]),
            tuple(activations),
        )

    return build
