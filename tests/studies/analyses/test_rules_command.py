import json
from dataclasses import replace

from objectives.challenge import Rows
from objectives.loading import load_challenge
from objectives.options import DataOptions
from studies.analyses.rule_list import rule_list


def test_it_learns_poker_from_the_built_in_deal(fewest):
    learned = json.loads(fewest("rules", "--json").stdout)
    assert len(learned["rules"]) <= 25
    assert learned["test_rows"] == 1_000_000
    assert learned["test_accuracy"] >= 0.999
    assert {"if": "4 cards share a rank", "then": "four of a kind"}.items() < next(
        rule for rule in learned["rules"] if rule["support"] == 6
    ).items()
    assert "built-in deal" in learned["notes"][0]


def test_it_meets_the_floor_on_ucis_files(uci_folder):
    files = (
        uci_folder / f"poker-hand-{name}.data" for name in ("training-true", "testing-first100k")
    )
    assert rule_list(load_challenge(DataOptions(*files)), seed=0)["test_errors"] <= 10


def test_the_rules_come_from_the_seed_and_the_training_rows_alone(fewest, files, challenge):
    printed = fewest("rules", "--train", files[0], "--test", files[1], "--seed", 3).stdout
    other = replace(challenge, test=Rows(challenge.test.x[:9], challenge.test.y[:9] * 0))
    lines = printed.splitlines()[3:-3]
    for line, rule in zip(lines, rule_list(other, seed=3)["rules"], strict=True):
        assert line.startswith(rule["then"])
        assert line.endswith(rule["if"])
