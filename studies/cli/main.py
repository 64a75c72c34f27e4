"""Gathers the commands, and turns errors that users can fix into one line."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys

import typer

from objectives.errors import FewestError
from studies.cli import commands
from studies.results.terminal import printable

# Quick commands spend most of their time importing, and a sixth of that in needless collections.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # On such small layers, more threads only spin.

app = typer.Typer(
    help="Find the smallest neural network that meets an accuracy floor.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A card's suit is not in every encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="fewest")
    except (FewestError, OSError) as error:
        sys.exit("Error: " + "\n".join(map(printable, str(error).splitlines())))
