"""Real launchers and workers on a cheap objective, on both kinds of database."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from objectives.errors import FewestError
from objectives.options import DataOptions
from studies import api
from studies.results.status import status
from studies.storage import open_study, ranking
from studies.storage.details import load_trial, sampled_params
from studies.storage.optuna_study import optuna_study
from studies.workers.process import end_kept_workers
from studies.workers.request import Request
from tests.support.cheap import SIZES
from tests.support.searches import assert_sound, gone, new_study, stored, write_table

FAULTY = "tests.support.faulty"


def test_commands_started_at_once_share_a_new_study(db, launch, tmp_path):
    options = ["--db", db, *write_table(tmp_path / "rows.csv"), "--workers", 2]
    searches = [launch(*options, "--trials", trials) for trials in (7, 10)]
    for search in searches:
        output = search.communicate()[0]
        assert search.returncode == 0 and "fewest export" in output, output
    study = open_study(db)
    assert ranking.count(study, ranking.EVERYTHING) == 17
    assert len(stored(study)) == 17 * SIZES
    assert len({json.dumps(params) for params in sampled_params(study).values()}) == 17
    best = ranking.leader(study)
    assert best.hidden_neurons == min(entry.hidden_neurons for entry in ranking.board(study))
    assert_sound(study)


def test_a_seed_gives_the_same_study_even_when_resumed(tmp_path):
    def settings(name, *runs):
        new_study(tmp_path / name)
        for trials, seed in runs:
            api.search(tmp_path / name, workers=1, trials=trials, seed=seed)
        study = open_study(tmp_path / name)
        return sampled_params(study), stored(study)

    whole = settings("a.db", (8, 5))
    assert settings("b.db", (6, 5), (2, 5)) == whole
    assert settings("c.db", (1, 6))[0][0] != whole[0][0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_was_found(db, busy, stop, tmp_path):
    search, worker, study = busy(db)
    search.send_signal(stop)
    output = search.communicate()[0]
    assert search.returncode == 128 + stop and "Cross-validated" in output, output
    assert gone(worker) and ranking.board(study)[0].state == "passed"
    assert_sound(study)
    assert list(tmp_path.iterdir()) == ([study.database.path] if study.database.path else [])


def test_a_stuck_worker_cannot_hold_up_a_stop(file, busy):
    search, worker, study = busy(file, FEWEST_TRIAL=f"{FAULTY}:stuck")
    worker.suspend()
    search.terminate()
    search.communicate(timeout=60)
    assert gone(worker)
    assert_sound(study)


@pytest.mark.parametrize("pattern", ["fewest.db", "fewest.db*"])
def test_a_deleted_database_stops_the_search_and_is_saved(file, busy, pattern):
    search, worker, study = busy(file)
    saved = stored(study)
    for each in file.parent.glob(pattern):
        each.unlink()
    output = search.communicate(timeout=120)[0]
    rescued = file.with_name("fewest-rescued.db")
    assert search.returncode == 1 and f"--db {rescued}" in output, output
    assert gone(worker) and list(file.parent.iterdir()) == [rescued]
    assert stored(open_study(rescued)) == saved
    assert_sound(open_study(rescued))


def test_a_killed_worker_is_replaced_and_a_killed_launcher_is_followed(db, busy, eventually):
    search, worker, study = busy(db, FEWEST_TRIAL=f"{FAULTY}:stuck")
    saved = stored(study)
    worker.kill()
    eventually(lambda: len(stored(study)) == 2)
    first = load_trial(study, 0).entry
    assert first.state == "passed" and "killed" in first.reason

    (replacement,) = psutil.Process(search.pid).children()
    search.kill()
    eventually(lambda: gone(replacement))
    api.search(db, workers=1, trials=1)  # Reclaims the trial if the machine was too slow for that.
    assert saved.items() <= stored(study).items()
    assert_sound(study)


def test_after_a_power_cut_the_next_search_reclaims_the_trial(db, busy):
    search, worker, study = busy(db)
    worker.suspend()
    search.kill()
    worker.kill()
    search.communicate()
    assert status(study)["trials"]["running"] == 1
    assert len(api.search(db, workers=1, trials=1)) == 2
    assert load_trial(study, 0).entry.reason == "its worker died"
    assert_sound(study)


def test_workers_ride_out_a_restart_and_keep_the_password(postgres, launch, eventually, fewest):
    db = postgres.new_database()
    new_study(db)
    search = launch("--db", db, "--workers", 2, "--minutes", 60, "--sampler", "random")
    study = open_study(db)
    eventually(lambda: len(status(study)["workers"]) == 2 and stored(study))
    workers = psutil.Process(search.pid).children()
    shown = [" ".join(worker.cmdline()) for worker in workers]
    postgres.stop()
    shown.append(next(line for line in search.stdout if line.startswith("Waiting")))
    postgres.start()
    before = len(stored(study))
    eventually(lambda: len(stored(study)) > before + 2 * SIZES)
    assert psutil.Process(search.pid).children() == workers
    search.terminate()
    shown += [
        search.stdout.read(),
        load_trial(study, 0).command,
        fewest("status", "--db", db).stdout,
    ]
    search.wait()
    assert status(study)["trials"]["failed"] == 0
    assert_sound(study)
    assert "pa55" not in str(shown) and "s3cr" not in str(shown)


@pytest.mark.parametrize(
    ("function", "trials", "cause"),
    [
        ("raising", 100, "5 trials failed in a row: ValueError: no such layer"),
        ("raising", 1, "every trial failed: ValueError: no such layer"),
        ("crashing", 100, r"in a row: its worker crashed \(exit code 7\): out of luck"),
        ("crashing", 1, r"every trial failed: its worker crashed"),
    ],
)
def test_repeated_failures_stop_the_search(file, monkeypatch, function, trials, cause):
    new_study(file)
    monkeypatch.setenv("FEWEST_TRIAL", f"{FAULTY}:{function}")
    with pytest.raises(FewestError, match=cause):
        api.search(file, workers=1, trials=trials)
    counts = status(open_study(file))["trials"]
    assert counts["failed"] >= min(trials, 5) and counts["running"] == 0


def test_a_worker_that_grows_is_renewed(file, monkeypatch, capfd):
    new_study(file)
    monkeypatch.setenv("FEWEST_TRIAL", f"{FAULTY}:leaking")
    api.search(file, workers=1, trials=12, quiet=True)
    study = open_study(file)
    pids = [trial.user_attrs["pid"] for trial in optuna_study(study.database, "table").trials]
    assert len(pids) == 12 and len(set(pids)) == 2
    assert capfd.readouterr() == ("", "")
    assert_sound(study)


@pytest.mark.parametrize(
    ("function", "audited"),
    [("flattering", [True, True, True]), ("flattering_slowly", [False, True, True])],
)
def test_a_search_ends_with_an_audited_leader(file, poker, monkeypatch, function, audited):
    new_study(file, "strict", poker)
    monkeypatch.setenv("FEWEST_TRIAL", f"{FAULTY}:{function}")
    (best,) = api.search(file, workers=1, trials=1).itertuples()
    assert (best.hidden_neurons, best.leader, best.notes) == (5, True, ["Dealt."])
    trial = load_trial(open_study(file), 0)
    assert [entry.deck_errors is not None for entry in trial.path] == audited
    assert 0 < trial.audit_s + trial.storage_s < trial.total_s + 1 and trial.audit_s > 0
    assert trial.command.endswith("--workers 1 --trials 1") and "tensorflow" in trial.versions


def test_each_goal_ends_a_search(file, monkeypatch):
    new_study(file)
    assert api.search(file, workers=1, until_neurons=30).hidden_neurons[0] <= 30
    monkeypatch.setenv("CHEAP_SECONDS", "3600")
    before = stored(study := open_study(file))
    api.search(file, workers=1, until_neurons=30)
    assert stored(study) == before
    api.search(file, workers=1, until_neurons=0, minutes=0.05)
    assert_sound(study)
    goals = ({}, {"trials": 1}, {"minutes": 1, "trials": 1})
    assert [Request(**goal).seconds for goal in goals] == [120, float("inf"), 60]


def test_a_script_needs_no_guard_and_the_file_alone_is_complete(tmp_path):
    write_table(tmp_path / "rows.csv")
    (tmp_path / "objectives.py").write_text("raise SystemExit('a file of the user was imported')")
    (tmp_path / "search.py").write_text(
        "from studies.api import search\n"
        "board = search(train='rows.csv', label='state', accuracy=0.9, trials=3, workers=1)\n"
        "print('rows:', len(board))"
    )
    result = subprocess.run([sys.executable, "search.py"], capture_output=True, text=True)
    assert result.stdout.endswith("rows: 3\n"), result.stdout + result.stderr
    shutil.copy("fewest.db", "copy.db")
    assert list(api.leaderboard("copy.db").trial.sort_values()) == [0, 1, 2]


def test_a_search_finds_its_study_and_data(file, poker, tmp_path):
    def opened(**options):
        study = Request(file, **options).open(print)
        study.database.close()
        return study.name, study.track, len(study.spec.train), study.activations[0]

    new_study(file, "mine", poker)
    assert opened() == ("mine", "strict", 100, "gaussian")
    assert opened(track="augmented", activations="Tanh, relu") == (
        "augmented",
        "augmented",
        100,
        "relu",
    )
    assert opened(study="augmented") == ("augmented", "augmented", 100, "relu")
    assert open_study(file).name == "augmented"
    assert opened()[0] == "mine"
    write_table(tmp_path / "rows.csv")
    table = DataOptions("rows.csv", label="state", accuracy="90%")
    assert opened(data=table)[0] == opened()[0] == "table"
    integer = replace(table, integer=True)
    with pytest.raises(FewestError, match="--activations relu only"):
        opened(data=integer, study="small", activations="tanh")
    assert opened(data=integer, study="small")[3] == "relu"
    with pytest.raises(FewestError, match="poker only"):
        opened(data=table, track="augmented")
    with pytest.raises(FewestError, match="training data"):
        opened(data=table, study="mine")


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 0}, {"trials": -1}, {"minutes": float("nan")}, {"seed": 2**70}, {"track": "x"},
        {"sampler": "x"}, {"activations": "relu,x"}, {"activations": ""}, {"study": "a\nb"},
        {"train": "missing.csv", "test": "absent.csv", "workers": 1},
    ],
)  # fmt: skip
def test_bad_options_are_refused_before_a_file_is_made(file, options):
    end_kept_workers()
    children = psutil.Process().children()
    with pytest.raises((FewestError, OSError)):
        api.search(file, **options)
    end_kept_workers()
    assert not file.exists() and psutil.Process().children() == children


def test_the_reading_commands(file, writer_for, add_trial, candidate, fewest):
    writer = writer_for(file)
    for width in (5, 4, 6):
        add_trial(writer, candidate(width))
    add_trial(writer, state="pruned", reason="hopeless")
    writer.start_trial()
    assert [row["trial"] for row in json.loads(fewest("leaderboard", "--json").stdout)] == [1, 0, 2]
    assert "pruned: hopeless" in fewest("leaderboard", "--all").stdout
    assert "1 running, 3 passed, 1 pruned, 0 failed" in fewest("status").stdout
    fewest("backup", "copy.db")
    assert json.loads(fewest("studies", "--db", "copy.db", "--json").stdout)[0]["trials"] == 5
