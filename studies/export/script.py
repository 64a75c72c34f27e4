"""`model.py`, written for one network, and what it needs beside it."""

import inspect
import json
import math
import re
from pathlib import Path
from string import Template
from typing import Any

from search.method.retraining import retraining_recipe
from studies.export.dependencies import modules_for, requirements_for
from studies.export.keras_model import keras_layers
from studies.export.submission import TRAINER, Submission
from studies.results.terminal import counted

_WIRING = ("layers", "activations", "templates", "shortcut")
_IMPORTS = re.compile(r"(^from .*\n)+", re.MULTILINE)
_LINE, _MOST_LINES = 100, 150

# The lines of the template that each domain writes in its own way.
_PARTS = {
    "poker": {
        "imports": """\
from objectives.poker.audit import audit
from studies.export.hand_files import read_hands""",
        "reading": """\
    challenge = Challenge.of(SPEC, read_hands(train), read_hands(test))  # S1,C1,...,S5,C5,CLASS""",
        "evaluating": """\
        _, accuracy = model.evaluate(rows.x, rows.y, batch_size=1 << 15, verbose=0)""",
        "auditing": """\
    if errors["test_errors"] <= SPEC.rules.allowed_errors(len(challenge.test)):
        errors["deck_errors"] = audit(network, tensorflow).errors  # All 311,875,200 ordered hands.
""",
        "recalling": "",
    },
    "table": {
        "imports": """\
from objectives.options import DataOptions
from objectives.scoring import recalls
from objectives.tables.domain import Table
from studies.export.raw_rows import as_raw""",
        "reading": """\
    sets, _ = Table().read_again(DataOptions(train, test), SPEC)  # The search's own reader.
    if "test" not in sets:
        raise FewestError("these are not the rows that the network was found on: give --test too.")
    challenge = Challenge.of(SPEC, **sets)""",
        "evaluating": """\
        raw = tensorflow().data.Dataset.from_tensors((as_raw(rows.x, SPEC), rows.y))  # Unrounded.
        _, accuracy = model.evaluate(raw.rebatch(1 << 15), verbose=0)""",
        "auditing": "",
        "recalling": """\
    rows = challenge.train  # Held-out rows are reported, but never choose.
    result.recalls = recalls(rows.y, step.network.predict(rows.x), len(SPEC.classes))
""",
    },
}


def files(submission: Submission) -> dict[str, bytes]:
    """The script, its requirements, and whole copies of the modules that it imports."""
    script = assemble(submission)
    modules, libraries = modules_for(script)
    return {
        "model.py": script.encode(),
        "requirements.txt": requirements_for(libraries).encode(),
        f"{TRAINER}/challenge.json": json.dumps(submission.spec.to_json(), indent=1).encode(),
        **{f"{TRAINER}/{name}": source for name, source in modules.items()},
    }


def assemble(submission: Submission) -> str:
    """A long wiring gets long lines rather than many."""
    script = _written(submission, _LINE)
    return script if script.count("\n") <= _MOST_LINES else _written(submission, math.inf)


def _written(submission: Submission, width: float) -> str:
    network, spec, rules = submission.trained, submission.spec, submission.spec.rules
    recipe = retraining_recipe(submission.recipe, network, spec.symmetry)
    settings = json.loads(json.dumps(recipe.settings))  # Nothing but plain values.
    wiring = {name: value for name in _WIRING if (value := settings.pop(name)) != ""}
    script = Template(Path(__file__).with_name("model.py.template").read_text("utf-8")).substitute(
        _PARTS[spec.kind],
        neurons=counted(network.hidden_neurons, "hidden neuron"),
        usage="--train FILE" if spec.holds_out else "--train FILE --test FILE",
        floor=rules.floor_text,
        epochs=f"{rules.max_epochs:,}",
        test_name=spec.splits["test"].name,
        layers=_assignment("LAYERS", wiring, width),
        settings=_assignment("SETTINGS", settings, width),
        keras_layers=inspect.getsource(keras_layers),
        size=submission.cost,
        units=f"{rules.cost_noun}s",
    )
    return _IMPORTS.sub(lambda lines: "".join(sorted(lines[0].splitlines(keepends=True))), script)


def _assignment(name: str, values: dict[str, Any], width: float) -> str:
    """`ascii` writes the values, so that a user's column names stay text."""
    lines = ["   "]
    for piece in (piece for key, value in values.items() for piece in _pieces(key, value)):
        if len(lines[-1]) + len(piece) > width:
            lines.append("   ")
        lines[-1] += piece
    return "\n".join([f"{name} = dict(", *lines]).removesuffix(",") + ")"


def _pieces(key: str, value: Any) -> list[str]:
    """An argument, cut wherever a line may break."""
    if not (isinstance(value, list) and len(value) > 1):
        return [f" {key}={value!a},"]
    first, *middle, last = map(ascii, value)
    return [f" {key}=[{first},", *(f" {item}," for item in middle), f" {last}],"]
