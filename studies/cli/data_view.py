"""A file's summary in the terminal, and its class counts as a picture."""

import shutil
from pathlib import Path
from typing import Any

from objectives.errors import FewestError
from studies.results.terminal import counted, print_table, printable, say

_BAR_WIDTH, _CLASSES_SHOWN, _CELL_WIDTH = 30, 50, 24


def show_summary(summary: dict[str, Any]) -> None:
    rows, counts = summary["rows"], summary["class_counts"].values()
    columns = counted(len(summary["columns"]), "column")
    say(f"{summary['file']}: {counted(rows, 'row')}, {columns}", "")
    _print_first_rows(summary)
    if bars := _bars(summary):
        say("")
        chart = [
            [name, count, f"{count / rows:7.2%}", "#" * -(-_BAR_WIDTH * count // max(counts))]
            for name, count in bars
        ]
        print_table(["Class", "Rows", "  Share", ""], chart)
    if more := len(counts) - len(bars):
        say(f"{more:,} smaller classes are listed by --json.")
    if summary["notes"]:
        say("", *summary["notes"])


def plot_classes(summary: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    from studies.results.plot import check_image

    check_image(path)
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


def _print_first_rows(summary: dict[str, Any]) -> None:
    """As many columns as fit, the class column always among them."""
    rows = [summary["columns"], summary["column_kinds"], *summary["first_rows"]]
    columns = [[_short(str(cell)) for cell in column] for column in zip(*rows, strict=True)]
    shown: list[int] = []
    room = shutil.get_terminal_size().columns
    for index in sorted(range(len(columns)), key=lambda index: columns[index][1] != "class"):
        room -= max(map(len, columns[index])) + 2
        if room < 0 and shown:
            break
        shown.append(index)
    header, *body = zip(*(columns[index] for index in sorted(shown)), strict=True)
    print_table(header, body)
    if more := len(columns) - len(shown):
        say(f"{counted(more, 'more column')} not shown; --json has them all.")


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
    text = printable(text)
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
