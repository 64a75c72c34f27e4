"""Every release must open these databases, each from a real search. Never regenerate one.

format1.db.gz is of dealt rows, and format1-table.db.gz of the made-up parts.csv.
format2.db.gz has a study of made-up rows, and one of dealt rows that was stopped early.
"""

import gzip
from pathlib import Path

import pytest
from sqlalchemy import inspect

from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.scoring import count_errors
from studies import api
from studies.results.status import status
from studies.storage import Database, open_study, ranking
from studies.storage.backup import back_up, restore
from studies.storage.details import load_network, load_trial, starts
from studies.storage.optuna_study import optuna_study
from studies.storage.runs import start_run
from studies.storage.schema import ADDED, FORMAT, formats, networks
from studies.storage.writer import TrialWriter
from studies.workers.request import Request
from tests.support.searches import stored

HERE = Path(__file__).parent
PARTS = {"train": HERE / "parts.csv", "label": "state", "accuracy": "90%", "folds": 3}


def unpack(name, file):
    file.write_bytes(gzip.decompress((HERE / f"{name}.db.gz").read_bytes()))
    return file


def columns(db):
    def read(connection):
        found = inspect(connection).get_multi_columns()
        return {(table, c["name"], str(c["type"])) for (_, table), cs in found.items() for c in cs}

    return Database(db).read(read)


def everything(db):
    """All that the readers show of a study."""
    study = open_study(db)
    board = ranking.board(study, ranking.EVERYTHING)
    return (
        board,
        ranking.frontier(study),
        status(study),
        stored(study),
        [load_trial(study, entry.trial) for entry in board],
        optuna_study(study.database, study.name).trials,
        study.challenge().to_json(),
    )


@pytest.fixture
def old(file):
    return unpack("format1", file)


@pytest.fixture
def old_anywhere(db, old):
    if not db.startswith("postgresql"):
        return old

    def downgrade(connection):
        for column in ADDED:
            connection.exec_driver_sql(f"ALTER TABLE {column.table.name} DROP {column.name}")
        connection.execute(formats.update().values(version=1))

    restore(old, db)
    with Database(db, write=True) as database:
        database.write(downgrade)
    return db


def test_format_1_reads(old):
    study = open_study(old)
    best = ranking.leader(study)
    assert (best.layers, best.epochs, best.test_errors, best.deck_errors) == ([22], 500, 1, 19_062)
    saved, challenge = load_network(study, best), study.challenge()
    assert [count_errors(saved.network, rows) for rows in (challenge.train, challenge.test)] == [
        0,
        1,
    ]
    assert saved.recipe.seed == best.seed
    assert load_trial(study, 0).command.startswith("fewest search --train train.data")
    assert status(study)["trials"]["passed"] == 1


def test_format_1_takes_more_trials(old, add_trial, candidate):
    study = open_study(old, write=True)
    with study.database:
        writer = TrialWriter(study, start_run(study, "fewest search"))
        add_trial(writer, candidate(30, challenge=study.challenge()))
    assert list(api.leaderboard(old).hidden_neurons) == [22, 30]


def test_reading_and_backing_up_leave_format_1_as_it_is(old_anywhere, old, tmp_path):
    before = old.read_bytes(), columns(old_anywhere)
    back_up(Database(old_anywhere), tmp_path / "copy.db")
    assert everything(old_anywhere) == everything(old) == everything(tmp_path / "copy.db")
    assert starts(open_study(old_anywhere)) == {}
    assert (old.read_bytes(), columns(old_anywhere)) == before
    assert open_study(old_anywhere).format == 1


def test_writing_migrates_format_1_and_loses_nothing(old_anywhere, old, request, tmp_path):
    before, on_server = everything(old_anywhere), old_anywhere != old
    for _ in range(2):
        Database(old_anywhere, write=True).close()
    assert open_study(old_anywhere).format == FORMAT and everything(old_anywhere) == before
    new = request.getfixturevalue("postgres").new_database() if on_server else tmp_path / "new.db"
    Database(new, create=True).close()
    assert columns(old_anywhere) == columns(new)


def test_a_migration_that_fails_changes_nothing(old_anywhere, monkeypatch):
    before = columns(old_anywhere)
    with monkeypatch.context() as patch, pytest.raises(FewestError, match="cannot be used"):
        patch.setitem(ADDED, networks.c.passed, 2)  # It is there already.
        Database(old_anywhere, write=True)
    assert columns(old_anywhere) == before and open_study(old_anywhere).format == 1


def test_a_format_1_table_resumes_under_its_own_rules(file):
    before = open_study(unpack("format1-table", file))
    today = load_challenge(DataOptions(**PARTS))
    assert today.train.checksum != before.spec.train.checksum
    for options in (PARTS, {"accuracy": 0.9}, {}):
        study = Request(file, data=DataOptions(**options)).open(print)
        study.database.close()
        assert study.spec.to_json() == before.spec.to_json()
        assert (study.activations, study.shortcuts) == (before.activations, False)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"accuracy": "80%"}, "--accuracy 90%, not 80%"),
        ({"folds": 4}, "--folds 3, not 4"),
        ({"recall": "50%"}, "--recall 0%, not 50%"),
        ({"label": "colour"}, "--label state, not colour"),
        ({"ignore": ("height",)}, "--ignore none, not height"),
        ({"train": "changed.csv"}, "training data is parts.csv .* differs"),
    ],
)
def test_a_format_1_table_refuses_other_options(file, change, named):
    Path("changed.csv").write_text(PARTS["train"].read_text().replace("worn", "fresh", 1))
    with pytest.raises(FewestError, match=f"{named}.*--study NAME"):
        Request(unpack("format1-table", file), data=DataOptions(**PARTS | change)).open(print)


def test_format_2_reads_and_takes_more_trials(file, add_trial, candidate):
    study = open_study(unpack("format2", file), "table")
    best, challenge = ranking.leader(study), study.challenge()
    assert (best.layers, best.weights, best.inputs, best.trained_rows) == ([16], 128, 4, 160)
    assert (best.validation_errors, best.recalls) == (16, [62 / 72, 82 / 88])
    saved = load_network(study, best)
    assert [count_errors(saved.network, rows) for rows in (challenge.train, challenge.test)] == [
        4,
        4,
    ]
    assert saved.recipe.seed == best.seed and challenge.fold_numbers.shape[1] == 160
    assert load_trial(study, 0).folds[0] == [16, [27 / 32, 31 / 32, 30 / 32, 26 / 32, 30 / 32]]
    assert starts(study) == {0: ([16], ["gaussian"]), 1: ([16], ["abs"])}
    assert [entry.hidden_neurons for entry in ranking.frontier(study)] == [13, 15, 16]
    assert open_study(file, "strict").shortcuts

    resumed = Request(file, "table").open(print)
    with resumed.database:
        writer = TrialWriter(resumed, start_run(resumed, "fewest search"))
        add_trial(writer, candidate(3, challenge=challenge))
    assert [entry.hidden_neurons for entry in ranking.board(study)] == [16, 3]  # Until scored.


def test_format_1_exports(old, tmp_path):
    assert api.export(tmp_path / "out", old).network.layers == [22]
    assert (tmp_path / "out" / "model.keras").exists()
