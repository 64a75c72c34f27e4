"""Gathering a submission from a study."""

import shlex
from collections.abc import Sequence
from fractions import Fraction
from pathlib import PureWindowsPath

from objectives.challenge import Challenge, with_copies_noted
from objectives.errors import FewestError
from objectives.options import parse_floor
from objectives.scorecard import Scorecard, as_reached
from objectives.scoring import confusion
from studies.export.submission import Submission, refuse_failing, shared_rows
from studies.results.frontier import point
from studies.results.leader import confirm, score_as_leader
from studies.storage import Study
from studies.storage.details import Saved, judged_on_test, load_network, load_trial

_STEP = ("layers", "epochs", "passed", "train_errors", "test_errors", "validation_errors")
_FILE_OPTIONS = ("--train", "--test")


def collect(
    study: Study,
    trial: int | None = None,
    *,
    neurons: int | None = None,
    accuracy: str | float | None = None,
    remember: bool = True,
) -> Submission:
    """The leader, a trial's best passing network, or a point of the curve."""
    if sum(choice is not None for choice in (trial, neurons, accuracy)) > 1:
        raise FewestError("Choose the network by only one of --trial, --neurons and --accuracy.")
    if neurons is None and accuracy is None:
        return submission_of(study, confirm(study, trial, remember=remember))
    floor = None if accuracy is None else parse_floor(accuracy)
    return submission_of(study, load_network(study, point(study, neurons, floor)), floor)


def submission_of(study: Study, saved: Saved, floor: Fraction | None = None) -> Submission:
    """A table's network is judged at `floor`, or else at the study's or what it really reaches."""
    spec, challenge = study.spec, study.challenge()
    if not spec.leader_split.decides:  # The poker challenge's rules never bend.
        spec = as_reached(spec, saved.entry, floor)
    refuse_failing(Scorecard.of(spec, saved.entry))  # Before an audit that may take minutes.
    if getattr(saved.entry, spec.leader_split.field) is None:
        saved = score_as_leader(study, saved, lambda: challenge) or saved
    entry, detail = saved.entry, load_trial(study, saved.entry.trial)
    last = [step.network_id for step in detail.path].index(entry.network_id)
    predicted = saved.network.predict(challenge.test.x)
    assert entry.epochs is not None
    assert entry.train_errors is not None and entry.test_errors is not None
    return Submission(
        trained=saved.network,
        recipe=saved.recipe,
        spec=spec,
        trial=entry.trial,
        epochs=entry.epochs,
        train_errors=entry.train_errors,
        test_errors=entry.test_errors,
        validation_errors=entry.validation_errors,
        deck_errors=entry.deck_errors,
        test_confusion=confusion(challenge.test.y, predicted, len(challenge.classes)).tolist(),
        deck_confusion=saved.deck_confusion,
        path=[{name: getattr(step, name) for name in _STEP} for step in detail.path[: last + 1]],
        # A table's network that never led meets the held-out rows here for the first time.
        judged=judged_on_test(study) + (detail.path[last].test_errors is None),
        versions=detail.versions | {"processor": detail.machine["processor"]},
        command=shareable(detail.command),
        notes=list(dict.fromkeys([*spec.notes, *_on_shared_rows(challenge, entry.trained_rows)])),
        trained_rows=entry.trained_rows,
        recalls=entry.recalls,
    )


def _on_shared_rows(challenge: Challenge, trained_rows: int | None) -> Sequence[str]:
    """A study of format 1 has no note on them, and its earlier networks did not leave them out."""
    if trained_rows is not None:
        return with_copies_noted(challenge).notes
    rows = len(challenge.train)
    shared = rows - len(challenge.trainable)
    earlier = "An earlier release found this network, and may have trained on them."
    return [f"{shared_rows(shared, rows)} {earlier}"] if shared else []


def shareable(command: str) -> str:
    """A command without its database, and with its files' names in place of their paths."""
    words = [
        part
        for word in shlex.split(command)
        for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    return shlex.join(
        PureWindowsPath(word).name if before in _FILE_OPTIONS else word  # Splits at either slash.
        for before, word in zip(["", *words], words, strict=False)
        if "--db" not in (before, word)
    )
