"""`format1/` is a real export, found on the built-in deal. Every later release must open it."""

from pathlib import Path

from objectives.options import DataOptions
from studies.export import Submission, write
from studies.saved.predict import predict
from studies.saved.verify import verify

FOLDER = Path(__file__).with_name("format1")


def test_it_still_verifies():
    verdict = verify(FOLDER, DataOptions())
    assert verdict.passed
    assert (verdict.layers, verdict.train_errors, verdict.test_errors) == ([16], 0, 11)
    assert verdict.deck_errors == 3840
    assert not any("not the rows" in note for note in verdict.notes)


def test_it_can_be_exported_again_with_its_deal(tmp_path):
    write(Submission.load(FOLDER / "weights.npz"), tmp_path)
    assert len(predict(tmp_path, tmp_path / "test.data").wrong) == 11
    assert len(predict(tmp_path, tmp_path / "train.data").classes) == 25_010
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "**augmented**" in report
    assert "not UCI's" in report
