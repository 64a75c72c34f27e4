"""What `export` and `verify` print."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from objectives.scorecard import Check, Recall
from studies.export.folder import unchanged
from studies.export.submission import Submission
from studies.results.terminal import counted, described, print_table, say
from studies.saved.verify import Verification

_RESULTS = {True: "pass", False: "FAIL", None: "-"}


def show_export(submission: Submission, out: Path) -> None:
    network, card, rules = submission.trained, submission.scorecard, submission.spec.rules
    shape = described(network.layers, network.activations, network.shortcut)
    size = _size(network.layers, shape, network.total_neurons, network.parameters)
    say(f"Trial {submission.trial}: {size}")
    if rules.cost != "neurons":
        say(f"It uses {counted(submission.cost, rules.cost_noun)}.")
    _show_checks(card.checks)
    written = {name.split("/")[0] for name in unchanged(out)}
    data = ["--uci"] if "--uci" in submission.command.split() else submission.data_options()
    say(
        *submission.caveats,
        *(_weakest(rows, recall) for rows, recall in submission.weakest_classes.items()),
        f"Wrote to {out}: {', '.join(sorted(written))}.",
        *([] if (out / "model.onnx").exists() else ["For model.onnx too: pip install onnx"]),
        f"Next: {shlex.join(['fewest', 'verify', str(out), *data])}",
        "",
        card.sentence,  # Last, where a miss cannot be overlooked.
    )


def show_verdict(verdict: Verification) -> None:
    if verdict.layers is not None:
        total, parameters = verdict.total_neurons or 0, verdict.parameters or 0
        say(_size(verdict.layers, verdict.shape or "", total, parameters))
    for key, rows in verdict.data.items():
        name = "Training" if key == "train" else "Test"
        say(f"{name} rows: {rows['source']} ({rows['rows']:,}, checksum {rows['checksum'][:8]})")
    _show_checks(verdict.checks)
    if weakest := verdict.weakest_class:
        say(_weakest(weakest["on"], Recall(weakest["name"], weakest["recall"])))
    say(*verdict.notes, verdict.sentence, "PASS" if verdict.passed else "FAIL")


@contextmanager
def audit_progress() -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Loading the model", total=None)
        yield lambda share: bar.update(task, description="Auditing", total=1, completed=share)


def _weakest(rows: str, recall: Recall) -> str:
    return f"Weakest class on the {rows}: {recall}."


def _size(layers: list[int], shape: str, total: int, parameters: int) -> str:
    return (
        f"{counted(sum(layers), 'hidden neuron')} ({shape}), {total:,} with inputs and outputs, "
        f"{parameters:,} parameters."
    )


def _show_checks(checks: list[Check]) -> None:
    say("")
    rows = [(check.rule, check.limit, check.measured, _RESULTS[check.passed]) for check in checks]
    print_table(("Rule", "Limit", "Measured", "Result"), rows)
    say("")
