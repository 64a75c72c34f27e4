"""What a trial is given. Imports neither TensorFlow nor Optuna."""

from dataclasses import dataclass, field
from typing import Any

from objectives.activations import ACTIVATIONS
from objectives.challenge import Challenge
from objectives.spec import Track
from search.events import Candidate

SPACE_VERSION = 3  # A study of a later version cannot be resumed.


class Archive:
    """The networks that a study has stored so far. This one stands for a study with none."""

    def passing(self, top: int) -> list[Candidate]:
        """Best first. One that has failed its audit no longer passes."""
        return []

    def near_misses(self, top: int) -> list[Candidate]:
        """Failing networks smaller than any that passes, the fewest errors away first."""
        return []

    def curve(self) -> dict[int, int]:
        """The fewest ranking errors at each cost."""
        return {}


@dataclass(frozen=True)
class Parent:
    """The network that `--from` names."""

    candidate: Candidate
    # False if it was trained on rows that this study may not use. Then only its wiring may be.
    inherit_weights: bool


@dataclass(frozen=True)
class Problem:
    """A study's challenge and search space, and where this run's trials begin."""

    challenge: Challenge
    track: Track = "strict"
    activations: tuple[str, ...] = tuple(ACTIVATIONS)
    shortcuts: bool = False
    start: tuple[int, ...] | None = None
    parent: Parent | None = None
    archive: Archive = field(default_factory=Archive)

    @property
    def space(self) -> dict[str, Any]:
        """What must stay the same for a study to resume."""
        activations = sorted(self.activations)
        return {"version": SPACE_VERSION, "activations": activations, "shortcuts": self.shortcuts}
