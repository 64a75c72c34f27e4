"""The report's pictures."""

import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from objectives.arrays import Array
from objectives.network import by_neuron
from studies.export.submission import Submission
from studies.results.terminal import printable

_MOST_LABELS = 40


def png(draw: Callable[[Submission], Figure], submission: Submission) -> bytes:
    # Users' names are never formulas, and may hold letters that the font lacks.
    with mpl.rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        draw(submission).savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()


def first_layer(submission: Submission) -> Figure:
    """Each neuron's weights as shares of its largest, since neurons differ greatly in scale."""
    network, spec = submission.trained, submission.spec
    shares = _shares(network.weights[0].T, axis=1)
    if network.shortcut is not None:  # Only the differences between classes have any effect.
        shares = np.vstack([shares, _shares(network.shortcut.T - network.shortcut.mean(axis=1))])
    figure = Figure((7.5, min(9, 2 + 0.2 * len(shares))), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, "RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    figure.colorbar(image, label="Weight, as a share of its neuron's (or the shortcut's) largest")
    axes.set(xlabel="Input", ylabel="Neuron", title="The weights on the inputs")
    _label(axes.xaxis, spec.columns, 90 if max(map(len, spec.columns)) > 3 else 0)
    first = by_neuron(network.blocks[0]) if network.blocks else []
    names = [f"{block.activation} {place}" for place, block in enumerate(first)] or [*spec.classes]
    if network.shortcut is not None:
        axes.axhline(len(names) - 0.5, color="black")
        names += [f"shortcut to {name}" for name in spec.classes]
    _label(axes.yaxis, names, 0)
    return figure


def shrink_path(submission: Submission) -> Figure:
    split = submission.spec.steering_split
    key = split.field
    steps = [step for step in submission.path if step[key] is not None]
    sizes, errors = [sum(step["layers"]) for step in steps], [step[key] for step in steps]
    figure = Figure((7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(sizes, errors, color="0.8", zorder=1)
    for passed, marker, colour in ((True, "o", "tab:blue"), (False, "x", "tab:red")):
        if points := [(sum(s["layers"]), s[key]) for s in steps if s["passed"] == passed]:
            label = "passes" if passed else "fails"
            axes.scatter(*np.array(points).T, marker=marker, color=colour, label=label)
    allowed = submission.spec.rules.allowed_errors(split.rows)
    axes.axhline(allowed, color="0.3", linestyle="--", label=f"{allowed:,} allowed")
    top = max(1, allowed, *errors)
    if top > 10 * max(1, allowed):
        axes.set_yscale("symlog", linthresh=max(1, allowed))
        axes.yaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        xlabel="Hidden neurons", ylabel=f"Errors on {split.name}", title="The way to this network"
    )
    axes.set(xlim=(max(sizes) + 1, min(sizes) - 1), ylim=(-0.05 * max(1, allowed), 1.3 * top))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def _shares(weights: Array, axis: int | None = None) -> Array:
    return np.asarray(weights / np.abs(weights).max(axis=axis, keepdims=True).clip(1e-30))


def _label(axis: Axis, names: Sequence[str], rotation: int) -> None:
    if len(names) <= _MOST_LABELS:
        axis.set_ticks(
            range(len(names)), [printable(name)[:28] for name in names], rotation=rotation
        )


FIGURES = {"first-layer.png": first_layer, "shrink-path.png": shrink_path}
