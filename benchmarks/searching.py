"""How soon `fewest search` reaches each size, over several seeds.

python -m benchmarks.searching [--train F --test F] [--seeds 5] [--minutes 10] [--tracks strict]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from studies.results.status import status
from studies.results.terminal import print_table
from studies.storage import open_study, ranking

FIRST_SEED = 201  # Seeds from here on were not used in tuning.
SIZES = (16, 12, 11)


def search(options: argparse.Namespace, **flags: object) -> dict[str, Any]:
    """Run the real command. Times count from its launch."""
    flags |= {"train": options.train, "test": options.test, "minutes": options.minutes}
    with tempfile.TemporaryDirectory() as folder:
        db, log = Path(folder, "fewest.db"), Path(folder, "timings")
        words = [f"--{key.replace('_', '-')}={value}" for key, value in flags.items() if value]
        started, memory = time.perf_counter(), 0
        command = psutil.Popen(
            [sys.executable, "-m", "studies.cli", "search", f"--db={db}", *words],
            stdout=subprocess.DEVNULL,
            env=os.environ
            | {"FEWEST_TRIAL": "benchmarks.timing:timed_trial", "TIMING_LOG": str(log)}
            | {"PYTHONPATH": str(Path(__file__).parents[1])},
        )
        while command.poll() is None:
            try:
                memory = max([memory, *(each.memory_info().rss for each in command.children())])
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.25)
        if command.returncode:
            raise RuntimeError("the search failed")
        wall, study = time.perf_counter() - started, open_study(db)
        report, timings = status(study), (line.split(",") for line in log.read_text().split())
        outside = wall - report["searched_s"]  # Start-up and exit: charged to every time.
        return report | {
            "compile_s": sum(float(seconds) for part, seconds in timings if part == "compile"),
            "worker_gb": memory / 1e9,
            "improvements": [
                (entry.found_after_s + outside, entry.hidden_neurons)
                for entry in ranking.improvements(study)
            ],
        }


def reach(options: argparse.Namespace) -> None:
    rows = []
    for track in options.tracks.split(","):
        seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
        runs = [search(options, track=track, seed=s, until_neurons=SIZES[-1]) for s in seeds]
        for size in (math.inf, *SIZES):
            times = [
                min((at for at, found in run["improvements"] if found <= size), default=math.inf)
                for run in runs
            ]
            goal = "first pass" if size == math.inf else f"at most {size}"
            rows.append([track, goal, f"{median(times):.1f}", " ".join(f"{t:.0f}" for t in times)])
    print_table(["Track", "Goal", "Median s", "Each seed"], rows)


def long_search(options: argparse.Namespace) -> dict[str, Any]:
    run = search(options, seed=FIRST_SEED, sampler=options.sampler)
    spent = run["trial_seconds"] | {"compile": run["compile_s"]}
    shares = {part: spent[part] / spent["total"] for part in ("compile", "storage", "audit")}
    print(f"{options.minutes} minutes: trials", run["trials"])
    print(*(f"{part} {share:.1%}," for part, share in shares.items()), end=" ")
    print(f"together {sum(shares.values()):.1%}; largest worker {run['worker_gb']:.2f} GB")
    print("Sizes:", *(f"{size} at {at:.0f} s," for at, size in run["improvements"]))
    return run


def parse(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--sampler", help="for the long search")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--tracks", default="strict,augmented")
    return parser.parse_args()


if __name__ == "__main__":
    reach(parse(__doc__))
