import shutil
import signal
import subprocess
import sys

import optuna
import pytest

from objectives.errors import FewestError
from studies.storage import Database, open_study
from studies.storage.backup import back_up, restore
from tests.support.searches import gone, new_study, stored


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def backup(tmp_path_factory, writer_for, add_trial, candidate):
    folder = tmp_path_factory.mktemp("backups")
    writer = writer_for(folder / "original.db")
    add_trial(writer, candidate(5), candidate(4))
    back_up(writer.study.database, folder / "monday.db")
    return folder / "monday.db"


@pytest.fixture
def crash(file, eventually):
    def kill_everything(search, worker):
        worker.suspend()
        search.kill()
        worker.kill()
        search.communicate()
        eventually(lambda: gone(worker))
        assert file.with_name("fewest.db-wal").stat().st_size

    return kill_everything


def test_a_backup_is_whole_and_replaces_nothing(db, writer_for, add_trial, candidate, tmp_path):
    writer = writer_for(db)
    add_trial(writer, candidate(5), candidate(4))
    copy = tmp_path / "copy.db"
    back_up(Database(db), copy)
    assert stored(open_study(copy)) == stored(writer.study)
    assert list(tmp_path.glob("*copy*")) == [copy]
    assert add_trial(writer_for(copy), candidate(3)) == "passed"
    theirs = optuna.load_study(study_name="table", storage=f"sqlite:///{copy}")
    assert [trial.value for trial in theirs.trials] == [4, 3]
    with pytest.raises(FewestError, match="already exists"):
        back_up(Database(db), copy)


def test_restoring_waits_for_the_search_and_keeps_the_crashed_file(
    file, backup, busy, crash, fewest
):
    search, worker, study = busy(file)
    before = stored(study)
    with pytest.raises(FewestError, match=f"first stop process {search.pid}"):
        restore(backup, file)
    crash(search, worker)
    assert "fewest-replaced.db" in fewest("restore", backup).stdout
    assert stored(open_study(file)) == stored(open_study(backup)) != before
    assert stored(open_study("fewest-replaced.db")) == before
    assert restore(backup, file).name == "fewest-replaced-2.db"


def test_a_backup_copied_over_a_crashed_database_is_unharmed(file, backup, busy, crash):
    search, worker, watched = busy(file)
    crash(search, worker)
    shutil.copy(backup, file)
    before = contents(file.parent)
    for attempt in (lambda: stored(watched), lambda: open_study(file), lambda: new_study(file)):
        with pytest.raises(FewestError, match=f"`fewest restore {file} --db {file}`"):
            attempt()
    assert contents(file.parent) == before
    restore(file, file)
    new_study(file)
    assert stored(open_study(file)) == stored(open_study(backup))


@pytest.mark.parametrize("present", [b"damaged beyond repair", None])
def test_a_backup_replaces_a_damaged_or_missing_file(file, backup, present):
    if present:
        file.write_bytes(present)
    kept = restore(backup, file)
    assert (kept and kept.read_bytes()) == present
    assert stored(open_study(file)) == stored(open_study(backup))


def test_a_bad_backup_replaces_nothing(file, backup):
    new_study(file)
    before, whole = contents(file.parent), backup.read_bytes()
    for data in (b"", b"1,2,3\n" * 99, whole[:-20_000] + bytes(20_000)):
        backup.write_bytes(data)
        with pytest.raises(FewestError, match=r"monday\.db"):
            restore(backup, file)
    with pytest.raises(FewestError, match="the database itself"):
        restore(file, file)
    assert contents(file.parent) == before


def test_a_backup_fills_an_empty_postgresql(postgres, backup, writer_for, add_trial, candidate):
    db = postgres.new_database()
    restore(backup, db)
    assert stored(open_study(db)) == stored(open_study(backup))
    for name in ("table", "another"):
        assert add_trial(writer_for(db, name=name), candidate(3)) == "passed"
    with pytest.raises(FewestError, match="not empty"):
        restore(backup, db)
    assert len(stored(open_study(db, "table"))) == 3


def test_a_killed_backup_is_cleared_by_the_next(backup, tmp_path):
    script = (
        "import os, sys; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "from studies.cli.main import main; main()"
    )
    killed = subprocess.run([sys.executable, "-c", script, "backup", "one.db", "--db", backup])
    assert killed.returncode == -signal.SIGKILL and len(list(tmp_path.iterdir())) == 1
    back_up(Database(backup), tmp_path / "two.db")
    assert list(contents(tmp_path)) == ["two.db"]
