import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import optuna
import pytest

from objectives.errors import FewestError
from objectives.rules import Rules
from search.method.recipe import Recipe
from search.problem import Problem
from studies.results.status import status
from studies.storage import Database, joining, open_study, ranking
from studies.storage.activity import running_studies
from studies.storage.details import starts
from studies.storage.optuna_study import begin_trial, optuna_study
from studies.storage.outcomes import reclaim
from studies.storage.schema import challenges, formats, workers
from studies.storage.sqlite_file import LOG_BYTES
from tests.support.cheap import small_table
from tests.support.searches import new_study, stored


def sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def foreign(file):
    sql(file, "CREATE TABLE addresses (name TEXT)")


def newer(file):
    new_study(file)
    sql(file, "UPDATE fewest_format SET version = 3")


def truncated(file):
    new_study(file)
    file.write_bytes(file.read_bytes()[:10_000])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda file: file.write_text("1,2,3\n" * 100), "not a Fewest database"),
        (lambda file: file.write_text("x"), "not a Fewest database"),
        (foreign, "not a Fewest database"),
        (newer, "format 3, newer"),
        (truncated, "damaged"),
    ],
)
@pytest.mark.parametrize("create", [False, True])
def test_a_wrong_file_is_refused_unharmed(file, make, message, create):
    make(file)
    before = file.read_bytes()
    with pytest.raises(FewestError, match=message):
        Database(file, create=create)
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_reading_makes_no_file_and_cannot_write(file):
    with pytest.raises(FewestError, match="no database at"):
        open_study(file)
    with pytest.raises(FewestError, match="does not exist"):
        Database(file / "deeper.db", create=True)
    assert not file.exists()
    new_study(file)
    study = open_study(file)
    status(study)
    with pytest.raises(FewestError, match="read-only"):
        study.database.write(lambda connection: connection.execute(formats.delete()))
    with pytest.raises(FewestError, match="no study named 'other'; it has 'table'"):
        open_study(file, "other")
    assert list(file.parent.iterdir()) == [file]


def test_a_read_only_folder_can_be_read_but_not_searched(file):
    # Root ignores permissions, unless it gives up that power.
    lesser = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if lesser and not shutil.which("setpriv"):
        pytest.skip("running as root, without setpriv")
    new_study(file)
    before = file.read_bytes()
    file.parent.chmod(0o555)
    read, written = (
        subprocess.run(
            [*lesser, sys.executable, "-m", "studies.cli", command], capture_output=True, text=True
        )
        for command in ("status", "search")
    )
    file.parent.chmod(0o755)
    assert read.returncode == 0, read.stderr
    assert written.returncode == 1 and "read-only" in written.stderr
    assert file.read_bytes() == before


def test_a_full_disk_loses_nothing(file, writer_for, add_trial, candidate):
    writer = writer_for(file)
    add_trial(writer, candidate(5))
    writer.study.database.outside_transaction("PRAGMA max_page_count = 1")  # Its present size.
    with pytest.raises(FewestError, match="disk is full"):
        add_trial(writer, candidate(50_000))
    assert [network[0] for network in stored(open_study(file)).values()] == [5]
    assert sql(file, "PRAGMA integrity_check") == [("ok",)]


