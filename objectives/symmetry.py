"""What is known of a challenge's columns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Symmetry:
    """The columns describe `items` interchangeable things, each by the same `fields` in turn.

    The `relabelled` field holds the arbitrary names 1 to `names`, which can be swapped freely.
    """

    items: int
    fields: tuple[str, ...]
    relabelled: int
    names: int
