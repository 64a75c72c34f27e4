"""Reading the data, following the recipe, and saving the model.

An exported `model.py` holds a copy of this and of all that it reaches.
Only TensorFlow, NumPy, pandas and the standard library may be reached from here.
"""

import argparse
import gzip
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from objectives.challenge import Challenge, Rows, Symmetry, rules_from
from objectives.folds import hold_out
from objectives.scoring import count_errors
from objectives.tables.encoding import encode, encode_classes
from objectives.tables.layout import name_key
from objectives.tables.numbers import MISSING
from search.recipe import Recipe
from search.shrinking import Step
from search.trial import follow
from studies.export.keras_model import keras_model

Facts = dict[str, Any]


def read_cells(path: Path, starts: Callable[[list[str]], bool], **options: Any) -> Any:
    """A delimited file, from the first line whose cells `starts` accepts."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        head = list(islice(file, 50))
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in head), mark != ","))
    lines = ([cell.strip(' "\n') for cell in line.split(separator)] for line in head)
    skipped = next((number for number, cells in enumerate(lines) if starts(cells)), None)
    if skipped is None:
        raise ValueError(f"{path} does not have the columns that this network was found on")
    return pd.read_csv(path, sep=separator, skiprows=skipped, skipinitialspace=True, **options)


def read_hands(path: Path, facts: Facts) -> Rows:
    """Rows that end S1,C1,...,S5,C5,CLASS, with or without a header."""
    frame = read_cells(path, lambda cells: sum(c[:1].isdigit() for c in cells) > 10, header=None)
    rows = frame.dropna(how="all").dropna(how="all", axis=1).to_numpy(float)[:, -11:]
    if not ((rows % 1 == 0) & (rows >= [1] * 10 + [0]) & (rows <= [4, 13] * 5 + [9])).all():
        raise ValueError(f"{path} has a row that is not S1,C1,...,S5,C5,CLASS")
    return Rows(rows[:, :10].astype(np.int8, order="C"), rows[:, 10].astype(np.int8))


def read_table(path: Path, facts: Facts) -> Rows:
    """Encode a table's rows as the search did. Columns go by name, or with no header by order."""
    encoding, named = facts["encoding"], facts["encoding"]["header"]
    label, names = encoding["label"], {name_key(name): name for name in encoding["file_columns"]}

    def starts(cells: list[str]) -> bool:
        return name_key(label) in map(name_key, cells) if named else len(cells) == len(names)

    columns = {} if named else {"names": encoding["file_columns"]}
    frame = read_cells(path, starts, dtype=str, na_filter=False, index_col=False, **columns)
    frame = frame.rename(columns=lambda name: names.get(name_key(name), name)).map(str.strip)
    frame = frame[(frame != "").any(axis=1)]
    cells = frame[[column["name"] for column in encoding["inputs"] if "fill" in column]]
    mark = "." if "." in "".join(cells.to_numpy().flat) else ","
    frame[cells.columns] = cells.map(
        lambda cell: np.nan if cell.lower() in MISSING else float(cell.replace(mark, "."))
    )
    if ((y := encode_classes(frame[label], facts["classes"])) < 0).any():
        raise ValueError(f"{path} has a class that the network does not know")
    return Rows(encode(frame, encoding), y)


def load(train_file: Path, test_file: Path | None, facts: Facts, read: Any) -> Challenge:
    train = read(train_file, facts)
    if test_file:
        test = read(test_file, facts)
    if facts["held_out"]:
        held = hold_out(train.y, facts["folds"])
        test = test if test_file else Rows(train.x[held], train.y[held])
        train = Rows(train.x[~held], train.y[~held])
    symmetry = facts["symmetry"] and Symmetry(**facts["symmetry"])
    return Challenge(facts["kind"], train, test, rules_from(facts), (), facts["classes"], symmetry)


def train_again(recipe: Recipe, challenge: Challenge, found: Facts) -> tuple[Step, int] | None:
    """Follow the recipe down to the recorded size. Until a network passes, try further seeds."""
    rules, train, test = challenge.rules, challenge.train, challenge.test
    same, spent = train.checksum == found["checksum"], 0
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
                errors = [count_errors(network, rows) for rows in (train, test)]
                counts = "{} training and {} test errors".format(*errors)
                print(f"seed {seed}, epoch {spent + epochs}: layers {network.layers}, {counts}")
                # A table's held-out rows never choose its network.
                held = errors[1] <= rules.allowed_errors(len(test)) or challenge.kind == "table"
                if errors[0] <= rules.allowed_errors(len(train)) and held:
                    best = event
                    if network.hidden_neurons <= found["hidden_neurons"] and epochs >= recorded:
                        break
            if not best and epochs > max(recorded, recipe.start_epochs, rules.max_epochs / 4):
                break  # Another seed is the better bet.
        spent += max(epochs, 1)
        if best:
            return best, spent
    return None


def main(recipe: Facts, facts: Facts, found: Facts, read: Any) -> None:
    parser = argparse.ArgumentParser(description="Train this network from a random start.")
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=not facts["held_out"])
    parser.add_argument("--out", type=Path, default="retrained", help="the folder for model.keras")
    arguments = parser.parse_args()
    try:
        challenge = load(arguments.train, arguments.test, facts, read)
        arguments.out.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"Error: {str(error).strip()}")
    if not (result := train_again(Recipe.from_json(recipe), challenge, found)):
        sys.exit(f"No network passed within {challenge.rules.max_epochs:,} epochs.")
    model = keras_model(result[0].network)
    model.save(arguments.out / "model.keras")
    print(f"hidden neurons: {result[0].network.hidden_neurons}\nepochs: {result[1]}")
    for name, rows in (("train", challenge.train), ("test", challenge.test)):
        classes = model.predict(rows.x, batch_size=1 << 16, verbose=0).argmax(axis=1)
        print(f"{name} errors: {(classes != rows.y).sum()} of {len(rows)}")
