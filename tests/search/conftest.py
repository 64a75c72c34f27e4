from dataclasses import replace

import pytest

from objectives.challenge import Rows
from objectives.loading import load_challenge
from objectives.options import DataOptions


@pytest.fixture(scope="session")
def challenge():
    """The built-in deal, with a tenth of its test rows."""
    dealt = load_challenge(DataOptions())
    return replace(dealt, test=Rows(dealt.test.x[:100_000], dealt.test.y[:100_000]))
