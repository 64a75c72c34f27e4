"""Fixtures for networks whose errors are known, and for their exports."""

import json
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from objectives.loading import load_challenge
from objectives.network import Block, Network
from objectives.options import DataOptions
from objectives.poker.dealing import deal
from objectives.scoring import confusion, count_errors
from objectives.spec import Spec
from search.method.recipe import Recipe
from studies.export import Submission, write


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
    def build(layers, activations, seed=0, inputs=10, outputs=10, shortcut=False):
        random, sizes = np.random.default_rng(seed), [inputs, *layers, outputs]
        return Network(
            tuple(
                random.normal(0, rows**-0.5 / 2, (rows, columns)).astype(np.float32)
                for rows, columns in pairwise(sizes)
            ),
            tuple(random.normal(0, 0.1, size).astype(np.float32) for size in sizes[1:]),
            tuple(activations),
            random.normal(0, 0.02, (inputs, outputs)).astype(np.float32) if shortcut else None,
        )

    return build


@pytest.fixture(scope="session")
def table_export(tmp_path_factory, table, submit, random_network):
    """A mixed layer and a shortcut on the table. It is said to pass, but its weights are random."""
    challenge = load_challenge(table)
    blocks = Block("periodic", 2, 1.5), Block("tanh", 1)
    network = random_network([3], [blocks], 2, len(challenge.columns), 2, shortcut=True)
    gap = np.median(np.diff(network.logits(challenge.train.x)))
    network.biases[-1][0] += gap  # Each class gets half the rows.
    claims = {"train_errors": 0, "validation_errors": 0, "test_errors": 0}
    folder = tmp_path_factory.mktemp("table_export") / "sensors"
    write(replace(submit(network, challenge), **claims), folder)
    return folder


@pytest.fixture(scope="session")
def save_hands():
    def save(path, rows):
        np.savetxt(path, np.column_stack([rows.x, rows.y]), "%d", ",")
        return path

    return save


@pytest.fixture(scope="session")
def dealt(tmp_path_factory, save_hands):
    """A training file without royal flushes, and a test file of 10,000 rows with one."""
    folder = tmp_path_factory.mktemp("dealt")
    train = deal((90, 80, 9, 5, 3, 3, 3, 3, 4, 0), seed=3)
    test = deal((5009, 4225, 476, 211, 39, 20, 14, 3, 2, 1), seed=4)
    return DataOptions(save_hands(folder / "a.data", train), save_hands(folder / "b.data", test))


@pytest.fixture(scope="session")
def submit():
    """Describe a network as a submission, with no search behind it."""

    def build(network, challenge, recipe=None, epochs=1):
        train, test = (count_errors(network, rows) for rows in (challenge.train, challenge.test))
        matrix = confusion(
            challenge.test.y, network.predict(challenge.test.x), len(challenge.classes)
        )
        errors = {"train_errors": train, "test_errors": test, "validation_errors": train}
        return Submission(
            trained=network,
            recipe=recipe or Recipe(0, tuple(network.layers), network.activations),
            spec=Spec.from_json(json.loads(json.dumps(challenge.to_json()))),
            trial=0,
            epochs=epochs,
            **errors,
            deck_errors=0 if challenge.kind == "poker" else None,
            test_confusion=matrix.tolist(),
            deck_confusion=None,
            path=[{"layers": network.layers, "epochs": epochs, "passed": True, **errors}],
            judged=1,
            versions={},
            command="fewest search",
            notes=list(challenge.notes),
            trained_rows=len(challenge.trainable),
        )

    return build


@pytest.fixture(scope="session")
def exported(tmp_path_factory, submit, blind_to_royals, dealt):
    folder = tmp_path_factory.mktemp("exported") / "submission"
    write(submit(blind_to_royals, load_challenge(dealt)), folder)
    return folder


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """Awkward names, a category, an empty cell, and times too large for a float32 to tell apart."""
    random = np.random.default_rng(0)
    size, colour = random.normal(size=200).round(3), random.choice(["red", 'bl"ue*/'], 200)
    time = 1_700_000_000 + random.uniform(0, 50, 200).round(2)
    score = size + (colour == "red") + (time - 1_700_000_025) / 25
    frame = pd.DataFrame({"id": range(200), "size|<b>$x$": size, '"""é??/': colour, "time": time})
    frame["state"] = np.where(score > 0.5, "=1+1", "low\\")
    frame.loc[7, "size|<b>$x$"] = None
    path = tmp_path_factory.mktemp("table") / "sensors.csv"
    frame.to_csv(path, index=False)
    return DataOptions(path, label="state", accuracy="90%")
