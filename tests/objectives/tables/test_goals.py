from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from objectives.challenge import Rows
from objectives.folds import deal, sides
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.scorecard import Scorecard, as_reached
from objectives.tables.looking import quick_guesses


def load(x, y, **options):
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    return load_challenge(DataOptions(frame, label="y", **options))


@pytest.fixture(scope="module")
def lopsided():
    """A scarce class that stands apart, one that is pure chance, and one of three rows."""
    x = np.random.default_rng(0).normal(size=(6000, 3))
    y = np.array(["usual"] * 5877 + ["apart"] * 20 + ["chance"] * 100 + ["tiny"] * 3)
    x[y == "apart"] += 5
    return x, y


def protected(challenge):
    return [challenge.classes[number] for number in challenge.rules.protected]


def test_a_class_that_can_be_recognised_is_protected_and_a_rare_one_reported(lopsided):
    challenge = load(*lopsided, accuracy="97%")
    assert challenge.rules.recall == Fraction(1, 2)
    assert "apart" in protected(challenge) and not {"chance", "tiny"} & set(protected(challenge))
    assert challenge.reference.class_rows == (16, 80, 3, 4702)
    notes = " ".join(challenge.notes)
    assert "never find them: 'tiny'" in notes and "No quick model recognises 'chance'" in notes


@pytest.mark.parametrize(("recall", "names"), [("80%", ["apart", "chance", "usual"]), (0, [])])
def test_recall_covers_every_class_that_fits_the_folds(lopsided, recall, names):
    assert protected(load(*lopsided, accuracy="97%", recall=recall)) == names


def test_with_no_floor_it_aims_under_a_wide_network_and_always_alike():
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 2))
    y = (x[:, 0] * x[:, 1] > 0) ^ (random.random(1500) < 0.05)
    challenge = load(x, y)
    seen, floor = challenge.reference, challenge.rules.floor
    assert seen.linear < 0.65 and 0.9 < seen.wide < 0.96
    assert 0.005 <= seen.wide - floor <= 0.025
    assert f"the floor is {challenge.rules.floor_text}" in challenge.notes[-1]
    assert load(x, y).to_json() == challenge.to_json()
    assert load(x, y, accuracy=float(floor)).reference.wide is None


def test_a_few_rows_copied_many_times_cannot_pass_by_a_little_luck():
    x = np.random.default_rng(0).random((30, 12))
    challenge = load(np.tile(x, (8, 1)), np.arange(240) % 2, accuracy="80%")
    lucky, learned = (
        SimpleNamespace(layers=[4], epochs=1, train_errors=0, validation_errors=8 * wrong)
        for wrong in (3, 2)
    )
    assert [Scorecard.of(challenge, each).passed for each in (lucky, learned)] == [False, True]
    assert "must reach 90.6%" in " ".join(challenge.notes)
    assert Scorecard.of(as_reached(challenge, lucky), lucky).passed


def test_a_tiny_table_is_still_searched():
    challenge = load(np.arange(16).reshape(8, 2) ** 2, [0] * 4 + [1] * 4, accuracy="80%")
    assert (len(challenge.train), len(challenge.test), challenge.reference.rare) == (6, 2, (0, 1))


@pytest.mark.parametrize("rows", [300, 9000])
def test_quick_models_guess_every_row_once_and_never_one_that_they_fitted(rows):
    """A tree would get these coin tosses right if it had seen them."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(rows, 3)), random.integers(2, size=rows)
    guesses = quick_guesses(Rows(x, y), sides(deal(y, None, False, 5)), alike=True)
    for each in guesses.values():
        assert np.bincount(each.y).tolist() == np.bincount(y).tolist()
        assert each.accuracy < 0.5 + 1.5 / rows**0.5
