"""A model's checklist, measured from its file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from objectives.challenge import Challenge, Rows
from objectives.loading import domain_of
from objectives.options import DataOptions
from objectives.poker.domain import POKER
from objectives.scorecard import Check, Scorecard, Verdict, weakest_class
from objectives.scoring import recalls
from objectives.spec import Spec, summary_of
from objectives.splits import DECK
from studies.export.submission import Submission, shared_rows
from studies.saved.model import SavedModel
from studies.saved.opening import Uncountable
from studies.saved.target import find

_UNKNOWABLE = "A model file does not show its epochs, or which rows it was trained on."
_INTEGER = "The errors are those of the integer network, as `predict` and model.h run it."


@dataclass
class Verification:
    """A figure that was not measured is None. `data` names the rows that were used."""

    data: dict[str, dict[str, Any]]
    notes: list[str] = field(default_factory=list)
    verdict: Verdict = "missed"
    sentence: str = ""  # The verdict with its reason.
    checks: list[Check] = field(default_factory=list)
    hidden_neurons: int | None = None
    total_neurons: int | None = None
    layers: list[int] | None = None
    shape: str | None = None  # The layers in words, with their activations and any shortcut.
    parameters: int | None = None
    train_errors: int | None = None
    test_errors: int | None = None
    deck_errors: int | None = None
    weakest_class: dict[str, Any] | None = None  # Its name and recall, and on which rows.
    shared_rows: int | None = None  # Training rows that are also test rows.
    trained_rows: int | None = None  # As an unchanged export states.

    @property
    def passed(self) -> bool:
        return self.verdict != "missed"

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed} | asdict(self)


def verify(
    path: Path | str, options: DataOptions, progress: Callable[[float], None] = lambda share: None
) -> Verification:
    """Judge an export's `model.keras`, or anybody's. `progress` follows the audit, from 0 to 1."""
    target = find(path)
    submission, unchanged = target.submission, target.submission if target.as_exported else None
    spec = submission.spec if submission and submission.spec.encoding else POKER
    sets, notes = domain_of(spec).read_again(options, spec)
    found = Verification({key: summary_of(rows) for key, rows in sets.items()}, notes)
    found.trained_rows = unchanged.trained_rows if unchanged else None
    _compare_rows(found, spec, sets, submission)
    try:
        model = SavedModel.open(target.model, spec)
    except Uncountable as error:
        found.checks = [Check("Neurons can be counted", "yes", "no", False)]
        found.sentence = "Missed. Its neurons cannot be counted."
        found.notes.insert(0, str(error))
    else:
        _measure(found, model, sets, progress, unchanged if spec.rules.integer else None)
    found.notes.append(_UNKNOWABLE)
    return found


def _compare_rows(
    found: Verification, spec: Spec, sets: dict[str, Rows], submission: Submission | None
) -> None:
    """Say if these are not an export's own rows, and if some are on both sides."""
    own = {key: getattr(submission.spec, key) for key in ("train", "test")} if submission else sets
    same = all(rows.checksum == own[key].checksum for key, rows in sets.items())
    if not same:
        sources = " and ".join(rows.source for rows in own.values())
        found.notes.append(f"These are not the rows that the export was found on: {sources}.")
    if len(sets) == 2:
        rows = len(sets["train"])
        found.shared_rows = rows - len(Challenge.of(spec, sets["train"], sets["test"]).trainable)
        if found.shared_rows:
            left_out = same and found.trained_rows == rows - found.shared_rows
            meaning = (
                "The export states that training left them out."
                if left_out
                else "If the model was trained on them, they flatter its test figure."
            )
            found.notes.append(f"{shared_rows(found.shared_rows, rows)} {meaning}")


def _measure(
    found: Verification,
    model: SavedModel,
    sets: dict[str, Rows],
    progress: Callable[[float], None],
    in_integers: Submission | None,
) -> None:
    spec = model.spec
    found.layers, found.parameters = model.layers, model.parameters
    found.hidden_neurons, found.shape = sum(model.layers), model.shape
    found.total_neurons = len(spec.columns) + sum(model.layers) + len(spec.classes)
    found.notes += [_INTEGER] if in_integers else []
    splits, errors = [], {}
    for key, rows in sets.items():
        splits.append(split := replace(spec.splits[key], rows=len(rows)))
        predicted = (in_integers.trained if in_integers else model).predict(rows.x)
        errors[split.field] = int((predicted != rows.y).sum())
        # The test rows come last, so theirs is the one that stays.
        if weakest := weakest_class(spec.classes, recalls(rows.y, predicted, len(spec.classes))):
            found.weakest_class = {"name": weakest.name, "recall": weakest.share, "on": split.name}

    def scorecard() -> Scorecard:
        result = SimpleNamespace(layers=model.layers, epochs=None, **errors)
        return Scorecard.of(spec, result, splits)

    if DECK.key in spec.splits:
        splits.append(DECK)
        if model.finite and (model.quick_to_audit or scorecard().passed):
            errors[DECK.field] = model.deck_errors(progress)
        else:
            found.notes.append("The model fails already, so its long audit was not run.")
    vars(found).update(errors)
    card = scorecard()
    finite = Check("Weights are finite", "yes", "yes" if model.finite else "no", model.finite)
    found.checks, found.sentence = [*card.checks, finite], "Missed. Its weights are not finite."
    if model.finite:
        found.verdict, found.sentence = card.verdict or "missed", card.sentence
