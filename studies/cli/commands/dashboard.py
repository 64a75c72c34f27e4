"""`fewest dashboard`."""

from typing import Annotated

import typer
from typer import Option

from studies.cli import options
from studies.results.terminal import say

app = typer.Typer()


@app.command()
def dashboard(
    db: options.Db = None,
    study: options.StudyName = None,
    port: Annotated[
        int, Option(min=0, max=65_535, metavar="N", help="0 picks any free port.")
    ] = 8050,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 shares it with your network, with no login.")
    ] = "127.0.0.1",
) -> None:
    """Serve a live, read-only view of a database's studies.

    Example: fewest dashboard --port 8051
    """
    from studies.dashboard.server import serve
    from studies.storage.location import locate

    def announce(address: str) -> None:
        say(f"Showing {locate(db)[1]} at {address} (Ctrl-C stops it)")

    serve(db, study, host, port, announce)
