"""The three samplers on equal time, through real searches.

The known starts are run once. Every search resumes a copy of that study, so all of its time goes
to trials that its sampler chose, and only those are scored.

    python -m benchmarks.samplers [--train F --test F] [--minutes 2] [--seeds 5] [--jobs 2]
"""

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from objectives.loading import load_challenge
from objectives.options import DataOptions
from search.objective import penalised
from search.problem import Problem
from search.samplers import SAMPLERS
from search.spaces.starts import known_start
from studies.results.terminal import print_table
from studies.storage import open_study, ranking


class Outcome(NamedTuple):
    trials: int
    passes: list[float]  # The objective of each trial that passed.

    @property
    def best(self) -> float:
        return min(self.passes, default=math.inf)


def search(db: Path, **options: object) -> None:
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    command = [sys.executable, "-m", "studies.cli", "search", f"--db={db}", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def outcome(db: Path, first_trial: int) -> Outcome:
    entries = ranking.board(open_study(db), ranking.EVERYTHING)
    chosen = [entry for entry in entries if entry.trial >= first_trial]
    passes = [
        penalised(entry.hidden_neurons, entry.train_errors + entry.test_errors)
        for entry in chosen
        if entry.passed
    ]
    return Outcome(len(chosen), passes)


def measure(options: argparse.Namespace, folder: Path) -> dict[tuple[int, str], Outcome]:
    problem = Problem(load_challenge(DataOptions(options.train, options.test)))
    known = next(number for number in count() if not known_start(problem, number))
    start = folder / "known.db"
    search(start, train=options.train, test=options.test, trials=known, workers=options.jobs)
    print(f"The {known} known starts: best {outcome(start, 0).best:.2f}", flush=True)

    def run(seed: int, sampler: str) -> Outcome:
        db = Path(shutil.copy(start, folder / f"{sampler}{seed}.db"))
        search(db, sampler=sampler, seed=seed, minutes=options.minutes, workers=1)
        result = outcome(db, known)
        passes = " ".join(f"{value:.2f}" for value in sorted(result.passes)) or "none"
        print(f"Seed {seed}, {sampler}: {result.trials} trials; passes: {passes}", flush=True)
        return result

    runs = list(product(range(1, options.seeds + 1), SAMPLERS))
    with ThreadPoolExecutor(options.jobs) as pool:
        return dict(zip(runs, pool.map(lambda each: run(*each), runs), strict=True))


def report(results: dict[tuple[int, str], Outcome]) -> None:
    """Rank the samplers seed by seed: a mean of objectives could not take in a run with no pass."""
    rows, ranks = [], {}
    for sampler in SAMPLERS:
        own = {seed: result for (seed, name), result in results.items() if name == sampler}
        ranks[sampler] = mean(
            1 + sum(results[seed, other].best < result.best for other in SAMPLERS)
            for seed, result in own.items()
        )
        bests = [result.best for result in own.values()]
        trials = sum(result.trials for result in own.values())
        passed = sum(len(result.passes) for result in own.values())
        figures = (" ".join(f"{best:.2f}" for best in bests), f"{median(bests):.2f}")
        rows.append((sampler, trials, passed, *figures, f"{ranks[sampler]:.1f}"))
    print_table(("Sampler", "Trials", "Passed", "Best, by seed", "Median", "Mean rank"), rows)
    print("Winner:", " = ".join(name for name in SAMPLERS if ranks[name] == min(ranks.values())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--minutes", type=float, default=2, help="for each search")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=2, help="one-worker searches side by side")
    with tempfile.TemporaryDirectory() as scratch:
        report(measure(parser.parse_args(), Path(scratch)))
