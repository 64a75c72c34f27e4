"""What is known of a challenge's columns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Symmetry:
    """The first columns describe `items` interchangeable things, each by the same `fields` in turn.

    Any further columns belong to no item. A `relabelled` field holds the arbitrary names 1 to
    `names`, which can be swapped freely.
    """

    items: int
    fields: tuple[str, ...]
    relabelled: int | None = None
    names: int = 0

    @property
    def columns(self) -> int:
        """How many columns belong to the items."""
        return self.items * len(self.fields)
