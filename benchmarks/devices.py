"""Bytes of flash on a Cortex-M0+: Fewest's integer header beside emlearn's smallest tree or forest.

    python -m benchmarks.devices FOLDER [--tables banana chess] [--trials 12] [--seed 0]

FOLDER holds each table as NAME.csv, with its class last. Both sides are chosen on the same folds
at the same floor, and take the same columns as int16. Fewest's header is then run on an emulated
Cortex-M0, where it must classify every held-out row as `predict` does.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import emlearn
import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from objectives.costs import sizes
from objectives.folds import fold_indices
from objectives.loading import load_challenge
from objectives.options import DataOptions
from studies.export import Submission
from tests.support.devices import classify, link_for_cortex_m0

FLOORS = {"pendigits": 97, "satimage": 88, "phoneme": 85, "banana": 89, "chess": 99, "letter": 85}
PEERS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "entropy tree": DecisionTreeClassifier(criterion="entropy", random_state=0),
    **{
        f"{count} trees": RandomForestClassifier(
            count, criterion="entropy", max_features=0.5, random_state=0
        )
        for count in (3, 5, 9)
    },
}
ENTRY = '#include "{}.h"\nint entry(const int16_t *x) {{ return {}; }}\n'


def trees_of(model):
    return getattr(model, "estimators_", [model])


def votes(model, x):
    """The class with most votes, as emlearn counts them."""
    ballots = np.array([tree.predict_proba(x).argmax(axis=1) for tree in trees_of(model)])
    return model.classes_[np.eye(len(model.classes_))[ballots].sum(axis=0).argmax(axis=1)]


def fewest_leaves(model, x, challenge):
    """The fewest leaves, to within 5%, with which the model passes cross-validation."""
    y, allowed = challenge.train.y, challenge.rules.allowed_errors(len(x))

    def passes(leaves):
        errors, folds = 0, fold_indices(challenge)
        for done, (fit, check) in enumerate(folds, 1):
            fitted = clone(model).set_params(max_leaf_nodes=leaves).fit(x[fit], y[fit])
            errors += (votes(fitted, x[check]) != y[check]).sum()
            share = allowed * done / len(folds)
            if errors > min(allowed, share + 3 * math.sqrt(share)):
                return False
        return True

    high = next((2**power for power in range(2, 13) if passes(2**power)), None)
    low = high and high // 2
    while high and high - low > max(1, low / 20):
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def smallest_peer(challenge, folder):
    """Its bytes, its description and its held-out accuracy."""
    train, test = challenge.train, challenge.test
    is_whole = (train.x % 1 == 0).all(axis=0)
    scales = np.where(is_whole, 1, 2**14 / np.abs(train.x).max(axis=0).astype(float))
    x, held_out = (np.rint(rows.x * scales) for rows in (train, test))
    found = []
    for name, model in PEERS.items():
        if leaves := fewest_leaves(model, x, challenge):
            fitted = clone(model).set_params(max_leaf_nodes=leaves).fit(x, train.y)
            accuracy = (votes(fitted, held_out) == test.y).mean()
            for tree in trees_of(fitted):  # emlearn truncates a threshold, and tests with <.
                tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1
            converted = emlearn.convert(fitted, method="inline", dtype="int16_t")
            converted.save(name="peer", file=str(folder / "peer.h"), include_proba=False)
            entry = ENTRY.format("peer", f"peer_predict(x, {x.shape[1]})")
            flash, _ = link_for_cortex_m0(folder, entry, f"-I{emlearn.includedir}")
            found.append((flash, f"{name}, {leaves} leaves", accuracy))
    return min(found)


def searched(path, floor, challenge, folder, arguments):
    """The same for the network that the commands find and export."""
    fewest, db = [sys.executable, "-m", "studies.cli"], f"--db={folder / 'fewest.db'}"
    data = [f"--train={path}", "--label=-1", f"--accuracy={floor}", "--cost=weights", "--integer"]
    budget = ["--workers=1", f"--trials={arguments.trials}", f"--seed={arguments.seed}"]
    for command in (["search", *data, *budget], ["export", f"--out={folder / 'model'}"]):
        subprocess.run([*fewest, *command, db], stdout=subprocess.DEVNULL, check=True)
    network, test = Submission.load(folder / "model" / "weights.npz").trained, challenge.test
    header, rows = (
        (folder / "model" / "model.h").read_text(),
        network.integer.inputs.converted(test.x),
    )
    classes, _ = classify(folder, header, rows, "cortex-m0")
    if not np.array_equal(classes, network.predict(test.x)):
        sys.exit("The emulated header and `predict` disagree.")
    flash, _ = link_for_cortex_m0(folder, ENTRY.format("model", "fewest_predict(x)"))
    return flash, f"{sizes(network, challenge)['weights']} weights", (classes == test.y).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", choices=FLOORS, default=list(FLOORS))
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    arguments, ratios = parser.parse_args(), []
    print("| Table | Floor | Fewest: bytes | Held out | emlearn: bytes | Held out | Ratio |")
    print("|---" * 7 + "|")
    for name in arguments.tables:
        path, floor = arguments.folder / f"{name}.csv", f"{FLOORS[name]}%"
        challenge = load_challenge(DataOptions(path, label="-1", accuracy=floor))
        with tempfile.TemporaryDirectory() as folder:
            ours = searched(path, floor, challenge, Path(folder), arguments)
            peer = smallest_peer(challenge, Path(folder))
        ratios.append(peer[0] / ours[0])
        sides = (f"{flash:,} ({what}) | {accuracy:.1%}" for flash, what, accuracy in (ours, peer))
        print(f"| {name} | {floor} | {' | '.join(sides)} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
