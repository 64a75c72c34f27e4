"""Whatever a table's order, groups and copies, no row is scored by a network that has seen it."""

import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold

from objectives.arrays import among
from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.folds import STORED_REPEATS, deal, fold_indices, hold_out, sides
from objectives.loading import domain_of, load_challenge
from objectives.options import DataOptions


def measurements(rows, columns=4, seed=0):
    x = np.random.default_rng(seed).normal(size=(rows, columns)).round(3)
    return pd.DataFrame(x).add_prefix("x").assign(y=(x[:, 0] + x[:, 1] > 0).astype(int))


def recording(rows=1000):
    """Slow drift, and a class that changes with time alone."""
    x = np.random.default_rng(0).normal(size=(rows, 4)).cumsum(axis=0).round(3)
    return pd.DataFrame(x).add_prefix("x").assign(y=np.arange(rows) // 50 % 2)


def load(frame, **options):
    """Also checks that the challenge survives storage, and that its table is split again alike."""
    options = DataOptions(frame, label="y", accuracy="60%", **options)
    challenge = Challenge.from_bytes(load_challenge(options).to_bytes())
    again = domain_of(challenge).read_again(options, challenge)[0]
    assert again["train"].checksum == challenge.train.checksum
    assert again["test"].checksum == challenge.test.checksum
    return challenge


def every_fold(challenge):
    for repeat in range(STORED_REPEATS + 1):
        folds = fold_indices(challenge, repeat=repeat)
        checked = np.concatenate([check for _, check in folds])
        assert sorted(checked) == list(range(len(challenge.train)))
        yield from folds


def test_a_recording_is_split_in_its_order_and_both_figures_are_given():
    frame = recording()
    challenge = load(frame)
    assert challenge.reference.ordered and challenge.reference.forest < 0.65
    assert "on shuffled folds, but" in challenge.notes[0]
    np.testing.assert_allclose(challenge.test.x, frame.iloc[800:, :4], rtol=1e-6)
    assert fold_indices(challenge)[0][1].tolist() == [*range(130), *range(150, 180)]
    assert fold_indices(challenge, repeat=1)[0][1].max() > 700
    shuffled = load(frame, split="random").reference
    assert not shuffled.ordered and shuffled.forest > 0.85


def test_a_file_that_is_only_sorted_is_shuffled():
    cases = pd.DataFrame(product(range(4), repeat=5)).add_prefix("x")
    cases["y"] = ((cases.x0 + cases.x1) % 3 == 0).astype(int)
    by_class = measurements(600).sort_values("y")
    assert not load(cases).reference.ordered
    assert not load(by_class).reference.ordered
    assert np.bincount(load(by_class, split="ordered").test.y).min() > 50


@pytest.mark.parametrize(("subjects", "split"), [(4, None), (30, None), (10, "ordered")])
def test_a_group_stays_on_one_side(subjects, split):
    subject = np.arange(300) * subjects // 300
    frame = measurements(300).assign(who=[f"s{n}" for n in subject])
    challenge = load(frame, group="who", split=split)
    whose = dict(zip(map(bytes, frame.iloc[:, :4].to_numpy(np.float32)), subject, strict=True))
    train, test = (
        np.array([whose[bytes(row)] for row in rows.x])
        for rows in (challenge.train, challenge.test)
    )
    assert not set(train) & set(test) and 45 <= len(test) <= 75
    assert not any(set(train[fit]) & set(train[check]) for fit, check in every_fold(challenge))
    assert split is None or set(test) == {8, 9}


@pytest.mark.parametrize("options", [{}, {"split": "ordered"}, {"group": "id"}])
def test_copies_never_meet_across_a_split(options):
    noise = measurements(60).assign(y=np.arange(60) % 2)
    frame = pd.concat([noise] * 4, ignore_index=True).sample(frac=1, random_state=0)
    challenge = load(frame.assign(id=range(240)), **options)
    x = challenge.train.x
    assert "180 rows are copies" in " ".join(challenge.notes)
    assert not among(challenge.trainable.x, challenge.test.x).any()
    assert not any(among(x[fit], x[check]).any() for fit, check in every_fold(challenge))


def test_rows_of_the_test_file_are_scored_but_never_fitted_on():
    frame = measurements(200)
    challenge = load(frame, test=frame[:120])
    assert (len(challenge.train), len(challenge.trainable)) == (200, 80)
    assert "120 of the 200 training rows" in challenge.notes[-1]
    assert min(fit.min() for fit, _ in every_fold(challenge)) == 120
    with pytest.raises(FewestError, match="Every training row"):
        load(frame[:120], test=frame)


@pytest.mark.parametrize("given_test", [False, True])
def test_few_possible_rows_repeat_by_nature(given_test):
    x = np.random.default_rng(0).choice(["yes", "no"], (120, 3), p=[0.6, 0.4])
    frame = pd.DataFrame(x).add_prefix("x").assign(y=(x == "yes").sum(axis=1) % 2)
    challenge = load(frame[:80], test=frame[80:]) if given_test else load(frame)
    assert challenge.groups is None and len(challenge.trainable) == len(challenge.train)
    assert challenge.reference.forest > 0.97


def test_format_1_keeps_its_folds_and_fits_on_every_row():
    frame = measurements(100)
    challenge = load(frame, test=frame[:50])
    old, y = replace(challenge, reference=None, fold_numbers=None), challenge.train.y
    released = StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)
    np.testing.assert_equal(fold_indices(old), list(released))


def test_a_worker_gets_its_folds_without_scikit_learn(tmp_path):
    (tmp_path / "stored").write_bytes(load(measurements(100)).to_bytes())
    program = (
        "import sys; from objectives.folds import Challenge, fold_indices;"
        "challenge = Challenge.from_bytes(open(sys.argv[1], 'rb').read());"
        "first, fresh = (fold_indices(challenge, repeat=n)[0][1].tolist() for n in (0, 3));"
        "assert first != fresh and 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "stored"], check=True)


@given(st.lists(st.integers(5, 40), min_size=2, max_size=5), st.integers(2, 5), st.booleans())
def test_every_class_is_in_every_fold_after_holding_out(counts, folds, ordered):
    y = np.repeat(np.arange(len(counts)), counts)
    y = y[~hold_out(y, folds, None, ordered)]
    for fit, check in sides(deal(y, None, ordered, folds)):
        assert not set(fit) & set(check)
        assert len(set(y[check])) == len(counts)
