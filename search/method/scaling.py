"""Between raw columns, which a network takes, and the scaled ones that a model trains on."""

from dataclasses import dataclass

import numpy as np

from objectives.arrays import Array
from objectives.network import Network
from objectives.symmetry import Symmetry
from search.method.model import Model, Shortcut
from search.method.tying import make_orbit, make_shortcut
from search.method.wiring import groups_of, shortcut_of, templates_of

FAR = 5  # A cell this many times the usual range beyond that range is trained on as if it were not.


@dataclass(frozen=True)
class Scaling:
    centre: Array
    spread: Array
    bounds: Array | None = None  # The least and most that training sees, if any cell is far out.

    @classmethod
    def of(cls, x: Array, symmetry: Symmetry | None) -> "Scaling":
        bounds = _bounds(x, symmetry)
        x = x if bounds is None else np.clip(x, *bounds)
        centre, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
        if symmetry:  # Items share a scale, or tied weights would not stay equal.
            fields = x[:, : symmetry.columns].reshape(-1, len(symmetry.fields))
            centre[: symmetry.columns] = np.tile(fields.mean(axis=0, dtype=float), symmetry.items)
            spread[: symmetry.columns] = np.tile(fields.std(axis=0, dtype=float), symmetry.items)
        spread = spread.astype(np.float32)
        return cls(centre.astype(np.float32), np.where(spread > 0, spread, np.float32(1)), bounds)

    def inputs(self, x: Array) -> Array:
        """Scaled rows, as (features, rows)."""
        inputs = x.T.astype(np.float32, order="C")
        if self.bounds is not None:
            np.clip(inputs, *self.bounds[:, :, None], out=inputs)
        inputs -= self.centre[:, None]
        return np.divide(inputs, self.spread[:, None], out=inputs)

    def network(self, model: Model) -> Network:
        """Fold the scaling into the weights that read the inputs."""
        weights = [matrix[:, :-1].astype(float) for matrix in model.weights]
        biases = [matrix[:, -1].astype(float) for matrix in model.weights]
        weights[0] /= self.spread
        biases[0] -= self._at_centre(weights[0])
        shortcut = None
        if model.shortcut:
            shortcut = model.shortcut.weights.astype(float) / self.spread
            biases[-1] -= self._at_centre(shortcut)
        return Network(
            tuple(weight.T.astype(np.float32, order="C") for weight in weights),
            tuple(bias.astype(np.float32) for bias in biases),
            model.runs,
            None if shortcut is None else shortcut.T.astype(np.float32, order="C"),
        )

    def model(self, network: Network, symmetry: Symmetry | None) -> Model:
        """A stored network, ready for more training, with the ties that its weights obey."""
        columns = len(self.centre)
        weights = [weight.T.astype(float) for weight in network.weights]
        biases = [bias.astype(float) for bias in network.biases]
        biases[0] += self._at_centre(weights[0])
        weights[0] *= self.spread
        shortcut = None
        if network.shortcut is not None:
            biases[-1] += self._at_centre(network.shortcut.T.astype(float))
            ties = make_shortcut(shortcut_of(network, symmetry), columns, symmetry)
            shortcut = Shortcut(network.shortcut.T * self.spread, ties)
        templates = templates_of(network, symmetry)
        orbits = tuple(make_orbit(each.kind, each.reads, columns, symmetry) for each in templates)
        matrices = (np.column_stack(layer) for layer in zip(weights, biases, strict=True))
        blocks = groups_of(network, [len(orbit) for orbit in orbits])
        return Model(tuple(each.astype(np.float32) for each in matrices), blocks, orbits, shortcut)

    def _at_centre(self, weights: Array) -> Array:
        return np.asarray(np.sort(weights * self.centre).sum(axis=1))  # Sorted: ties stay exact.


def _bounds(x: Array, symmetry: Symmetry | None) -> Array | None:
    """One wild cell would otherwise set its column's scale, and flatten all the rest."""
    ordered = np.sort(x[:: 1 + len(x) // 2048].astype(np.float32), axis=0)
    trimmed = min(1 + len(ordered) // 100, (len(ordered) - 1) // 2)
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    reach = np.where(high > low, FAR * (high - low), np.inf)
    bounds = np.array([low - reach, high + reach], np.float32)
    if symmetry:
        own = bounds[:, : symmetry.columns].reshape(2, symmetry.items, -1)
        bounds[:, : symmetry.columns] = np.tile([own[0].min(0), own[1].max(0)], symmetry.items)
    return (
        bounds if (x.min(axis=0) < bounds[0]).any() or (x.max(axis=0) > bounds[1]).any() else None
    )
