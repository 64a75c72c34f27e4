import json
import statistics
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.poker.dealing import deal
from search.judging.cross_validation import Descent
from search.method.recipe import Recipe


def test_a_table_from_search_to_cv(fewest, tmp_path):
    load_wine(as_frame=True).frame.to_csv(tmp_path / "wine.csv")
    data = "--train", "wine.csv", "--label", "target", "--accuracy", "90%"
    searched = fewest("search", *data, "--trials", 1, "--workers", 1, cwd=tmp_path).stdout
    assert "36 of the 178 rows are held out" in searched
    result = json.loads(fewest("cv", "--folds", 4, "--workers", 2, "--json", cwd=tmp_path).stdout)
    assert sum(fold["validation_rows"] for fold in result["folds"]) == 142
    accuracies = [fold["validation_accuracy"] for fold in result["folds"]]
    assert result["validation_accuracy"]["mean"] == pytest.approx(statistics.mean(accuracies))
    assert result["validation_accuracy"]["mean"] > 0.9 and result["hidden_neurons"] == 0
    assert "from 2 to 142" in fewest("cv", "--folds", 999, cwd=tmp_path, check=False).stderr


def test_augmenting_a_fold_never_draws_its_validation_rows(monkeypatch):
    from search.method.training import Trainer

    # Royal flushes have only 480 forms, so a fold's rows soon turn into the other fold's.
    train = deal([0] * 9 + [60], seed=0)
    challenge = replace(
        load_challenge(DataOptions()), train=train, test=deal([5] + [0] * 9, seed=0)
    )
    fit, check = range(30), range(30, 60)
    drawn, scaled = set(), Trainer.scaled
    monkeypatch.setattr(
        Trainer, "scaled", lambda self, x: drawn.update(map(bytes, x)) or scaled(self, x)
    )
    recipe = Recipe(0, (4,), ("relu",), track="augmented", start_epochs=20)
    list(Descent(recipe, challenge, np.array(check)).at(4))
    written = set(map(bytes, train.x[fit]))
    assert len(drawn) > 300
    assert not drawn & (set(map(bytes, train.x[check])) - written)
