from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.files import limits
from objectives.folds import deal, hold_out, sides
from objectives.loading import load_challenge, read_inputs
from objectives.options import DataOptions, parse_floor
from objectives.tables.encoding import encode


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
    assert challenge.columns == ("heat", "site=north", "site=south")
    assert np.bincount(challenge.train.y).tolist() == [8, 16, 56]
    assert np.bincount(challenge.test.y).tolist() == [2, 4, 14]
    assert challenge.notes == ("With no --test, a stratified 20 of the 100 rows are held out.",)
    assert (challenge.train.x.dtype, challenge.folds) == (np.float32, 5)


def test_held_out_rows_have_no_say_in_the_encoding(frame, save):
    before = load(save(frame))
    held = hold_out(read_inputs(save(frame), before).y, keep=5)
    frame.loc[held, ["heat", "site"]] = [1e6, "moon"]
    after = load(save(frame))
    assert (after.encoding, after.train.checksum) == (before.encoding, before.train.checksum)
    assert after.test.x.tolist() == [[1e6, 0, 0]] * 20


def test_columns_that_cannot_help_are_left_out_and_named(frame, save):
    frame = frame.assign(
        same=1,
        blank=None,
        n=range(5, 105),
        sample_id=range(0, 700, 7),
        name=[f"unit {i}" for i in range(100)],
        refractive_index=frame.heat / 10,
        doors=["2", "4", "4.0", "more"] * 25,
        secret=frame.state,
    )
    challenge = load(save(frame), ignore=("SECRET", "2"))
    assert challenge.columns == ("heat", "refractive_index", "doors=2", "doors=4", "doors=more")
    assert "Left out, as constant or empty: 'same', 'blank'." in challenge.notes
    assert "Left out, as ids or free text: 'n', 'sample_id', 'name'." in challenge.notes


def test_timestamps_keep_their_seconds_in_float32(frame, save):
    seconds = np.arange(100) % 10
    challenge = load(save(frame.assign(time=1_700_000_000 + seconds)))
    assert np.diff(np.unique(challenge.train.x[:, -1])).tolist() == [1] * 9


def test_prediction_matches_columns_by_name_and_notes_stand_ins(frame, save):
    description = load(save(frame))
    median = description.encoding["inputs"][0]["fill"]
    new = pd.DataFrame({"SITE": ["NORTH ", "moon"], "Id": ["07", "08"], "Heat": [None, 3]})
    inputs = read_inputs(save(new, "new.csv"), description)
    np.testing.assert_allclose(inputs.x, [[median, 1, 0], [3, 0, 0]])
    assert inputs.y is None and inputs.ids.tolist() == ["07", "08"]
    assert "median in 'heat'" in inputs.notes[0] and "known ones in 'site'" in inputs.notes[1]
    with pytest.raises(FewestError, match=r"lacks the training column.* 'heat'"):
        read_inputs(save(new.drop(columns="Heat")), description)


def test_without_a_header_columns_go_by_position(frame, save):
    named = load(save(frame))
    for label in (3, "-1"):
        bare = load(save(frame, header=False), label=label)
        assert bare.train.checksum == named.train.checksum
    whole = read_inputs(save(frame), named)
    unlabelled = read_inputs(save(frame[["heat", "site"]], header=False), named)
    np.testing.assert_array_equal(unlabelled.x, whole.x)


def test_encoding_a_plain_data_frame_gives_the_same_inputs(frame, save):
    frame.loc[::7, ["heat", "site"]] = None
    path = save(frame.assign(on=[True, False] * 50))
    description = load(path)
    x = encode(pd.read_csv(path), description.encoding)
    np.testing.assert_array_equal(x, read_inputs(path, description).x)
    assert np.isfinite(x).all() and x.shape == (100, 6)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["10", "2", "2.0", "-1"], ("-1", "2", "10")),
        (["Yes", "Yes", "yes", "no"], ("no", "Yes")),
        (["a", "A", "b", "b"], ("A", "a", "b")),
    ],
)
def test_spellings_of_a_class(frame, save, cells, classes):
    challenge = load(save(frame.assign(state=cells * 25)))
    assert challenge.classes == classes
    assert set(challenge.train.y) == set(range(len(classes)))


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
        ({"accuracy": None}, "Give a floor"),
        ({"label": None}, "--accuracy is for a table"),
        ({"label": None, "accuracy": None}, "both --train and --test"),
        ({"label": "sate"}, "no column 'sate'. Give one of 'heat', 'site', 'state'"),
        ({"label": 0}, "position from 1 to 3"),
        ({"ignore": ("heat", "site")}, "no column to learn from"),
        ({"folds": 1}, "--folds must be at least 2"),
        ({"folds": 11}, "'fault' has 10.*pass --folds 10"),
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


@pytest.mark.parametrize(("limit", "value"), [("CLASSES", 2), ("VALUES", 299)])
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


@given(st.lists(st.integers(5, 40), min_size=2, max_size=5), st.integers(2, 5))
def test_every_class_is_in_every_fold_after_holding_out(counts, folds):
    y = np.repeat(np.arange(len(counts)), counts)
    y = y[~hold_out(y, keep=folds)]
    splits = sides(deal(y, None, False, folds))
    assert sorted(np.concatenate([check for _, check in splits])) == list(range(len(y)))
    for fit, check in splits:
        assert not set(fit) & set(check)
        assert len(set(y[check])) == len(counts)
