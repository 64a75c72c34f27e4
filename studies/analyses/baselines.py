"""What the search is up against: a course's four networks, and two decision trees."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.challenge import Challenge, Rows
from objectives.errors import FewestError
from objectives.loading import domain_of, load_challenge
from objectives.options import DataOptions
from objectives.scorecard import Scorecard
from objectives.scoring import count_errors
from studies.storage import Database, choose_study, list_studies
from studies.storage.location import Place, locate

Result = dict[str, Any]
Report = Callable[[str], None]
_CURVE_ROWS = 5_000  # Scoring a million test rows after each epoch would take most of the time.


@dataclass(frozen=True)
class Published:
    """A course's network. Training ends early once its training accuracy reaches `stop_at`."""

    layers: tuple[int, ...]
    epochs: int
    stop_at: float
    train: float | None
    test: float


def poker_features(hands: Array) -> Array:
    """The two largest groups of a rank, whether suits match, and where the ranks lie."""
    suits, ranks = hands[:, 0::2], np.sort(hands[:, 1::2])
    groups = np.sort((ranks[:, :, None] == np.arange(1, 14)).sum(axis=1, dtype=np.int8))
    ace_high = np.where(ranks == 1, 14, ranks)
    span = np.minimum(np.ptp(ranks, axis=1), np.ptp(ace_high, axis=1))
    return np.column_stack([groups[:, -2:], np.ptp(suits, axis=1) == 0, span, ace_high.min(axis=1)])


NETWORKS = {
    "model1": Published((16,), 300, 1.0, 0.581, 0.576),
    "model2": Published((50, 50), 200, 0.99, None, 0.973),
    "model3": Published((200, 400, 200), 100, 0.996, None, 0.987),
    "model4": Published((400, 800, 400), 200, 0.996, 0.998, 0.996),
}
TREES = ("tree", "tree-features")


def choose_baselines(only: Sequence[str]) -> list[str]:
    """The named baselines, or all of them. `tree` stands for both trees."""
    names = [*NETWORKS, *TREES]
    if unknown := [name for name in only if name not in names]:
        raise FewestError(f"There is no baseline {unknown[0]!r}. Choose from {', '.join(names)}.")
    return [name for name in names if not only or {name, name.partition("-")[0]} & set(only)]


def choose_challenge(data: DataOptions, db: Place, study: str | None) -> Challenge:
    """The data given, or else the study's, or else the built-in deal."""
    if data.given and study:
        raise FewestError("A study brings its own rows: drop --study, or the data options.")
    place = locate(db)[0]
    if data.given or (isinstance(place, Path) and not place.exists() and not study):
        return load_challenge(data)
    with Database(db, create=not study) as database:
        if not (study or list_studies(database)):
            return load_challenge(data)
        chosen = choose_study(database, study)
        if not domain_of(chosen.spec).has_cards:
            raise FewestError(
                f"The baselines are for poker, and study {chosen.name!r} is of your own table. "
                "Choose another with --study, or give --train and --test."
            )
        return chosen.challenge()


def run_baseline(name: str, challenge: Challenge, seed: int, report: Report) -> Result:
    """Train and score one baseline. `seconds` covers its training, and not its final scoring."""
    report(f"{name}: starting")
    train = _network if name in NETWORKS else _tree
    predict, facts = train(name, challenge, seed, report)
    report(f"{name}: scoring {len(challenge.test):,} test rows")
    unknown = ("layers", "hidden_neurons", "epochs", "published_train", "published_test")
    result: Result = {"name": name, "seed": seed, "curve": [], "notes": list(challenge.notes)}
    result |= dict.fromkeys(unknown) | facts
    for part, rows in (("train", challenge.train), ("test", challenge.test)):
        errors = int((predict(rows.x) != rows.y).sum())
        result |= {f"{part}_errors": errors, f"{part}_accuracy": 1 - errors / len(rows)}
    checks = Scorecard.of(
        challenge, SimpleNamespace(**result | {"layers": result["layers"] or []})
    ).checks
    result["breaks"] += [
        f"{check.rule.lower()}: {check.measured} ({check.limit})"
        for check in checks
        if check.passed is False
    ]
    return result


def _network(
    name: str, challenge: Challenge, seed: int, report: Report
) -> tuple[Callable[[Array], Array], Result]:
    from search.baselines import train_plainly

    course, started, curve = NETWORKS[name], time.monotonic(), []
    sample = Rows(challenge.test.x[:_CURVE_ROWS], challenge.test.y[:_CURVE_ROWS])
    networks = train_plainly(challenge.train, course.layers, len(challenge.classes), seed)
    for epoch, network in enumerate(networks, 1):
        train, test = (1 - count_errors(network, r) / len(r) for r in (challenge.train, sample))
        curve.append([epoch, train, test])
        report(f"{name}: epoch {epoch} of {course.epochs}, training accuracy {train:.1%}")
        if epoch == course.epochs or train >= course.stop_at:
            break
    return network.predict, {
        "layers": network.layers,
        "hidden_neurons": network.hidden_neurons,
        "epochs": epoch,
        "published_train": course.train,
        "published_test": course.test,
        "curve": curve,
        "seconds": time.monotonic() - started,
        "breaks": [],
    }


def _tree(
    name: str, challenge: Challenge, seed: int, _: Report
) -> tuple[Callable[[Array], Array], Result]:
    from sklearn.tree import DecisionTreeClassifier

    started, raw = time.monotonic(), name == "tree"
    inputs: Callable[[Array], Array] = np.asarray if raw else poker_features
    tree = DecisionTreeClassifier(random_state=seed % 2**32)
    tree.fit(inputs(challenge.train.x), challenge.train.y)
    why = "not a neural network" + ("" if raw else ", and given engineered poker features")
    facts = {"seconds": time.monotonic() - started, "breaks": [f"outside the rules: {why}"]}
    return lambda x: tree.predict(inputs(x)), facts


def plot_curves(results: Sequence[Result], path: Path) -> None:
    """Each network's accuracy by epoch, and each tree's as a level line."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, result in enumerate(results):
        style = {"color": f"C{index}", "label": result["name"]}
        if result["curve"]:
            epochs, train, test = zip(*result["curve"], strict=True)
            axes.plot(epochs, test, **style)
            axes.plot(epochs, train, color=f"C{index}", linestyle="--", linewidth=0.8)
        else:
            axes.axhline(result["test_accuracy"], linestyle=":", **style)
    axes.set(xlabel="Epoch", ylabel="Accuracy", title="Test rows, and training rows (dashed)")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)
