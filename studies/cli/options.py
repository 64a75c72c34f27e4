"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

_DATA, _TABLE = "Data", "Your own table"

Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="PATH",
        help="A SQLite file or a postgresql:// URL. Default: $FEWEST_DB, or else fewest.db.",
    ),
]
StudyName = Annotated[
    str | None, Option("--study", metavar="NAME", help="Default: the study searched most recently.")
]
Trial = Annotated[
    int | None, Option("--trial", min=0, metavar="N", help="A trial's number. Default: the leader.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Train = Annotated[Path | None, Option("--train", help="The training rows.", rich_help_panel=_DATA)]
Test = Annotated[Path | None, Option("--test", help="The test rows.", rich_help_panel=_DATA)]
Uci = Annotated[bool, Option("--uci", help="Download and use UCI's files.", rich_help_panel=_DATA)]


def _of_table(flag: str, metavar: str | None, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, rich_help_panel=_TABLE)


def _limit(flag: str, text: str) -> Any:
    return Option(flag, metavar="N", help=text, rich_help_panel="Limits on a network")


Text = str | None
Columns = list[str] | None
Label = Annotated[Text, _of_table("--label", "COL", "The class column's name or position.")]
Accuracy = Annotated[
    Text,
    _of_table("--accuracy", "A", "The floor, as 97% or 0.97. Default: a little under the best."),
]
Recall = Annotated[
    Text, _of_table("--recall", "R", "The least recall of every class. 0 lifts the default of 50%.")
]
Folds = Annotated[int | None, _of_table("--folds", "K", "Folds for cross-validation.")]
Split = Annotated[
    Text, _of_table("--split", "HOW", "random or ordered. Default: ordered if row order matters.")
]
Group = Annotated[
    Text, _of_table("--group", "COL", "Keep each value of this column on one side of every split.")
]
Ignore = Annotated[Columns, _of_table("--ignore", "COL", "A column to leave out. May be repeated.")]
Use = Annotated[
    Columns, _of_table("--use", "COL", "Keep a column that would be left out. May be repeated.")
]
Category = Annotated[
    Columns, _of_table("--category", "COL", "Read a column as categories. May be repeated.")
]
Interchangeable = Annotated[
    Text,
    _of_table(
        "--interchangeable", "COLS", "Columns whose order does not matter: a,b,c or a1+b1,a2+b2."
    ),
]
Cost = Annotated[
    Text,
    _of_table(
        "--cost", "WHAT", "What to have fewest of: neurons (the default), weights or inputs."
    ),
]
Integer = Annotated[
    bool, _of_table("--integer", None, "Judge and export networks in integer arithmetic.")
]
MaxDepth = Annotated[int | None, _limit("--max-depth", "Most hidden layers. Default: 8.")]
MaxWidth = Annotated[int | None, _limit("--max-width", "Most neurons in a layer. Default: 200.")]
MaxEpochs = Annotated[int | None, _limit("--max-epochs", "Most epochs a network. Default: 10000.")]
