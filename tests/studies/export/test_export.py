import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.arrays import pack, unpack
from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.network import Network
from objectives.options import DataOptions
from objectives.poker.files import read_hands
from objectives.scoring import count_errors, recalls
from search.events import Candidate
from search.method.recipe import Recipe
from search.method.runtime import keras
from search.problem import Problem
from studies.export import Submission, as_zip, export_trial, write
from studies.export.collecting import collect, shareable
from studies.export.report import markdown
from studies.storage import Database, open_study
from studies.storage.joining import join_study
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter
from tests.conftest import ROOT


def stored(path, challenge, candidates, command="fewest search"):
    """A database with a trial for each candidate."""
    with Database(path, create=True) as database:
        study = join_study(database, "study", Problem(challenge), "tpe", 0)
        writer = TrialWriter(study, start_run(study, command))
        for candidate in candidates:
            writer.save(log := writer.start_trial(), candidate)
            writer.finish(log)
    return path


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
    candidates = [
        Candidate(network, Recipe(7, tuple(network.layers), ()), 1234, passed, 0, errors)
        for network, passed, errors in outcomes
    ]
    command = f"fewest search --train {dealt.train}"
    return stored(tmp_path / "study.db", load_challenge(dealt), candidates, command)


def test_the_commands_agree_with_the_board(fewest, database, dealt, tmp_path):
    out = tmp_path / "submission"
    assert "Trial 0: 31 hidden neurons" in fewest("export", "--db", database, "--out", out).stdout
    leader = json.loads(fewest("leaderboard", "--db", database, "--json").stdout)[0]
    data = ["--train", dealt.train, "--test", dealt.test]
    verdict = json.loads(fewest("verify", out, *data, "--json").stdout)
    keys = ("passed", "hidden_neurons", "train_errors", "test_errors", "deck_errors")
    assert [verdict[key] for key in keys] == [leader[key] for key in keys] == [True, 31, 0, 1, 480]

    rows, model = read_hands(dealt.test), keras().models.load_model(out / "model.keras")
    assert (np.argmax(model(rows.x), axis=1) != rows.y).sum() == 1
    report = (out / "report.md").read_text("utf-8")
    assert "| Errors on 311,875,200 ordered hands | at most 31,187 | 480 | pass |" in report
    assert "| 9: royal flush | 480 | 0.000% | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 480 | 0 |" in report
    assert "judged on the test rows: 3." in report
    assert rows.checksum in report
    assert "**Activations.** 27 `gaussian`, `exp(-z * z)`; 4 `relu`" in report
    assert "that the order of the cards does not matter" in report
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


@pytest.fixture
def curve(tmp_path):
    """The class is the sign of x. Each size of network puts the boundary nearer to 0."""
    x = np.linspace(-1, 1, 1000)
    frame = pd.DataFrame({"x": x, "y": x > 0}).sample(frac=1, random_state=0)
    challenge = load_challenge(DataOptions(frame, label="y", accuracy="99%"))
    candidates = []
    for neurons, boundary in ((1, 0.6), (2, 0.2), (4, 0.08)):
        network = Network(
            (np.ones((1, neurons), np.float32), np.float32([[-1, 1]] * neurons)),
            (np.full(neurons, -boundary, np.float32), np.zeros(2, np.float32)),
            ("tanh",),
        )
        judged = {
            "validation_errors": count_errors(network, challenge.train),
            "recalls": recalls(challenge.train.y, network.predict(challenge.train.x), 2),
        }
        recipe = Recipe(7, (neurons,), ("tanh",))
        candidates.append(Candidate.of(network, recipe, 9, challenge, **judged))
    return stored(tmp_path / "curve.db", challenge, candidates)


def test_a_point_of_the_curve_is_judged_by_what_it_reaches(curve):
    study = open_study(curve)
    with pytest.raises(FewestError, match="no passing network"):
        collect(study)
    by_size, by_accuracy = collect(study, neurons=3), collect(study, accuracy="93%")
    assert by_size.layers == [2]
    assert 0 <= 1 - by_size.validation_errors / 800 - by_size.spec.rules.floor < 0.001
    assert "The study's own floor is 99%." in by_size.caveats[-1]
    assert (by_accuracy.layers, by_accuracy.spec.rules.floor_text) == ([4], "93%")
    assert "It gives up a class" in collect(study, neurons=1).caveats[-1]
    assert collect(study, accuracy="60%").layers == [2]  # The smallest gives up a class.
    with pytest.raises(FewestError, match="take it with --neurons 4"):
        collect(study, accuracy="98%")
    with pytest.raises(FewestError, match="only one of"):
        collect(study, 0, neurons=2)