def test_reading_commands_import_nothing_heavy(file, writer_for, add_trial, candidate):
    add_trial(writer_for(file), candidate(5))
    script = """
import sys
from studies.cli.main import app
for command in ("leaderboard", "leaderboard --csv", "status", "studies"):
    app(command.split(), standalone_mode=False)
sys.exit(" ".join({"optuna", "pandas", "tensorflow"} & set(sys.modules)) or None)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_studies_share_a_challenge_stored_in_parts(db, monkeypatch):
    monkeypatch.setattr(joining, "_PART_BYTES", 1000)
    for name in ("one", "two"):
        new_study(db, name)
    study = open_study(db)
    assert study.name == "two"
    assert np.array_equal(study.challenge().test.x, small_table().test.x)
    assert len(study.database.rows(challenges.select())) == -(
        -len(small_table().to_bytes()) // 1000
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            {"challenge": small_table(90)},
            "training data is made-up rows .100 rows.* differs .*90 rows",
        ),
        ({"challenge": replace(small_table(), rules=Rules())}, "--accuracy 90%, not 99.99%"),
        ({"challenge": replace(small_table(), folds=3)}, "--folds 2, not 3"),
        ({"challenge": replace(small_table(), classes=("x", "y"))}, "classes differ"),
        ({"activations": ("relu",)}, "--activations gaussian,.*, not relu"),
        ({"track": "augmented"}, "--track strict, not augmented"),
        ({}, "search space is from a later version"),
    ],
)
def test_a_different_study_is_not_resumed(file, change, named, monkeypatch):
    problem = Problem(small_table())
    with Database(file, create=True) as database:
        joining.join_study(database, "s", problem, "tpe", 0)
        monkeypatch.setattr("search.problem.SPACE_VERSION", 0)
        with pytest.raises(FewestError, match=f"{named}.*--study NAME"):
            joining.join_study(database, "s", replace(problem, **change), "tpe", 0)


def test_a_sleeper_taken_for_dead_keeps_its_result(db, writer_for, candidate):
    writer = writer_for(db)
    study, log = writer.study, writer.start_trial()
    reclaim(study)
    assert status(study)["workers"][0]["trial"] == 0
    study.database.write(
        lambda connection: connection.execute(workers.update().values(heartbeat_at=0))
    )
    assert not status(study)["workers"][0]["alive"]
    reclaim(study)
    assert (status(study)["trials"]["failed"], status(study)["workers"]) == (1, [])

    writer.save(log, candidate(4))
    assert status(study)["trials"]["running"] == 1
    assert writer.finish(log) == "passed"
    assert [(e.hidden_neurons, e.reason) for e in ranking.board(study)] == [(4, None)]


def test_a_write_whose_reply_was_lost_can_be_repeated(db, writer_for, candidate):
    writer = writer_for(db)
    database, write = writer.study.database, writer.study.database.write
    database.write = lambda work: (write(work), write(work))[1]
    log, optuna_side = writer.start_trial(), optuna_study(database, "table")
    rate = begin_trial(optuna_side, log.optuna_id).suggest_float("rate", 0, 1)
    for width in (5, 4):
        writer.save(log, candidate(width))
    writer.finish(log)
    assert [trial.params for trial in optuna_study(database, "table").trials] == [{"rate": rate}]
    assert list(stored(writer.study)) == [(0, 0), (0, 1)]
    assert status(writer.study)["trials"] == {"running": 0, "passed": 1, "pruned": 0, "failed": 0}


def test_a_trial_that_is_taken_back_is_seen_by_every_worker(db, writer_for, add_trial, candidate):
    sleeper, other = writer_for(db), writer_for(db)
    log = sleeper.start_trial()
    silence = workers.update().values(heartbeat_at=0)
    sleeper.study.database.write(lambda connection: connection.execute(silence))
    reclaim(other.study)
    add_trial(other, candidate(9))
    seen = optuna_study(other.study.database, "table")
    assert [trial.state.name for trial in seen.trials] == ["FAIL", "COMPLETE"]

    sleeper.save(log, candidate(4))
    sleeper.finish(log)
    begin_trial(seen, other.start_trial().optuna_id)
    assert [trial.state.name for trial in seen.trials] == ["COMPLETE", "COMPLETE", "RUNNING"]
    assert (seen.best_trial.number, seen.best_value) == (0, 4)


def test_a_trial_suggests_without_a_transaction(file, writer_for):
    writer = writer_for(file)
    database = writer.study.database
    trial = begin_trial(optuna_study(database, "table"), writer.start_trial().optuna_id)
    spent = database.seconds_spent
    values = {name: trial.suggest_float(name, 0, 1) for name in "cab"}
    assert database.seconds_spent == spent
    writer.beat()
    assert list(optuna_study(database, "table").trials[0].params.items()) == list(values.items())


def test_no_checkpoint_can_overlap_a_commit(file, writer_for, add_trial, candidate):
    """That overlap is what SQLite's WAL-reset bug needs."""
    writer = writer_for(file)
    database, could_write = writer.study.database, []
    run = database.outside_transaction

    def watched(statement):
        with closing(sqlite3.connect(file, timeout=0)) as rival, suppress(sqlite3.OperationalError):
            could_write.append(False)
            rival.execute("BEGIN IMMEDIATE")
            could_write[-1] = True
        run(statement)

    database.outside_transaction = watched
    for _ in range(40):
        add_trial(writer, candidate(20_000))
    del database.outside_transaction
    assert len(could_write) >= 3 and not any(could_write)
    assert database.read(lambda c: c.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar()) == 0
    assert database.file.beside("-wal").stat().st_size < 2 * LOG_BYTES < file.stat().st_size


