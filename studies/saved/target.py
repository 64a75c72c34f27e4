"""What a path given to `verify` or `predict` holds: an export, or a bare Keras model."""

from pathlib import Path

from objectives.errors import FewestError
from studies.export.folder import unchanged
from studies.export.submission import KERAS, WEIGHTS, Submission


def find(path: Path) -> tuple[Path, Submission | None]:
    """The Keras file that a path means, and the submission that it belongs to, if any."""
    if not path.exists():
        raise FewestError(f"{path} does not exist. Give an export's folder or a .keras file.")
    if path.suffix == ".npz" and not path.is_dir():
        return path.with_name(KERAS), Submission.load(path)
    model = path / KERAS if path.is_dir() else path
    weights = model.with_name(WEIGHTS)
    if path.is_dir() and not (model.exists() or weights.exists()):
        raise FewestError(f"{path} holds no {KERAS}. Give an export's folder or a .keras file.")
    ours = weights.exists() and (path.is_dir() or is_as_exported(model))
    return model, Submission.load(weights) if ours else None


def is_as_exported(model: Path) -> bool:
    """Whether this model and the weights beside it are the pair that an export wrote."""
    return model.name == KERAS and len(unchanged(model.parent, [KERAS, WEIGHTS])) == 2
