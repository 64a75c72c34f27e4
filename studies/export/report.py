"""`report.md`: what a grader needs to know, each claim beside its figure."""

import html
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from objectives.poker.hands import ORDERED_HANDS
from objectives.scoring import accuracy_interval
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
    subject = "Poker Hand" if s.is_poker else _text(s.challenge["train"]["source"])
    yield f"# {subject}: {s.network.hidden_neurons} hidden neurons"
    yield s.held_out_warning() and f"**{s.held_out_warning()}**"
    yield from (f"> {_text(note)}" for note in s.notes)
    yield "## Rules"
    checks = [(c.rule, c.limit, c.measured, "pass" if c.passed else "FAIL") for c in s.checklist()]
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
    inputs = "Input (the ten raw integers)" if s.is_poker else "Input"
    yield _table(
        ("Layer", "Neurons", "Activation", "Parameters"),
        [(inputs, len(network.weights[0]), "", 0), *rows],
    )
    if "gaussian" in network.activations:
        yield "`gaussian` is `exp(-z * z)`: in Keras, Multiply, Rescaling(-1) and an exponential."
    yield "![The first layer's weights](first-layer.png)"
    if encoding := s.challenge["encoding"]:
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
    train, test = s.challenge["train"]["rows"], s.challenge["test"]["rows"]
    test_name = "Test rows" if s.is_poker else "Held-out rows"
    yield "## Accuracy"
    rows = [_score("Training rows", s.train_errors, train, sample=False)]
    if s.validation_errors is not None:
        rows.append(
            _score(f"{s.challenge['folds']}-fold cross-validation", s.validation_errors, train)
        )
    rows.append(_score(test_name, s.test_errors, test))
    matrices = {test_name: s.test_confusion}
    if s.deck_confusion and s.deck_errors is not None:
        rows.append(_score("Whole deck", s.deck_errors, ORDERED_HANDS, sample=False))
        matrices["Whole deck"] = s.deck_confusion
    yield _table(("Set", "Rows", "Errors", "Accuracy", "95% interval"), rows)
    yield f"Networks that the study judged on the {test_name.lower()}: {s.judged:,}. " + (
        "Choosing among many can flatter the test figure, so the network was also run on every "
        "ordered hand."
        if s.is_poker
        else "Cross-validation chose this one, so the held-out figure is the fairer estimate."
    )
    for name, matrix in matrices.items():
        yield f"### {name} by class"
        yield from _confusion(matrix, s.challenge["classes"])


def _score(name: str, errors: int, rows: int, sample: bool = True) -> tuple[object, ...]:
    digits = min(6, max(1, len(str(rows)) - 2))
    interval = " to ".join(f"{edge:.{digits}%}" for edge in accuracy_interval(errors, rows))
    return name, rows, errors, f"{1 - errors / rows:.{digits}%}", interval * sample


def _confusion(matrix: list[list[int]], classes: list[str]) -> Iterable[str]:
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
    yield "Every weight was learned from a random start. `model.py` holds the whole method."
    if s.is_poker:
        yield _TRACKS[s.recipe.track]
        yield _TYING if s.recipe.templates else "No weights were tied (shared between neurons)."
    settings = {name: value for name, value in s.recipe.to_json().items() if name != "removals"}
    yield _table(("Setting", "Value"), [(k, f"`{v}`") for k, v in settings.items()], numeric=False)
    yield "### Shrink path"
    yield "![Errors against hidden neurons](shrink-path.png)"
    name, key, _ = s.judge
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
    yield _MOVES if s.recipe.removals else ""
    yield "\n".join(f"- Epoch {epoch:,}: {what}" for epoch, what in s.recipe.removals)


def _data(s: Submission) -> Iterable[str]:
    yield "## Data"
    sets = {"Training": s.challenge["train"], "Test": s.challenge["test"]}
    rows = [(k, _text(v["source"]), v["rows"], f"`{v['checksum']}`") for k, v in sets.items()]
    yield _table(("Set", "Source", "Rows", "SHA-256 of the values"), rows, numeric=False)
    yield (
        "A checksum covers the inputs as little-endian float32, row by row, then the classes as "
        "int32, so a file's header and separators do not change it."
    )
    if s.is_poker and not s.challenge["built_in"]:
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
