"""From scikit-learn's X, y and groups to the tables that Fewest reads."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from objectives.arrays import Array
from objectives.errors import FewestError
from objectives.files.layout import name_key

if TYPE_CHECKING:
    import pandas as pd

# Cells are checked where every table's are, so here only the shape is.
_ANY_CELLS: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}


@dataclass(frozen=True, eq=False)
class Table:
    frame: "pd.DataFrame"  # X's columns, then the label's and any group's.
    features: list[str]
    label: str
    group: str | None
    label_dtype: np.dtype[Any]


def table_to_search(model: Any, X: Any, y: Any, groups: Any) -> Table:
    """Also sets the model's `n_features_in_` and `feature_names_in_`."""
    import pandas as pd

    if y is None:
        raise FewestError("FewestClassifier requires y to be passed, but the target y is None.")
    X = validate_data(model, X, skip_check_array=_is_frame(X), ensure_min_samples=2, **_ANY_CELLS)
    frame = pd.DataFrame(X, copy=False)
    if hasattr(model, "feature_names_in_"):
        frame = frame.set_axis(model.feature_names_in_, axis=1)
    else:
        frame = frame.set_axis(range(frame.shape[1]), axis=1)
    features = list(map(str, frame.columns))

    labels, name = column_or_1d(np.asarray(y), warn=True), getattr(y, "name", None)
    check_consistent_length(frame, labels, groups)
    if (missing := pd.isna(labels)).any():
        raise FewestError(f"Input y contains NaN: y[{missing.argmax()}] has no class.")
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    if name in features and pd.Series(labels).equals(pd.Series(np.asarray(frame[name]))):
        raise FewestError(f"X holds the answer, in its column {name!r}. Drop that column.")

    label = _add_column(frame, name if isinstance(name, str) else "label", labels)
    group = None if groups is None else _add_column(frame, "group", column_or_1d(groups))
    return Table(frame, features, label, group, labels.dtype)


def rows_to_classify(model: Any, X: Any) -> "pd.DataFrame | Array":
    """Only the model's own columns: any other, even one of labels, is not read."""
    names = getattr(model, "feature_names_in_", None)
    if _is_frame(X) and names is not None and all(isinstance(name, str) for name in X.columns):
        known = set(map(name_key, names))
        frame: pd.DataFrame = X.loc[:, [name_key(name) in known for name in X.columns]]
        return frame if frame.shape[1] else X
    rows: Array = validate_data(model, X, reset=False, skip_check_array=_is_frame(X), **_ANY_CELLS)
    return X.set_axis(range(X.shape[1]), axis=1) if _is_frame(X) else rows


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2  # Without importing pandas.


def _add_column(frame: "pd.DataFrame", name: str, cells: Array) -> str:
    """Return its name, which no other column could be taken for."""
    while name_key(name) in {name_key(str(other)) for other in frame.columns}:
        name += "'"
    frame.insert(frame.shape[1], name, cells)
    return name
