"""Find the smallest neural network that meets an accuracy floor.

Each name loads when it is first used, so this import takes no time.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from fewest._packages import Finder

sys.meta_path.insert(0, Finder)

__all__ = [
    "FewestClassifier",
    "FewestError",
    "export",
    "frontier",
    "leaderboard",
    "load",
    "search",
    "verify",
]
_HOMES = dict.fromkeys(__all__, "._packages.studies.api") | {
    "FewestClassifier": ".classifier",
    "FewestError": "._packages.objectives.errors",
    "load": ".classifier",
}

if TYPE_CHECKING:
    from fewest.classifier import FewestClassifier, load
    from objectives.errors import FewestError
    from studies.api import export, frontier, leaderboard, search, verify
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'fewest' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__():
        return __all__
