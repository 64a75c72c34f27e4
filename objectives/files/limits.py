"""The largest inputs that are accepted."""

from objectives.errors import FewestError

BYTES = 2_000_000_000  # After unpacking.
LINES = 20_000_000
COLUMNS = 10_000
CLASSES = 1_000
VALUES = 200_000_000  # Rows times inputs: a study keeps them in one database cell, of 1 GB at most.
MAGNITUDE = 1e30  # Leaves room for sums in float32.


def check(source: str, count: int, limit: int, things: str, advice: str = "") -> None:
    if count > limit:
        raise FewestError(f"{source} is past the limit of {limit:,} {things}. {advice}".strip())
