"""`fewest predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def predict(
    path: Annotated[Path, typer.Argument(help="An export's folder or zip, or a .keras file.")],
    file: Annotated[Path, typer.Argument(help="The rows to classify, with or without classes.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the CSV here instead of printing it.")
    ] = None,
    mistakes: Annotated[
        bool, typer.Option("--mistakes", help="List the rows that the model gets wrong.")
    ] = False,
) -> None:
    """Classify a file's rows. With an id column, the result is in Kaggle's id,hand form.

    Example: fewest predict submission test.csv --out answers.csv
    """
    from studies.results.terminal import counted, printable
    from studies.saved.predict import predict

    result = predict(path, file)
    if mistakes:
        _print("".join(f"{printable(line)}\n" for line in result.mistakes()))
    if out:
        result.save(out)
    elif not mistakes:
        text = result.as_csv()
        _print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text)
    rows = len(result.classes)
    summary = f"Classified {counted(rows, 'row')}"
    if result.inputs.y is not None:
        summary += f", {len(result.wrong):,} wrongly ({1 - len(result.wrong) / rows:.4%} right)"
    summary += f". Wrote {out}." if out else "."
    print(*map(printable, [*result.inputs.notes, summary]), sep="\n", file=sys.stderr)


def _print(text: str) -> None:
    """In UTF-8, as with --out: another encoding might have no letter for a class or a card."""
    typer.echo(text.encode(), nl=False)
