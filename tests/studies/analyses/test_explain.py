import json
from dataclasses import replace

import numpy as np
import pytest

from objectives.errors import FewestError
from objectives.network import Network
from objectives.poker.hands import classify
from search.events import Candidate
from search.method.recipe import Recipe
from search.rule_learning.conditions import Cell, Count, Shape
from studies.analyses.explain import explain
from studies.analyses.rule_text import rule_text
from studies.storage import Database, choose_study
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter
from tests.support.cheap import small_table
from tests.support.searches import new_study


def king_first_is_a_flush(width=1):
    """Calls a hand a flush when its first card is a king, and otherwise nothing."""
    first, second = np.zeros((10, width), np.float32), np.zeros((width, 10), np.float32)
    first[1, 0], second[0, 5] = 1, 2
    biases = np.full(width, -12, np.float32), np.eye(10, dtype=np.float32)[0]
    return Network((first, second), biases, ("relu",))


def answering(predict):
    class Player(Network):
        def predict(self, x):
            return predict(x)

    return Player(**vars(king_first_is_a_flush()))


def test_it_finds_a_planted_blind_spot(challenge):
    def ace_blind(x):
        true = classify(x)
        high = (x[:, 1::2] >= 9).sum(axis=1) == 4
        return np.where((true == 0) & high & (x[:, 1::2] == 1).any(axis=1), 4, true)

    found = explain(answering(ace_blind), challenge)
    assert (found.rows, found.errors) == (2_598_960, 4_080)  # Four sets of ranks, 1,020 of suits.
    assert [finding.text for finding in found.findings] == [  # The same hands, in fewer words.
        "Nothing, where no card is 2 to 8: called straight in 4,080 of 4,080 "
        "hands; 100% of its errors"
    ]
    assert any(card.startswith("A") for card in found.findings[0].example)


def test_no_mistakes_no_findings(challenge):
    found = explain(answering(classify), challenge)
    assert (found.errors, found.findings) == (0, [])


def test_a_large_network_is_shown_a_sample_and_says_so(challenge, monkeypatch):
    monkeypatch.setattr("studies.analyses.explain._MULTIPLICATIONS", 1e8)
    found = explain(king_first_is_a_flush(200), challenge)
    assert found.rows < 30_000
    assert f"a random {found.rows:,} hands" in found.summary
    assert 0.9 < sum(finding.share for finding in found.findings) <= 1


def test_what_cannot_be_explained_says_why():
    with pytest.raises(FewestError, match="Only poker"):
        explain(king_first_is_a_flush(), small_table())
    broken = king_first_is_a_flush()
    broken.biases[0][0] = np.nan
    with pytest.raises(FewestError, match="diverged"):
        explain(broken, replace(small_table(), kind="poker"))


def test_the_command_explains_a_stored_network(fewest, challenge):
    new_study("fewest.db", "strict", challenge)
    assert "no network yet" in fewest("explain", check=False).stderr
    with Database(write=True) as database:
        study = choose_study(database)
        writer = TrialWriter(study, start_run(study, "fewest search"))
        log, recipe = writer.start_trial(), Recipe(0, (1,), ("relu",))
        writer.save(log, Candidate(king_first_is_a_flush(), recipe, 1, False, 250, 250))
        writer.finish(log, "pruned", "too many errors")
    findings = json.loads(fewest("explain", "--json").stdout)["findings"]
    rules = {(each["true"], each["condition"], each["called"]) for each in findings}
    assert {("nothing", "card 1 is K", "flush"), ("one pair", "card 1 is not K", "nothing")} < rules
    assert "no trial 7" in fewest("explain", "--trial", 7, check=False).stderr


@pytest.mark.parametrize(
    ("condition", "text", "negated"),
    [
        (Cell(0, 1, 2), "card 2 is ♠", "card 2 is not ♠"),
        (Count(1, 1, 1, 1), "a card is A", "no card is A"),
        (Count(1, 9, 13, 4), "4 cards are 9 to K", "fewer than 4 cards are 9 to K"),
        (Shape(1, (3,)), "3 cards share a rank", "no 3 cards share a rank"),
        (Shape(0, (1,), 4), "4 different suits appear", "fewer than 4 different suits appear"),
        (Shape(1, (1, 1, 1)), "3 ranks are consecutive", "no 3 ranks are consecutive"),
        (
            Shape(1, (2, 0, 1)),
            "ranks r, r, r+2 appear for some r",
            "ranks r, r, r+2 appear for no r",
        ),
    ],
)
def test_wording(condition, text, negated):
    assert rule_text(frozenset([condition])) == text
    assert rule_text(frozenset([replace(condition, negated=True)])) == negated
