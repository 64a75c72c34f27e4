"""`model.py` repeats a search's training, with nothing of ours to import."""

import gzip
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from objectives.loading import load_challenge
from objectives.rules import Rules
from search.method.following import follow
from search.method.recipe import Recipe
from search.method.runtime import tensorflow
from search.method.shrinking import Step
from studies.export.folder import fill
from studies.export.script import assemble, trainer_files
from studies.export.standalone import read_hands
from tests.conftest import ROOT

QUICK = {"start_epochs": 40, "retrain_epochs": 20, "batch": 32}
TIED = Recipe(
    5, (12,), ("gaussian",), (("pair", "rank"), ("free", "suit"), ("free", "all")), **QUICK
)


# Runs model.py as if only its own folder and these libraries were installed.
ALONE = """
import runpy, sys
sys.path = [path for path in sys.path if path != sys.argv[1]]
sys.modules.update(dict.fromkeys(["optuna", "sqlalchemy", "typer", *sys.argv[2].split()]))
sys.argv = sys.argv[3:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def run(tmp_path):
    def run_script(submission, *arguments):
        script = {"model.py": lambda: assemble(submission).encode()}
        fill(tmp_path, script | trainer_files())
        absent = "" if submission.spec.encoding else "pyarrow sklearn"
        command = [ROOT, absent, tmp_path / "model.py", "--out", tmp_path, *arguments]
        return subprocess.run(
            [sys.executable, "-I", "-c", ALONE, *command], capture_output=True, text=True
        )

    return run_script


@pytest.fixture(scope="module")
def lenient(dealt):
    return replace(load_challenge(dealt), rules=Rules(Fraction(3, 10), max_epochs=200))


def second_network(recipe, challenge, submit):
    steps = (event for event in follow(recipe, challenge) if isinstance(event, Step))
    first, step = next(steps), next(steps)
    assert step.network.hidden_neurons < first.network.hidden_neurons
    return submit(step.network, challenge, step.recipe, step.epochs)


def assert_same_weights(folder, network):
    found = tensorflow().keras.models.load_model(folder / "model.keras").get_weights()
    for ours, theirs in zip(
        [*network.weights, *network.biases], found[::2] + found[1::2], strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("track", ["strict", "augmented"])
def test_it_finds_the_recorded_weights_again(track, lenient, dealt, submit, run, tmp_path):
    submission = second_network(replace(TIED, track=track), lenient, submit)
    result = run(submission, "--train", dealt.train, "--test", dealt.test)
    counts = f"epochs: {submission.epochs}\ntrain errors: {submission.train_errors} of 200\n"
    assert counts in result.stdout, result.stderr
    assert_same_weights(tmp_path, submission.network)


def test_it_repeats_a_table_with_its_encoding_and_hold_out(table, submit, run, tmp_path):
    submission = second_network(Recipe(1, (3,), ("tanh",), **QUICK), load_challenge(table), submit)
    assert run(submission, "--train", table.train).returncode == 0
    assert_same_weights(tmp_path, submission.network)


def test_it_tries_further_seeds_and_then_fails(lenient, dealt, perfect, submit, run, tmp_path):
    submission = submit(perfect, replace(lenient, rules=Rules(max_epochs=130)), TIED)
    result = run(submission, "--train", dealt.train, "--test", dealt.test)
    assert "No network passed within 130 epochs" in result.stderr
    seeds = [line.split(",")[0] for line in result.stdout.splitlines()[1:]]
    assert seeds == ["seed 5", "seed 6", "seed 7"]
    assert not (tmp_path / "model.keras").exists()


def test_it_reads_hands_as_people_save_them(lenient, dealt, tmp_path):
    lines = dealt.train.read_text().splitlines()
    header = "S1,C1,S2,C2,S3,C3,S4,C4,S5,C5,hand"
    forms = {
        "excel.csv": "\ufeff" + "\r\n".join([header, *lines, ",,,,,,,,,,"]).replace(",", ";"),
        "titled.data": "\n".join(["200,10", "", *lines, ""]).replace(",", ", "),
        "ids.csv": "\n".join(f"{i},{line}" for i, line in enumerate([header, *lines])),
        "tabs.gz": "\ufeff" + "\n".join(lines).replace(",", ".0\t"),
    }
    for name, text in forms.items():
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        assert read_hands(tmp_path / name).checksum == lenient.train.checksum, name
    (tmp_path / "short.data").write_text("\n".join([*lines, lines[0][2:]]))
    with pytest.raises(ValueError, match="has a row that is not"):
        read_hands(tmp_path / "short.data")
