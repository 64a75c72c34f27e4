"""The search space of a challenge with a symmetry, steered towards small networks."""

from optuna import Trial

from objectives.activations import ACTIVATIONS
from objectives.symmetry import Symmetry
from search.method.recipe import Recipe
from search.method.tying import Template, make_orbit
from search.problem import Problem
from search.spaces.presets import preset
from search.spaces.standing import Standing
from search.spaces.starts import known_start

_MOST_TEMPLATES = {"pair": 3, "single": 3, "whole": 4, "free": 8}


def choose_recipe(trial: Trial, problem: Problem, seed: int, standing: Standing) -> Recipe:
    with preset(trial, known_start(problem, trial.number)):
        return suggest_recipe(trial, problem, seed)


def suggest_recipe(trial: Trial, problem: Problem, seed: int) -> Recipe:
    """Build a start layer by layer, then choose how to train and shrink it."""
    rules, symmetry = problem.challenge.rules, problem.challenge.symmetry
    choices = sorted(problem.activations)
    activations = [trial.suggest_categorical("activation0", choices)]
    templates: list[Template] = []
    if symmetry and trial.suggest_categorical("tied", [True, False]):
        templates = _suggest_templates(trial, symmetry, ACTIVATIONS[activations[0]].even)
        columns = len(problem.challenge.columns)
        layers = [sum(len(make_orbit(t.kind, t.reads, columns, symmetry)) for t in templates)]
    else:
        layers = [trial.suggest_int("width0", 8, rules.max_width, log=True)]
    while len(layers) < rules.max_depth:
        depth = len(layers)
        if trial.suggest_categorical(f"after{depth}", ["stop", "deeper"]) == "stop":
            break
        activations.append(trial.suggest_categorical(f"activation{depth}", choices))
        layers.append(trial.suggest_int(f"width{depth}", 2, rules.max_width, log=True))
    return Recipe(
        seed=seed,
        layers=tuple(layers),
        activations=tuple(activations),
        templates=tuple(templates),
        track=problem.track,
        rate=trial.suggest_float("rate", 2e-3, 3e-2, log=True),
        decay=trial.suggest_float("decay", 1e-4, 2e-2, log=True),
        sparsity=0.0 if templates else trial.suggest_float("sparsity", 1e-4, 2e-2, log=True),
        block=trial.suggest_categorical("block", [0, 32, 256]),
        boost=trial.suggest_float("boost", 0, 0.25),
        start_epochs=trial.suggest_int("start_epochs", 200, 800, step=100),
        retrain_epochs=trial.suggest_int("retrain_epochs", 100, 400, step=50),
        tries=trial.suggest_int("tries", 1, 3),
        loosenings=trial.suggest_int("loosenings", 0, symmetry.items - 1)
        if symmetry and templates
        else 0,
        regrows=trial.suggest_int("regrows", 0, 6),
    )


def _suggest_templates(trial: Trial, symmetry: Symmetry, even: bool) -> list[Template]:
    templates = []
    for kind, most in _MOST_TEMPLATES.items():
        if count := trial.suggest_int(f"{kind}s", int(kind == "free"), most):
            reads = trial.suggest_categorical(f"{kind}_reads", [*symmetry.fields, "all"])
            templates += [
                Template("directed" if kind == "pair" and not even else kind, reads)
            ] * count
    return templates
