"""The smallest audited networks found so far. Each file is the `weights.npz` of an export."""

from dataclasses import replace
from importlib.resources import files
from typing import Any

from objectives.errors import FewestError
from studies.export.submission import Submission

GOALS = {
    "strict": "trained on the training rows as written",
    "perfect": "strict, with no error on any hand",
    "augmented": "also trained on card orders and suit relabellings",
    "relu": "augmented, with ReLU neurons only",
}
_JUDGED = "The records were judged on UCI's first 100,000 test rows, and on the whole deck."
_CAVEATS = {
    "strict": [_JUDGED, "A strict record trained on UCI's training file alone."],
    "augmented": [
        _JUDGED,
        "An augmented record left out only those 100,000 test rows, so it may have trained on "
        "some of UCI's other 900,000. To leave out all, search with --uci --track augmented.",
    ],
}


def load_record(name: str) -> Submission:
    if name not in GOALS:
        raise FewestError(f"There is no record {name!r}. Choose from {', '.join(GOALS)}.")
    record = Submission.from_bytes((files(__name__) / f"{name}.npz").read_bytes())
    return replace(record, notes=[*record.notes, *_CAVEATS[record.recipe.track]])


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
        "parameters": network.parameters,
        "epochs": record.epochs,
        "train_errors": record.train_errors,
        "test_errors": record.test_errors,
        "test_rows": len(record.spec.test),
        "deck_errors": record.deck_errors,
        "command": record.command,
        "versions": record.versions,
        "notes": record.notes,
    }
