"""Drawing a study's curve with Matplotlib."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from objectives.errors import FewestError


def check_image(path: Path) -> None:
    if not (path.suffix.lower() in (".png", ".svg", ".pdf") and path.parent.is_dir()):
        raise FewestError(f"--plot needs a .png, .svg or .pdf file in an existing folder: {path}")


def save(curve: dict[str, Any], path: Path) -> None:
    check_image(path)
    figure = Figure((7, 4.5), layout="constrained")
    draw(figure.subplots(), curve)
    figure.savefig(path, dpi=150)


def draw(axes: Axes, curve: dict[str, Any]) -> None:
    """`curve` is what `frontier.frontier` gives."""

    def places(points: list[dict[str, Any]]) -> tuple[list[int], list[float]]:
        return [point["size"] for point in points], [point["accuracy"] for point in points]

    axes.plot(*places(curve["points"]), "o-", color="C0", label="Best of each size")
    if leaders := [point for point in curve["points"] if point["leader"]]:
        axes.plot(*places(leaders), "*", color="C3", markersize=16, label="Leader")
    floor = curve["floor"]
    axes.axhline(floor, color="C3", linestyle="--", label=f"Floor, {100 * floor:.10g}%")
    for (name, accuracy), style in zip(curve["references"].items(), (":", "-."), strict=False):
        label = f"{name.capitalize()}, {accuracy:.1%}"
        axes.axhline(accuracy, color="grey", linestyle=style, label=label)
    axes.set(xlabel=f"{curve['noun'].capitalize()}s", ylabel=f"Accuracy on the {curve['rows']}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend()
