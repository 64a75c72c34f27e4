"""`report.md`: what a grader needs to know, each claim beside its figure."""

import html
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from objectives.activations import ACTIVATIONS
from objectives.loading import domain_of
from objectives.scorecard import Score
from studies.export.submission import DEAL_FILES, Submission

_MOST_CLASSES_IN_A_MATRIX = 30
_TRACKS = {
    "strict": "The track is **strict**: the network saw only the training rows, as written.",
    "augmented": "The track is **augmented**: the network also saw the training rows in other card "
    "orders and with their suits renamed. Any such row that is in the test file was never drawn; "
    "test rows that the search was not given could not be left out.",
}
_TYING = (
    "The first layer was trained **tied**. One learned template is applied to the cards in every "
    "distinct way, giving an orbit of neurons that share its weights, and the next layer gives "
    "the orbit one weight. Tying adds no rows and no rule of poker: it says only that the order "
    "of the cards does not matter. The result is an ordinary Dense layer, and every neuron of "
    "every orbit is counted. A `free` neuron shares nothing."
)
_MOVES = (
    "The moves that were kept follow. To *shrink* is to remove neurons and retrain, to *regrow* is "
    "to add a few random ones when stuck, and to *loosen* is to untie one card from the others."
)


def markdown(submission: Submission) -> str:
    sections = (_summary, _network, _accuracy, _method, _data, _reproducing)
    return "\n\n".join(filter(None, (p for make in sections for p in make(submission)))) + "\n"


def _summary(s: Submission) -> Iterable[str]:
    yield f"# {_text(domain_of(s.spec).title(s.spec))}: {s.network.hidden_neurons} hidden neurons"
    yield s.scorecard.shortfall and f"**It {s.scorecard.shortfall}**"
    yield from (f"> {_text(note)}" for note in s.notes)
    yield "## Rules"
    checks = [
        (c.rule, c.limit, c.measured, "pass" if c.passed else "FAIL") for c in s.scorecard.checks
    ]
    yield _table(("Rule", "Limit", "Measured", "Result"), checks)
    yield (
        "An epoch is as many rows drawn as there are training rows. The count covers the wide "
        "start, every retraining, and removals that were tried and undone."
    )


def _network(s: Submission) -> Iterable[str]:
    network = s.network
    yield "## Network"
    yield (
        f"{network.hidden_neurons} hidden neurons, or {network.total_neurons} with the inputs and "
        f"outputs. {network.parameters:,} parameters."
    )
    names = [f"Hidden {number}" for number in range(1, len(network.weights))]
    dense = zip([*names, "Output"], network.weights, [*network.activations, "softmax"], strict=True)
    rows = [(name, w.shape[1], function, w.size + w.shape[1]) for name, w, function in dense]
    yield _table(
        ("Layer", "Neurons", "Activation", "Parameters"),
        [("Input (raw)", len(network.weights[0]), "", 0), *rows],
    )
    for name in dict.fromkeys(network.activations):
        yield f"`{name}` is `{ACTIVATIONS[name].formula}`, where `z` is the neuron's weighted sum."
    yield "![The first layer's weights](first-layer.png)"
    if encoding := s.spec.encoding:
        yield (
            "`model.keras` and `model.onnx` take these inputs in order, unscaled. "
            "`model.h` and `fewest predict` fill empty cells and subtract offsets themselves."
        )
        rows_of_inputs = [(_text(c["name"]), _treatment(c)) for c in encoding["inputs"]]
        yield _table(("Column", "Becomes"), rows_of_inputs, numeric=False)


def _treatment(column: dict[str, Any]) -> str:
    if "categories" in column:
        return "1 or 0 for each of: " + ", ".join(_text(repr(c)) for c in column["categories"])
    offset = f" minus {column['offset']!r}" if column["offset"] else ""
    return f"its number (if empty, {column['fill']!r}){offset}"


def _accuracy(s: Submission) -> Iterable[str]:
    test, last = s.spec.splits["test"], s.spec.leader_split
    yield "## Accuracy"
    rows = [_score(score) for score in s.scorecard.scores.values()]
    yield _table(("Set", "Rows", "Errors", "Accuracy", "95% interval"), rows)
    yield f"Networks that the study judged on the {test.name}: {s.judged:,}. " + (
        "Choosing among many can flatter the test figure, so the network was also run on every "
        "ordered hand."
        if last.decides
        else "Cross-validation chose this one, so the held-out figure is the fairer estimate."
    )
    matrices = {test.name.capitalize(): s.test_confusion, "Whole deck": s.deck_confusion}
    for name, matrix in matrices.items():
        if matrix:
            yield f"### {name} by class"
            yield from _confusion(matrix, s.spec.classes)


