import pytest

from studies.workers.process import end_kept_workers


@pytest.fixture(scope="module", autouse=True)
def warm_worker():
    """The fits of one module share a worker."""
    yield
    end_kept_workers()
