import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from objectives.arrays import pack, unpack
from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.poker.files import read_hands
from search.events import Candidate
from search.method.recipe import Recipe
from search.method.runtime import tensorflow
from search.problem import Problem
from studies.export import Submission, as_zip, export_trial, write
from studies.export.collecting import shareable
from studies.export.report import markdown
from studies.storage import Database, open_study
from studies.storage.joining import join_study
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter


@pytest.fixture
def database(tmp_path, dealt, perfect, blind_to_royals, random_network):
    """Trial 0 passes. Trial 1 fails. Trial 2's smaller network passes only until it is audited."""
    flattered = replace(
        perfect,
        weights=(perfect.weights[0][:, :26], perfect.weights[1][:26], perfect.weights[2]),
        biases=(perfect.biases[0][:26], *perfect.biases[1:]),
    )
    outcomes = [
        (blind_to_royals, True, 1),
        (random_network([2], ["relu"]), False, 9),
        (flattered, True, 0),
    ]
    with Database(tmp_path / "study.db", create=True) as database:
        study = join_study(database, "strict", Problem(load_challenge(dealt)), "tpe", 0)
        writer = TrialWriter(study, start_run(study, f"fewest search --train {dealt.train}"))
        for network, passed, errors in outcomes:
            log, recipe = (
                writer.start_trial(),
                Recipe(7, tuple(network.layers), network.activations),
            )
            writer.save(log, Candidate(network, recipe, 1234, passed, 0, errors))
            writer.finish(log)
    return tmp_path / "study.db"


def test_the_commands_agree_with_the_board(fewest, database, dealt, tmp_path):
    out = tmp_path / "submission"
    assert "Trial 0: 31 hidden neurons" in fewest("export", "--db", database, "--out", out).stdout
    leader = json.loads(fewest("leaderboard", "--db", database, "--json").stdout)[0]
    data = ["--train", dealt.train, "--test", dealt.test]
    verdict = json.loads(fewest("verify", out, *data, "--json").stdout)
    keys = ("passed", "hidden_neurons", "train_errors", "test_errors", "deck_errors")
    assert [verdict[key] for key in keys] == [leader[key] for key in keys] == [True, 31, 0, 1, 480]

    rows, model = read_hands(dealt.test), tensorflow().keras.models.load_model(out / "model.keras")
    assert (np.argmax(model(rows.x), axis=1) != rows.y).sum() == 1
    report = (out / "report.md").read_text("utf-8")
    assert "| Errors on 311,875,200 ordered hands | at most 31,187 | 480 | pass |" in report
    assert "| 9: royal flush | 480 | 0.000% | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 480 | 0 |" in report
    assert "judged on the test rows: 3." in report
    assert rows.checksum in report
    assert (out / "first-layer.png").read_bytes().startswith(b"\x89PNG")
    assert str(dealt.train.parent) not in str(unpack((out / "weights.npz").read_bytes())[0])


@pytest.mark.parametrize("trial", [1, 2])
def test_a_failing_trial_is_not_exported(trial, database, tmp_path):
    with pytest.raises(FewestError, match="no passing network"):
        export_trial(open_study(database), tmp_path / "out", trial)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "fault", [{"deck_errors": 31_188}, {"deck_errors": None}, {"epochs": 10_001}]
)
def test_a_failing_submission_is_not_written(fault, exported, tmp_path):
    with pytest.raises(FewestError, match="cannot be exported as passing"):
        write(replace(Submission.load(exported / "weights.npz"), **fault), tmp_path / "out")


def test_weights_alone_give_the_whole_export_again(exported):
    archive = zipfile.ZipFile(io.BytesIO(as_zip(Submission.load(exported / "weights.npz"))))
    files = [path.relative_to(exported.parent) for path in exported.rglob("*") if path.is_file()]
    assert sorted(archive.namelist()) == sorted(map(str, files))
    for name in ("model.py", "model.h", "report.md", "weights.npz"):
        assert archive.read(f"submission/{name}") == (exported / name).read_bytes()


def test_a_table_is_reported_with_its_text_and_its_miss(table, submit, random_network, tmp_path):
    submission = submit(random_network([], [], inputs=4, outputs=2), load_challenge(table))
    submission = replace(submission, train_errors=0, validation_errors=0, test_errors=10)
    write(submission, tmp_path)
    report = markdown(submission)
    assert "**It misses the 90% floor on the held-out rows, with 75.00%.**" in report
    assert r"| size\|&lt;b&gt;\$x\$ | its number" in report


def test_a_newer_format_is_named(exported):
    description, arrays = unpack((exported / "weights.npz").read_bytes())
    with pytest.raises(FewestError, match="newer Fewest"):
        Submission.from_bytes(pack(description | {"format": 2}, arrays))


def test_the_recorded_command_names_no_place():
    command = r"fewest search --db=postgresql://me@host/x --train '/home/me/my a.csv' --test='C:\b.csv' --label a/b"  # noqa: E501
    assert shareable(command) == "fewest search --train 'my a.csv' --test b.csv --label a/b"
