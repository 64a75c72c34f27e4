"""The smallest audited networks found so far. Each file is the `weights.npz` of an export."""

from dataclasses import replace
from importlib.resources import files
from typing import Any

from objectives.errors import FewestError
from studies.export.submission import Submission

GOALS = {
    "strict": "trained on the training rows as written",
    "perfect": "strict, with no error on any hand",
    "layered": "strict, with no shortcut",
    "augmented": "also trained on card orders and suit relabellings",
    "relu": "augmented, with ReLU neurons only",
}
_LEFT_OUT = (
    "Every record left out, and was judged on, UCI's first 100,000 test rows. It may have trained "
    "on some of the other 900,000: its model.py, given the whole test file, leaves those out too."
)


def load_record(name: str) -> Submission:
    if name not in GOALS:
        raise FewestError(f"There is no record {name!r}. Choose from {', '.join(GOALS)}.")
    record = Submission.from_bytes((files(__name__) / f"{name}.npz").read_bytes())
    return replace(record, notes=[*record.notes, _LEFT_OUT])


def list_records() -> list[dict[str, Any]]:
    """What `fewest records --json` prints."""
    return [_summary(name, load_record(name)) for name in GOALS]


def _summary(name: str, record: Submission) -> dict[str, Any]:
    network = record.network
    return {
        "name": name,
        "goal": GOALS[name],
        "track": record.recipe.track,
        "hidden_neurons": network.hidden_neurons,
        "total_neurons": network.total_neurons,
        "layers": network.layers,
        "activations": list(network.activations),
        "shortcut": network.shortcut is not None,
        "parameters": network.parameters,
        "epochs": record.epochs,
        "trained_rows": record.trained_rows,
        "train_errors": record.train_errors,
        "test_errors": record.test_errors,
        "test_rows": len(record.spec.test),
        "deck_errors": record.deck_errors,
        "command": record.command,
        "versions": record.versions,
        "notes": record.notes,
    }
