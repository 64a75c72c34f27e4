"""All that reproduces a network."""

from dataclasses import dataclass
from typing import Any

from search.method.tying import Template


@dataclass(frozen=True)
class Move:
    """A change to a model that was kept, with the hidden widths before and after it."""

    epoch: int
    kind: str
    before: tuple[int, ...]
    after: tuple[int, ...]

    def __str__(self) -> str:
        before, after = ("-".join(map(str, layers)) for layers in (self.before, self.after))
        return f"{self.kind} {before} to {after}"

    @classmethod
    def from_format_1(cls, epoch: int, text: str) -> "Move":
        kind, before, _, after = text.split(" ")
        shapes = (tuple(map(int, filter(None, shape.split("-")))) for shape in (before, after))
        return cls(epoch, kind, *shapes)


@dataclass(frozen=True)
class Recipe:
    """A start, its training settings and a seed. Shrinking follows from these and the rows."""

    seed: int
    layers: tuple[int, ...]  # The start's hidden widths. (0,) grows from nothing.
    activations: tuple[str, ...]
    templates: tuple[Template, ...] = ()  # A tied first layer. Empty for a plain one.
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
    further_epochs: int = 0  # The first training of a stored network that is continued.
    tries: int = 2  # Removals to try before the model counts as stuck.
    skips: int = 0  # The cheapest removals to pass over at first: an earlier trial has tried them.
    loosenings: int = 0  # Items that a stuck model may untie,
    regrows: int = 0  # and how often it may then regrow without reaching a new smallest size.
    shortcut: str = ""  # What the output layer also reads: one field, "all" the inputs, or nothing.
    palette: tuple[str, ...] = ()  # The activations that growing may bring in.
    grows: int = 0  # Fruitless moves after which a model that does not fit is given up,
    ceiling: int = 0  # and the most hidden neurons to which it may grow.
    tighten: bool = False  # Whether each class's region is drawn in around its training rows.
    keeps_misses: bool = False  # Whether a smaller network that nearly fits is reported last.
    # With rungs, the model takes each of these costs in turn, whether or not it fits there.
    rungs: tuple[int, ...] = ()
    starts: int = 1  # Of so many random starts, the one with the least loss goes on.
    swaps: int = 0  # At the last rung, so many neurons are offered a replacement,
    polish_epochs: int = 0  # and then the model trains for so long.
    leniency: float = 0.0  # By then a row weighs its class's probability to this power,
    cooling: float = 0.0  # and this share of the noise has faded.
    margin: float = 1.0  # Standard errors by which training recall must clear its floor.
    drift: float = 0.0  # Further noise, in multiples of each input's drift along the file.
    room: int = 0  # The width to compile for, so that smaller networks share one loop.
    pool: int = 0  # Batches drawn at a time. 0 is about an epoch's worth.
    moves: tuple[Move, ...] = ()  # What the search did to the start to reach one network.

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "moves"}

    def to_json(self) -> dict[str, Any]:
        return self.settings | {"removals": [(move.epoch, str(move)) for move in self.moves]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recipe":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        settings = {name: frozen(value) for name, value in fields.items()}
        moves = tuple(Move.from_format_1(*each) for each in settings.pop("removals", ()))
        settings["templates"] = tuple(Template(*each) for each in settings.get("templates", ()))
        return cls(**settings, moves=moves)
