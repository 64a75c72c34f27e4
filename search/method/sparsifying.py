"""Moves for the costs other than neurons: fewer weights, and fewer input columns.

Both are Optimal Brain Surgeon. The loss is taken to be quadratic, whatever adds least to it is
removed, and the weights that stay are corrected to make up for it.
"""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from objectives.costs import column_of_each_input
from objectives.network import activate
from objectives.spec import Spec
from search.method.model import Model
from search.method.packing import Packing

_TEMPERATURE = 2.0  # Removals are not small, so rows that are now sure have to count too.
_DAMPING = 0.03
_ROWS = 2048
_BLOCK = 384  # How many weights are corrected together,
_CELLS = 1 << 19  # unless all the blocks' matrices would then hold more numbers than this.


def with_cost(model: Model, x: Array, most: int, spec: Spec) -> Model:
    """A model that costs at most `most`, where the spec counts weights or inputs."""
    if spec.rules.cost == "inputs":
        return with_fewer_inputs(model, x, most, column_of_each_input(spec))
    return with_fewer_weights(model, x, most)


def with_fewer_weights(model: Model, x: Array, most: int) -> Model:
    """A model of at most `most` non-zero weights, given scaled rows as (features, rows)."""
    packing = Packing(replace(model, sparse=True))
    values = packing.pack(packing.index.max() + 1).astype(float)
    slopes, uses = _slopes_by_value(packing, *_sensitivities(model, x))
    free = np.setdiff1d(packing.index, 0)
    blocks = np.array_split(free, -(-len(free) // np.clip(_CELLS // len(free), 32, _BLOCK)))
    inverses = [_inverse_curvature(slopes[block]) for block in blocks]
    places = {value: (b, i) for b, block in enumerate(blocks) for i, value in enumerate(block)}
    damage, left = np.full(len(values), np.inf), uses.sum()

    def appraise(block: Array, inverse: Array) -> None:
        kept = uses[block] > 0  # Biases stay.
        damage[block[kept]] = values[block[kept]] ** 2 / (inverse.diagonal() * uses[block])[kept]

    for block, inverse in zip(blocks, inverses, strict=True):
        appraise(block, inverse)
    while left > most:
        gone = damage.argmin()
        number, place = places[gone]
        block, inverse = blocks[number], inverses[number]
        shares = inverse[place] / inverse[place, place]
        values[block] -= values[gone] * shares
        inverse -= np.outer(inverse[place], shares)
        left -= uses[gone]
        inverse[place] = inverse[:, place] = values[gone] = uses[gone] = 0
        damage[gone] = np.inf
        appraise(block, inverse)
    return _without_dead_neurons(packing.unpack(values.astype(np.float32)), x)


def with_more_weights(model: Model, x: Array, y: Array, count: int) -> Model:
    """Bring back, at nearly zero, the removed weights on which the rows pull most steadily."""
    packing, seen = Packing(replace(model, sparse=False)), model.signals(x)
    values, error = packing.pack(packing.index.max() + 1), _chances(seen[-1])
    error[y, np.arange(len(y))] -= 1
    slopes, uses = _slopes_by_value(packing, seen, _backward(model, seen, error))
    pulls = slopes.sum(axis=1) / (np.linalg.norm(slopes, axis=1) + 1e-9)
    removed = np.flatnonzero((values == 0) & (uses > 0))
    back = removed[np.argsort(-np.abs(pulls[removed]), kind="stable")[:count]]
    values[back] = -1e-4 * np.sign(pulls[back])
    return replace(packing.unpack(values), sparse=True)


def with_fewer_inputs(model: Model, x: Array, most: int, columns: Array) -> Model:
    """A model that reads at most `most` columns. `columns` numbers the column of each input.

    A column's weights pass to those columns that best predict it.
    """
    first, shortcut = model.weights[0], model.shortcut
    weights = np.vstack(
        [first, *([np.pad(shortcut.weights, [(0, 0), (0, 1)])] if shortcut else [])]
    )
    seen, slopes = _sensitivities(model, x)
    slope = np.vstack([slopes[0], *([slopes[-1]] if shortcut else [])])
    read, stakes = np.append(weights[:, :-1].any(axis=0), True), slope @ slope.T
    inverse = np.zeros((len(read), len(read)))
    inverse[np.ix_(read, read)] = _inverse_curvature(_with_ones(seen[0])[read])
    units = [np.flatnonzero(read[:-1] & unit) for unit in _inseparable(model, columns)]
    units = [unit for unit in units if len(unit)]

    def shares(unit: Array) -> Array:
        return np.linalg.solve(inverse[np.ix_(unit, unit)], weights[:, unit].T).T

    def damage(unit: Array) -> float:
        return float((stakes @ weights[:, unit] * shares(unit)).sum() / len(set(columns[unit])))

    while len(set(columns[read[:-1]])) > most:
        unit = units.pop(int(np.argmin([damage(unit) for unit in units])))
        weights = weights - shares(unit) @ inverse[unit]
        inverse -= inverse[:, unit] @ np.linalg.solve(inverse[np.ix_(unit, unit)], inverse[unit])
        read[unit] = False
    first, direct = np.split((weights * read).astype(np.float32), [len(first)])
    matrices = [first, *(matrix.copy() for matrix in model.weights[1:])]
    if shortcut:
        matrices[-1][:, -1] += direct[:, -1]
        shortcut = replace(shortcut, weights=direct[:, :-1])
    packing = Packing(replace(model, weights=tuple(matrices), shortcut=shortcut, sparse=True))
    return packing.unpack(packing.pack(packing.index.max() + 1))  # Tied weights agree again.


def _inseparable(model: Model, columns: Array) -> list[Array]:
    """Masks of inputs that can only go together: one column's, or those that share a weight."""
    labels = columns.copy()
    for ties in (*model.orbits, *([model.shortcut.ties[None]] if model.shortcut else [])):
        marks = np.abs(ties[:, : len(columns)])
        for mark in np.flatnonzero(np.bincount(marks.ravel())[1:] > 1) + 1:
            joined = labels[(marks == mark).any(axis=0)]
            labels[np.isin(labels, joined)] = joined[0]
    return [labels == label for label in np.unique(labels)]


def _with_ones(signals: Array) -> Array:
    return np.vstack([signals, np.ones_like(signals[:1])])


def _chances(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def _sensitivities(model: Model, x: Array) -> tuple[list[Array], list[Array]]:
    """The signals of the least certain rows, and the slopes of their two best classes' gap.

    Products of these slopes are the loss's curvature.
    """
    seen = model.signals(x)
    best = _chances(seen[-1] / _TEMPERATURE).max(axis=0)
    doubt = np.sqrt(best * (1 - best)) + 1e-3
    rows = np.argsort(-doubt, kind="stable")[:_ROWS]
    seen = [signal[:, rows] for signal in seen]
    second, first = np.argsort(seen[-1], axis=0)[-2:]
    classes = np.eye(len(seen[-1]), dtype=np.float32)
    return seen, _backward(model, seen, (classes[:, first] - classes[:, second]) * doubt[rows])


def _backward(model: Model, seen: list[Array], by_logits: Array) -> list[Array]:
    """Slopes by each layer's weighted sums, given those by the logits."""
    slopes, step = [by_logits], np.float32(0.01)
    for layer in reversed(range(len(model.layers))):
        matrix, after = model.weights[layer : layer + 2]
        z = matrix[:, :-1] @ seen[layer] + matrix[:, -1:]
        above, below = (activate(np, model.runs[layer], z + each) for each in (step, -step))
        slopes.insert(0, after[:, :-1].T @ slopes[0] * (above - below) / (2 * step))
    return slopes


def _slopes_by_value(
    packing: Packing, seen: list[Array], slopes: list[Array]
) -> tuple[Array, Array]:
    """For each learned value, each row's slope, and how many weights it stands for."""
    size = packing.index.max() + 1
    parts = [(packing.ties[n], slope, seen[n]) for n, slope in enumerate(slopes)]
    parts += [(packing.ties[-1], slopes[-1], seen[0])] if packing.model.shortcut else []
    found, uses = np.zeros((size, seen[0].shape[1]), np.float32), np.zeros(size, int)
    for ties, slope, signals in parts:
        with_bias = _with_ones(signals)
        for neuron, source in np.argwhere(ties):
            mark = ties[neuron, source]
            found[abs(mark)] += with_bias[source] * (slope[neuron] if mark > 0 else -slope[neuron])
            uses[abs(mark)] += source < len(signals)
    return found, uses


def _inverse_curvature(slopes: Array) -> Array:
    curvature = (slopes @ slopes.T).astype(float)
    damping = _DAMPING * (curvature.diagonal() + 0.01 * curvature.diagonal().mean()) + 1e-12
    return np.asarray(np.linalg.inv(curvature + np.diag(damping)))


def _without_dead_neurons(model: Model, x: Array) -> Model:
    """Drop neurons that nothing reads, and fold those that never vary into the next biases."""
    seen = model.signals(x)
    for layer in range(len(model.layers)):
        groups, matrix, after = model.groups(layer), *model.weights[layer : layer + 2]
        works = (np.ptp(seen[layer + 1], axis=1) > 0) & after[:, :-1].any(axis=0)
        alive = np.bincount(groups, works) > 0
        if alive.all() or not alive.any():
            continue
        keep, weights = alive[groups], list(model.weights)
        weights[layer], weights[layer + 1] = matrix[keep], after[:, np.append(keep, True)]
        weights[layer + 1][:, -1] += after[:, :-1][:, ~keep] @ seen[layer + 1][~keep, 0]
        orbits = tuple(orbit for i, orbit in enumerate(model.orbits) if layer or alive[i])
        blocks = tuple(block for i, block in enumerate(model.blocks[layer]) if alive[i])
        smaller = replace(model, weights=tuple(weights), orbits=orbits).with_layer(layer, blocks)
        return _without_dead_neurons(smaller, x)
    return model
