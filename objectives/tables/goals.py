"""Setting a table's floors, on accuracy and on recall, by a look at its training rows."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from objectives.challenge import Challenge
from objectives.files.sheet import listed
from objectives.folds import fold_indices
from objectives.options import DataOptions
from objectives.reference import Reference
from objectives.rules import Rules
from objectives.scorecard import accuracy_interval
from objectives.tables.looking import Guesses, quick_guesses, wide_guesses

DEFAULT_RECALL = Fraction(1, 2)
_AMBITIOUS = 0.75  # A floor that allows this share of the quick models' errors gets a second look.


def with_goals(challenge: Challenge, options: DataOptions, distinct: int) -> Challenge:
    """Fill in the reference, and the floors. `distinct` counts training rows, less their copies."""
    assert challenge.reference
    rules, folds = challenge.rules, fold_indices(challenge)
    alike = not challenge.is_ordered
    guesses = quick_guesses(challenge.train, folds, alike)
    reference = replace(
        challenge.reference,
        tree=guesses["tree"].accuracy,
        linear=guesses["linear"].accuracy,
        forest=guesses["forest"].accuracy,
        rare=_rare(challenge),
    )
    notes = []
    # The quick models know no symmetry, so they cannot doubt a floor that has one to lean on.
    ambitious = 1 - rules.floor < _AMBITIOUS * (1 - reference.reachable) and not challenge.symmetry
    if ambitious or not options.has("accuracy"):
        guesses["wide"] = wide_guesses(challenge.train, folds, alike)
        reference = replace(reference, wide=guesses["wide"].accuracy)
    if not options.has("accuracy"):
        networks = {"a wide network": guesses["wide"], "a linear model": guesses["linear"]}
        name, best = max(networks.items(), key=lambda network: network[1].accuracy)
        rules = replace(rules, floor=_a_little_under(best))
        notes.append(
            f"With no --accuracy, the floor is {rules.floor_text}: a little under the "
            f"{best.accuracy:.1%} that {name} reaches."
        )
    protected = [n for n in range(len(challenge.classes)) if n not in reference.rare]
    if not options.has("recall"):
        protected = [n for n in protected if any(each.recognises(n) for each in guesses.values())]
        rules = replace(rules, recall=DEFAULT_RECALL)
    rules = replace(rules, protected=tuple(protected) if rules.recall else ())
    if reserve := _reserve(challenge, rules, distinct):
        rules, rows = replace(rules, reserve=reserve), len(challenge.train)
        notes.append(
            f"Most rows are copies, so {rules.floor_text} could be luck. To pass, cross-validation "
            f"must reach {1 - rules.allowed_in_folds(rows) / rows:.1%}."
        )
    notes += _class_notes(challenge.classes, rules, reference) + _floor_notes(challenge, rules)
    return replace(challenge, rules=rules, reference=reference, notes=(*challenge.notes, *notes))


def _rare(challenge: Challenge) -> tuple[int, ...]:
    """The classes that are short of rows, or whose rows must all stay in one fold."""
    y, rare = challenge.trainable.y, []
    groups = None if challenge.groups is None else challenge.groups[challenge.may_train]
    for number, rows in enumerate(np.bincount(y, minlength=len(challenge.classes))):
        if rows < (challenge.folds or 0) or (
            groups is not None and not np.ptp(groups[y == number])
        ):
            rare.append(number)
    return tuple(rare)


def _reserve(challenge: Challenge, rules: Rules, distinct: int) -> int:
    """Where most rows are copies, the errors by which that widens a 95% interval at the floor."""
    rows = len(challenge.train)
    spread = 1.96 * math.sqrt(rules.floor * (1 - rules.floor))
    return round(rows * spread * (distinct**-0.5 - rows**-0.5)) if 2 * distinct <= rows else 0


def _a_little_under(model: Guesses) -> Fraction:
    """Under by a standard error, and by enough to be worth some neurons; then a round figure."""
    accuracy = model.accuracy
    standard_error = (accuracy - accuracy_interval(model.errors, len(model.y))[0]) / 2
    aim = accuracy - max(standard_error, min(0.15 * (1 - accuracy), 0.02), 0.005)
    steps = 1000 if aim > 0.97 else 200
    return Fraction(max(1, math.floor(aim * steps)), steps)


def _class_notes(classes: tuple[str, ...], rules: Rules, reference: Reference) -> list[str]:
    notes = []
    if rare := [classes[number] for number in reference.rare]:
        notes.append(f"Too rare for the folds, so a network may never find them: {listed(rare)}.")
    known = {*rules.protected, *reference.rare}
    if rules.recall and (hard := [name for n, name in enumerate(classes) if n not in known]):
        which = listed(hard) if rules.protected else "any class"
        notes.append(
            f"No quick model recognises {which}, so its recall has no floor. "
            "--recall R sets a floor for every class."
        )
    return notes


def _floor_notes(challenge: Challenge, rules: Rules) -> list[str]:
    notes, train = [], challenge.train
    sets = {"training": train, "held-out": challenge.test}
    few = [f"{len(r):,} {name}" for name, r in sets.items() if not rules.allowed_errors(len(r))]
    if few and rules.floor < 1:
        notes.append(
            f"Too few rows to resolve {rules.floor_text}: one error in {' or '.join(few)} rows "
            f"already misses it. It takes at least {math.ceil(1 / (1 - rules.floor)):,} rows."
        )
    counts = np.bincount(train.y)
    if len(train) - counts.max() <= rules.allowed_errors(len(train)):
        note = f"Always answering the commonest class already meets {rules.floor_text}"
        guarded = set(rules.protected) - {counts.argmax()}
        notes.append(note + (f", but not a recall of {rules.recall_text}." if guarded else "."))
    return notes
