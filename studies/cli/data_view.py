"""A file's summary in the terminal, and its class counts as a picture."""

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from objectives.errors import FewestError

_BAR_WIDTH, _CLASSES_SHOWN, _CELL_WIDTH = 30, 50, 24


def show_summary(summary: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"{summary['file']}: {summary['rows']:,} rows, {len(summary['columns'])} columns")
    console.print("", _first_rows(summary, console.width), "")
    if bars := _bars(summary):
        chart = Table("Class", "Rows", "Share", "", box=None, pad_edge=False)
        chart.columns[1].justify = chart.columns[2].justify = "right"
        for name, count in bars:
            bar = "#" * -(-_BAR_WIDTH * count // max(summary["class_counts"].values()))
            chart.add_row(name, f"{count:,}", f"{count / summary['rows']:.2%}", bar)
        console.print(chart)
    if more := len(summary["class_counts"]) - len(bars):
        console.print(f"{more:,} smaller classes are listed by --json.")
    for note in summary["notes"]:
        console.print(note, soft_wrap=True)


def plot_classes(summary: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise FewestError(f"--plot needs a .png, .svg or .pdf file, not {path.name!r}.")
    if not (bars := _bars(summary)):
        raise FewestError(f"{summary['file']} has no classes to plot.")
    names, counts = zip(*bars, strict=True)
    figure = Figure((7, 1.2 + 0.3 * len(bars)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(range(len(bars)), counts), fmt="{:,.0f}", padding=3)
    axes.set_yticks(range(len(bars)), names, parse_math=False)
    axes.set_title(f"{summary['file']}: {summary['rows']:,} rows", parse_math=False)
    axes.set(xlabel="Rows", xlim=(0, 1.15 * max(counts)), ylim=(len(bars) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


def _first_rows(summary: dict[str, Any], room: int) -> Table:
    """As many columns as fit, the class column always among them."""
    rows = [summary["columns"], summary["column_kinds"], *summary["first_rows"]]
    columns = [[_short(str(cell)) for cell in column] for column in zip(*rows, strict=True)]
    shown = []
    for index in sorted(range(len(columns)), key=lambda index: columns[index][1] != "class"):
        room -= max(map(len, columns[index])) + 2
        if room < 0 and shown:
            break
        shown.append(index)
    more = len(columns) - len(shown)
    caption = f"and {more:,} more columns" if more else None
    table = Table(box=None, pad_edge=False, caption=caption, caption_justify="left")
    for index in sorted(shown):
        table.add_column("\n".join(columns[index][:2]), justify="right")
    for cells in zip(*(columns[index][2:] for index in sorted(shown)), strict=True):
        table.add_row(*cells)
    return table


def _bars(summary: dict[str, Any]) -> list[tuple[str, int]]:
    bars = [
        (_short(key if key == name else f"{key} {name}"), count)
        for (key, count), name in zip(
            summary["class_counts"].items(), summary["class_names"], strict=True
        )
    ]
    if len(bars) > _CLASSES_SHOWN:
        return sorted(bars, key=lambda bar: -bar[1])[:_CLASSES_SHOWN]
    return bars


def _short(text: str) -> str:
    """On one line, and with no control characters for a terminal to obey."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
