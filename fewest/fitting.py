"""The search behind `FewestClassifier.fit`, and all that outlives its database."""

import signal
import tempfile
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import joblib
import numpy as np
from sklearn.utils import check_random_state

from fewest.rows import Table
from objectives.errors import FewestError
from objectives.files.sheet import listed
from objectives.scorecard import Verdict
from studies import api
from studies.export.collecting import collect, submission_of
from studies.export.submission import Submission
from studies.results import leaderboard
from studies.results.frontier import frontier, point
from studies.results.outlook import reach
from studies.storage import Study, open_study, ranking
from studies.storage.details import load_network
from studies.workers.progress import redraws

# These say how to go on with a study, and not which study it is.
_OF_ONE_RUN = ("minutes", "trials", "until_neurons", "start", "sampler", "workers", "quiet", "db")


class Record(TypedDict):
    """Plain data, so that a pickle needs neither pandas nor the search's modules."""

    verdict: Verdict | None
    frontier: dict[str, Any]
    leaderboard: dict[str, Any]  # The arguments of a DataFrame.


class Found(NamedTuple):
    submission: Submission
    record: Record
    doubts: list[str]  # What to warn of.


def search_table(table: Table, parameters: dict[str, Any]) -> Found:
    keywords, doubts = _keywords(table, parameters), []
    with tempfile.TemporaryDirectory(prefix="fewest-") as folder:
        if keywords["db"] is None:
            keywords["db"] = Path(folder, "fewest.db")
        elif keywords["study"] is None:
            same = {name: value for name, value in keywords.items() if name not in _OF_ONE_RUN}
            keywords["study"] = f"table-{joblib.hash(same)[:8]}"
        stop, found = _search(keywords)
        if not (found or stop) and keywords["minutes"]:
            stop, found = _search(keywords | {"minutes": None, "trials": 1})
            doubts.append("The time ran out before a first network, so one more trial was run.")
    # As in MLPClassifier, an interrupt only ends the fit: raising it would lose the model.
    if found and stop == signal.SIGINT:
        doubts.append("The search was interrupted. This is the best network that it had found.")
    elif stop:
        signal.raise_signal(stop)
    if not found:
        raise FewestError("The search ended before it had trained a network. Give it longer.")
    return found._replace(doubts=doubts + found.doubts)


def _search(keywords: dict[str, Any]) -> tuple[int | None, Found | None]:
    """The signal that stopped it, if any, and what it found."""
    outcome = api.run(keywords)
    study = open_study(keywords["db"], outcome.study)
    with study.database:
        return outcome.signal, _gather(study) if ranking.frontier(study) else None


def _keywords(table: Table, parameters: dict[str, Any]) -> dict[str, Any]:
    """The estimator's parameters as `fewest.search` takes them."""
    keywords = parameters | {"train": table.frame, "label": table.label, "group": table.group}
    jobs, seed, verbose = map(keywords.pop, ("n_jobs", "random_state", "verbose"))
    if jobs == 0 or not isinstance(jobs, Integral | None):
        raise FewestError(f"n_jobs must be a whole number other than 0, not {jobs!r}")
    random = check_random_state(seed)
    keywords["workers"] = None if jobs == -1 else joblib.effective_n_jobs(jobs)
    keywords["seed"] = seed if isinstance(seed, Integral | None) else random.randint(2**31 - 1)
    keywords["quiet"] = not (redraws() if verbose is None else verbose)
    for role in ("ignore", "use", "category"):
        if keywords[role] is not None:
            given = np.array(keywords[role], object, ndmin=1)
            keywords[role] = [_column_name(table.features, column, role) for column in given]
    return keywords


def _column_name(features: list[str], column: Any, role: str) -> str:
    """A position counts from 0 here, as it does in scikit-learn, and from 1 on the command line."""
    is_position = isinstance(column, Integral) and not isinstance(column, bool)
    if is_position and -len(features) <= column < len(features):
        return features[int(column)]
    if isinstance(column, str) and column in features:
        return column
    raise FewestError(
        f"{role}: X has no column {column!r}. "
        f"Give one of {listed(features)}, or a position from 0 to {len(features) - 1}."
    )


def _gather(study: Study) -> Found:
    if ranking.passing(study, top=1):
        submission = collect(study)
        verdict, doubt = submission.scorecard.verdict, submission.scorecard.sentence
    else:
        best = point(study)
        submission, verdict = submission_of(study, load_network(study, best)), "missed"
        doubt = (
            f"No network passed, so this is the best one found: it {reach(study.scorecard(best))}. "
            "Search for longer, or ask for less."
        )
    ranked = leaderboard.as_json(study, ranking.board(study))
    board = {"data": ranked, "columns": leaderboard.json_keys(study)}
    record = Record(verdict=verdict, frontier=frontier(study), leaderboard=board)
    return Found(submission, record, [doubt] if verdict == "missed" else [])
