"""scikit-learn's own checks, on real searches of one short trial. None is expected to fail."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewest import FewestClassifier


# Most of the checks' tables are noise, on which no floor is met.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [FewestClassifier(0.85, trials=1, folds=2, max_depth=0, max_epochs=200, n_jobs=1)],
)
def test_a_convention_holds(estimator, check):
    check(estimator)
