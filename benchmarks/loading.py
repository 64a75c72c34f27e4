"""How long files take to become a challenge or rows to classify, each in a fresh process.

python -m benchmarks.loading [--rows 1000000 10000000]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path


def write_files(folder: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    from objectives.poker.dealing import TEST_COUNTS, deal

    hands, random = deal(TEST_COUNTS, seed=3), np.random.default_rng(0)
    cells = np.resize(np.column_stack([hands.x, hands.y]), (rows, 11))
    poker = pa.table({str(i): column for i, column in enumerate(cells.T)})
    csv.write_csv(poker, folder / "poker.csv", csv.WriteOptions(include_header=False))
    table = {f"sensor{i}": random.normal(size=rows).round(4) for i in range(9)}
    for name, words in (("site", ["north", "south", "east"]), ("state", ["ok", "warm", "fault"])):
        table[name] = pa.array(words).take(random.integers(3, size=rows))
    csv.write_csv(pa.table(table), folder / "table.csv", csv.WriteOptions(quoting_style="none"))


def load(path: Path) -> tuple[float, float, float]:
    """Seconds of wall and CPU time, imports included, and the peak memory in MB."""
    wall, cpu = time.perf_counter(), time.process_time()
    from objectives.loading import load_challenge, read_inputs
    from objectives.options import DataOptions
    from objectives.poker.domain import POKER

    if path.stem == "poker":
        read_inputs(path, POKER)
    else:
        load_challenge(DataOptions(path, label="state", accuracy="90%"))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    print("| File | Rows | MB | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|---|")
    context = multiprocessing.get_context("spawn")
    with context.Pool(1, maxtasksperchild=1) as pool, tempfile.TemporaryDirectory() as folder:
        for rows in parser.parse_args().rows:
            pool.apply(write_files, (Path(folder), rows))
            for path in sorted(Path(folder).iterdir()):
                wall, cpu, memory = pool.apply(load, (path,))
                size = path.stat().st_size / 1e6
                figures = f"{size:.0f} | {wall:.2f} | {cpu:.2f} | {memory:,.0f}"
                print(f"| {path.stem} | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
