"""Fewest beside Optuna + MLPClassifier on four tables, with the same rows, floor, folds and time.

    python -m benchmarks.tables [--seconds 90] [--tables digits wine] [--seed 0]

Each side has one core, and they run at the same time. A table's floor is set before either starts:
the cross-validated accuracy of scikit-learn's default network (100 neurons), rounded down to a
whole percent.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import optuna
import pandas as pd
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from objectives.folds import split
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.scorecard import accuracy_interval
from search.objective import penalised

TABLES = {
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast-cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "generated": lambda: datasets.make_classification(
        4700, 500, n_informative=20, n_redundant=80, n_classes=4, class_sep=2, random_state=0
    ),
}


def errors_of(model, fit, check):
    pipeline = make_pipeline(StandardScaler(), model).fit(fit.x, fit.y)
    return int((pipeline.predict(check.x) != check.y).sum())


def choose_floor(path):
    challenge = load_challenge(DataOptions(path, label="target", accuracy="100%"))
    folds, rows = split(challenge.train, challenge.folds), len(challenge.train)
    errors = sum(errors_of(MLPClassifier(random_state=0), *fold) for fold in folds)
    return f"{100 * (rows - errors) // rows}%"


def peer_model(trial, seed):
    """The peer may also use no hidden layer, and tries that and the default network first."""
    depth = trial.suggest_int("depth", 0, 2)
    alpha = trial.suggest_float("alpha", 1e-4, 10, log=True)
    if not depth:
        return LogisticRegression(C=1 / alpha, max_iter=500), 0
    layers = [trial.suggest_int(f"width{i}", 1, 200, log=True) for i in range(depth)]
    activation = trial.suggest_categorical("activation", ["relu", "tanh"])
    rate = trial.suggest_float("rate", 1e-3, 3e-2, log=True)
    options = {"alpha": alpha, "learning_rate_init": rate, "random_state": seed}
    return MLPClassifier(layers, activation, **options), sum(layers)


def run_peer(challenge, seconds, seed):
    """Its smallest passing network's neurons, validation errors and held-out errors, or None."""
    folds = split(challenge.train, challenge.folds)
    allowed = challenge.rules.allowed_errors(len(challenge.train))
    deadline = time.monotonic() + seconds

    def objective(trial):
        (model, neurons), errors = peer_model(trial, seed), 0
        for done, fold in enumerate(folds, 1):
            errors += errors_of(model, *fold)
            if time.monotonic() > deadline:
                raise optuna.TrialPruned
            if errors > allowed:
                return 1000 + errors * len(folds) / done
        trial.set_user_attr("errors", errors)
        return penalised(neurons, errors)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({"depth": 0, "alpha": 1.0})
    default = {"width0": 100, "activation": "relu", "alpha": 1e-4, "rate": 1e-3}
    study.enqueue_trial({"depth": 1} | default)
    study.optimize(objective, timeout=seconds)
    if not any(trial.user_attrs for trial in study.trials):
        return None
    model, neurons = peer_model(optuna.trial.FixedTrial(study.best_params), seed)
    held_out = errors_of(model, challenge.train, challenge.test)
    return neurons, study.best_trial.user_attrs["errors"], held_out


def compare(name, folder, seconds, seed, floor):
    x, y = TABLES[name]()
    path, fewest = folder / f"{name}.csv", [sys.executable, "-m", "studies.cli"]
    pd.DataFrame(x).add_prefix("x").assign(target=y).to_csv(path, index=False)
    floor, db = floor or choose_floor(path), f"--db={folder / name}.db"
    challenge = load_challenge(DataOptions(path, label="target", accuracy=floor))
    data = [f"--train={path}", "--label=target", f"--accuracy={floor}"]
    budget = ["--workers=1", f"--minutes={seconds / 60}", f"--seed={seed}"]
    command = [*fewest, "search", db, *data, *budget]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as search:
        peer = run_peer(challenge, seconds, seed)
    if search.returncode:
        sys.exit("The search failed.")
    board = json.loads(subprocess.check_output([*fewest, "leaderboard", db, "--json"]))
    keys = "hidden_neurons", "validation_errors", "test_errors"
    ours = [board[0][key] for key in keys] if board else None
    for side, result in (("Fewest", ours), ("Optuna + MLPClassifier", peer)):
        print(f"| {name} | {floor} | {side} | {describe(result, challenge)} |", flush=True)


def describe(result, challenge):
    if result is None:
        return "none passed | | |"
    neurons, validation, test = result
    low, high = accuracy_interval(test, len(challenge.test))
    return (
        f"{neurons} | {1 - validation / len(challenge.train):.1%} | "
        f"{1 - test / len(challenge.test):.1%} ({low:.1%} to {high:.1%}) | "
        f"{'yes' if high >= challenge.rules.floor else 'no'}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--floor", help="in place of each table's own")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # MLPClassifier warns whenever it uses all its epochs.
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    heads = "Table", "Floor", "Search", "Hidden neurons", "Cross-validated", "Held out (95%)"
    print("|", " | ".join(heads), "| Reaches the floor |\n" + "|---" * 7 + "|")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for name in arguments.tables:
            compare(name, Path(folder), arguments.seconds, arguments.seed, arguments.floor)


if __name__ == "__main__":
    main()
