"""Reading poker hands for an exported `model.py`, which has pandas but not Arrow."""

import gzip
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.poker.hands import classify

_LOWEST, _HIGHEST = [1] * 10 + [0], [4, 13] * 5 + [9]


def read_hands(path: Path) -> Rows:
    """Rows that end S1,C1,...,S5,C5,CLASS, below any title lines or header."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        head = list(islice(file, 50))
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in head), mark != ","))
    numbers = (
        sum(cell.strip(' "')[:1].isdigit() for cell in line.split(separator)) for line in head
    )
    skipped = next((line for line, count in enumerate(numbers) if count > 10), 0)
    frame = pd.read_csv(path, sep=separator, skiprows=skipped, skipinitialspace=True, header=None)
    rows = frame.dropna(how="all").dropna(how="all", axis=1).to_numpy(float)[:, -11:]
    if rows.shape[1] < 11 or not ((rows % 1 == 0) & (rows >= _LOWEST) & (rows <= _HIGHEST)).all():
        raise FewestError(f"{path} has a row that is not S1,C1,...,S5,C5,CLASS.")
    hands, classes = rows[:, :10].astype(np.int8, order="C"), rows[:, 10].astype(np.int8)
    if wrong := int((classify(hands) != classes).sum()):
        raise FewestError(f"{path} gives the wrong class for {wrong:,} of its hands.")
    return Rows(hands, classes, path.name)
