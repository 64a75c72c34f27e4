"""Workers that wait for this process's next search."""

import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from objectives.rules import Rules
from studies.storage import open_study, ranking
from studies.storage.activity import activity
from studies.storage.details import find_trial
from studies.workers import launcher
from studies.workers.process import end_kept_workers
from studies.workers.request import Request
from tests.support.cheap import small_table
from tests.support.searches import assert_sound, gone, new_study, stored


class Onlooker:
    def __init__(self, show=lambda view: None):
        self.lines, self.show = [], show

    def say(self, line):
        self.lines.append(line)


@pytest.fixture
def search():
    """Search a new study, and return it with the processes that are left."""
    end_kept_workers()
    others = set(psutil.Process().children())

    def run(db, display=None, challenge=None, **goals):
        new_study(db, challenge=challenge)
        request = Request(db, workers=1, **goals)
        launcher.run_search(request, "fewest search", display or Onlooker(), keep_workers=True)
        return open_study(db), list(set(psutil.Process().children()) - others)

    yield run
    end_kept_workers()
    assert set(psutil.Process().children()) <= others


def test_one_worker_serves_many_databases(db, search, tmp_path, monkeypatch):
    first, (worker,) = search(tmp_path / "first.db", trials=2)
    assert not [file for file in worker.open_files() if ".db" in file.path] and worker.cwd() == "/"
    assert [file.name for file in tmp_path.iterdir()] == ["first.db"]

    monkeypatch.setenv("CHEAP_SECONDS", "3600")  # So it is stopped in the midst of its trial.
    second, kept = search(db, until_neurons=60)
    assert kept == [worker] and (len(stored(first)), len(stored(second))) == (6, 1)
    assert_sound(first)
    assert_sound(second)

    worker.kill()
    third, (fresh,) = search(tmp_path / "third.db", until_neurons=60)
    assert fresh != worker and len(stored(third)) == 1


@pytest.mark.parametrize("cost", ["weights", "inputs"])
def test_goals_hold_under_any_cost(file, search, cost):
    table, views = replace(small_table(), rules=Rules(small_table().rules.floor, cost=cost)), []
    study, _ = search(file, Onlooker(views.append), table, until_neurons=30)
    assert ranking.leader(study).hidden_neurons <= 30
    assert getattr(ranking.leader(study), cost) == min(
        getattr(entry, cost) for entry in ranking.board(study) if entry.test_errors is not None
    )
    search(file, Onlooker(views.append), table, until_neurons=0, minutes=0.005)
    assert views[-1].finishing and views[-1].leader == ranking.leader(study)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_stuck_worker_cannot_hold_up_the_time_limit(file, search, monkeypatch, frozen):
    monkeypatch.setenv("FEWEST_TRIAL", "tests.support.faulty:stuck")
    monkeypatch.setattr(launcher, "_LATE_S", 0.5)

    def run_out_of_time(view):
        if view.leader and not view.finishing:
            view.seconds = 0
            if frozen:
                psutil.Process(activity(view.study)["workers"][0]["pid"]).suspend()

    study, kept = search(file, display := Onlooker(run_out_of_time), minutes=60)
    assert not kept and "did not stop in time" in display.lines[-1]
    assert ranking.board(study)[0].state == "passed"
    assert_sound(study)


def test_a_frozen_worker_is_replaced(file, search, monkeypatch):
    monkeypatch.setenv("CHEAP_SECONDS", "3600")
    frozen = []

    def freeze_once(view):
        monkeypatch.setattr(launcher, "_FROZEN_S", 120)
        if view.leader and not frozen:
            frozen.append(psutil.Process(activity(view.study)["workers"][0]["pid"]))
            frozen[0].suspend()
            monkeypatch.setattr(launcher, "_FROZEN_S", 0)  # For one tick.
            monkeypatch.setenv("CHEAP_SECONDS", "0")

    study, _ = search(file, Onlooker(freeze_once), trials=2)
    assert find_trial(study, 0).reason == "its worker froze" and len(stored(study)) > 1
    assert_sound(study)


def test_a_kept_worker_never_outlives_its_parent(file, eventually):
    """Not even when a fork of the parent holds its input open."""
    new_study(file)
    script = """
import os, sys, psutil
from studies.workers.launcher import run_search
from studies.workers.progress import Progress
from studies.workers.request import Request
run_search(Request(workers=1, trials=1), "", Progress(quiet=True), keep_workers=True)
print(psutil.Process().children()[0].pid, flush=True)
os.fork()
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        eventually(lambda: len(psutil.Process(parent.pid).children()) == 2)
        parent.kill()
        eventually(lambda: gone(worker))
