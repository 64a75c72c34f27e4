"""`fewest data`."""

import json
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def data(
    file: Annotated[Path, typer.Argument(help="Poker hands, or with --label your own table.")],
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="The class column: a name or a position.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Leave a column out. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the bar chart as .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Show a file's rows, columns and class counts, as a search would read them.

    Example: fewest data sensors.csv --label state
    """
    from objectives.summary import summarise
    from studies.cli.data_view import plot_classes, show_summary

    summary = summarise(file, label, tuple(ignore or ()))
    if plot:
        plot_classes(summary, plot)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        show_summary(summary)
