"""`fewest verify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from studies.cli import options

app = typer.Typer()


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="An export's folder or zip, or any .keras file.")],
    train: options.Train = None,
    test: options.Test = None,
    uci: options.Uci = False,
    as_json: options.Json = False,
) -> None:
    """Check a saved model against every rule. Exits with 0 only if it passes.

    Example: fewest verify submission --train train.data --test test.data
    """
    from objectives.options import DataOptions
    from studies.cli.export_view import audit_progress, show_verdict
    from studies.saved.verify import verify

    with audit_progress() as progress:
        verdict = verify(path, DataOptions(train, test, uci), progress)
    if as_json:
        print(json.dumps(verdict.to_json(), indent=2))
    else:
        show_verdict(verdict)
    raise typer.Exit(0 if verdict.passed else 1)
