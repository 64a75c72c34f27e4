import numpy as np
import pandas as pd
import pytest

from objectives.loading import load_challenge, read_inputs
from objectives.options import DataOptions
from search.events import Candidate
from search.method.drift import drift_of
from tests.search.judging.test_folds import only, run


def test_only_an_input_that_wanders_has_drift():
    random, y = np.random.default_rng(0), np.arange(2000) % 2
    wandering = np.repeat([0, 2, -2, 1, -1], 400) + random.normal(size=2000)
    x = np.array([5 * y + random.normal(size=2000), wandering, np.arange(2000)])
    assert drift_of(x, y) == pytest.approx([0, 2.5**0.5, 0], abs=0.1)


def test_a_search_leans_on_the_steady_input():
    """`wandering` tells the classes apart better than `steady`, until it moves on."""
    random, y = np.random.default_rng(0), np.arange(3000) % 2
    level = np.repeat([0, 0.4, -0.3, 0.2, -0.2, 1.2], 500)
    frame = pd.DataFrame({"steady": y + random.normal(0, 0.25, 3000)})
    frame = frame.assign(wandering=y + level + random.normal(0, 0.05, 3000), state=y)
    challenge = load_challenge(
        DataOptions(frame[:2500], label="state", accuracy="93%", split="ordered")
    )
    network = only(Candidate, run(challenge, 0)[0])[0].network
    assert (network.predict(read_inputs(frame[2500:], challenge).x) == y[2500:]).mean() > 0.88
