"""What a trial reports. Imports neither TensorFlow nor Optuna."""

import math
from dataclasses import dataclass, replace
from typing import Any

from objectives.challenge import Challenge
from objectives.network import Network
from objectives.scorecard import Scorecard
from objectives.scoring import count_errors
from search.method.progress import Progress
from search.method.recipe import Recipe


@dataclass(frozen=True)
class Candidate:
    """A judged network. `epochs` covers its whole history, and `recipe.moves` its path."""

    network: Network
    recipe: Recipe
    epochs: int
    passed: bool
    train_errors: int
    test_errors: int | None = None  # None for a table, whose held-out rows score only a leader.
    validation_errors: int | None = None  # Summed over a table's folds.
    diverged: bool = False
    trained_rows: int | None = None
    recalls: list[float | None] | None = None  # Cross-validated, for each class that has rows.

    @property
    def layers(self) -> list[int]:
        return self.network.layers

    @classmethod
    def of(
        cls, network: Network, recipe: Recipe, epochs: int, challenge: Challenge, **unseen: Any
    ) -> "Candidate":
        """Judge a network, given its errors on the split that steers the search."""
        errors = count_errors(network, challenge.train)
        scored = cls(network, recipe, epochs, False, errors, diverged=not network.finite, **unseen)
        passed = Scorecard.of(challenge, scored).passed
        return replace(scored, passed=passed, trained_rows=len(challenge.trainable))


@dataclass(frozen=True)
class FoldScores:
    """The accuracy of each fold that was scored at one size, in the study's cost."""

    size: int
    accuracies: list[float]


@dataclass(frozen=True)
class Miss:
    """The fewest errors by which a trial's networks missed, and why none passed."""

    reason: str | None  # None if one did pass, and it is a smaller one that missed.
    errors: float = math.inf


Event = Recipe | Progress | FoldScores | Candidate
