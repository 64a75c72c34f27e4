import pytest


@pytest.fixture(autouse=True)
def cheap_trials(cheap):
    """Searches here train nothing."""
