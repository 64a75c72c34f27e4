"""How much training a start may have while it is far larger than the leader.

Effort is counted in multiplications, not seconds, so that a seed always gives the same search.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

from objectives.challenge import Challenge
from search.spaces.standing import Standing

_OVERHEAD = 1500  # What a row costs besides its weights, as a number of weights.
_FIRST_ALLOWANCE = 2.5e10  # A few seconds.
_DOUBLING = 25  # Trials. A long search can afford large starts.


def epoch_effort(layers: Sequence[int], challenge: Challenge) -> int:
    return len(challenge.train) * (_OVERHEAD + weights_of(layers, challenge))


def weights_of(layers: Sequence[int], challenge: Challenge) -> int:
    widths = [challenge.train.x.shape[1], *layers, len(challenge.classes)]
    return sum(a * b for a, b in pairwise(widths))


def allowance(standing: Standing) -> float:
    if standing.smallest is None:
        return math.inf
    return _FIRST_ALLOWANCE * (1 + standing.trials / _DOUBLING)
