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
    rate: float = 1e-2
    decay: float = 0.0
    sparsity: float = 0.0  # A steady pull of every weight towards zero, as L1 gives.
    noise: float = 0.0  # The spread of Gaussian noise added to the scaled inputs.
    batch: int = 512
    block: int = 0  # How many weights are whitened together. 0 is plain Adam.
    boost: float = 0.0  # How much longer whitened steps are in flat directions.
    balance: float = 0.35  # Rows are drawn by (class size) ** -balance,
    focus: float = 0.4  # and this share of them by the root of their running loss.
    start_epochs: int = 500
    retrain_epochs: int = 200
    tries: int = 2  # Removals to try before the model counts as stuck.
    loosenings: int = 0  # Items that a stuck model may untie,
    regrows: int = 0  # and how often it may then regrow without reaching a new smallest size.
    # What the search did to the start to reach one network, as (epoch, description).
    removals: tuple[tuple[int, str], ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recipe":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{name: frozen(value) for name, value in fields.items()})
