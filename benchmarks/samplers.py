"""The three samplers on equal time, through real searches.

In a real search most trials are not the sampler's to choose. Here every trial is but the first,
which takes the usual start and is not scored. None builds on another.

    python -m benchmarks.samplers [--train F --test F] [--minutes 2] [--seeds 5] [--jobs 2]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from search.objective import penalised
from search.samplers import SAMPLERS
from studies.results.terminal import print_table
from studies.storage import open_study, ranking


class Outcome(NamedTuple):
    trials: int
    passes: list[float]  # The objective of each trial that passed.

    @property
    def best(self) -> float:
        return min(self.passes, default=math.inf)


def sampled_trial(*arguments: Any) -> Iterator[Any]:
    """The real trial, in a study whose every turn after the first is the sampler's."""
    from search.spaces import turns
    from search.trial import run_trial

    turns.OPENING, turns.TURNS = 1, ("sample",)
    return run_trial(*arguments)


def search(db: Path, **options: object) -> Outcome:
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    subprocess.run(
        [sys.executable, "-m", "studies.cli", "search", f"--db={db}", "--workers=1", *flags],
        stdout=subprocess.DEVNULL,
        env=os.environ
        | {"FEWEST_TRIAL": "benchmarks.samplers:sampled_trial"}
        | {"PYTHONPATH": str(Path(__file__).parents[1])},
        check=False,  # A search in which nothing passes is a result too.
    )
    entries = [each for each in ranking.board(open_study(db), ranking.EVERYTHING) if each.trial]
    passes = [
        penalised(entry.hidden_neurons, entry.train_errors + entry.test_errors)
        for entry in entries
        if entry.passed
    ]
    return Outcome(len(entries), passes)


def measure(options: argparse.Namespace, folder: Path) -> dict[tuple[int, str], Outcome]:
    def run(seed: int, sampler: str) -> Outcome:
        data = {"train": options.train, "test": options.test, "minutes": options.minutes}
        result = search(folder / f"{sampler}{seed}.db", sampler=sampler, seed=seed, **data)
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
