"""Plain words for a trial's settings and moves. One that has none here shows its own name."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import starmap
from typing import Any

from objectives.rules import Rules
from search.method.recipe import Move, Recipe
from search.method.tying import Template
from studies.dashboard.display import figure
from studies.results.terminal import functions, shape

# A recipe's fields and the samplers' parameters. `{}` takes the number of a layer.
SETTINGS = {
    "layers": "starting layers",
    "activations": "starting activations",
    "activation": "activation of layer {}",
    "width": "starting width of layer {}",
    "after": "has a layer {}",
    "templates": "tied neurons at the start",
    "tied": "tied first layer",
    "style": "style of training",
    "rate": "learning rate",
    "decay": "weight decay",
    "sparsity": "pull towards zero",
    "root_sparsity": "root of the pull towards zero",
    "noise": "input noise",
    "sharp_noise": "input noise in sharp training",
    "batch": "rows in a batch",
    "block": "weights whitened together",
    "boost": "boost in flat directions",
    "balance": "favour for rare classes",
    "focus": "share of hard rows",
    "length": "length of training",
    "start_epochs": "epochs at the start",
    "retrain_epochs": "epochs after a move",
    "tries": "removals to try",
    "loosenings": "items that may be untied",
    "regrows": "regrowths allowed",
    "shortcut": "shortcut",
    "palette": "activations to grow with",
    "grows": "fruitless growths allowed",
    "ceiling": "most neurons while growing",
    "tighten": "classes drawn tight",
    "turn": "kind of trial",
    "first_layer": "kind of first layer",
    "depth": "starting hidden layers",
    "reads_all": "tied neurons read every field",
    "start_steps": "steps at the start",
    "retrain_steps": "steps after a move",
    "further_steps": "steps on a stored network",
    "further_epochs": "epochs on a stored network",
    "further_rate": "learning rate on a stored network",
    "further_balance": "favour for rare classes on a stored network",
    "skips": "removals passed over",
    "rungs": "sizes taken in turn",
    "swaps": "neurons offered a replacement",
    "polish_epochs": "epochs at the last size",
    "leniency": "leniency to hopeless rows",
    "cooling": "share of the noise that fades",
    "starts": "random starts to choose from",
    "room": "width compiled for",
    "drift": "noise on drifting inputs",
    "margin": "margin on recall",
    "pool": "batches drawn at a time",
    "spare": "spare width at the start",
    "start_width": "starting width",
    "input_noise": "input noise",
    "keeps_misses": "keeps near misses",
}
_VALUES = {
    "deeper": "yes",
    "stop": "no",
    "usual": "the usual start",
    "sample": "a sampled start",
    "explore": "a deep or wide start",
    "polish": "training a leader on",
    "shrink": "shrinking a leader",
    "mend": "mending a near miss",
    "grown": "grown from nothing",
}
_ORBITS = {
    "pair": "sets of a neuron per pair",
    "directed": "sets of a neuron per ordered pair",
    "single": "sets of a neuron per item",
    "whole": "neurons that treat all items alike",
    "free": "untied neurons",
}
MOVES = {
    "shrink": "removed neurons",
    "grow": "grew neurons",
    "regrow": "grew neurons again",
    "period": "gave neurons a period",
    "blur": "widened its bumps",
    "trim": "narrowed the shortcut",
    "swap": "replaced a neuron",
    "loosen": "untied weights",
    "continue": "took over a stored network",
}


def setting(name: str) -> str:
    if tied := re.fullmatch(r"(pair|single|whole|free)s(?:_on_(.*))?", name, re.DOTALL):
        return f"{_ORBITS[tied[1]]} on {tied[2] or 'their field'}"
    stem, layer = re.findall(r"(.*?)(\d*)$", name)[0]
    return (
        SETTINGS[stem].format(int(layer or 0) + 1) if stem in SETTINGS else name.replace("_", " ")
    )


def value(chosen: Any) -> str:
    return _VALUES.get(text := figure(chosen), text)


def sampled(params: Mapping[str, Any], seed: int) -> dict[str, str]:
    return {"seed": str(seed)} | {setting(name): value(each) for name, each in params.items()}


def recipe(found: Recipe, rules: Rules) -> dict[str, str]:
    """Its settings, less those that are switched off, and the track, which is the study's."""
    unused = ("track",) if rules.protected else ("track", "margin")
    shown = {name: each for name, each in found.settings.items() if each and name not in unused}
    shown |= {"seed": str(found.seed), "activations": functions(found.activations) or "none"}
    shown["layers"] = "grown from nothing" if found.layers == (0,) else shape(found.layers)
    if found.templates:
        shown["templates"] = "; ".join(starmap(_templates, Counter(found.templates).items()))
    return {setting(name): value(each) for name, each in shown.items()}


def move(made: Move) -> str:
    text = MOVES.get(made.kind, made.kind)
    if made.before == made.after:
        return text
    return f"{text}, from {shape(made.before)} to {shape(made.after)}"


def _templates(template: Template, count: int) -> str:
    activation = f", {template.activation}" if template.activation else ""
    return f"{_ORBITS[template.kind]} on {template.reads}{activation}: {count}"
