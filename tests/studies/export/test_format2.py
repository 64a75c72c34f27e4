"""`format2/` holds exports of its made-up table. Every later release must open them."""

from pathlib import Path

import pytest

from objectives.options import DataOptions
from studies.export import Submission, write
from studies.saved.predict import predict
from studies.saved.verify import verify

FOLDER = Path(__file__).with_name("format2")
ROWS = FOLDER / "rows.csv"


def test_it_still_verifies():
    verdict = verify(FOLDER, DataOptions(ROWS))
    assert (verdict.verdict, verdict.train_errors, verdict.test_errors) == ("met", 0, 0)
    assert (verdict.shape, verdict.parameters) == ("2 periodic+tanh + shortcut", 29)
    assert verdict.data["train"]["rows"] == 80


@pytest.mark.parametrize("name", ["weights.npz", "integer.npz"])
def test_it_can_be_exported_again(name, tmp_path):
    write(Submission.load(FOLDER / name), tmp_path)
    assert len(predict(tmp_path, ROWS).wrong) == 0
    verdict = verify(tmp_path, DataOptions(ROWS))
    assert (verdict.verdict, verdict.trained_rows) == ("met", 80)
    for text in ((tmp_path / "report.md").read_text("utf-8"), str(verdict.notes)):
        assert ("integer network" in text) == (name == "integer.npz")
