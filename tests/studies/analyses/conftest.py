import numpy as np
import pytest

from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.poker.dealing import deal


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, tmp_path):
    monkeypatch.delenv("FEWEST_DB", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A small training file and a small test file."""
    folder = tmp_path_factory.mktemp("hands")
    for seed in (1, 2):
        rows = deal((250, 210, 25, 15, 0, 0, 0, 0, 0, 0), seed)
        np.savetxt(folder / f"{seed}.csv", np.column_stack([rows.x, rows.y]), "%d", ",")
    return folder / "1.csv", folder / "2.csv"


@pytest.fixture(scope="session")
def challenge(files):
    return load_challenge(DataOptions(*files))
