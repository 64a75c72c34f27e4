"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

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

Label = Annotated[
    str | None,
    Option("--label", help="The class column's name or position.", rich_help_panel=_TABLE),
]
Accuracy = Annotated[
    str | None, Option("--accuracy", help="The floor, as 97% or 0.97.", rich_help_panel=_TABLE)
]
Folds = Annotated[
    int | None, Option("--folds", help="Folds for cross-validation.", rich_help_panel=_TABLE)
]
Ignore = Annotated[
    list[str] | None,
    Option("--ignore", help="A column to leave out. May be repeated.", rich_help_panel=_TABLE),
]
MaxDepth = Annotated[
    int | None,
    Option("--max-depth", help="Most hidden layers. Default: 8.", rich_help_panel=_TABLE),
]
MaxWidth = Annotated[
    int | None,
    Option("--max-width", help="Most neurons in a layer. Default: 200.", rich_help_panel=_TABLE),
]
MaxEpochs = Annotated[
    int | None,
    Option("--max-epochs", help="Most epochs a network. Default: 10000.", rich_help_panel=_TABLE),
]
