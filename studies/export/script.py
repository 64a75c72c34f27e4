"""`model.py`, and the trainer that goes beside it as whole modules."""

import pprint
from collections.abc import Callable
from pathlib import Path

from studies.export.submission import Submission

_ROOT = Path(__file__).parents[2]
_TRAINER = ("objectives/**/*.py", "search/__init__.py", "search/method/*.py", "studies/__init__.py")
_OF_EXPORT = ("studies/export/standalone.py", "studies/export/keras_model.py")
_SCRIPT = '''\
"""A network with {neurons} hidden neurons. The script holds no weights.

    python model.py --train FILE --test FILE --out DIR

trains it from a random start, with the modules in trainer/, and saves DIR/model.keras.
"""

import os
import sys
from pathlib import Path

# One thread, as in the search, so that sums are taken in the same order.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).with_name("trainer")))

from studies.export.standalone import main

RECIPE = {recipe}
SPEC = {spec}
RECORDED = {recorded}

if __name__ == "__main__":
    main(RECIPE, SPEC, RECORDED)
'''


def assemble(submission: Submission) -> str:
    """Values are written by `repr`, so that a user's column names stay text."""
    neurons = submission.network.hidden_neurons
    constants = {
        "recipe": submission.recipe.settings,
        "spec": submission.spec.to_json(),
        "recorded": {"hidden_neurons": neurons, "epochs": submission.epochs},
    }
    written = {name: pprint.pformat(value, compact=True) for name, value in constants.items()}
    return _SCRIPT.format(neurons=neurons, **written)


def trainer_files() -> dict[str, Callable[[], bytes]]:
    paths = sorted(path for pattern in (*_TRAINER, *_OF_EXPORT) for path in _ROOT.glob(pattern))
    return {f"trainer/{path.relative_to(_ROOT).as_posix()}": path.read_bytes for path in paths}
