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

        submission = export_trial(open_study(db, study), out, trial)
    elif (db, study, trial) == (None, None, None):
        write(submission := load_record(record), out)
    else:
        raise FewestError("--record needs no study: drop it, or --db, --study and --trial.")
    show_export(submission, out)
