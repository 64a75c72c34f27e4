"""Ways to make a model smaller that disturb its output as little as possible."""

from dataclasses import replace

import numpy as np

from objectives.arrays import Array
from search.method.tying import Model


def group_sums(model: Model, layer: int, output: Array) -> tuple[Array, Array]:
    """What the next layer sees (a sum for each group, and a constant), and its Gram matrix."""
    starts = np.unique(model.groups(layer), return_index=True)[1]
    sums = np.vstack([np.add.reduceat(output, starts, dtype=float), np.ones(output.shape[1])])
    gram = sums @ sums.T
    return sums, gram + np.diag(1e-7 * gram.diagonal() + 1e-4)


def without(model: Model, seen: list[Array], layer: int, groups: Array) -> Model:
    """Drop groups, and refit the next layer by least squares to what it received before."""
    weights, activations = list(model.weights), list(model.activations)
    target = weights[layer + 1][:, :-1] @ seen[layer + 1] + weights[layer + 1][:, -1:]
    keep = ~np.isin(model.groups(layer), groups)
    orbits = tuple(orbit for i, orbit in enumerate(model.orbits) if layer or i not in groups)
    weights[layer], output = weights[layer][keep], seen[layer + 1][keep]
    if not keep.any():
        del weights[layer], activations[layer]
        layer, output = layer - 1, seen[layer]
    smaller = Model(tuple(weights), tuple(activations), orbits)
    sums, gram = group_sums(smaller, layer, output)
    fit = np.linalg.solve(gram, sums @ target.T).T
    weights[layer + 1] = fit[:, np.append(smaller.groups(layer), -1)].astype(np.float32)
    return replace(smaller, weights=tuple(weights))


def removals(model: Model, x: Array, y: Array, stride: int) -> list[Model]:
    """Models with `stride` groups or a thin layer fewer, by the loss added for each neuron."""
    seen, loss, found = model.signals(x), model.losses(x, y).mean(), []
    for layer, width in enumerate(model.layers):
        _, starts, sizes = np.unique(model.groups(layer), return_index=True, return_counts=True)
        unexplained = 1 / np.linalg.inv(group_sums(model, layer, seen[layer + 1])[1]).diagonal()
        influence = (model.weights[layer + 1][:, starts] ** 2).sum(axis=0)
        order = np.argsort(unexplained[:-1] * influence / sizes, kind="stable")
        choices = [order[:stride]] if stride > 1 else list(order[:6, None])
        choices = [groups for groups in choices if len(groups) < len(order)]
        choices += [order] if layer and width <= max(stride, 4) else []
        found += [without(model, seen, layer, groups) for groups in choices]
    size = sum(model.layers)
    return sorted(found, key=lambda m: (m.losses(x, y).mean() - loss) / (size - sum(m.layers)))
