"""A model's checklist, measured from its file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from objectives.challenge import Rows, rules_from
from objectives.errors import FewestError
from objectives.folds import hold_out, select
from objectives.loading import DataOptions, load_challenge, read_inputs
from objectives.poker.hands import ORDERED_HANDS
from objectives.rules import Check, none_broken
from studies.export.submission import DECK
from studies.export.target import find
from studies.verify.model import SavedModel
from studies.verify.opening import Uncountable

_UNKNOWABLE = "A model file does not show its epochs, or which rows it was trained on."


@dataclass
class Verdict:
    """A figure that was not measured is None. `data` names the rows that were used."""

    data: dict[str, dict[str, Any]]
    notes: list[str]
    checks: list[Check] = field(default_factory=list)
    hidden_neurons: int | None = None
    total_neurons: int | None = None
    layers: list[int] | None = None
    parameters: int | None = None
    train_errors: int | None = None
    test_errors: int | None = None
    deck_errors: int | None = None

    @property
    def passed(self) -> bool:
        return none_broken(self.checks)

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed} | asdict(self)


def verify(
    path: Path | str, options: DataOptions, progress: Callable[[float], None] = lambda share: None
) -> Verdict:
    """Judge an export's `model.keras`, or anybody's. `progress` follows the audit, from 0 to 1."""
    file, submission = find(Path(path))
    if submission and not submission.is_poker:
        challenge = submission.challenge
        sets, notes = _table_rows(challenge, options)
    else:
        poker = load_challenge(options)
        challenge, notes = poker.describe(), list(poker.notes)
        sets = {"train": poker.train, "test": poker.test}
    if submission and any(
        r.checksum != submission.challenge[k]["checksum"] for k, r in sets.items()
    ):
        sources = " and ".join(submission.challenge[key]["source"] for key in ("train", "test"))
        notes.append(f"These are not the rows that the export was found on, which were {sources}.")
    data = {
        k: {"source": r.source, "rows": len(r), "checksum": r.checksum} for k, r in sets.items()
    }
    verdict = Verdict(data, [*notes, _UNKNOWABLE])
    try:
        model = SavedModel.open(file, challenge)
    except Uncountable as error:
        verdict.checks = [Check("Neurons can be counted", "yes", "no", False)]
        verdict.notes.insert(0, str(error))
    else:
        _measure(verdict, model, challenge, sets, progress)
    return verdict


def _measure(
    verdict: Verdict,
    model: SavedModel,
    challenge: dict[str, Any],
    sets: dict[str, Rows],
    progress: Callable[[float], None],
) -> None:
    counts = {key: int((model.predict(rows.x) != rows.y).sum()) for key, rows in sets.items()}
    names = {"train": "training rows", "test": "test rows"}
    errors: dict[str, tuple[int | None, int]]
    errors = {names[key]: (counts[key], len(rows)) for key, rows in sets.items()}

    def checklist() -> list[Check]:
        return [
            *rules_from(challenge).checklist(model.layers, None, errors),
            Check("Weights are finite", "yes", "yes" if model.finite else "no", model.finite),
        ]

    if challenge["kind"] == "poker":
        if (model.finite and model.quick_to_audit) or none_broken(checklist()):
            verdict.deck_errors = model.deck_errors(progress)
        else:
            verdict.notes.append("The model fails already, so its long audit was not run.")
        errors[DECK] = (verdict.deck_errors, ORDERED_HANDS)
    verdict.checks, verdict.layers, verdict.parameters = checklist(), model.layers, model.parameters
    verdict.hidden_neurons = sum(model.layers)
    verdict.total_neurons = (
        len(challenge["columns"]) + sum(model.layers) + len(challenge["classes"])
    )
    verdict.train_errors, verdict.test_errors = counts.get("train"), counts.get("test")


def _table_rows(
    challenge: dict[str, Any], options: DataOptions
) -> tuple[dict[str, Rows], list[str]]:
    """The user's files, read by the export's encoding. Its own training file is split as before."""
    files = {key: Path(file) for key in ("train", "test") if (file := getattr(options, key))}
    if options.uci or not files:
        source = challenge["train"]["source"]
        raise FewestError(f"This export classifies {source}. Give rows with --train or --test.")
    sets, notes = {}, [f"The floor, {rules_from(challenge).floor_text}, is the export's own."]
    for key, file in files.items():
        inputs = read_inputs(file, challenge)
        if inputs.y is None:
            raise FewestError(f"{file.name} needs every row's {challenge['encoding']['label']!r}.")
        sets[key] = Rows(inputs.x, inputs.y, file.name)
        notes += inputs.notes
    if challenge["encoding"]["held_out"] and "train" in sets:
        held = hold_out(sets["train"].y, challenge["folds"])
        kept, held_out = (select(sets["train"], np.flatnonzero(rows)) for rows in (~held, held))
        if kept.checksum == challenge["train"]["checksum"]:
            held_out = Rows(held_out.x, held_out.y, f"{held_out.source} (held out)")
            sets = {"train": kept, "test": sets.get("test", held_out)}
    return sets, notes
