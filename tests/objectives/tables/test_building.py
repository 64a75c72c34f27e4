from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.files import limits
from objectives.folds import hold_out
from objectives.loading import domain_of, load_challenge, read_inputs
from objectives.options import DataOptions, parse_floor


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "heat": random.normal(20, 5, 100).round(2),
            "site": random.choice(["North", "south"], 100),
            "state": random.permutation(["ok"] * 70 + ["None"] * 20 + ["fault"] * 10),
        }
    )


@pytest.fixture
def save(tmp_path):
    def save(frame, name="table.csv", **options):
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


def load(path, **options):
    return load_challenge(DataOptions(path, **{"label": "state", "accuracy": "90%"} | options))


def test_a_stratified_share_is_held_out_and_said_so(frame, save):
    challenge = Challenge.from_bytes(load(save(frame)).to_bytes())
    assert challenge.classes == ("fault", "None", "ok")
    assert challenge.columns == ("heat", "site=south")
    assert np.bincount(challenge.train.y).tolist() == [8, 16, 56]
    assert np.bincount(challenge.test.y).tolist() == [2, 4, 14]
    assert challenge.notes[0] == "With no --test, a stratified 20 of the 100 rows are held out."
    assert (challenge.train.x.dtype, challenge.folds) == (np.float32, 5)


def test_held_out_rows_have_no_say_in_the_encoding(frame, save):
    before = load(save(frame))
    held = hold_out(read_inputs(save(frame), before).y, keep=5)
    frame.loc[held, ["heat", "site"]] = [1e6, "moon"]
    after = load(save(frame))
    assert (after.encoding, after.train.checksum) == (before.encoding, before.train.checksum)
    assert after.test.x[:, 0].tolist() == [1e6] * 20


def test_a_test_file_is_read_as_the_training_file_was(frame, save):
    train, test = save(frame[:80]), save(frame.iloc[80:, ::-1], "test.csv", sep=";", decimal=",")
    challenge = load(train, test=test)
    assert len(challenge.train) == 80
    np.testing.assert_allclose(challenge.test.x[:, 0], frame.heat[80:], rtol=1e-6)
    with pytest.raises(FewestError, match="line 2: the training rows have no class 'new'"):
        load(train, test=save(frame.assign(state="new"), "test.csv"))
    with pytest.raises(FewestError, match="are the same"):
        load(train, test=train)


def test_floors_that_the_rows_cannot_support_are_noted(frame, save):
    assert "at least 1,000 rows" in load(save(frame), accuracy=0.999).notes[-1]
    assert "commonest class already meets 70%" in load(save(frame), accuracy=0.7).notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": None}, "--accuracy is for a table"),
        ({"label": None, "accuracy": None}, "both --train and --test"),
        ({"label": "sate"}, "no column 'sate'. Give one of 'heat', 'site', 'state'"),
        ({"label": 0}, "position from 1 to 3"),
        ({"ignore": ("heat", "site")}, "no column to learn from"),
        ({"folds": 1}, "--folds must be at least 2"),
        ({"folds": 101}, "--folds must be from 2 to"),
        ({"split": "time"}, "--split takes random, ordered"),
        ({"cost": "bytes"}, "--cost takes neurons, weights, inputs"),
        ({"recall": "most"}, "--recall must be a share"),
        ({"group": "site"}, "too few groups"),
        ({"label": "heat"}, "Check --label"),
        ({"interchangeable": "heat"}, "2 to 20 items"),
        ({"interchangeable": "heat,heat"}, "'heat' more than once"),
        ({"interchangeable": "heat,site"}, "all numbers, or all categories"),
        ({"interchangeable": "heat,state"}, "'state', which the network does not read"),
        ({"max_width": 0}, "--max-width must be at least 1"),
    ],
)
def test_bad_options_are_refused(frame, save, options, message):
    with pytest.raises(FewestError, match=message):
        load(save(frame), **options)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [("state", None, "no class is given"), ("heat", "warm", "'warm' in 'heat' is not a number")],
)
def test_a_faulty_row_is_refused_rather_than_dropped(frame, save, column, cell, message):
    frame = frame.astype(object)
    frame.loc[40, column] = cell
    with pytest.raises(FewestError, match=f"table.csv, line 42: {message}"):
        load(save(frame))


@pytest.mark.parametrize(("limit", "value"), [("CLASSES", 2), ("VALUES", 199)])
def test_limits(frame, save, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(FewestError, match=f"limit of {value} {limit.lower()}"):
        load(save(frame))


@pytest.mark.parametrize("text", ["97%", "0.97", ".97", "97", " 97.0 % ", "0,97", 0.97])
def test_ways_to_write_a_floor(text):
    assert parse_floor(text) == Fraction(97, 100)


@pytest.mark.parametrize("text", ["", "0", "101%", "1.5", "-0.9", "nan", "high"])
def test_bad_floors(text):
    with pytest.raises(FewestError, match="--accuracy"):
        parse_floor(text)


def test_the_rules_follow_the_options(frame, save):
    rules = load(save(frame), cost="weights", integer=True, recall="70%").rules
    assert (rules.cost, rules.integer) == ("weights", True)
    assert (rules.recall, rules.protected) == (Fraction(7, 10), (0, 1, 2))


def test_poker_takes_tighter_limits_and_counts_its_test_rows_in_training():
    challenge = load_challenge(DataOptions(max_depth=2, max_width=30))
    assert (challenge.rules.max_depth, challenge.rules.max_width) == (2, 30)
    assert len(challenge.train) - len(challenge.trainable) == 80
    assert "80 of the 25,010 training rows" in challenge.notes[-1]
    with pytest.raises(FewestError, match="--max-width of at most 200"):
        load_challenge(DataOptions(max_width=201))


def test_interchangeable_items_go_first_and_share_one_encoding(frame, save):
    random = np.random.default_rng(1)
    for item, colours in ((1, ["red", "blue"]), (2, ["red", "blue", "green"])):
        frame[f"size{item}"] = random.integers(0, 9, 100) + item
        frame[f"colour{item}"] = random.choice(colours, 100)
    challenge = load(save(frame), interchangeable="size1+colour1, size2+colour2")
    item = ["size#", "colour#=blue", "colour#=green", "colour#=red"]
    names = [name.replace("#", number) for number in "12" for name in item]
    assert challenge.columns == (*names, "heat", "site=south")
    assert (challenge.symmetry.items, challenge.symmetry.columns) == (2, 8)
    x = read_inputs(save(frame), challenge).x
    assert x[:, 4].tolist() == frame.size2.tolist()
    assert x[:, 6].tolist() == (frame.colour2 == "green").tolist()
    assert x[:, :4][frame.colour1 == "red", 1:].mean(axis=0).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("change", "conflicts"),
    [
        ({}, []),
        ({"label": -1, "ignore": ("2",), "split": "random"}, []),
        ({"ignore": ()}, ["it has --ignore site, not none"]),
        ({"split": "ordered"}, ["it has --split random, not ordered"]),
        ({"category": ("heat",)}, ["it has --category none, not heat"]),
    ],
)
def test_options_that_would_read_a_stored_table_otherwise(frame, save, change, conflicts):
    path = save(frame)
    stored = load(path, ignore=("site",))
    options = DataOptions(path, **{"label": "state", "ignore": ("site",)} | change)
    assert domain_of(stored).conflicts(options, stored) == conflicts
