"""What training reports as it goes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """A point of the learning curve, reported about ten times a second."""

    epoch: int
    layers: tuple[int, ...]
    loss: float
