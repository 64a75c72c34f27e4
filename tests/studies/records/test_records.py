import json

import pytest

from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.poker.audit import audit
from objectives.scoring import count_errors
from search.method.runtime import tensorflow
from studies.records import GOALS, load_record


@pytest.mark.parametrize("name", GOALS)
def test_a_record_still_holds_its_audit(name):
    record = load_record(name)
    errors = audit(record.network, tensorflow).errors
    # Another processor may round a hand that lies on a boundary the other way.
    assert errors == pytest.approx(record.deck_errors, rel=0.01)
    assert errors <= (0 if name == "perfect" else 31_187)
    assert all(check.passed for check in record.scorecard.checks)


def test_the_records_pass_on_ucis_rows(uci_folder):
    train, test = (
        uci_folder / f"poker-hand-{name}.data" for name in ("training-true", "testing-first100k")
    )
    challenge = load_challenge(DataOptions(train, test))
    for record in map(load_record, GOALS):
        assert record.spec.train.checksum == challenge.train.checksum
        assert record.spec.test.checksum == challenge.test.checksum
        assert record.trained_rows == len(challenge.trainable) == 25_010 - 14
        assert count_errors(record.network, challenge.train) == record.train_errors <= 2
        assert count_errors(record.network, challenge.test) == record.test_errors <= 10


def test_each_record_meets_its_goal(fewest):
    listed = {record["name"]: record for record in json.loads(fewest("records", "--json").stdout)}
    assert {name: record["track"] for name, record in listed.items()} == {
        "strict": "strict",
        "perfect": "strict",
        "layered": "strict",
        "augmented": "augmented",
        "relu": "augmented",
    }
    sizes = {name: record["hidden_neurons"] for name, record in listed.items()}
    assert sizes == {"strict": 11, "perfect": 11, "layered": 12, "augmented": 11, "relu": 32}
    assert not listed["layered"]["shortcut"]
    assert set(listed["relu"]["activations"]) == {"relu"}
    assert all(record["command"].startswith("fewest search") for record in listed.values())
    assert "100,000 test rows" in fewest("records").stdout


def test_a_record_exports_with_no_search_and_no_data(fewest, tmp_path):
    fewest("export", "--record", "perfect", "--out", "out", cwd=tmp_path)
    verdict = json.loads(fewest("verify", "out", "--json", cwd=tmp_path).stdout)
    assert (verdict["passed"], verdict["deck_errors"]) == (True, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    refusal = fewest("export", "--record", "best", "--out", "x", cwd=tmp_path, check=False)
    assert "strict, perfect" in refusal.stderr
