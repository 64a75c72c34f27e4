"""A search's progress: redrawn in place on a terminal or in a notebook, and else as plain lines."""

import math
import sys
import uuid
import warnings
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from studies.results.boards import best_so_far
from studies.results.terminal import counted, duration, printable, say
from studies.workers.launcher import View

_QUIET_S = 30  # The longest wait for a plain line.
_WORKERS_SHOWN = 16


def redraws() -> bool:
    """Whether progress can be shown in place."""
    console = Console()
    return console.is_jupyter or (sys.stdout.isatty() and not console.is_dumb_terminal)


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        console, in_place = Console(), redraws() and not quiet
        self._cell = _Cell() if in_place and console.is_jupyter else None
        self._live = None
        if in_place and not self._cell:
            self._live = Live(console=console, transient=True, auto_refresh=False)
        if console.is_jupyter:  # Optuna asks for ipywidgets, for a bar that we never show.
            warnings.filterwarnings("ignore", "IProgress not found", module="tqdm")
        self._quiet = quiet
        self._view: View | None = None
        self._last_best, self._last_at = "", -math.inf

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        if self._cell and (view := self._view):  # It stays in the notebook, so it must be current.
            self._cell.draw(f"Searched for {duration(view.elapsed)} | {_trials(view)}", _best(view))

    def say(self, line: str) -> None:
        if self._live:
            self._live.console.print(Text(printable(line)), soft_wrap=True)
        elif not self._quiet:
            say(line)

    def show(self, view: View) -> None:
        self._view = view
        clock, trials, best = duration(view.elapsed), _trials(view), _best(view)
        if view.finishing:
            clock += ", finishing"
        elif math.isfinite(view.seconds):
            clock += f", {duration(view.seconds - view.elapsed)} left"
        if self._cell:
            self._cell.draw(f"{clock} | {trials}", best)
        elif self._live:
            lines = [f"  worker {n}  {doing}" for n, doing in enumerate(view.workers, 1)]
            if len(lines) > _WORKERS_SHOWN:
                lines[_WORKERS_SHOWN:] = [f"  and {len(lines) - _WORKERS_SHOWN} more"]
            panel = Text("\n".join([f"{clock} | {trials} | Ctrl-C stops", *lines, ""]))
            self._live.update(panel.append(best, "bold"), refresh=True)
        elif best != self._last_best or view.elapsed - self._last_at >= _QUIET_S:
            self._last_best, self._last_at = best, view.elapsed
            self.say(f"[{clock}] {trials}. {best}")


def _trials(view: View) -> str:
    return f"{counted(view.ended.total(), 'trial')} ended, {view.ended['passed']:,} passed"


def _best(view: View) -> str:
    return f"Best: {best_so_far(view.study, view.leader, view.closest)}"


class _Cell:
    """One output of a notebook's cell. Rich could redraw it only with ipywidgets installed."""

    def __init__(self) -> None:
        self._id, self._text = uuid.uuid4().hex, ""

    def draw(self, *lines: str) -> None:
        from IPython.display import publish_display_data

        if (text := "\n".join(map(printable, lines))) != self._text:
            where = {"display_id": self._id}
            publish_display_data({"text/plain": text}, transient=where, update=bool(self._text))
            self._text = text
