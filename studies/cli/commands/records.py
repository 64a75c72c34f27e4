"""`fewest records`."""

import typer

from studies.cli import options
from studies.results.terminal import print_json, print_table, say

app = typer.Typer()

_COLUMNS = {
    "name": "Record",
    "hidden_neurons": "Neurons",
    "train_errors": "Train errors",
    "test_errors": "Test errors",
    "deck_errors": "Deck errors",
    "epochs": "Epochs",
    "goal": "Goal",
}


@app.command()
def records(as_json: options.Json = False) -> None:
    """List the smallest audited poker networks that ship with Fewest.

    Example: fewest records --json
    """
    from studies.records import list_records

    listed = list_records()
    if as_json:
        print_json(listed)
        return
    print_table(list(_COLUMNS.values()), [[record[key] for key in _COLUMNS] for record in listed])
    say("", *dict.fromkeys(note for record in listed for note in record["notes"]))
    say("", "Next: fewest export --record strict --out submission")
