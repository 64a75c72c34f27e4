"""Search, rank and export from Python. Each function mirrors the command of the same name."""
# ruff: noqa: E402

import importlib
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

# A script's own folder comes first on the path, and the script may well be called search.py.
sys.path.insert(0, str(Path(__file__).parents[1]))
for _package in ("objectives", "search"):
    importlib.import_module(_package)
del sys.path[0]

from objectives.options import DataOptions
from studies.export import Submission, export_trial
from studies.results import leaderboard as listing
from studies.storage import open_study, ranking
from studies.storage.location import Place, without_password
from studies.workers.launcher import run_search
from studies.workers.progress import Progress
from studies.workers.request import Request

__all__ = ["export", "leaderboard", "search"]


def search(
    db: Place = None,
    study: str | None = None,
    *,
    minutes: float | None = None,
    trials: int | None = None,
    until_neurons: int | None = None,
    workers: int | None = None,
    seed: int | None = None,
    track: str | None = None,
    activations: str | Sequence[str] | None = None,
    sampler: str | None = None,
    quiet: bool = False,
    **data: Any,
) -> pd.DataFrame:
    """Start or resume a study, and return its leaderboard.

    `data` takes the command's data options: train, test, uci, label, accuracy, folds, ignore,
    max_depth, max_width and max_epochs. An interrupt keeps all that was found, and is raised again.
    """
    if isinstance(data.get("ignore"), str):
        data["ignore"] = [data["ignore"]]
    request = Request(
        db,
        study,
        DataOptions(**data),
        track=track,
        activations=activations,
        sampler=sampler,
        seed=seed,
        workers=workers,
        minutes=minutes,
        trials=trials,
        until_neurons=until_neurons,
    )
    with Progress(quiet) as progress:
        outcome = run_search(request, _as_command(request), progress)
    if outcome.signal:
        signal.raise_signal(outcome.signal)
    return leaderboard(db, outcome.study)


def leaderboard(
    db: Place = None, study: str | None = None, *, top: int | None = None, all: bool = False
) -> pd.DataFrame:
    """One row for each passing trial, best first, with the columns of `leaderboard --json`."""
    chosen = open_study(db, study)
    listed = ranking.board(chosen, ranking.Filter(all), top=top)
    chosen.database.close()
    return pd.DataFrame(listing.as_json(chosen, listed), columns=listing.json_keys(chosen))


def export(
    out: Path | str, db: Place = None, study: str | None = None, *, trial: int | None = None
) -> Submission:
    """Write the leader, or a trial's best passing network, into the folder `out`."""
    chosen = open_study(db, study)
    with chosen.database:
        return export_trial(chosen, out, trial)


def _as_command(request: Request) -> str:
    """The command line that would do the same, for the record."""
    words = ["fewest", "search"]
    for name, value in (vars(request) | vars(request.data)).items():
        if name == "activations" and value and not isinstance(value, str):
            value = ",".join(value)
        for each in value if isinstance(value, list | tuple) else [value]:
            if name != "data" and each is not None and each is not False:
                words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return shlex.join(map(without_password, words))
