"""`fewest data`."""

from pathlib import Path
from typing import Annotated

import typer

from studies.cli import options

app = typer.Typer()


@app.command()
def data(
    file: Annotated[Path, typer.Argument(help="Poker hands, or with --label your own table.")],
    label: options.Label = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    category: options.Category = None,
    as_json: options.Json = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the bar chart as .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Show a file's rows, columns and class counts, as a search would read them.

    Example: fewest data sensors.csv --label state
    """
    from objectives.loading import domain_for
    from objectives.options import DataOptions
    from studies.cli.data_view import plot_classes, show_summary
    from studies.results.terminal import print_json

    chosen = DataOptions(
        label=label,
        ignore=tuple(ignore or ()),
        use=tuple(use or ()),
        category=tuple(category or ()),
    )
    summary = domain_for(chosen).preview(file, chosen).to_json()
    if plot:
        plot_classes(summary, plot)
    if as_json:
        print_json(summary)
    else:
        show_summary(summary)
