"""What a trial is given, and what it reports. Imports neither TensorFlow nor Optuna."""

from dataclasses import dataclass

from objectives.challenge import Challenge, Track
from objectives.network import ACTIVATIONS, Network
from search.recipe import Recipe


@dataclass(frozen=True)
class Problem:
    """A study's challenge and search space."""

    challenge: Challenge
    track: Track = "strict"
    activations: tuple[str, ...] = tuple(ACTIVATIONS)


@dataclass(frozen=True)
class Progress:
    """A point of the learning curve, reported about ten times a second."""

    epoch: int
    layers: tuple[int, ...]
    loss: float


@dataclass(frozen=True)
class Candidate:
    """A judged network. `epochs` covers its whole history, and `recipe.removals` its path."""

    network: Network
    recipe: Recipe
    epochs: int
    passed: bool
    train_errors: int
    test_errors: int | None  # None for a table, whose held-out rows score only a leader.
    validation_errors: int | None = None  # Summed over a table's folds.
    diverged: bool = False
