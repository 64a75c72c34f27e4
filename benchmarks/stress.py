"""Stress the storage and the workers: python -m benchmarks.stress [PART ...].

crowd, kills and large run a cheap objective through the real commands, and are the default.
scaling and memory train for real. The exit code is 1 if anything was lost, repeated or damaged.
"""

import argparse
import json
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import optuna
import psutil
from sqlalchemy import Connection, func, select

from search.events import Candidate
from search.method.progress import Progress
from search.problem import Problem
from studies.results.status import status
from studies.storage import Database, open_study, ranking
from studies.storage.optuna_tables import OPTUNA_TABLES
from studies.storage.schema import metadata, networks, trials, weights
from tests.support.cheap import SIZES
from tests.support.searches import CHEAP, faults, new_study, start, stored, write_table


def crowd(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Four commands of eight workers on a new database, with the leaderboard polled."""
    arguments = ["--db", db, "--study", "crowd", "--workers", 8, "--trials", 80]
    arguments += write_table(folder / "table.csv")
    searches = [start("search", *arguments, **CHEAP, CHEAP_SECONDS="1") for _ in range(4)]
    polls: list[int] = []
    most = 0
    while any(search.poll() is None for search in searches):
        poll = start("leaderboard", "--db", db, "--study", "crowd", "--json")
        poll.communicate()
        if polls or not poll.returncode:  # Until then, there is no study to show.
            polls.append(poll.returncode)
            most = max(most, len(status(open_study(db, "crowd"))["workers"]))
    outputs = [search.communicate()[0] for search in searches]
    study = open_study(db, "crowd")
    print(f"{most} workers at once, {len(polls)} polls, {status(study)['trials']}")
    crashes = sum(bool(search.returncode) for search in searches)
    return faults(study) | {
        "crashes": crashes + sum(output.count("cut short") for output in outputs),
        "failed polls": sum(map(bool, polls)),
        "missing networks": 320 * SIZES - len(stored(study)),
    }


def kills(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Kill busy workers, the launcher, or all of them at once, at random moments."""
    new_study(db, "kills")
    arguments = ["search", "--db", db, "--study", "kills", "--workers", 3, "--sampler", "random"]
    study, chance = open_study(db, "kills"), random.Random(0)
    seen: dict[tuple[int, int], tuple[Any, ...]] = {}
    search, targets = None, Counter[str]()
    while targets.total() < options.kills:
        if search is None or search.poll() is not None:
            search = start(*arguments, "--minutes", 60, **CHEAP)
        time.sleep(chance.uniform(0, 0.3))
        launcher = psutil.Process(search.pid)
        busy = {worker["pid"] for worker in status(study)["workers"] if worker["trial"] is not None}
        children = launcher.children()
        ready = [child for child in children if child.pid in busy]
        # However slow the machine, each kill has newly saved networks to put at risk.
        if ready and len(saved := stored(study)) > len(seen):
            seen = saved | seen
            kind = chance.choices(["worker", "launcher", "everything"], [8, 1, 1])[0]
            targets[kind] += 1
            victims = {"worker": [chance.choice(ready)], "launcher": [launcher]}
            for victim in victims.get(kind, [launcher, *children]):
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
            if kind != "worker":
                search.communicate()
    if search and search.poll() is None:
        search.send_signal(signal.SIGINT)
        search.communicate()
    start(*arguments, "--trials", 3, **CHEAP).communicate()
    after = stored(study)
    lost = sum(after.get(key) != network for key, network in seen.items())
    print(f"killed {dict(targets)}, {len(seen)} networks seen saved, {status(study)['trials']}")
    return faults(study) | {"saved networks lost": lost}


def large(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Time the reading commands, and a worker's start, on a large study."""
    new_study(db, "large")
    where = ["--db", db, "--study", "large"]
    start(
        "search", *where, "--workers", 1, "--trials", 100, "--sampler", "random", **CHEAP
    ).communicate()
    join = ["search", *where, "--workers", 1, "--trials", 1]
    usual = _timed(join, 3)
    with Database(db, write=True) as database:
        database.write(lambda connection: multiply(connection, "large", options.trials))
    print(f"{ranking.count(open_study(db, 'large'), ranking.EVERYTHING):,} trials")
    for command in (
        ["leaderboard"],
        ["leaderboard", "--json"],
        ["leaderboard", "--csv"],
        ["status"],
    ):
        print(f"{' '.join(command)}: {_timed([*command, *where], 5)}")
    print(f"a search of one trial: {_timed(join, 3)}; on 100 trials, {usual}")
    return {}


def scaling(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Epochs trained in the same time by one worker and by two, on the same trials' seeds."""
    epochs = []
    for workers in (1, 2):
        where = ["--db", db, "--study", f"scaling{workers}", *options.data, "--sampler", "random"]
        start("search", *where, "--workers", workers, "--minutes", options.minutes).communicate()
        epochs.append(status(open_study(db, f"scaling{workers}"))["epochs"])
    one, two = epochs
    print(f"one worker: {one:,} epochs; two: {two:,}; {two / max(1, one):.2f}x")
    return {}


def memory(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """A worker's resident memory after each short, real trial."""
    log = folder / "memory.log"
    arguments = ["--db", db, "--study", "memory", *options.data, "--workers", 1]
    environment = {"FEWEST_TRIAL": "benchmarks.stress:short_trial", "MEMORY_LOG": str(log)}
    start("search", *arguments, "--trials", options.short_trials, **environment).communicate()
    pids, sizes = zip(*map(json.loads, log.read_text().splitlines()), strict=True)
    tenth = max(1, len(sizes) // 10)
    first, last = max(sizes[:tenth]), max(sizes[-tenth:])
    print(f"{len(sizes)} trials in {len(set(pids))} processes; peak {max(sizes):.0f} MB")
    print(f"peak of the first tenth {first:.0f} MB, of the last {last:.0f} MB")
    print(f"growth to the overall peak: {max(sizes) / first - 1:.1%}")
    return {}


def short_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Progress | Candidate]:
    from search.trial import run_trial

    try:
        yield from islice(run_trial(trial, problem, seed), 5)
    finally:
        with Path(os.environ["MEMORY_LOG"]).open("a") as log:
            print(json.dumps([os.getpid(), psutil.Process().memory_info().rss / 1e6]), file=log)


def _timed(arguments: list[Any], repeats: int) -> str:
    walls, cpus = [], []
    for _ in range(repeats):
        before, started = sum(os.times()[2:4]), time.perf_counter()
        process = start(*arguments, **CHEAP)
        output = process.communicate()[0]
        assert not process.returncode, output
        walls.append(time.perf_counter() - started)
        cpus.append(sum(os.times()[2:4]) - before)
    return f"{statistics.median(walls):.2f} s ({statistics.median(cpus):.2f} s of CPU)"


def multiply(connection: Connection, name: str, total: int) -> None:
    """Copy a study's trials, in Optuna's tables and ours, until it has at least `total`."""
    tables = {**metadata.tables, **OPTUNA_TABLES.tables}
    study_id = connection.scalar(select(tables["fewest_studies"].c.id).filter_by(name=name))
    ids = select(trials.c.optuna_id).filter_by(study_id=study_id)
    network_ids = select(networks.c.id).filter_by(study_id=study_id)
    count = len(connection.execute(ids).all())
    trial_step = connection.scalar(select(func.max(tables["trials"].c.trial_id)))
    network_step = connection.scalar(select(func.max(networks.c.id)))
    steps = {"number": count, "trial": count, "trial_id": trial_step, "optuna_id": trial_step}
    steps |= {"id": network_step, "network_id": network_step}
    sources = []
    for table in (
        *(tables[each] for each in ("trials", "trial_params", "trial_values")),
        *(tables[f"fewest_{each}"] for each in ("trials", "traces", "networks", "weights")),
    ):
        if "trial_id" in table.c:
            own = table.c.trial_id.in_(ids)
        else:
            own = (
                table.c.network_id.in_(network_ids)
                if table is weights
                else table.c.study_id == study_id
            )
        columns = [c for c in table.c if c.name not in ("param_id", "trial_value_id")]
        sources.append((table, connection.execute(select(*columns).where(own)).mappings().all()))
    for copy in range(1, -(-total // count)):
        for table, rows in sources:
            moved = [
                {
                    key: value + copy * steps[key] if key in steps and value is not None else value
                    for key, value in row.items()
                }
                for row in rows
            ]
            connection.execute(table.insert(), moved)
    if connection.dialect.name == "postgresql":
        for table, key in (("trials", "trial_id"), ("fewest_networks", "id")):
            highest = select(func.max(tables[table].c[key])).scalar_subquery()
            connection.execute(
                select(func.setval(func.pg_get_serial_sequence(table, key), highest))
            )


def main() -> None:
    parts = {part.__name__: part for part in (crowd, kills, large, scaling, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["crowd", "kills", "large"], metavar="PART")
    parser.add_argument("--db", help="an empty PostgreSQL database; default: a new SQLite file")
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--short-trials", type=int, default=200)
    options = parser.parse_args()
    options.data = ["--train", options.train, "--test", options.test] if options.train else []
    problems = 0
    for name in options.parts:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            found = parts[name](options.db or f"{folder}/stress.db", Path(folder), options)
        for label, count in found.items():
            print(f"{label}: {count}")
        problems += any(found.values())
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
