"""Stress the storage and the workers: python -m benchmarks.stress [PART ...].

crowd, kills, storm and large run a cheap objective on the real workers, and are the default.
scaling and memory train for real. The exit code is 1 if anything was lost, repeated or damaged.
"""

import argparse
import gc
import json
import os
import random
import signal
import statistics
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import optuna
import psutil
from sqlalchemy import Connection, func, select

from search.events import Event
from search.problem import Problem
from studies.results.status import status
from studies.storage import Database, Study, open_study, ranking
from studies.storage.optuna_tables import OPTUNA_TABLES
from studies.storage.outcomes import reclaim
from studies.storage.runs import start_run
from studies.storage.schema import metadata, networks, trials, weights
from studies.storage.writer import TrialWriter
from studies.workers.worker import Worker
from tests.support.cheap import SIZES, cheap_trial
from tests.support.databases import running_server
from tests.support.searches import CHEAP, faults, new_study, start, stored, write_table

_KILLS_PER_STUDY = 25  # A worker begins by reading its study, which must therefore stay small.


def crowd(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Four commands of eight workers on a new database, with the leaderboard polled."""
    arguments = ["--db", db, "--study", "crowd", "--workers", 8, "--trials", 80]
    arguments += write_table(folder / "table.csv")
    searches = [start("search", *arguments, **CHEAP, CHEAP_SECONDS="1") for _ in range(4)]
    polls: list[int] = []
    most = restarts = 0
    while any(search.poll() is None for search in searches):
        time.sleep(3)
        poll = start("leaderboard", "--db", db, "--study", "crowd", "--json")
        poll.communicate()
        if polls or not poll.returncode:  # Until then, there is no study to show.
            polls.append(poll.returncode)
            now = status(open_study(db, "crowd"))
            most = max(most, len(now["workers"]))
            if options.server and not restarts and now["trials"]["passed"] >= 40:
                print(f"restart under {len(now['workers'])} workers: {now['trials']}")
                options.server.stop("immediate")
                time.sleep(3)
                options.server.start()
                restarts += 1
    outputs = [search.communicate()[0] for search in searches]
    study = open_study(db, "crowd")
    print(f"{most} workers at once, {restarts} restarts, {len(polls)} polls")
    print(status(study)["trials"])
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


def storm(db: str, folder: Path, options: argparse.Namespace) -> dict[str, int]:
    """Kill workers that do nothing but write, and look for every network that they called saved.

    They are forked, which spares each the imports, and they have no launcher.
    """
    chance, found, acknowledged = random.Random(0), Counter[str](), 0
    for first in range(0, options.storm_kills, _KILLS_PER_STUDY):
        new_study(db, name := f"storm{first}")
        log = folder / f"{name}.log"
        log.touch()
        study = open_study(db, name, write=True)
        _work(study, log, trials=2)  # So that the forks inherit its compiled statements,
        study.database.release()  # but no connection.
        gc.freeze()
        alive: list[int] = []
        left = min(_KILLS_PER_STUDY, options.storm_kills - first)
        while left:
            alive += [_fork_worker(study, log) for _ in range(min(2, left) - len(alive))]
            victims = chance.sample(alive, len(alive) if chance.random() < 0.2 else 1)
            while not all(f"\n{pid} " in log.read_text() for pid in victims):  # All are writing.
                if ended := os.waitpid(-1, os.WNOHANG)[0]:
                    raise SystemExit(f"worker {ended} ended by itself")
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.02))
            for pid in victims:
                os.kill(pid, signal.SIGKILL)
            for pid in victims:
                found["workers that failed"] += os.waitpid(pid, 0)[1] != signal.SIGKILL
                alive.remove(pid)
            left -= len(victims)
        with study.database:
            reclaim(study)
            saved = {tuple(map(int, line.split()[1:])) for line in log.read_text().splitlines()}
            found.update(faults(study) | {"saved networks lost": len(saved - set(stored(study)))})
        acknowledged += len(saved)
    print(f"{options.storm_kills:,} kills, {acknowledged:,} networks called saved")
    return found


def _fork_worker(study: Study, log: Path) -> int:
    if pid := os.fork():
        return pid
    try:
        reclaim(study)
        _work(study, log)
    finally:
        traceback.print_exc()
        os._exit(1)


def _work(study: Study, log: Path, trials: int | None = None) -> None:
    def tell(event: str, **_: Any) -> None:
        if event == "saved" and writer.log:
            with log.open("a") as file:
                file.write(f"{os.getpid()} {writer.log.number} {writer.log.steps - 1}\n")

    writer = TrialWriter(study, start_run(study, "storm", sampler="random", trials=trials))
    never = threading.Event()
    Worker(writer, cheap_trial, None, None, None, never, never, tell).work()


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


def short_trial(trial: optuna.Trial, problem: Problem, seed: int) -> Iterator[Event]:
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
    parts = {part.__name__: part for part in (crowd, kills, storm, large, scaling, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts)[:4], metavar="PART")
    parser.add_argument("--db", help="an empty PostgreSQL database; default: a new SQLite file")
    parser.add_argument("--postgres", action="store_true", help="start a server, and restart it")
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--storm-kills", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--short-trials", type=int, default=200)
    options = parser.parse_args()
    options.data = ["--train", options.train, "--test", options.test] if options.train else []
    problems = 0
    for name in options.parts:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            options.server = stack.enter_context(running_server()) if options.postgres else None
            db = options.server.new_database() if options.server else options.db
            found = parts[name](db or f"{folder}/stress.db", Path(folder), options)
        for label, count in found.items():
            print(f"{label}: {count}")
        problems += any(found.values())
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
