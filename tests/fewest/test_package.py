"""`import fewest`, each time in a process of its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

SEARCH = """
    import pandas as pd
    rows = pd.DataFrame({"a": [n * n % 97 / 7 for n in range(100)], "b": ["no", "yes"] * 50})
    assert len(fewest.search(train=rows, label="b", accuracy=0.5, trials=1, quiet=True)) == 1
    assert len(fewest.frontier())
"""


def run(*parts):
    Path("script.py").write_text("".join(map(textwrap.dedent, parts)))
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_import_loads_no_library(cheap):
    run("""
        import sys, fewest
        assert not {"numpy", "pandas", "sklearn", "tensorflow"} & set(sys.modules)
        assert "FewestClassifier" in dir(fewest) and not hasattr(fewest, "other")
    """)


def test_the_users_own_modules_survive_whenever_they_are_imported(cheap):
    Path("studies.py").write_text("MINE = True")
    Path("objectives.py").write_text("MINE = True")
    run(
        "import objectives, fewest",
        SEARCH,
        """
        import importlib, pathlib, sys
        pathlib.Path("search").mkdir()
        pathlib.Path("search/__init__.py").write_text("MINE = True")
        importlib.invalidate_caches()
        import search, studies
        assert objectives.MINE and search.MINE and studies.MINE
        assert len(fewest.leaderboard()) == 1 and "tensorflow" not in sys.modules
        """,
    )


@pytest.mark.parametrize("imports", ["fewest, studies.api", "studies.api, fewest"])
def test_the_older_names_are_the_same_objects(cheap, imports):
    Path("search.py").write_text("MINE = True")
    run(f"""
        import pickle, {imports}
        from objectives.errors import FewestError
        assert fewest.FewestError is FewestError
        assert all(getattr(fewest, n) is getattr(studies.api, n) for n in studies.api.__all__)
        # As from another process, which imported them the other way round.
        for module in (b"objectives.errors", b"fewest._packages.objectives.errors"):
            assert pickle.loads(b"c%s\\nFewestError\\n." % module) is FewestError
    """)
