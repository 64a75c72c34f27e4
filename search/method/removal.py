"""Ways to make a model smaller that disturb its output as little as possible."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from objectives.symmetry import Symmetry
from search.method.model import Model, Shortcut
from search.method.tying import make_shortcut, readable


def removals(model: Model, x: Array, y: Array, stride: int) -> list[Model]:
    """Models with `stride` groups or a thin layer fewer, by the loss added for each neuron."""
    seen, loss, found = model.signals(x), model.losses(x, y).mean(), []
    for layer, width in enumerate(model.layers):
        _, starts, sizes = np.unique(model.groups(layer), return_index=True, return_counts=True)
        gram = _gram(_features(model, seen, layer))
        unexplained = 1 / np.linalg.inv(gram).diagonal()[: len(starts)]
        influence = (model.weights[layer + 1][:, starts] ** 2).sum(axis=0)
        order = np.argsort(unexplained * influence / sizes, kind="stable")
        choices = [order[:stride]] if stride > 1 else list(order[:6, None])
        choices = [groups for groups in choices if len(groups) < len(order)]
        choices += [order] if layer and width <= max(stride, 4) else []
        found += [without(model, seen, layer, groups) for groups in choices]
    return sorted(found, key=lambda m: (m.losses(x, y).mean() - loss) / (model.size - m.size))


def without(model: Model, seen: list[Array], layer: int, groups: Array) -> Model:
    """Drop groups, and refit the next layer by least squares to what it received before."""
    weights, blocks, seen = list(model.weights), list(model.blocks), list(seen)
    target = _received(model, seen, layer)
    keep = ~np.isin(model.groups(layer), groups)
    orbits = tuple(orbit for i, orbit in enumerate(model.orbits) if layer or i not in groups)
    blocks[layer] = tuple(block for i, block in enumerate(blocks[layer]) if i not in groups)
    weights[layer], seen[layer + 1] = weights[layer][keep], seen[layer + 1][keep]
    if not keep.any():
        del weights[layer], blocks[layer], seen[layer + 1]
        layer -= 1
    smaller = replace(model, weights=tuple(weights), blocks=tuple(blocks), orbits=orbits)
    return _refitted(smaller, seen, layer, target)


def trimmed(model: Model, x: Array, y: Array, symmetry: Symmetry | None) -> Model | None:
    """The best model whose shortcut reads one field, if it reads more. The rest could memorise."""
    if model.shortcut is None:
        return None
    seen, last, found = model.signals(x), len(model.layers) - 1, []
    for reads in readable(symmetry):
        ties = make_shortcut(reads, len(x), symmetry)
        if np.count_nonzero(ties) < np.count_nonzero(model.shortcut.ties):
            narrower = replace(model, shortcut=replace(model.shortcut, ties=ties))
            found.append(_refitted(narrower, seen, last, seen[-1]))
    return min(found, key=lambda each: each.losses(x, y).mean(), default=None)


def _feeding_shortcut(model: Model, layer: int) -> Shortcut | None:
    """The shortcut, if it joins what this hidden layer sends on."""
    return model.shortcut if layer == len(model.layers) - 1 else None


def _received(model: Model, seen: list[Array], layer: int) -> Array:
    """The weighted sums of the layer after this one."""
    if layer == len(model.layers) - 1:
        return seen[-1]
    matrix = model.weights[layer + 1]
    return np.asarray(matrix[:, :-1] @ seen[layer + 1] + matrix[:, -1:])


def _features(model: Model, seen: list[Array], layer: int) -> Array:
    """What the next layer weighs: a sum for each group, a constant, and any shortcut's sums."""
    starts = np.unique(model.groups(layer), return_index=True)[1]
    parts = [np.add.reduceat(seen[layer + 1], starts, dtype=float), np.ones(seen[0].shape[1])]
    if shortcut := _feeding_shortcut(model, layer):
        parts.append(_members(shortcut) @ seen[0])
    return np.vstack(parts)


def _members(shortcut: Shortcut) -> Array:
    """Which inputs each of a class's learned values weighs."""
    return np.asarray(np.arange(1, shortcut.ties.max() + 1)[:, None] == shortcut.ties, np.float32)


def _gram(features: Array) -> Array:
    gram = features @ features.T
    return np.asarray(gram + np.diag(1e-7 * gram.diagonal() + 1e-4))


def _refitted(model: Model, seen: list[Array], layer: int, target: Array) -> Model:
    features, weights = _features(model, seen, layer), list(model.weights)
    fit = np.linalg.solve(_gram(features), features @ target.T).T.astype(np.float32)
    ties = model.ties_after(layer)
    weights[layer + 1] = fit[:, ties - 1]
    if shortcut := _feeding_shortcut(model, layer):
        direct = fit[:, ties.max() :] @ _members(shortcut)
        model = replace(model, shortcut=replace(shortcut, weights=direct))
    return replace(model, weights=tuple(weights))
