"""All that reproduces a network."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """A start, its training settings and a seed. Shrinking follows from these and the rows."""

    seed: int
    layers: tuple[int, ...]  # The start's hidden widths.
    activations: tuple[str, ...]
    # A tied first layer, as (orbit, field that it reads). Empty for a plain one.
    templates: tuple[tuple[str, str], ...] = ()
    track: str = "strict"
    optimiser: str = "adam"
    rate: float = 1e-2
    decay: float = 0.0
    batch: int = 512
    start_epochs: int = 500
    retrain_epochs: int = 200
    # What the search did to the start to reach one network, as (epoch, description).
    removals: tuple[tuple[int, str], ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recipe":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{name: frozen(value) for name, value in fields.items()})
