"""`report.md`: what a grader needs to know, each claim beside its figure."""

import shlex
from collections.abc import Iterable, Sequence
from functools import partial

from objectives.loading import domain_of
from objectives.scorecard import Score
from objectives.tables.encoding import describe
from studies.export import c_report
from studies.export.grounds import grounds
from studies.export.markdown import commands, table, text
from studies.export.raw_rows import Preparation
from studies.export.submission import DEAL_FILES, IN_MEMORY, Submission
from studies.results.terminal import counted

_MOST_CLASSES_IN_A_MATRIX = 30
_MOVES = {
    "shrink": "removes neurons and retrains",
    "grow": "adds the most promising of many random neurons",
    "regrow": "adds a few random neurons when stuck",
    "swap": "replaces the least useful neuron",
    "period": "gives a bump a period",
    "trim": "narrows the shortcut",
    "loosen": "unties one item from the others",
    "continue": "takes over a stored network",
}
_IN_INTEGERS = (
    "Every figure here is that of the integer network, which `model.h` and `fewest predict` run. "
    "`model.keras` and `model.onnx` compute in floating point, so a near tie can fall otherwise."
)


def markdown(submission: Submission, prefix: str = "fewest") -> str:
    in_c = partial(c_report.section, prefix=prefix)
    sections = (_summary, _network, _inputs, _accuracy, in_c, _method, _data, _reproducing)
    return "\n\n".join(filter(None, (p for make in sections for p in make(submission)))) + "\n"


def _summary(s: Submission) -> Iterable[str]:
    neurons = counted(s.trained.hidden_neurons, "hidden neuron")
    size = ", ".join(dict.fromkeys([counted(s.cost, s.spec.rules.cost_noun), neurons]))
    yield f"# {text(domain_of(s.spec).title(s.spec))}: {size}"
    yield f"**{text(s.scorecard.sentence)}**"
    yield from (f"> {text(note)}" for note in s.caveats)
    yield "## What the size rests on"
    yield "\n".join(f"- {ground}" for ground in grounds(s))
    yield "## Rules"
    checks = [
        (c.rule, c.limit, text(c.measured), "pass" if c.passed else "FAIL")
        for c in s.scorecard.checks
    ]
    yield table(("Rule", "Limit", "Measured", "Result"), checks)
    yield (
        "An epoch is as many rows drawn as there are rows to train on. The count covers all that "
        "led to this network: any network that it continued from, and moves that were undone."
    )


def _network(s: Submission) -> Iterable[str]:
    network, classes = s.trained, len(s.spec.classes)
    yield "## Network"
    yield (
        f"{counted(network.hidden_neurons, 'hidden neuron')}, or {network.total_neurons} with the "
        f"inputs and outputs. {network.parameters:,} parameters."
    )
    rows: list[tuple[object, ...]] = [("Input (raw)", len(network.weights[0]), "", 0)]
    for number, (blocks, weight) in enumerate(zip(network.blocks, network.weights, strict=False)):
        for block in blocks:
            function = block.activation + "".join(f", P = {p:.6g}" for p in block.constants)
            learned = (len(weight) + 1) * block.width + len(block.constants)
            rows.append((f"Hidden {number + 1}", block.width, function, learned))
    rows.append(("Output", classes, "softmax", network.weights[-1].size + classes))
    if network.shortcut is not None:
        rows.append(("Shortcut, from input to output", 0, "", network.shortcut.size))
    yield table(("Layer", "Neurons", "Activation", "Parameters"), rows)
    yield "![The weights on the inputs](first-layer.png)"


def _inputs(s: Submission) -> Iterable[str]:
    if not (s.spec.encoding and (preparation := Preparation.of(s.spec))):
        return
    yield "## Inputs"
    yield (
        f"`model.keras` and `model.onnx` take a row of {len(s.spec.columns):,} "
        f"{preparation.dtype} numbers in this order: unscaled, and NaN for an empty cell."
    )
    needed = s.columns_read
    rows = [
        (text(c["name"]), text(describe(c)), "yes" if needed[c["name"]] else "no: NaN will do")
        for c in s.spec.encoding["inputs"]
    ]
    yield table(("Column", "Give", "Needed"), rows, numeric=False)
    yield _IN_INTEGERS if s.spec.rules.integer else ""


def _accuracy(s: Submission) -> Iterable[str]:
    test, last = s.spec.splits["test"], s.spec.leader_split
    yield "## Accuracy"
    rows = [_score(score) for score in s.scorecard.scores.values()]
    yield table(("Set", "Rows", "Errors", "Accuracy", "95% interval"), rows)
    yield f"Networks that the study judged on the {test.name}: {s.judged:,}. " + (
        "Choosing among many can flatter the test figure, so the network was also run on every "
        "ordered hand."
        if last.decides
        else "Cross-validation chose this one, so the held-out figure is the fairer estimate."
    )
    weakest = [f"{text(str(recall))} on the {rows}" for rows, recall in s.weakest_classes.items()]
    yield f"Recall of the weakest class: {'; '.join(weakest)}."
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
        rows.append((f"{number}: {text(name)}", total, recall, *counts[:shown]))
    yield (
        "The numbered columns count the predicted classes."
        if shown
        else "The whole confusion matrix is in `weights.npz`."
    )
    yield table(("True class", "Rows", "Recall", *map(str, range(shown))), rows)


def _method(s: Submission) -> Iterable[str]:
    yield "## Training"
    yield "Every weight was learned from a random start. `trainer/` holds the whole method."
    yield domain_of(s.spec).tracks[s.recipe.track]
    settings = [(text(name), text(str(value))) for name, value in s.recipe.settings.items()]
    yield table(("Setting", "Value"), settings, numeric=False)
    yield "### The way to this network"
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
    yield table((*heads, "Result"), rows)
    kinds = {move.kind for move in s.recipe.moves}
    meanings = [f"*{kind}* {meaning}" for kind, meaning in _MOVES.items() if kind in kinds]
    yield f"The moves that were kept follow: {'; '.join(meanings)}." if meanings else ""
    yield "\n".join(f"- Epoch {move.epoch:,}: {move}" for move in s.recipe.moves)


def _data(s: Submission) -> Iterable[str]:
    yield "## Data"
    sets = {"Training": s.spec.train, "Test": s.spec.test}
    rows = [(k, text(v.source), len(v), f"`{v.checksum}`") for k, v in sets.items()]
    yield table(("Set", "Source", "Rows", "SHA-256 of the values"), rows, numeric=False)
    yield "" if s.trained_rows is None else f"Rows trained on: {s.trained_rows:,}."
    yield (
        "A checksum covers the inputs as little-endian float32, row by row, then the classes as "
        "int32, so a file's header and separators do not change it."
    )
    yield "" if s.spec.built_in else domain_of(s.spec).credit


def _reproducing(s: Submission) -> Iterable[str]:
    yield "## Reproducing"
    yield f"This is trial {s.trial}, with seed {s.recipe.seed}, of:"
    yield commands(s.command)
    yield table(("Found with", "Version"), [(k, text(v)) for k, v in s.versions.items()], False)
    if s.spec.train.source in IN_MEMORY:
        yield "The rows came from memory: first save them as CSV, with their label column."
    yield "To train it again, and to check the saved model:"
    options = s.data_options() or ["--train", DEAL_FILES[0], "--test", DEAL_FILES[1]]
    data = shlex.join(options)
    yield commands(f"python model.py {data} --out retrained", f"fewest verify . {data}")
    yield (
        "The script starts from random weights, so its error counts may differ from those above. "
        "It tries further seeds while the epochs last, and saves only a network that passes."
    )