def test_a_file_serves_one_machine_at_a_time(file, monkeypatch):
    new_study(file)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("socket.gethostname", lambda: "node@7")
        theirs = Database(file, write=True, search=True)
    (mark,) = file.parent.glob("*-search-*")
    with pytest.raises(FewestError, match=r"being searched on node@7.*Use PostgreSQL"):
        Database(file, write=True, search=True)
    if mark.read_text():
        open_study(file)  # A container on this machine, which shares its memory.
    mark.write_text("another kernel")
    with pytest.raises(FewestError, match="being searched on node@7"):
        open_study(file)

    os.utime(mark, (0, 0))  # It has long been silent.
    with Database(file, write=True, search=True):
        assert not mark.exists()
    theirs.close()
    assert list(file.parent.iterdir()) == [file]


def test_postgresql_made_under_the_c_locale(postgres, writer_for, add_trial):
    db = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    challenge = replace(small_table(), classes=("größer", "小"))
    add_trial(writer_for(db, challenge, "étude"), state="pruned", reason="trop élevé")
    study = open_study(db, "étude")
    assert study.spec.classes == ("größer", "小")
    assert ranking.board(study, ranking.EVERYTHING)[0].reason == "trop élevé"


def test_a_trial_with_no_network_goes_by_its_start(db, writer_for, candidate):
    writer = writer_for(db)
    for network in (None, candidate(3)):
        log = writer.start_trial()
        log.start = Recipe(0, (8, 4), ("tanh", "abs"))
        if network:
            writer.save(log, network)
        writer.finish(log, "pruned")
    only = ranking.Filter(everything=True, activation="tanh", depth=2, min_neurons=12)
    (entry,) = ranking.board(writer.study, only)
    assert (entry.trial, entry.layers, entry.hidden_neurons) == (0, [8, 4], None)
    assert starts(writer.study) == dict.fromkeys((0, 1), ([8, 4], ["tanh", "abs"]))
    log = writer.start_trial()
    log.params = {"activation0": "relu"}  # All that format 1 kept.
    writer.finish(log, "pruned")
    assert ranking.count(writer.study, ranking.Filter(everything=True, activation="relu")) == 2
    assert running_studies(writer.study.database) == {writer.study.id}


def test_trials_read_as_optuna_itself_reads_them(file, writer_for, candidate):
    writer = writer_for(file)
    ours = optuna_study(writer.study.database, "table")
    for passed in (True, False, None):
        log = writer.start_trial()
        trial = begin_trial(ours, log.optuna_id)
        trial.suggest_categorical("kind", ["a", "b"]), trial.suggest_float("rate", 0, 1)
        (
            trial.report(float("inf"), 3),
            trial.set_user_attr("note", [1]),
            trial.set_constraint("c", 1),
        )
        if passed is not None:
            writer.save(log, candidate(5, passed))
            writer.finish(log)
    writer.beat()
    ours = optuna_study(writer.study.database, "table")
    theirs = optuna.load_study(study_name="table", storage=f"sqlite:///{file}")
    assert ours.trials == theirs.trials and ours.direction == theirs.direction
    assert [(t.user_attrs, t.intermediate_values, len(t.params)) for t in theirs.trials] == 3 * [
        ({"note": [1]}, {3: float("inf")}, 2)
    ]


def test_optuna_dashboard_opens_it_and_cannot_lose_a_network(
    file, writer_for, add_trial, candidate
):
    from wsgiref.util import setup_testing_defaults

    dashboard = pytest.importorskip("optuna_dashboard")
    writer = writer_for(file)
    add_trial(writer, candidate(5))
    add_trial(writer, candidate(2, False, 50))
    storage = optuna.storages.RDBStorage(f"sqlite:///{file}")
    setup_testing_defaults(request := {"PATH_INFO": "/api/studies/1"})
    page = json.loads(b"".join(dashboard.wsgi(storage)(request, lambda *_: None)))
    assert [trial["state"] for trial in page["trials"]] == ["Complete", "Pruned"]
    assert [trial["number"] for trial in page["best_trials"]] == [0]

    optuna.delete_study(study_name="table", storage=storage)
    assert ranking.board(open_study(file))[0].hidden_neurons == 5
    with pytest.raises(FewestError, match="another program"):
        new_study(file)


def test_a_wrong_password_is_refused_and_not_shown(postgres):
    with pytest.raises(FewestError, match="authentication failed") as refusal:
        Database(postgres.new_database().replace(postgres.password, "XYZ"))
    assert "XYZ" not in str(refusal.value)
