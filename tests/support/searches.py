"""Running real searches on the cheap trial, and checking what they stored."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import select

from objectives.challenge import Challenge
from search.problem import Problem
from studies.storage import Database, Study, ranking
from studies.storage.activity import activity
from studies.storage.joining import join_study
from studies.storage.optuna_study import optuna_study
from studies.storage.schema import networks, trials, weights
from tests.support.cheap import network_for, small_table

CHEAP = {"FEWEST_TRIAL": "tests.support.cheap:cheap_trial"}
_OPTUNA_STATES = {"running": "RUNNING", "passed": "COMPLETE", "pruned": "PRUNED", "failed": "FAIL"}


def start(*arguments: Any, **environment: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "studies.cli", *map(str, arguments)]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **output)


def new_study(db: Any, name: str = "table", challenge: Challenge | None = None) -> None:
    problem = Problem(challenge or small_table())
    with Database(db, create=True) as database:
        join_study(database, name, problem, "tpe", 0)


def write_table(path: Path) -> list[str]:
    """Write a small table, and return the options that search it."""
    rows = small_table().train
    lines = [f"{a},{b},{c},{'ny'[label]}" for (a, b, c), label in zip(rows.x, rows.y, strict=True)]
    path.write_text("\n".join(["a,b,c,state", *lines]))
    return ["--train", str(path), "--label", "state", "--accuracy", "90%"]


def stored(study: Study) -> dict[tuple[int, int], tuple[Any, ...]]:
    """Each network's seed, size, scores and weights, by its trial and step."""
    facts = networks.c["trial", "step", "hidden_neurons", "validation_errors", "passed"]
    query = select(*facts, trials.c.seed, weights.c.data).join_from(networks, trials, ranking.OWNER)
    query = query.join(weights, weights.c.network_id == networks.c.id).order_by(networks.c.id)
    rows = study.database.rows(query.where(networks.c.study_id == study.id))
    return {(trial, step): tuple(rest) for trial, step, *rest in rows}


def gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    return True


def assert_sound(study: Study) -> None:
    assert not any(faults(study).values()), faults(study)
    assert activity(study)["workers"] == []


def faults(study: Study) -> dict[str, int]:
    """Check a finished cheap study against what its trials must have made. All should be 0."""
    board = ranking.board(study, ranking.EVERYTHING)
    known = optuna_study(study.database, study.name).get_trials(deepcopy=False)
    challenge, saved = study.challenge(), stored(study)
    altered = sum(
        data != network_for(challenge, seed, width).to_bytes()
        or width != known[trial].params["width"] - step
        for (trial, step), (width, _, _, seed, data) in saved.items()
    )
    disagreeing = sum(
        known[entry.trial].state.name != _OPTUNA_STATES[entry.state]
        or (entry.passed and int(known[entry.trial].value or 0) != entry.hidden_neurons)
        for entry in board
    )
    check = "ok"
    if study.database.path:
        sql = "PRAGMA integrity_check"
        check = study.database.read(lambda connection: connection.exec_driver_sql(sql).scalar_one())
    return {
        "repeated trials": len(known) - len({entry.seed for entry in board}),
        "overwritten results": altered + disagreeing,
        "trials left running": sum(entry.state == "running" for entry in board),
        "integrity errors": int(check != "ok"),
    }
