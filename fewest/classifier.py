"""Fewest as a scikit-learn classifier. Only `fit` loads the search and its libraries."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.extmath import softmax
from sklearn.utils.validation import check_is_fitted

from fewest.rows import rows_to_classify, table_to_search
from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.loading import domain_of
from objectives.network import NO_CLASS
from objectives.tables.encoding import typed_labels
from objectives.tables.rereading import EMPTY
from studies.export.files import PREFIX, write
from studies.export.submission import KERAS, WEIGHTS, Submission
from studies.saved.predict import read_for
from studies.saved.target import find

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from fewest.fitting import Record

Columns = str | int | Sequence[str | int]


class InputError(FewestError, ValueError):
    """scikit-learn's tools expect a ValueError of an estimator that refuses its input."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except FewestError as error:
        raise InputError(*error.args) from None


@dataclass(eq=False, repr=False)
class FewestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The smallest neural network that meets an accuracy floor.

    `fit` holds some rows out, searches by cross-validation on the rest, and keeps the smallest
    network that passes. If none does, it keeps the best one found and gives a ConvergenceWarning,
    as it does for one that clearly misses the floor on the held-out rows. An interrupt keeps the
    best network so far.

    Parameters
    ----------
    accuracy : The floor, as 0.97 or "97%". Default: a little under the best.
    minutes : Search for this long. Default: 2, or no limit with `trials` or `until_neurons`.
    ignore, use, category : Columns to leave out, to keep whatever they look like, and to read as
        categories. Each is a name, or a position from 0.
    n_jobs : Processes that train. -1 is one for each core, as far as memory allows.
    random_state : With `trials` and `n_jobs=1`, the same seed gives the same network.
    verbose : Show progress. Default: only in a notebook or on a terminal.
    db : Keep the study in this SQLite file or postgresql:// URL. Default: keep no file.
    study : Its name there. Default: one made from the rows and rules, so that only a fit of the
        same ones resumes it.

    The other parameters are those of `fewest.search`.

    Attributes
    ----------
    hidden_neurons_, layers_ : The network's size, and each hidden layer's width.
    verdict_ : "met", "within the uncertainty" or "missed".
    validation_accuracy_, test_accuracy_ : By cross-validation, and on the held-out rows.
    notes_ : What was decided about the columns, splits and classes.
    frontier_, leaderboard_ : As from `fewest.frontier` and `fewest.leaderboard`.
    classes_, n_features_in_, feature_names_in_ : As everywhere in scikit-learn.
    """

    accuracy: float | str | None = None
    _: KW_ONLY
    minutes: float | None = None
    trials: int | None = None
    until_neurons: int | None = None
    recall: float | str | None = None
    folds: int | None = None
    split: str | None = None
    ignore: Columns | None = None
    use: Columns | None = None
    category: Columns | None = None
    interchangeable: str | Sequence[str] | None = None
    cost: str | None = None
    integer: bool = False
    max_depth: int | None = None
    max_width: int | None = None
    max_epochs: int | None = None
    activations: str | Sequence[str] | None = None
    shortcuts: bool | None = None
    start: str | Sequence[int] | None = None
    sampler: str | None = None
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = None
    verbose: bool | int | None = None
    db: str | os.PathLike[str] | None = None
    study: str | None = None

    @_as_value_errors()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search. Rows that share a value of `groups` stay on one side of every split."""
        from fewest.fitting import search_table

        self.__dict__.pop("_submission", None)  # A fit that fails must not leave an older model.
        table = table_to_search(self, X, y, groups)
        submission, self._record, doubts = search_table(table, self.get_params())
        self._adopt(submission, _labels_of(submission).astype(table.label_dtype))
        self.verdict_ = self._record["verdict"]  # By the floor that was asked for.
        for doubt in doubts:
            warnings.warn(doubt, ConvergenceWarning, stacklevel=3)
        return self

    @_as_value_errors()
    def predict(self, X: ArrayLike) -> Array:
        """Each row's label. A DataFrame's columns are matched by name, an array's by position."""
        inputs = self._inputs(X)
        classes = self._submission.trained.predict(inputs)
        _refuse_overflow(classes == NO_CLASS)
        return self._labels.take(classes)

    @_as_value_errors()
    def predict_proba(self, X: ArrayLike) -> Array:
        """Each row's probability of each of `classes_`."""
        inputs = self._inputs(X)
        scores = self._submission.trained.logits(inputs)[:, self._labels.argsort()]
        _refuse_overflow(~np.isfinite(scores.max(axis=1)))
        return np.asarray(softmax(scores.astype(float), copy=False))

    def export(self, out: str | os.PathLike[str], *, prefix: str = PREFIX) -> None:
        """Write the folder of `fewest export`. The names in its model.h start with `prefix`."""
        check_is_fitted(self)
        write(self._submission, os.fspath(out), prefix)

    def plot_frontier(self, ax: "Axes | None" = None) -> "Axes":
        """Draw accuracy against size, on Matplotlib's current axes unless others are given."""
        from matplotlib import pyplot

        from studies.results.plot import draw

        curve = self._searched["frontier"]
        draw(ax := ax or pyplot.gca(), curve)
        return ax

    @property
    def frontier_(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._searched["frontier"]["points"])

    @property
    def leaderboard_(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(**self._searched["leaderboard"])

    @property
    def _searched(self) -> "Record":
        check_is_fitted(self)
        if not hasattr(self, "_record"):
            raise AttributeError("An export holds one network, and not the search that found it.")
        return self._record

    def _adopt(self, submission: Submission, labels: Array) -> None:
        """`labels` are in the order of the network's outputs."""
        self._submission, self._labels, self.classes_ = submission, labels, np.sort(labels)
        self.layers_, self.hidden_neurons_ = submission.layers, sum(submission.layers)
        self.verdict_, self.notes_ = submission.scorecard.verdict, submission.caveats
        accuracies = {key: score.accuracy for key, score in submission.scorecard.scores.items()}
        self.validation_accuracy_ = accuracies.get("validation")
        self.test_accuracy_ = accuracies["test"]

    def _inputs(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        inputs = read_for(rows_to_classify(self, X), self._submission)
        for note in inputs.notes:
            if EMPTY not in note:  # Empty cells are an ordinary input.
                warnings.warn(note, stacklevel=4)
        return inputs.x

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_submission")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.non_deterministic = self.minutes is not None or not self.trials or self.n_jobs != 1
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the export's own format, which later versions keep opening."""
        state = dict(super().__getstate__())
        if "_submission" in state:
            state["_submission"] = self._submission.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_submission" in state:
            self._submission = Submission.from_bytes(state["_submission"], "This pickle")


def load(path: str | os.PathLike[str]) -> FewestClassifier:
    """The fitted classifier that an export holds, given its folder, its zip or its weights.npz."""
    target = find(Path(path))
    if not (submission := target.submission):
        raise FewestError(f"{path} is not from `fewest export`: it has no {WEIGHTS}.")
    if target.model.exists() and not target.as_exported and Path(path).suffix != ".npz":
        warnings.warn(f"{KERAS} has changed. This is the network as exported.", stacklevel=2)
    spec, rules = submission.spec, submission.spec.rules
    model = FewestClassifier(float(rules.floor), cost=rules.cost, integer=rules.integer)
    model._adopt(submission, _labels_of(submission))
    table = spec.encoding or {"file_columns": spec.columns, "header": False}
    not_in_x = table.get("label"), table.get("group")
    features = [name for name in table["file_columns"] if name not in not_in_x]
    model.n_features_in_ = len(features)
    if table["header"]:
        model.feature_names_in_ = np.array(features, object)
    return model


def _labels_of(submission: Submission) -> Array:
    spec = submission.spec
    return typed_labels(spec.encoding or {}, domain_of(spec).written_classes(spec)[1])


def _refuse_overflow(overflows: Array) -> None:
    if overflows.any():
        raise FewestError(f"The scores for X[{overflows.argmax()}] are not finite numbers.")
