import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import norm

from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.options import DataOptions
from objectives.poker.deck import unordered_hands
from search.baselines import train_plainly
from search.method.optimiser import Pace
from studies.analyses import baselines
from studies.storage import Database, open_study, ranking
from studies.storage.references import load_references
from tests.support.searches import new_study


def test_plain_training_follows_keras(challenge, monkeypatch):
    import keras  # After search.method.runtime, which sets TensorFlow up.

    # No momentum: for its first ten steps ours is a plain mean, where Keras's is a weighted one.
    monkeypatch.setattr("search.baselines._BETAS", (0, 0.999))
    rows = Rows(challenge.train.x[:32], challenge.train.y[:32])  # One batch, so order is moot.
    with monkeypatch.context() as patch:
        patch.setattr("search.baselines._PACE", Pace(rate=0))
        start = next(train_plainly(rows, (24, 16), 10, seed=0))
    assert 0.045 < max(abs(matrix).max() for matrix in start.weights) <= 0.05
    layers = [keras.layers.Dense(*each) for each in ((24, "relu"), (16, "relu"), (10, "softmax"))]
    model = keras.Sequential([keras.Input((10,)), *layers])
    for layer, *arrays in zip(layers, start.weights, start.biases, strict=True):
        layer.set_weights(arrays)
    model.compile(
        keras.optimizers.Adam(beta_1=0.0, epsilon=1e-12), "sparse_categorical_crossentropy"
    )
    for _ in range(20):
        model.train_on_batch(rows.x.astype("float32"), rows.y)
    *_, end = islice(train_plainly(rows, (24, 16), 10, seed=0), 20)
    for layer, before, after in zip(layers, start.weights, end.weights, strict=True):
        assert norm(layer.get_weights()[0] - after) < 0.05 * norm(after - before)


def test_baselines_use_the_studys_rows_and_are_never_ranked(fewest, challenge):
    new_study("fewest.db", "strict", challenge)
    run = fewest("baselines", "--only", "tree", "--only", "model1", "--json", "--plot", "c.png")
    model, tree, featured = results = json.loads(run.stdout)
    assert "model1" in run.stderr
    assert (model["hidden_neurons"], model["epochs"], len(model["curve"])) == (16, 300, 300)
    assert model["train_accuracy"] == 1 - model["train_errors"] / 500 > 0.5
    assert model["breaks"][1] == f"errors on 500 test rows: {model['test_errors']} (at most 0)"
    assert tree["test_accuracy"] < 0.6 < featured["test_accuracy"] == 1
    assert "outside the rules" in featured["breaks"][0]
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    study = open_study()
    assert list(load_references(study.database, study.spec).values()) == results
    assert ranking.board(study, ranking.EVERYTHING) == []


def test_training_stops_early_and_a_wide_layer_breaks_a_rule(challenge, monkeypatch):
    course = replace(baselines.NETWORKS["model3"], layers=(201,), stop_at=0.6)
    monkeypatch.setitem(baselines.NETWORKS, "model3", course)
    result = baselines.run_baseline("model3", challenge, 0, lambda _: None)
    *earlier, last = (train for _, train, _ in result["curve"])
    assert max(earlier) < 0.6 <= last
    assert "widest hidden layer: 201 (at most 200)" in result["breaks"]


def test_the_engineered_features_settle_every_class():
    deck = unordered_hands()
    keys = baselines.poker_features(deck.x).astype(int) @ 16 ** np.arange(5)
    assert len(np.unique(keys)) == len(np.unique(keys * 10 + deck.y))


def test_the_table_is_printed_before_any_search(fewest, files):
    printed = fewest("baselines", "--only", "tree", "--train", files[0], "--test", files[1]).stdout
    assert [line.split()[0] for line in printed.splitlines()[:3]] == ["Name", *baselines.TREES]


def test_which_rows_are_used(files):
    def rows(data=(), study=None):
        return len(baselines.choose_challenge(DataOptions(*data), None, study).train)

    assert rows() == 25_010
    Database(create=True).close()
    assert rows() == 25_010
    new_study("fewest.db", "table", None)
    assert rows(files) == 500
    with pytest.raises(FewestError, match="your own table"):
        rows()
    with pytest.raises(FewestError, match="drop --study"):
        rows(files, "table")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--only", "model5"], "model1, model2"),
        (["--plot", "train.csv"], ".png"),
        (["--plot", "missing/curves.png"], "existing folder"),
        (["--study", "strict"], "no database"),
    ],
)
def test_a_mistake_is_refused_before_any_work(fewest, arguments, cause):
    result = fewest("baselines", *arguments, check=False)
    assert result.returncode == 1
    assert cause in result.stderr
    assert list(Path().iterdir()) == []
