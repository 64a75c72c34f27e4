"""`fewest leaderboard` and `fewest status`."""

from typing import Annotated

import typer
from typer import Option

from objectives.errors import FewestError
from studies.cli import options
from studies.results.terminal import print_json

app = typer.Typer()


@app.command()
def leaderboard(
    db: options.Db = None,
    study: options.StudyName = None,
    top: Annotated[
        int | None,
        Option(
            min=1, max=10**9, metavar="N", help="Default: 10, or all with --all, --json, --csv."
        ),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Add trials that did not pass.")] = False,
    as_json: options.Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Rank a study's trials, smallest passing network first.

    Example: fewest leaderboard --top 5
    """
    from studies.results import leaderboard as listing
    from studies.results.boards import DEFAULT_TOP, print_board
    from studies.storage import open_study, ranking

    if as_json and as_csv:
        raise FewestError("choose --json or --csv, not both")
    chosen = open_study(db, study)
    if not (as_json or as_csv):
        print_board(chosen, top or (None if everything else DEFAULT_TOP), everything)
        return
    listed = ranking.board(chosen, ranking.Filter(everything), top=top)
    if as_json:
        print_json(listing.as_json(chosen, listed))
    else:
        typer.echo(listing.as_csv(chosen, listed), nl=False)


@app.command()
def status(
    db: options.Db = None, study: options.StudyName = None, as_json: options.Json = False
) -> None:
    """Show a study's trials, workers and throughput.

    Example: fewest status --json
    """
    from studies.results.boards import print_status
    from studies.results.status import status as report
    from studies.storage import open_study

    chosen = open_study(db, study)
    if as_json:
        print_json(report(chosen))
    else:
        print_status(chosen)
