"""What an exported `model.py` runs: read the rows, follow the recipe, and save the model."""

import argparse
import gzip
import sys
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from objectives.challenge import Challenge, Rows
from objectives.errors import FewestError
from objectives.loading import domain_of
from objectives.options import DataOptions
from objectives.scorecard import Scorecard
from objectives.scoring import count_errors
from objectives.spec import Spec
from search.method.following import follow
from search.method.recipe import Recipe
from search.method.shrinking import Step
from studies.export.keras_model import keras_model

Facts = dict[str, Any]


def read_hands(path: Path) -> Rows:
    """Rows that end S1,C1,...,S5,C5,CLASS, with or without a header. Needs only pandas."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        head = list(islice(file, 50))
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in head), mark != ","))
    numbers = (
        sum(cell.strip(' "')[:1].isdigit() for cell in line.split(separator)) for line in head
    )
    skipped = next((line for line, count in enumerate(numbers) if count > 10), 0)
    frame = pd.read_csv(path, sep=separator, skiprows=skipped, skipinitialspace=True, header=None)
    rows = frame.dropna(how="all").dropna(how="all", axis=1).to_numpy(float)[:, -11:]
    if not ((rows % 1 == 0) & (rows >= [1] * 10 + [0]) & (rows <= [4, 13] * 5 + [9])).all():
        raise ValueError(f"{path} has a row that is not S1,C1,...,S5,C5,CLASS")
    return Rows(rows[:, :10].astype(np.int8, order="C"), rows[:, 10].astype(np.int8))


def load(train: Path, test: Path | None, spec: Spec) -> Challenge:
    if test and not spec.encoding:
        return Challenge.of(spec, read_hands(train), read_hands(test))
    sets, _ = domain_of(spec).read_again(DataOptions(train, test), spec)
    if "test" not in sets:
        raise ValueError("these are not the rows that the network was found on, so give --test")
    return Challenge.of(spec, **sets)


def train_again(
    recipe: Recipe, challenge: Challenge, found: Facts, same: bool
) -> tuple[Step, int] | None:
    """Follow the recipe down to the recorded size. Until a network passes, try further seeds."""
    rules, spent = challenge.rules, 0
    print("These are" if same else "These are not", "the training rows of the recorded run.")
    for seed in count(recipe.seed):
        if (left := rules.max_epochs - spent) < recipe.start_epochs and spent:
            break
        recorded = found["epochs"] if same and not spent else 0  # The run to repeat exactly.
        best, epochs, limited = None, 0, replace(challenge, rules=replace(rules, max_epochs=left))
        for event in follow(replace(recipe, seed=seed), limited):
            epochs = event.epochs if isinstance(event, Step) else event.epoch
            if isinstance(event, Step):
                network = event.network
                train, test = (count_errors(network, r) for r in (challenge.train, challenge.test))
                counts = f"{train} training and {test} test errors"
                print(f"seed {seed}, epoch {spent + epochs}: layers {network.layers}, {counts}")
                result = SimpleNamespace(
                    layers=network.layers,
                    epochs=spent + epochs,
                    train_errors=train,
                    test_errors=test,
                )
                if Scorecard.of(challenge, result).passed:
                    best = event
                    if network.hidden_neurons <= found["hidden_neurons"] and epochs >= recorded:
                        break
            if not best and epochs > max(recorded, recipe.start_epochs, rules.max_epochs / 4):
                break  # Another seed is the better bet.
        spent += max(epochs, 1)
        if best:
            return best, spent
    return None


def main(recipe: Facts, facts: Facts, found: Facts) -> None:
    spec = Spec.from_json(facts)
    parser = argparse.ArgumentParser(description="Train this network from a random start.")
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=not spec.holds_out)
    parser.add_argument("--out", type=Path, default="retrained", help="the folder for model.keras")
    arguments = parser.parse_args()
    try:
        challenge = load(arguments.train, arguments.test, spec)
        arguments.out.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, FewestError) as error:
        sys.exit(f"Error: {str(error).strip()}")
    same = challenge.train.checksum == spec.train.checksum
    if not (result := train_again(Recipe.from_json(recipe), challenge, found, same)):
        sys.exit(f"No network passed within {challenge.rules.max_epochs:,} epochs.")
    model = keras_model(result[0].network)
    model.save(arguments.out / "model.keras")
    print(f"hidden neurons: {result[0].network.hidden_neurons}\nepochs: {result[1]}")
    for name, rows in (("train", challenge.train), ("test", challenge.test)):
        classes = model.predict(rows.x, batch_size=1 << 16, verbose=0).argmax(axis=1)
        print(f"{name} errors: {(classes != rows.y).sum()} of {len(rows)}")
