"""Reading a network's wiring back from its weights, which obey their ties exactly."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from objectives.network import Layer, Network, by_neuron
from objectives.symmetry import Symmetry
from search.method.recipe import Recipe
from search.method.tying import Template, make_orbit, make_shortcut, obeys, readable, templates_for

SPARE = 6  # Neurons that a wiring may grow while it trains, and must then lose again.


def wired_like(network: Network, recipe: Recipe, symmetry: Symmetry | None) -> Recipe | None:
    """The recipe with a tied network's wiring as its start. None for a plain or loosened one."""
    templates = templates_of(network, symmetry)
    is_plain = all(template.kind == "free" for template in templates)
    if is_plain or any(move.kind == "loosen" for move in recipe.moves):
        return None
    used = [block.activation for layer in network.blocks for block in layer]
    return replace(
        recipe,
        layers=tuple(network.layers),
        activations=tuple(layer[-1].activation for layer in network.blocks),
        templates=tuple(t._replace(period=t.period and round(t.period, 1)) for t in templates),
        shortcut=shortcut_of(network, symmetry),
        palette=tuple(dict.fromkeys(used)),
        # What suited a continued network may not suit random weights.
        rate=min(recipe.rate, 0.02),
        balance=Recipe.balance,
        skips=0,
        further_epochs=0,
        keeps_misses=False,
        grows=max(recipe.grows, 2),
        ceiling=network.hidden_neurons + SPARE,
        moves=(),
    )


def templates_of(network: Network, symmetry: Symmetry | None) -> tuple[Template, ...]:
    """The first layer's orbits in order. A neuron that is in none counts as free."""
    incoming = np.column_stack([network.weights[0].T, network.biases[0]])
    if not network.layers:
        return (Template(),) * len(incoming)
    neurons, outgoing = by_neuron(network.blocks[0]), network.weights[1]
    columns = len(network.weights[0])

    def match(start: int) -> tuple[Template, int]:
        block = neurons[start]
        for template in templates_for(block.activation, symmetry):
            ties = make_orbit(template.kind, template.reads, columns, symmetry)
            own = slice(start, start + len(ties))
            alike = neurons[own] == [block] * len(ties) and (outgoing[own] == outgoing[start]).all()
            if alike and obeys(incoming[own], ties):
                return template._replace(period=block.period), len(ties)
        raise ValueError("A network whose weights are not finite has no wiring.")

    templates, start = [], 0
    while start < len(neurons):
        template, width = match(start)
        templates.append(template)
        start += width
    return tuple(templates)


def shortcut_of(network: Network, symmetry: Symmetry | None) -> str:
    """What the shortcut reads, or nothing if there is none."""
    if network.shortcut is None:
        return ""
    read = np.asarray(network.shortcut.any(axis=1))
    fits = (r for r in readable(symmetry) if make_shortcut(r, len(read), symmetry)[read].all())
    return next(fits)


def groups_of(network: Network, widths: list[int]) -> tuple[Layer, ...]:
    """One block for each orbit of the first layer, given their widths, and each later neuron."""
    layers = [tuple(by_neuron(layer)) for layer in network.blocks]
    if layers:
        starts = accumulate(widths, initial=0)
        layers[0] = tuple(
            layers[0][i]._replace(width=w) for w, i in zip(widths, starts, strict=False)
        )
    return tuple(layers)
