"""Whether an exported poker script passes on another machine, and on other rows.

    python -m benchmarks.retraining [--record strict] [--train F --test F] [--python PATH]

Each run trains by `model.py` and is judged by `fewest verify`. The first two use the given files
(by default the built-in deal), and later ones other deals of the training rows. Runs alternate
between this processor's own instructions and SSE4.2, which rounds as an older one would.
`--python` may be an interpreter that has TensorFlow, NumPy and pandas, but not Fewest.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from objectives.poker.dealing import TRAIN_COUNTS, built_in_deal, deal
from studies.export import write
from studies.export.files import data_file
from studies.records import load_record

INSTRUCTIONS = {"native": "", "SSE4.2": "--xla_cpu_max_isa=SSE4_2"}


def run(*command: object, xla_flags: str = "") -> tuple[subprocess.CompletedProcess[str], float]:
    """A command's result, and its seconds of processor time."""

    def clock() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, environment = clock(), os.environ | {"XLA_FLAGS": xla_flags}
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, env=environment)
    return result, clock() - start


def retrain(python: str, script: Path, data: list[object], out: Path, xla_flags: str) -> dict:
    """What `verify` says of the script's model. Empty if the script saved none."""
    result, seconds = run(python, "-I", script, *data, "--out", out, xla_flags=xla_flags)
    if not (out / "model.keras").exists():
        print(f"{result.stderr.strip().splitlines()[-1]} {seconds:.0f} s of CPU")
        return {}
    verify = sys.executable, "-m", "studies.cli", "verify", out / "model.keras", *data, "--json"
    verdict = json.loads(run(*verify)[0].stdout)
    errors = ", ".join(f"{verdict[f'{key}_errors']:,} {key}" for key in ("train", "test", "deck"))
    epochs = re.findall(r"^epochs: (\d+)", result.stdout, re.MULTILINE)[0]
    print(
        f"{verdict['verdict']} with {verdict['hidden_neurons']} neurons; errors: {errors}; "
        f"{epochs} epochs, {seconds:.0f} s of CPU"
    )
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", default="strict")
    parser.add_argument("--train", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--runs", type=int, default=10)
    given = parser.parse_args()
    record, verdicts = load_record(given.record), []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write(record, scratch / "export")
        dealt = scratch / "train.data", scratch / "test.data"
        for path, rows in zip(dealt, built_in_deal(), strict=True):
            path.write_bytes(data_file(rows))
        for number in range(given.runs):
            name, flags = list(INSTRUCTIONS.items())[number % 2]
            train, test = given.train or dealt[0], given.test or dealt[1]
            if number >= 2:
                train = scratch / f"deal-{100 + number}.data"
                train.write_bytes(data_file(deal(TRAIN_COUNTS, 100 + number)))
            print(f"{train.name}, {name}: ", end="", flush=True)
            data, out = ["--train", train, "--test", test], scratch / str(number)
            verdicts.append(retrain(given.python, scratch / "export/model.py", data, out, flags))
    size, saved = record.network.hidden_neurons, list(filter(None, verdicts))
    passes = sum(each["passed"] and each["hidden_neurons"] <= size for each in saved)
    failing = sum(not each["passed"] for each in saved)
    print(f"{passes} of {given.runs} pass at {size} neurons; {failing} saved a failing network.")


if __name__ == "__main__":
    main()
