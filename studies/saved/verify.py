"""A model's checklist, measured from its file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from objectives.challenge import Rows
from objectives.loading import domain_of
from objectives.options import DataOptions
from objectives.poker.domain import POKER
from objectives.scorecard import Check, Scorecard, none_broken
from objectives.spec import Spec, summary_of
from objectives.splits import DECK, with_test_rows
from studies.saved.model import SavedModel
from studies.saved.opening import Uncountable
from studies.saved.target import find

_UNKNOWABLE = "A model file does not show its epochs, or which rows it was trained on."


@dataclass
class Verification:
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
) -> Verification:
    """Judge an export's `model.keras`, or anybody's. `progress` follows the audit, from 0 to 1."""
    file, submission = find(Path(path))
    spec = submission.spec if submission and submission.spec.encoding else POKER
    sets, notes = domain_of(spec).read_again(options, spec)
    found_on = (
        {key: getattr(submission.spec, key) for key in ("train", "test")} if submission else sets
    )
    if any(rows.checksum != found_on[key].checksum for key, rows in sets.items()):
        sources = " and ".join(rows.source for rows in found_on.values())
        notes.append(f"These are not the rows that the export was found on, which were {sources}.")
    data = {key: summary_of(rows) for key, rows in sets.items()}
    verdict = Verification(data, [*notes, _UNKNOWABLE])
    try:
        model = SavedModel.open(file, spec)
    except Uncountable as error:
        verdict.checks = [Check("Neurons can be counted", "yes", "no", False)]
        verdict.notes.insert(0, str(error))
    else:
        _measure(verdict, model, spec, sets, progress)
    return verdict


def _measure(
    verdict: Verification,
    model: SavedModel,
    spec: Spec,
    sets: dict[str, Rows],
    progress: Callable[[float], None],
) -> None:
    verdict.layers, verdict.parameters = model.layers, model.parameters
    verdict.hidden_neurons = sum(model.layers)
    verdict.total_neurons = len(spec.columns) + sum(model.layers) + len(spec.classes)
    given = with_test_rows(*(len(sets.get(key, ())) for key in ("train", "test")))
    splits = [split for split in given if split.key in sets]
    errors = {s.field: int((model.predict(sets[s.key].x) != sets[s.key].y).sum()) for s in splits}
    finite = Check("Weights are finite", "yes", "yes" if model.finite else "no", model.finite)

    def checks() -> list[Check]:
        result = SimpleNamespace(layers=model.layers, epochs=None, **errors)
        return [*Scorecard.of(spec, result, splits).checks, finite]

    if DECK.key in spec.splits:
        splits.append(DECK)
        if (model.finite and model.quick_to_audit) or none_broken(checks()):
            errors[DECK.field] = model.deck_errors(progress)
        else:
            verdict.notes.append("The model fails already, so its long audit was not run.")
    verdict.checks = checks()
    vars(verdict).update(errors)
