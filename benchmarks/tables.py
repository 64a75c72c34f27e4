"""Fewest beside a scikit-learn sweep, on the same folds and one core each.

    python -m benchmarks.tables FOLDER [--tables banana:89% ...] [--seeds 3] [--jobs 2]

FOLDER holds NAME.csv for each table, with its class last. Each seed shuffles the rows anew.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, count, product
from multiprocessing import Queue
from pathlib import Path
from statistics import geometric_mean, median

import pandas as pd
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from objectives.challenge import Challenge
from objectives.folds import fold_indices
from studies.results.terminal import print_table
from studies.storage import open_study, ranking

TABLES = ["pendigits:97%", "satimage:88%", "phoneme:85%", "banana:89%", "chess:99%", "letter:85%"]
FIRST_SEED = 101  # Seeds from here on were not used in tuning.
WIDEST = 64


@dataclass(frozen=True)
class Run:
    table: str
    sweep_neurons: float
    sweep_s: float
    neurons: float
    matched_s: float  # From the command's launch to the sweep's size, less TensorFlow's import.
    import_s: float
    compile_share: float
    trainings: float
    verdict: str


def sweep(challenge: Challenge) -> float:
    """The first width at which five folds meet the floor, as a user would look for it."""
    x, y, folds = challenge.train.x, challenge.train.y, fold_indices(challenge)
    allowed = challenge.rules.allowed_errors(len(y))
    for width in chain(range(1, 9), range(10, 17, 2), count(20, 4)):
        if width > WIDEST:
            break
        for activation in ("tanh", "relu"):
            errors = rows = 0
            for fit, check in folds:
                network = MLPClassifier(
                    [width], activation, solver="lbfgs", alpha=0.05, max_iter=400, random_state=0
                )
                model = make_pipeline(StandardScaler(), network).fit(x[fit], y[fit])
                errors += (model.predict(x[check]) != y[check]).sum()
                rows += len(check)
                expected = allowed * rows / len(y)
                if errors > expected + 2 * math.sqrt(expected):
                    break
            if rows == len(y) and errors <= allowed:
                return width
    return math.inf


def compare(folder: Path, table: str, seed: int, minutes: float) -> Run:
    name, floor = table.split(":")
    with tempfile.TemporaryDirectory() as scratch:
        rows, db, log = (Path(scratch, each) for each in ("rows.csv", "fewest.db", "log"))
        pd.read_csv(folder / f"{name}.csv").sample(frac=1, random_state=seed).to_csv(
            rows, index=False
        )
        data = [f"--train={rows}", "--label=-1", f"--accuracy={floor}", f"--db={db}"]
        budget = ["--workers=1", f"--minutes={minutes}", f"--seed={seed}"]
        timing = {"FEWEST_TRIAL": "benchmarks.timing:timed_trial", "TIMING_LOG": str(log)}
        subprocess.run(
            [sys.executable, "-m", "studies.cli", "search", *data, *budget],
            stdout=subprocess.DEVNULL,
            env=os.environ | timing,
            check=True,
        )
        spent = pd.read_csv(log, names=["part", "amount"]).groupby("part").amount.sum()
        study, started = open_study(db), time.perf_counter()
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            width = sweep(study.challenge())
        sweep_s, leader = time.perf_counter() - started, ranking.leader(study)
        times = [e.found_after_s for e in ranking.improvements(study) if e.hidden_neurons <= width]
        run = Run(
            table=table,
            sweep_neurons=width,
            sweep_s=sweep_s,
            neurons=leader.hidden_neurons if leader else math.inf,
            matched_s=min(times, default=60 * minutes) - spent["import"],
            import_s=spent["import"],
            compile_share=spent.get("compile", 0) / (60 * minutes),
            trainings=spent["trainings"],
            verdict=study.scorecard(leader).verdict if leader else "no pass",
        )
    print(run, file=sys.stderr, flush=True)
    return run


def report(runs: list[Run]) -> None:
    def each(own: list[Run], field: str) -> str:
        return ", ".join(f"{getattr(run, field):.3g}" for run in own)

    fields = ("sweep_neurons", "neurons", "sweep_s", "matched_s")
    tables = {run.table: [r for r in runs if r.table == run.table] for run in runs}
    rows = [[table, *(each(own, field) for field in fields)] for table, own in tables.items()]
    print_table(["Table", "Sweep", "Fewest", "Sweep's seconds", "Fewest's, to that size"], rows)
    both = [run for run in runs if math.isfinite(run.neurons + run.sweep_neurons)]
    size = geometric_mean(max(run.neurons, 1) / run.sweep_neurons for run in both)
    speed = geometric_mean(run.matched_s / run.sweep_s for run in both)
    print(f"Geometric means over {len(both)} runs: {size:.2f} of its size, {speed:.2f} of its time")
    print(f"TensorFlow's import: {median(run.import_s for run in runs):.1f} s")
    print(f"Compiling: at most {max(run.compile_share for run in runs):.0%}")
    print(f"Trainings in a run: {median(run.trainings for run in runs):,.0f} at the median")
    print("Held out:", pd.Series([run.verdict for run in runs]).value_counts().to_dict())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES, metavar="NAME:FLOOR")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="runs side by side, a core each")
    given = parser.parse_args()
    cores: Queue[int] = Queue()
    for core in sorted(os.sched_getaffinity(0))[: given.jobs]:
        cores.put(core)
    cases = list(product(range(FIRST_SEED, FIRST_SEED + given.seeds), given.tables))
    with ProcessPoolExecutor(given.jobs, initializer=_take_a_core, initargs=[cores]) as pool:
        jobs = [pool.submit(compare, given.folder, t, seed, given.minutes) for seed, t in cases]
        report([job.result() for job in jobs])


def _take_a_core(cores: "Queue[int]") -> None:
    os.sched_setaffinity(0, [cores.get()])


if __name__ == "__main__":
    main()
