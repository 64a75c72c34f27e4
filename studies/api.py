"""Search, rank, export and verify from Python. Each function mirrors the command of its name."""

import importlib
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

if __name__ == "studies.api":  # Under `import fewest`, the packages have private names instead.
    # A script's own folder comes first on the path, and the script may well be called search.py.
    sys.path.insert(0, str(Path(__file__).parents[1]))
    for _package in ("objectives", "search"):
        importlib.import_module(_package)
    del sys.path[0]

from objectives.errors import FewestError
from objectives.options import DataOptions
from studies.export.files import PREFIX, export_trial, write
from studies.export.submission import Submission
from studies.keywords import Columns, Rows, Where, as_command, as_request, checked
from studies.records import load_record
from studies.results import frontier as curve
from studies.results import leaderboard as listing
from studies.results.outlook import out_of_reach, trend
from studies.results.terminal import say
from studies.saved import verify as verifying
from studies.storage import open_study, ranking
from studies.workers.launcher import Outcome, run_search
from studies.workers.progress import Progress

__all__ = ["export", "frontier", "leaderboard", "search", "verify"]


def search(
    db: Where | None = None,
    study: str | None = None,
    *,
    train: Rows | None = None,
    test: Rows | None = None,
    uci: bool = False,
    label: str | int | None = None,
    accuracy: float | str | None = None,
    recall: float | str | None = None,
    folds: int | None = None,
    split: str | None = None,
    group: str | int | None = None,
    ignore: Columns | None = None,
    use: Columns | None = None,
    category: Columns | None = None,
    interchangeable: str | Sequence[str] | None = None,
    cost: str | None = None,
    integer: bool = False,
    max_depth: int | None = None,
    max_width: int | None = None,
    max_epochs: int | None = None,
    activations: str | Sequence[str] | None = None,
    shortcuts: bool | None = None,
    track: str | None = None,
    start: str | Sequence[int] | None = None,
    from_: int | str | None = None,
    sampler: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    minutes: float | None = None,
    trials: int | None = None,
    until_neurons: int | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Start or resume a study, and return its leaderboard.

    None means the study's own setting or, for a new study, the default. A column is given by its
    name, or by its position from 1 (-1 is the last). An interrupt keeps all that was found, and
    is raised again.

    Parameters
    ----------
    db : A SQLite file or a postgresql:// URL. Default: $FEWEST_DB, or else fewest.db.
    study : Its name. Default: the track's name, or "table".
    train, test : A file, a DataFrame or an array. Without `test`, a table holds rows out.
    uci : Download and use UCI's poker files.
    label : The class column. Without it, the rows are poker hands.
    accuracy : The floor, as 0.97 or "97%". Default: a little under the best.
    recall : The least recall of every class. 0 lifts the default of 50%.
    folds : Folds for cross-validation.
    split : "random" or "ordered". Default: ordered if row order matters.
    group : Keep each value of this column on one side of every split.
    ignore : Columns to leave out.
    use : Columns to keep that would be left out.
    category : Columns to read as categories.
    interchangeable : Columns whose order does not matter: ["a", "b"] or ["a1+b1", "a2+b2"].
    cost : What to have fewest of: "neurons" (the default), "weights" or "inputs".
    integer : Judge and export networks in integer arithmetic.
    max_depth, max_width, max_epochs : Limits on a network. Default: 8, 200 and 10,000.
    activations : Allow only these, as in ["relu", "tanh"]. Default: all.
    shortcuts : Let the output layer read the inputs too. Default: for poker, not for a table.
    track : "strict" (the default) or "augmented".
    start : Begin each trial at these hidden widths, as in [64, 32, 16].
    from_ : Build on this trial's network, or on the record of this name.
    sampler : "tpe", "random" or "montecarlo".
    seed : Default: the study's, at first 0.
    workers : Processes that train. Default: one for each core.
    minutes : Stop after this long. Default: 2, or no limit if another goal is given.
    trials : Stop after this many more trials.
    until_neurons : Stop at a leader with at most this many hidden neurons.
    quiet : Show no progress.
    """
    outcome = run(locals())
    if outcome.signal:
        signal.raise_signal(outcome.signal)
    if not quiet:
        _say_result(db, outcome.study)
    return leaderboard(db, outcome.study)


def run(keywords: dict[str, Any]) -> Outcome:
    """Search with the keywords of `search`, and leave any signal for the caller to act on."""
    options = checked(search, keywords)
    quiet = options.pop("quiet", False)
    request = as_request(options)
    with Progress(quiet) as progress:
        return run_search(request, as_command(options), progress, keep_workers=True)


def leaderboard(
    db: Where | None = None, study: str | None = None, *, top: int | None = None, all: bool = False
) -> pd.DataFrame:
    """One row for each passing trial, best first, with the columns of `leaderboard --json`.

    Parameters
    ----------
    db, study : As for `search`. Default: the study searched most recently.
    top : List only this many.
    all : List the trials that did not pass too.
    """
    top = checked(leaderboard, locals())["top"]
    chosen = open_study(db, study)
    with chosen.database:
        listed = ranking.board(chosen, ranking.Filter(all), top=top)
    return pd.DataFrame(listing.as_json(chosen, listed), columns=listing.json_keys(chosen))


def frontier(
    db: Where | None = None, study: str | None = None, *, plot: Where | bool = False
) -> pd.DataFrame:
    """The best network of each size, smallest first, with the columns of `frontier --json`.

    Parameters
    ----------
    db, study : As for `leaderboard`.
    plot : Draw the curve into this image file or, given True, on Matplotlib's current axes.
    """
    checked(frontier, locals())
    chosen = open_study(db, study)
    with chosen.database:
        found = curve.frontier(chosen)
    if plot:
        _plot(found, plot)
    return pd.DataFrame(found["points"])


def export(
    out: Where,
    db: Where | None = None,
    study: str | None = None,
    *,
    trial: int | None = None,
    neurons: int | None = None,
    accuracy: float | str | None = None,
    record: str | None = None,
    prefix: str = PREFIX,
) -> Submission:
    """Write the leader as a submission: training script, saved models, weights and report.

    Parameters
    ----------
    out : The folder to write.
    db, study : As for `leaderboard`.
    trial : Take this trial's best passing network instead.
    neurons : Take the frontier's point with this many hidden neurons.
    accuracy : Take the smallest network that reaches this, as 0.95 or "95%".
    record : Take the shipped record of this name, which needs no study.
    prefix : What the names in model.h start with.
    """
    given = checked(export, locals())
    choice = {name: given[name] for name in ("trial", "neurons", "accuracy")}
    if record is None:
        chosen = open_study(db, study)
        with chosen.database:
            return export_trial(chosen, Path(out), **choice, prefix=prefix)
    if any(value is not None for value in (db, study, *choice.values())):
        raise FewestError("record names the network: drop it, or the options that choose one.")
    write(submission := load_record(record), Path(out), prefix)
    return submission


def verify(
    path: Where, *, train: Rows | None = None, test: Rows | None = None, uci: bool = False
) -> verifying.Verification:
    """Check a saved model against every rule. The result has `passed`, `checks` and `notes`.

    Parameters
    ----------
    path : An export's folder, or anybody's .keras file.
    train, test, uci : The rows to check it on, as for `search`.
    """
    rows = checked(verify, locals())
    return verifying.verify(Path(path), DataOptions(rows["train"], rows["test"], uci))


def _plot(found: dict[str, Any], where: Where | bool) -> None:
    from studies.results import plot

    if isinstance(where, bool):
        from matplotlib import pyplot

        plot.draw(pyplot.gca(), found)
    else:
        plot.save(found, Path(where))


def _say_result(db: Where | None, name: str) -> None:
    study = open_study(db, name)
    with study.database:
        leader = ranking.leader(study)
        lines = [study.scorecard(leader).sentence] if leader else out_of_reach(study)
        say(*filter(None, [trend(study), *(lines or ["No network passes yet."])]))
