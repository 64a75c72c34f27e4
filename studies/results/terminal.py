"""Plain output. Nothing printed here is read as markup or as a terminal's control code."""

import json
import re
from collections.abc import Sequence
from typing import Any

import typer

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def say(*lines: str) -> None:
    typer.echo("\n".join(map(printable, lines)))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Columns of text go left and the rest right. None is a dash, and no cell is ever cut short."""
    cells = [header, *([_text(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    left = [any(isinstance(row[i], str) for row in rows) for i in range(len(header))]
    layout = "  ".join(
        f"{{:{'<' if is_left else '>'}{width}}}"
        for is_left, width in zip(left, widths, strict=True)
    )
    first, *rest = (layout.format(*row).rstrip() for row in cells)
    typer.secho(printable(first), bold=True)
    say(*rest)


def json_text(value: Any) -> str:
    """A list gets a line for each item, which is also far quicker than indenting."""
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
    return json.dumps(value, indent=2)


def print_json(value: Any) -> None:
    typer.echo(json_text(value))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def counted(number: int | None, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shape(layers: Sequence[int], shortcut: object = None) -> str:
    """As in `12-6 + shortcut`. `shortcut` is an entry's flag, or a network's weights or None."""
    widths = "-".join(map(str, layers)) or "no hidden layer"
    return widths if shortcut is None or shortcut is False else f"{widths} + shortcut"


def described(layers: Sequence[int], activations: Sequence[str], shortcut: object = None) -> str:
    """The shape with its activations, as in `11 periodic+gaussian + shortcut`."""
    widths, *rest = shape(layers, shortcut).partition(" + ")
    return f"{widths} {functions(activations)}".strip() + "".join(rest)


def functions(activations: Sequence[str]) -> str:
    """Each layer's activation, or the one that they all have."""
    return "-".join(activations if len(set(activations)) > 1 else activations[:1])


def _text(value: Any) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
