"""A search's progress: redrawn in place on a terminal, and as plain lines anywhere else."""

import math
import sys
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from studies.results.boards import best_so_far
from studies.results.terminal import counted, duration, printable, say
from studies.workers.launcher import View

_QUIET_S = 30  # The longest wait for a plain line.
_WORKERS_SHOWN = 16


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        console = Console()
        redraws = sys.stdout.isatty() and not console.is_dumb_terminal and not quiet
        self._live = Live(console=console, transient=True, auto_refresh=False) if redraws else None
        self._quiet = quiet
        self._last_best, self._last_at = "", -math.inf

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def say(self, line: str) -> None:
        if self._live:
            self._live.console.print(Text(printable(line)), soft_wrap=True)
        elif not self._quiet:
            say(line)

    def show(self, view: View) -> None:
        best = best_so_far(view.study, view.leader, view.closest)
        clock = duration(view.elapsed)
        if view.finishing:
            clock += ", finishing"
        elif math.isfinite(view.seconds):
            clock += f", {duration(view.seconds - view.elapsed)} left"
        trials = f"{counted(view.ended.total(), 'trial')} ended, {view.ended['passed']:,} passed"
        if self._live:
            lines = [f"  worker {n}  {doing}" for n, doing in enumerate(view.workers, 1)]
            if len(lines) > _WORKERS_SHOWN:
                lines[_WORKERS_SHOWN:] = [f"  and {len(lines) - _WORKERS_SHOWN} more"]
            panel = Text("\n".join([f"{clock} | {trials} | Ctrl-C stops", *lines, ""]))
            self._live.update(panel.append(f"Best: {best}", "bold"), refresh=True)
        elif best != self._last_best or view.elapsed - self._last_at >= _QUIET_S:
            self._last_best, self._last_at = best, view.elapsed
            self.say(f"[{clock}] {trials}. Best: {best}")