@pytest.mark.parametrize(
    ("trained_rows", "said"), [(200, "copies of test rows: 3 of"), (None, "may have trained on")]
)
def test_an_export_says_when_training_rows_are_test_rows(
    trained_rows, said, dealt, perfect, tmp_path
):
    """The study itself has no note of them, as in format 1."""
    leaked = dealt.train.read_text() + "".join(dealt.test.read_text().splitlines(True)[:3])
    (tmp_path / "leaked.data").write_text(leaked)
    challenge = replace(load_challenge(replace(dealt, train=tmp_path / "leaked.data")), notes=())
    found = Candidate(perfect, Recipe(7, (), ()), 9, True, 0, 0, trained_rows=trained_rows)
    submission = collect(open_study(stored(tmp_path / "study.db", challenge, [found])))
    assert submission.trained_rows == trained_rows
    assert [said in note for note in submission.caveats] == [True]


def test_pokers_floor_does_not_bend_for_a_point(database, tmp_path):
    with pytest.raises(FewestError, match="cannot be exported as passing"):
        export_trial(open_study(database), tmp_path / "out", neurons=2)


def test_a_table_is_reported_with_its_text_and_its_grounds(table_export):
    submission = Submission.load(table_export / "weights.npz")
    hostile = replace(submission.spec, classes=("\x1b[2Jred\x9b", "b"))
    report = markdown(replace(submission, spec=hostile, command="fewest \x1b", trained_rows=150))
    assert report.replace("\n", "").isprintable()
    assert r"| size\|&lt;b&gt;\$x\$ | a number" in report
    assert "| Hidden 1 | 2 | periodic, P = 1.5 | 9 |" in report
    assert "also reads the inputs directly. That adds 6 parameters and no neuron." in report
    assert "Rows trained on: 150." in report


def test_a_prefix_names_the_header_and_an_old_trainer_goes(table_export, exported, tmp_path):
    write(Submission.load(table_export / "weights.npz"), tmp_path)
    assert (tmp_path / "trainer/objectives/tables/matching.py").exists()
    write(submission := Submission.load(exported / "weights.npz"), tmp_path, "pump")
    assert not (tmp_path / "trainer/objectives/tables/matching.py").exists()
    for name in ("model.h", "report.md"):
        assert "pump_predict" in (tmp_path / name).read_text("utf-8")
    with pytest.raises(FewestError, match="prefix"):
        write(submission, tmp_path, "1 x")


UNDER_OTHER_SETTINGS = """
import os, sys
before = dict(os.environ)
from objectives.options import DataOptions
from studies.export import write
from studies.saved import target, verify

write(target.load(sys.argv[1]), sys.argv[2])
assert verify.verify(sys.argv[2], DataOptions(*sys.argv[3:])).passed
assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())
"""


def test_the_callers_environment_is_neither_needed_nor_changed(exported, dealt, tmp_path):
    theirs = {"TF_USE_LEGACY_KERAS": "1", "KERAS_BACKEND": "torch", "CUDA_VISIBLE_DEVICES": "3"}
    command = [sys.executable, "-c", UNDER_OTHER_SETTINGS, exported, tmp_path]
    environment = {"PATH": os.environ["PATH"]} | theirs
    subprocess.run([*command, dealt.train, dealt.test], env=environment, cwd=ROOT, check=True)


def test_a_newer_format_is_named(exported):
    description, arrays = unpack((exported / "weights.npz").read_bytes())
    with pytest.raises(FewestError, match="newer Fewest"):
        Submission.from_bytes(pack(description | {"format": 3}, arrays))


def test_the_recorded_command_names_no_place():
    command = r"fewest search --db=postgresql://me@host/x --train '/home/me/my a.csv' --test='C:\b.csv' --label a/b"  # noqa: E501
    assert shareable(command) == "fewest search --train 'my a.csv' --test b.csv --label a/b"