def _score(score: Score) -> tuple[object, ...]:
    split = score.split
    digits = min(6, max(1, len(str(split.rows)) - 2))
    interval = " to ".join(f"{edge:.{digits}%}" for edge in score.interval or () if split.sampled)
    return (
        split.name.capitalize(),
        split.rows,
        score.errors,
        f"{score.accuracy:.{digits}%}",
        interval,
    )


def _confusion(matrix: list[list[int]], classes: Sequence[str]) -> Iterable[str]:
    shown = len(classes) if len(classes) <= _MOST_CLASSES_IN_A_MATRIX else 0
    rows = []
    for number, (name, counts) in enumerate(zip(classes, matrix, strict=True)):
        total, right = sum(counts), counts[number]
        # Rounded down, so that 100% means no error.
        recall = f"{right * 100_000 // total / 1000:.3f}%" if total else "no rows"
        rows.append((f"{number}: {_text(name)}", total, recall, *counts[:shown]))
    yield (
        "The numbered columns count the predicted classes."
        if shown
        else "The whole confusion matrix is in `weights.npz`."
    )
    yield _table(("True class", "Rows", "Recall", *map(str, range(shown))), rows)


def _method(s: Submission) -> Iterable[str]:
    yield "## Training"
    yield "Every weight was learned from a random start. `trainer/` holds the whole method."
    if s.spec.symmetry:
        yield _TRACKS[s.recipe.track]
        yield _TYING if s.recipe.templates else "No weights were tied (shared between neurons)."
    settings = s.recipe.settings
    yield _table(("Setting", "Value"), [(k, f"`{v}`") for k, v in settings.items()], numeric=False)
    yield "### Shrink path"
    yield "![Errors against hidden neurons](shrink-path.png)"
    name, key = s.spec.steering_split.name, s.spec.steering_split.field
    rows = [
        (
            "-".join(map(str, step["layers"])) or "none",
            sum(step["layers"]),
            step["epochs"],
            step["train_errors"],
            "" if step[key] is None else step[key],
            "pass" if step["passed"] else "fail",
        )
        for step in s.path
    ]
    heads = ("Hidden layers", "Neurons", "Epochs so far", "Training errors", f"Errors on {name}")
    yield _table((*heads, "Result"), rows)
    yield _MOVES if s.recipe.moves else ""
    yield "\n".join(f"- Epoch {move.epoch:,}: {move}" for move in s.recipe.moves)


def _data(s: Submission) -> Iterable[str]:
    yield "## Data"
    sets = {"Training": s.spec.train, "Test": s.spec.test}
    rows = [(k, _text(v.source), len(v), f"`{v.checksum}`") for k, v in sets.items()]
    yield _table(("Set", "Source", "Rows", "SHA-256 of the values"), rows, numeric=False)
    yield (
        "A checksum covers the inputs as little-endian float32, row by row, then the classes as "
        "int32, so a file's header and separators do not change it."
    )
    if domain_of(s.spec).has_cards and not s.spec.built_in:
        yield "Poker Hand data: Robert Cattral and Franz Oppacher (doi:10.24432/C5KW38)."


def _reproducing(s: Submission) -> Iterable[str]:
    yield "## Reproducing"
    yield f"This is trial {s.trial}, with seed {s.recipe.seed}, of:"
    yield "    " + " ".join(s.command.splitlines())
    yield _table(("Found with", "Version"), [(k, _text(v)) for k, v in s.versions.items()], False)
    yield "To train it again, and to check the saved model:"
    options = s.data_options() or ["--train", DEAL_FILES[0], "--test", DEAL_FILES[1]]
    data = " ".join(shlex.join(options).splitlines())
    yield f"    python model.py {data} --out retrained\n    fewest verify . {data}"
    yield (
        "With these rows, versions and processor, the script gives the same error counts. "
        "Elsewhere rounding may lead it to another network."
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]], numeric: bool = True) -> str:
    rule = ["---", *["---:" if numeric else "---"] * (len(heads) - 1)]
    return "\n".join(
        "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |"
        for cells in (heads, rule, *rows)
    )


def _text(words: str) -> str:
    """A user's words, which must not act as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", html.escape(" ".join(words.split()), False))
