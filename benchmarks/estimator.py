"""What `import fewest`, a first and a second `fit`, and `predict` cost.

python -m benchmarks.estimator [--rows 1000000]
"""

import argparse
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from fewest import FewestClassifier

IMPORTS = (
    "import fewest",
    "from fewest import FewestClassifier",
    "from sklearn.neural_network import MLPClassifier",
)
TABLES = ((8, 2), (20, 4), (64, 10))  # Columns and classes.


def cpu_seconds() -> float:
    """Of this process and its children, ended or not."""
    family = [psutil.Process(), *psutil.Process().children()]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def show_cost(name: str, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), cpu_seconds()
    work()
    print(f"| {name} | {time.perf_counter() - wall:.2f} | {cpu_seconds() - cpu:.2f} |", flush=True)


def quickest(work: Callable[[], object]) -> float:
    """The least CPU time of five runs."""
    times = []
    for _ in range(5):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def table(columns: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(
        2000, columns, n_informative=6, n_classes=classes, class_sep=2, random_state=0
    )


def new_model() -> FewestClassifier:
    return FewestClassifier(0.9, trials=1, n_jobs=1, random_state=0, verbose=False)


def compare_predict(columns: int, classes: int, rows: int) -> None:
    x, y = table(columns, classes)
    names = [f"sensor{number}" for number in range(columns)]
    ours = new_model().fit(pd.DataFrame(x, columns=names), y)
    theirs = MLPClassifier(ours.layers_, max_iter=20).fit(pd.DataFrame(x, columns=names), y)
    many = np.resize(x, (rows, columns))
    for form, given in (
        ("float64", many),
        ("float32", many.astype(np.float32)),
        ("DataFrame", pd.DataFrame(many, columns=names)),
    ):
        mine, other = (quickest(partial(model.predict, given)) for model in (ours, theirs))
        shape = "-".join(map(str, [columns, *ours.layers_, classes]))
        print(f"| {shape} | {form} | {mine:.3f} | {other:.3f} | {other / mine:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "X does not have valid feature names")

    print("| Step | Seconds | CPU seconds |\n|---|---|---|")
    for line in IMPORTS:
        run = partial(subprocess.run, [sys.executable, "-c", line], check=True)
        show_cost(f"`{line}`", run)
    for name in ("First", "Second"):
        show_cost(f"{name} fit of one trial", partial(new_model().fit, *table(*TABLES[0])))

    print(f"\n| Shape | {rows:,} rows as | Fewest | MLPClassifier | Ratio |\n|---|---|---|---|---|")
    with threadpool_limits(1):
        for columns, classes in TABLES:
            compare_predict(columns, classes, rows)


if __name__ == "__main__":
    main()
