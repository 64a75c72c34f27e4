import os
import shutil

import pandas as pd
import pytest

from objectives.errors import FewestError
from objectives.poker.domain import POKER
from studies.export import Submission, as_zip
from studies.export.keras_model import keras_layers
from studies.saved.predict import predict

ROYAL, PAIR = "1,10,1,11,1,12,1,13,1,1", "2,2,3,2,1,5,4,9,2,13"


@pytest.fixture
def hands(tmp_path):
    (tmp_path / "hands.data").write_text(f"{PAIR},1\n{ROYAL},9\n")
    return tmp_path / "hands.data"


@pytest.mark.parametrize("part", ["", "model.keras"])
def test_kaggle_form_without_tensorflow(part, fewest, exported, tmp_path):
    header = "id,S1,C1,S2,C2,S3,C3,S4,C4,S5,C5"
    (tmp_path / "test.csv").write_text(f"{header}\n007,{PAIR}\n-2,{ROYAL}\n=A1,{PAIR}\n")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = fewest("predict", exported / part, tmp_path / "test.csv", env=environment)
    assert result.stdout == "id,hand\n007,1\n-2,8\n'=A1,1\n"
    assert "numpy" in result.stderr
    assert "tensorflow" not in result.stderr


def test_mistakes_are_shown_as_cards(fewest, exported, hands, tmp_path):
    result = fewest(
        *("predict", exported, hands, "--mistakes", "--out", tmp_path / "answers.csv"),
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},  # Which has no hearts.
        encoding="utf-8",
    )
    assert result.stdout == "row 2  10♥ J♥ Q♥ K♥ A♥  true: royal flush, predicted: straight flush\n"
    assert "2 rows, 1 wrongly" in result.stderr
    assert (tmp_path / "answers.csv").read_text() == "hand\n1\n8\n"


def test_mistakes_need_labels(exported, hands):
    hands.write_text(f"{PAIR}\n")
    with pytest.raises(FewestError, match="true classes"):
        list(predict(exported, hands).mistakes())


def test_only_earlier_predictions_are_overwritten(exported, hands, tmp_path):
    result, before = predict(exported, hands), hands.read_bytes()
    result.save(tmp_path / "answers.csv")
    result.save(tmp_path / "answers.csv")
    with pytest.raises(FewestError, match="does not hold predictions"):
        result.save(hands)
    assert hands.read_bytes() == before


@pytest.mark.parametrize("part", ["", "model.keras"])
def test_a_replaced_model_is_the_one_that_answers(part, exported, perfect, hands, tmp_path):
    shutil.copytree(exported, tmp_path / "copy")
    keras_layers(perfect, POKER).save(tmp_path / "copy" / "model.keras")
    assert predict(tmp_path / "copy" / part, hands).classes.tolist() == [1, 9]


def test_a_downloaded_zip_predicts(exported, hands, tmp_path):
    (tmp_path / "download.zip").write_bytes(as_zip(Submission.load(exported / "weights.npz")))
    assert predict(tmp_path / "download.zip", hands).classes.tolist() == [1, 8]


def test_a_table_goes_by_column_names_and_keeps_text(table, table_export, tmp_path):
    pd.read_csv(table.train).iloc[:, 3::-1].to_csv(tmp_path / "new.csv", index=False)
    text = predict(table_export, tmp_path / "new.csv").as_csv()
    assert text == predict(table_export, table.train).as_csv()
    assert text.startswith("id,state\n0,")
    assert {line.split(",")[1] for line in text.splitlines()[1:]} == {"'=1+1", "low\\"}


def test_the_id_column_keeps_its_name(table, table_export, tmp_path):
    frame = pd.read_csv(table.train).rename(columns={"id": "ReadingId"})
    frame.to_csv(tmp_path / "new.csv", index=False)
    for _ in range(2):
        predict(table_export, tmp_path / "new.csv").save(tmp_path / "answers.csv")
    assert (tmp_path / "answers.csv").read_text().startswith("ReadingId,state\n0,")


def test_a_column_that_no_weight_reads_is_not_asked_for(table, table_export, tmp_path):
    submission = Submission.load(table_export / "weights.npz")
    network, without_time = submission.trained, pd.read_csv(table.train).drop(columns="time")
    with pytest.raises(FewestError, match=r"lacks.*'time'"):
        predict(table_export, without_time)
    network.weights[0][-1] = network.shortcut[-1] = 0
    (tmp_path / "weights.npz").write_bytes(submission.to_bytes())
    assert predict(tmp_path, without_time).as_csv() == predict(tmp_path, table.train).as_csv()
    assert "Columns that are no longer needed: 'time'." in submission.caveats
