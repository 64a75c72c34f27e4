"""How well and how quickly exports do their jobs.

    python -m benchmarks.retraining EXPORT... [--train F --test F] [--python PATH] [--deals 5]

For each poker export: `model.py` on the rows that it was found on and on other deals, then `verify`
and `predict`. Last comes `verify` of untied 25-neuron models, for which no shortcut applies.
`--python` should be an interpreter that has TensorFlow, NumPy and pandas, but not Fewest.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from objectives.poker.dealing import TRAIN_COUNTS, built_in_deal, deal
from search.method.runtime import tensorflow
from studies.export import Submission
from studies.export.files import data_file
from studies.export.submission import WEIGHTS

FEWEST = (sys.executable, "-m", "studies.cli")


def timed(*command: object) -> tuple[subprocess.CompletedProcess[str], str]:
    """A command's result, and its wall and processor time in words."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, processor = clocks()
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return result, f"{clocks()[0] - wall:.1f} s ({clocks()[1] - processor:.1f} s of CPU)"


def retrain(python: str, export: Path, train: Path, test: Path, out: Path) -> tuple[list[int], str]:
    """The neurons, epochs and error counts that the script prints, if it passes, and a summary."""
    options = "--train", train, "--test", test, "--out", out
    result, took = timed(python, "-I", export / "model.py", *options)
    figures = [int(n) for n in re.findall(r"^[a-z ]+: (\d+)", result.stdout, re.MULTILINE)]
    if result.returncode:
        return [], f"{result.stderr.strip().splitlines()[-1]} {took}"
    return figures, "{} neurons, {} epochs, {} and {} errors, ".format(*figures) + took


def measure(export: Path, train: Path, test: Path, python: str, deals: int, scratch: Path) -> None:
    found = Submission.load(export / WEIGHTS)
    lines = len((export / "model.py").read_text("utf-8").splitlines())
    print(f"{export.name}: {found.recipe.track}, model.py has {lines} lines")
    figures, summary = retrain(python, export, train, test, scratch)
    stored = [found.network.hidden_neurons, found.epochs, found.train_errors, found.test_errors]
    print(f"  its own rows: {'the same' if figures == stored else 'DIFFERENT'}: {summary}")
    passes = 0
    for seed in range(101, 101 + deals):
        (scratch / "other.data").write_bytes(data_file(deal(TRAIN_COUNTS, seed)))
        figures, summary = retrain(python, export, scratch / "other.data", test, scratch)
        passes += bool(figures)
        print(f"  deal {seed}: {summary}", flush=True)
    print(f"  other deals: {passes} of {deals} pass")
    print(f"  verify: {verify(export, '--train', train, '--test', test)}")
    result, took = timed(*FEWEST, "predict", export, scratch / "test.data")
    print(f"  predict: {len(result.stdout.splitlines()) - 1:,} rows, {took}")


def verify(*arguments: object) -> str:
    result, took = timed(*FEWEST, "verify", *arguments, "--json")
    verdict = json.loads(result.stdout)
    return f"{verdict['hidden_neurons']} neurons, {verdict['deck_errors']:,} deck errors, {took}"


def verify_untied(scratch: Path) -> None:
    keras, layers = tensorflow().keras, tensorflow().keras.layers
    keras.utils.set_random_seed(0)
    extras = {"Dense layers only": [], "with batch normalisation": [layers.BatchNormalization()]}
    for name, extra in extras.items():
        hidden = [layers.Dense(20, "relu"), *extra, layers.Dense(5, "tanh")]
        model = keras.Sequential([keras.Input((10,)), *hidden, layers.Dense(10, "softmax")])
        model.save(scratch / "untied.keras")
        print(f"verify, untied and untrained, {name}: {verify(scratch / 'untied.keras')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", type=Path, nargs="*")
    parser.add_argument("--train", type=Path)
    parser.add_argument("--test", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--deals", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        dealt = scratch / "train.data", scratch / "test.data"
        for path, rows in zip(dealt, built_in_deal(), strict=True):
            path.write_bytes(data_file(rows))
        for export in given.exports:
            train, test = given.train or dealt[0], given.test or dealt[1]
            measure(export, train, test, given.python, given.deals, scratch)
        verify_untied(scratch)


if __name__ == "__main__":
    main()
