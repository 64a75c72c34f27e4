"""Gathering a submission from a study."""

import shlex
from pathlib import PureWindowsPath

from objectives.scoring import confusion
from studies.export.submission import Submission
from studies.results.leader import confirm
from studies.storage import Study
from studies.storage.details import judged_on_test, load_trial

_STEP = ("layers", "epochs", "passed", "train_errors", "test_errors", "validation_errors")
_FILE_OPTIONS = ("--train", "--test")


def collect(study: Study, trial: int | None = None, *, remember: bool = True) -> Submission:
    """The leader, or a trial's best network. Only one that passes, audit included, is returned."""
    saved = confirm(study, trial, remember=remember)
    entry, challenge = saved.entry, study.challenge()
    detail = load_trial(study, entry.trial)
    last = [step.network_id for step in detail.path].index(entry.network_id)
    predicted = saved.network.predict(challenge.test.x)
    test_errors = int((predicted != challenge.test.y).sum())
    assert entry.epochs is not None and entry.train_errors is not None
    return Submission(
        network=saved.network,
        recipe=saved.recipe,
        spec=study.spec,
        trial=entry.trial,
        epochs=entry.epochs,
        train_errors=entry.train_errors,
        test_errors=test_errors if entry.test_errors is None else entry.test_errors,
        validation_errors=entry.validation_errors,
        deck_errors=entry.deck_errors,
        test_confusion=confusion(challenge.test.y, predicted, len(challenge.classes)).tolist(),
        deck_confusion=saved.deck_confusion,
        path=[{name: getattr(step, name) for name in _STEP} for step in detail.path[: last + 1]],
        # A table's trial that never led meets the held-out rows here for the first time.
        judged=judged_on_test(study) + (detail.path[last].test_errors is None),
        versions=detail.versions | {"processor": detail.machine["processor"]},
        command=shareable(detail.command),
        notes=study.notes,
    )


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
