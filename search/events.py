"""What a trial is given, and what it reports. Imports neither TensorFlow nor Optuna."""

import math
from dataclasses import dataclass, replace
from typing import Any

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from objectives.network import Network
from objectives.scorecard import Scorecard
from objectives.scoring import count_errors
from objectives.spec import Track
from search.method.recipe import Recipe

SPACE_VERSION = 1  # Raise it with any change to a space's parameters.


@dataclass(frozen=True)
class Problem:
    """A study's challenge and search space."""

    challenge: Challenge
    track: Track = "strict"
    activations: tuple[str, ...] = tuple(ACTIVATIONS)

    @property
    def space(self) -> dict[str, Any]:
        """What must stay the same for a study to resume."""
        return {"version": SPACE_VERSION, "activations": sorted(self.activations)}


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
        return replace(scored, passed=Scorecard.of(challenge, scored).passed)


@dataclass(frozen=True)
class Miss:
    """Why no network of a trial passed, and the fewest errors that one made."""

    reason: str
    errors: float = math.inf
