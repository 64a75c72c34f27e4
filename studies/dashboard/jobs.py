"""Slow work, kept from delaying any page."""

import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from threading import Lock
from typing import Any, TypeVar, cast

from flask import render_template, request
from flask.typing import ResponseReturnValue
from joblib.externals.loky import ProcessPoolExecutor

from objectives.errors import FewestError
from studies.dashboard.query import current_study
from studies.storage import Study, open_study

T = TypeVar("T")
_KEPT, _WAIT_S = 64, 1.0
_IGNORE_CTRL_C = (signal.SIGINT, signal.SIG_IGN)
_pool, _lock = ThreadPoolExecutor(2), Lock()
_results: dict[tuple[str, ...], Future[dict[str, Any]]] = {}


def panel(template: str, work: Callable[..., dict[str, Any]], *values: Any) -> ResponseReturnValue:
    """Render what `work(study, *values)` returns, or answer 202 for the page to ask again.

    Results are kept by URL, so a page puts in it whatever would make one out of date.
    """
    study = current_study()
    key = study.database.name, study.name, study.checksum, request.full_path
    with _lock:
        future = _results.pop(key) if key in _results else _pool.submit(work, study, *values)
        _results[key] = future
        if len(_results) > _KEPT:
            del _results[next(iter(_results))]
    try:
        return render_template(f"panels/{template}", **future.result(_WAIT_S))
    except TimeoutError:
        return "", 202
    except FewestError:
        _results.pop(key, None)
        raise


def apart(study: Study, work: Callable[..., T], *values: Any) -> T:
    """Run `work(study, *values)` in a process of its own, which takes its libraries with it."""
    # Arguments travel by pipe, where no password shows.
    with ProcessPoolExecutor(1, initializer=signal.signal, initargs=_IGNORE_CTRL_C) as process:
        try:
            job = process.submit(_on_study, study.database.address, study.name, work, *values)
            return cast(T, job.result())
        except BrokenExecutor:
            raise FewestError("The work was interrupted.") from None


def _on_study(address: str, name: str, work: Callable[..., T], *values: Any) -> T:
    return work(open_study(address, name), *values)


def cancel() -> None:
    _pool.shutdown(wait=False, cancel_futures=True)
