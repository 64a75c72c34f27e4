"""`fewest baselines`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from objectives.errors import FewestError
from studies.cli import options
from studies.results.terminal import duration, print_json, print_table, say

app = typer.Typer()
_QUIET_S = 20  # Away from a terminal, the wait between lines of progress.


@app.command()
def baselines(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="model1 to model4, or tree. May be repeated."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save accuracy curves: .png, .svg or .pdf.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds weights and row order.")] = 0,
    db: options.Db = None,
    study: options.StudyName = None,
    as_json: options.Json = False,
    train: options.Train = None,
    test: options.Test = None,
    uci: options.Uci = False,
) -> None:
    """Train a course's four networks and a decision tree, and keep them for the dashboard.

    With no data options it uses the study's rows or, before any search, the built-in deal.

    Example: fewest baselines --only model2 --only tree --plot curves.png
    """
    from objectives.options import DataOptions
    from studies.analyses.baselines import (
        choose_baselines,
        choose_challenge,
        plot_curves,
        run_baseline,
    )
    from studies.storage import Database
    from studies.storage.references import save_reference

    names, results = choose_baselines(only or ()), []
    if plot and not (plot.suffix.lower() in (".png", ".svg", ".pdf") and plot.parent.is_dir()):
        raise FewestError(f"--plot needs a .png, .svg or .pdf file in an existing folder: {plot}")
    challenge = choose_challenge(DataOptions(train, test, uci), db, study)
    with Database(db, create=True) as database, _progress() as report:
        for name in names:
            results.append(run_baseline(name, challenge, seed, report))
            save_reference(database, challenge, name, results[-1])
    if as_json:
        print_json(results)
    else:
        _show(results)
        say("", f"Rows: {challenge.train.source} and {challenge.test.source}.", *challenge.notes)
    if plot:
        plot_curves(results, plot)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """On standard error, which leaves JSON alone."""
    from rich.console import Console

    console, due = Console(stderr=True), 0.0
    with console.status("") as status:

        def report(text: str) -> None:
            nonlocal due
            status.update(text)
            if not console.is_terminal and time.monotonic() >= due:
                typer.echo(text, err=True)
                due = time.monotonic() + _QUIET_S

        yield report


def _show(results: list[dict[str, Any]]) -> None:
    shares = ("train_accuracy", "published_train", "test_accuracy", "published_test")
    rows = [
        (
            result["name"],
            "-".join(map(str, result["layers"] or ())) or None,
            result["hidden_neurons"],
            result["epochs"],
            *(
                result[key] and f"{result[key]:.{1 if 'published' in key else 2}%}"
                for key in shares
            ),
            duration(result["seconds"]),
        )
        for result in results
    ]
    header = "Name Layers Neurons Epochs Train Published Test Published Time"
    print_table(header.split(), rows)
    for result in results:
        say(
            "", f"{result['name']} breaks:", *(f"  {rule}" for rule in result["breaks"] or ["none"])
        )
