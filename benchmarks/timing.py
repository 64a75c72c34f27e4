"""The real trial, which also logs TensorFlow's import, each training and each compile.

Select it with FEWEST_TRIAL=benchmarks.timing:timed_trial. Lines of `part,amount` go to TIMING_LOG.
"""

import os
import time
from pathlib import Path
from typing import Any

from search.method.runtime import tensorflow_alone


def _log(part: str, amount: float) -> None:
    with Path(os.environ["TIMING_LOG"]).open("a") as log:
        print(f"{part},{amount}", file=log)


# Processor time, since the launcher may be sharing the core.
_started = time.process_time()
tensorflow_alone()
_log("import", time.process_time() - _started)

from search.method.optimiser import Optimiser  # noqa: E402
from search.trial import run_trial as timed_trial  # noqa: E402, F401

_run = Optimiser.run


def _timed(optimiser: Optimiser, *batches: Any) -> Any:
    if not optimiser.steps:
        _log("trainings", 1)
    traces, started = optimiser.loop.experimental_get_tracing_count(), time.perf_counter()
    model = _run(optimiser, *batches)
    if optimiser.loop.experimental_get_tracing_count() > traces:
        _log("compile", time.perf_counter() - started)
    return model


Optimiser.run = _timed
