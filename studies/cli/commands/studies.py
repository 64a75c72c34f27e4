"""`fewest studies`, `backup` and `restore`, which cover a whole database."""

from pathlib import Path
from typing import Annotated

import typer

from studies.cli import options
from studies.results.terminal import print_json, print_table, say

app = typer.Typer()


@app.command()
def studies(db: options.Db = None, as_json: options.Json = False) -> None:
    """List a database's studies, the most recently searched first.

    Example: fewest studies --db night.db
    """
    from studies.results.status import summaries
    from studies.storage import Database

    found = summaries(Database(db))
    if as_json:
        print_json(found)
        return
    keys = ("study", "track", "trials", "hidden_neurons", "data")
    rows = [[study[key] for key in keys] for study in found]
    print_table(["Study", "Track", "Trials", "Best", "Training rows"], rows)
    for study in found:
        for note in study["notes"]:
            say(f"{study['study']}: {note}")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new SQLite file.")], db: options.Db = None
) -> None:
    """Copy a database consistently, even during a search.

    Example: fewest backup monday.db
    """
    from studies.storage import Database
    from studies.storage.backup import back_up

    database = Database(db)
    back_up(database, file)
    say(f"Copied {database.name} to {file}")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `fewest backup`.")],
    db: options.Db = None,
) -> None:
    """Put a backup in the database's place, keeping the file that it replaces.

    Example: fewest restore monday.db
    """
    from studies.storage import Database
    from studies.storage.backup import restore

    kept = restore(file, db)
    say(f"Restored {Database(db).name} from {file}")
    if kept:
        say(f"What it replaced is kept as {kept}")
