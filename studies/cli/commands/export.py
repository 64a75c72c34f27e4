"""`fewest export`."""

from pathlib import Path
from typing import Annotated

import typer

from objectives.errors import FewestError
from studies.cli import options

app = typer.Typer()


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    db: options.Db = None,
    study: options.StudyName = None,
    trial: options.Trial = None,
    neurons: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="The point of `fewest frontier` with N neurons."),
    ] = None,
    accuracy: Annotated[
        str | None, typer.Option(metavar="A", help="The smallest network that reaches A, as 95%.")
    ] = None,
    prefix: Annotated[
        str, typer.Option(metavar="NAME", help="What the names in model.h start with.")
    ] = "fewest",
    record: Annotated[
        str | None, typer.Option(metavar="NAME", help="Export one of `fewest records` instead.")
    ] = None,
) -> None:
    """Write the leader as a submission: training script, saved models, weights and report.

    Example: fewest export --out submission
    """
    from studies.cli.export_view import show_export
    from studies.export import export_trial, write
    from studies.records import load_record

    if record is None:
        from studies.storage import open_study

        submission = export_trial(
            open_study(db, study), out, trial, neurons=neurons, accuracy=accuracy, prefix=prefix
        )
    elif all(choice is None for choice in (db, study, trial, neurons, accuracy)):
        write(submission := load_record(record), out, prefix)
    else:
        raise FewestError("--record names the network: drop it, or the options that choose one.")
    show_export(submission, out)
