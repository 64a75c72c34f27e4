"""`fewest frontier`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from studies.cli import options
from studies.results.terminal import print_json

app = typer.Typer()


@app.command()
def frontier(
    db: options.Db = None,
    study: options.StudyName = None,
    as_json: options.Json = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the curve into a .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """List accuracy against size: the best network of each size, passing or not.

    Example: fewest frontier --plot curve.png
    """
    from studies.results import frontier as curve
    from studies.results.boards import print_frontier
    from studies.storage import open_study

    chosen = open_study(db, study)
    if plot:
        from studies.results.plot import save

        save(curve.frontier(chosen), plot)
    if as_json:
        print_json(curve.frontier(chosen)["points"])
    else:
        print_frontier(chosen)
