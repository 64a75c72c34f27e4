import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.support.databases", "tests.support.networks"]
ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def uci_folder():
    """UCI's training file and the first tenth of its test file, which the project does not ship."""
    folder = Path(os.environ.get("FEWEST_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "poker-hand-training-true.data").exists():
        pytest.skip("set FEWEST_TEST_DATA to a folder with UCI's files")
    return folder


@pytest.fixture(scope="session")
def fewest():
    """Run the real command in its own process."""

    def run(*arguments, check=True, **options):
        command = [sys.executable, "-m", "studies.cli", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in result.stderr, result.stderr
        if check:
            assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
