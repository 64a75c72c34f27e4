import csv
import io
import json
import os
import shlex
from dataclasses import replace
from fractions import Fraction

import pytest

from objectives.errors import FewestError
from objectives.reference import Reference
from objectives.rules import Rules
from objectives.scorecard import Scorecard
from studies.results import leaderboard, outlook
from studies.results.boards import print_board, print_status
from studies.results.frontier import frontier, point
from studies.results.leader import confirm
from studies.results.status import status
from studies.results.terminal import described
from studies.storage import ranking
from tests.support.cheap import small_table

TABLE = replace(
    small_table(),
    classes=("no", "=yes\x1b[2J♥"),
    rules=Rules(Fraction(9, 10), recall=Fraction(1, 2), protected=(0, 1)),
    reference=Reference((50, 50), tree=0.85, linear=0.8, forest=0.88, wide=0.87),
)


@pytest.fixture
def study_of(file, writer_for, add_trial, candidate):
    """A study with a trial for each (width, cross-validated errors, second class's recall)."""

    def make(*networks, challenge=TABLE):
        writer = writer_for(file, challenge)
        for width, errors, recall in networks:
            found = replace(candidate(width, errors=errors, always=0), recalls=[1.0, recall])
            add_trial(writer, replace(found, passed=Scorecard.of(challenge, found).passed))
        return writer.study

    return make


CURVE = [(1, 30, 0.6), (2, 9, 0.2), (3, 14, 0.7), (4, 20, 0.7), (5, 10, 0.8), (9, 4, 0.9)]


def test_the_curve_keeps_each_size_that_beats_the_smaller_ones(study_of, file, fewest, tmp_path):
    study = study_of(*CURVE)
    confirm(study)
    image = tmp_path / "curve.png"
    points = json.loads(fewest("frontier", "--db", file, "--json", "--plot", image).stdout)
    shown = [(p["hidden_neurons"], p["validation_accuracy"], p["leader"]) for p in points]
    assert shown == [(1, 0.7, 0), (2, 0.91, 0), (3, 0.86, 0), (5, 0.9, 1), (9, 0.96, 0)]
    assert frontier(study)["references"] == {"decision tree": 0.85, "linear model": 0.8}
    assert image.read_bytes().startswith(b"\x89PNG")
    refused = fewest("frontier", "--db", file, "--plot", tmp_path / "curve.txt", check=False)
    assert refused.returncode == 1 and ".png" in refused.stderr


def test_a_point_is_chosen_by_size_or_by_accuracy_without_giving_up_a_class(study_of):
    study = study_of(*CURVE)
    assert [point(study, neurons=n).hidden_neurons for n in (4, 8)] == [4, 5]
    assert point(study, accuracy=Fraction(85, 100)).hidden_neurons == 3
    assert point(study).hidden_neurons == 9
    with pytest.raises(FewestError, match=r"most accurate reaches 96\.00%.*--neurons 9"):
        point(study, accuracy=Fraction(97, 100))
    with pytest.raises(FewestError, match="smallest network found has 1"):
        point(study, neurons=0)


def test_a_floor_out_of_reach_is_said_in_percent_with_the_command(study_of, file, capsys):
    print_board(study_of((1, 30, 0.6), (3, 14, 0.7)))
    shown = capsys.readouterr().out
    assert "reaches 86.00% with 3 hidden neurons, under the 90% floor" in shown
    assert "best of four quick models scores 88.0%" in shown and "errors away" not in shown
    assert f"fewest export --neurons 3 --out model --db {shlex.quote(str(file))}" in shown


def test_a_leader_that_missed_is_never_a_plain_success(study_of, capsys):
    study = study_of((5, 10, 0.8), (9, 4, 0.9), (2, 9, 0.2))
    confirm(study)
    listed = leaderboard.as_json(study, ranking.board(study, ranking.EVERYTHING))
    assert [(e["passed"], e["verdict"]) for e in listed] == [
        (1, "missed"),
        (1, None),
        (0, "missed"),
    ]
    assert status(study)["leader"]["weakest_recall"] == 0.8
    for show in (print_board, print_status):
        show(study)
        shown = capsys.readouterr().out
        assert "trial 0), verdict: missed" in shown and "clearly under the 90% floor" in shown
        assert "80.0%" in shown and "\x1b[2J" not in shown


def test_a_class_name_stays_text_in_csv_and_in_any_encoding(study_of, file, fewest):
    study = study_of((5, 10, 0.8))
    (row,) = csv.DictReader(io.StringIO(leaderboard.as_csv(study, ranking.board(study))))
    assert row["weakest_class"] == "'=yes [2J♥" and not {"track", "deck_errors"} & set(row)
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert r"\u2665" in fewest("frontier", "--db", file, env=narrow).stdout


def test_the_board_follows_the_cost(study_of, capsys):
    by_weights = replace(TABLE, rules=replace(TABLE.rules, cost="weights"))
    study = study_of((5, 10, 0.8), challenge=by_weights)
    confirm(study)
    print_board(study)
    shown = capsys.readouterr().out
    assert "Weights" in shown and "Best: 0 weights (5, trial 0)" in shown


def test_only_a_recent_smaller_network_means_still_improving(
    file, writer_for, add_trial, candidate
):
    writer = writer_for(file)
    assert outlook.still_improving(writer.study) is None
    for width, errors, improving in ((9, 4, True), (9, 2, False), (5, 9, True)):
        writer.run = replace(writer.run, origin=writer.run.origin - 1000)
        add_trial(writer, candidate(width, errors=errors))
        assert status(writer.study)["still_improving"] is improving
    assert outlook.trend(writer.study).startswith("Still improving: the last gain came at 5")


def test_a_shape_shows_its_shortcut_and_mixed_activations():
    assert described([11], ["periodic+gaussian"], True) == "11 periodic+gaussian + shortcut"
    assert described([], [], False) == "no hidden layer"
