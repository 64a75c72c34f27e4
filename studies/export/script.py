"""`model.py`: the recipe, and a copy of the very code that followed it."""

import pprint
from typing import Any

from studies.export.copying import Copier
from studies.export.submission import Submission

_ENTRY, _LAYERS = "studies.export.standalone", "studies.export.keras_model"
_OPENING = '''\
"""{title}

    python model.py --train FILE{test} --out DIR

trains it from a random start and saves DIR/model.keras. The script holds no weights, and needs
only TensorFlow, NumPy and pandas. Fewest assembled it from the code that found the network.

Read in this order:
    RECIPE         the start, the training settings and the seed
    keras_model    the layers and their compilation
    shrink         the method: train a start, then remove neurons while it still fits
    Trainer.train  how rows are drawn, and the learning rate's schedule
    compile_loop   gradients and updates: a custom loop, since `model.fit` cannot tie or remove
    train_again    the only use of the test rows' classes: to count errors
"""'''
_ONE_THREAD = """\
# One thread, as in the search, so that sums are taken in the same order.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")"""


def assemble(submission: Submission) -> str:
    network, recipe = submission.network, submission.recipe
    reader = "read_hands" if submission.is_poker else "read_table"
    constants = _constants(submission)
    holds = {
        "recipe.track == 'augmented'": recipe.track == "augmented",
        "loosenings < recipe.loosenings": recipe.loosenings,
        "facts['held_out']": constants["DATA"]["held_out"],
    }
    copier = Copier(never=[test for test, possible in holds.items() if not possible])
    copier.reach(_ENTRY, "main")
    copier.reach(_ENTRY, reader)
    modules, (standard, libraries) = copier.definitions(), copier.imports()
    before, after = copier.setup()
    shape = "-".join(map(str, [len(network.weights[0]), *network.layers, len(network.biases[-1])]))
    title = f"A {shape} network: {network.hidden_neurons} hidden neurons."
    test = " [--test FILE]" if constants["DATA"]["held_out"] else " --test FILE"
    header = [
        _OPENING.format(title=title, test=test),
        "\n".join(standard),
        "\n".join([_ONE_THREAD, *before]),
        "\n".join(libraries),
        "\n".join(after),
        "\n".join(_assignment(name, value) for name, value in constants.items()),
    ]
    body = [_section(*module) for module in [modules.pop(_LAYERS), *modules.values()]]
    ending = f'if __name__ == "__main__":\n    main(RECIPE, DATA, RECORDED, {reader})\n'
    return "\n\n\n".join(["\n\n".join(header), *body, ending])


def _constants(submission: Submission) -> dict[str, dict[str, Any]]:
    challenge, encoding = submission.challenge, submission.challenge["encoding"]
    keys = ["kind", "classes", "rules", "symmetry", *(["folds", "encoding"] if encoding else [])]
    return {
        "RECIPE": {k: v for k, v in submission.recipe.to_json().items() if k != "removals"},
        "DATA": {key: challenge[key] for key in keys}
        | {"held_out": bool(encoding and encoding["held_out"])},
        "RECORDED": {
            "hidden_neurons": submission.network.hidden_neurons,
            "activations": submission.network.activations,
            **{k: getattr(submission, k) for k in ("epochs", "train_errors", "test_errors")},
            "checksum": challenge["train"]["checksum"],
            "removals": submission.recipe.removals,
            "versions": submission.versions,
        },
    }


def _assignment(name: str, fields: dict[str, Any]) -> str:
    """Values are written by `repr`, so that a user's column names stay text."""
    lines = [""]
    for key, value in fields.items():
        item = f"{key!r}: " + pprint.pformat(value, width=80, compact=True, sort_dicts=False)
        if len(f"{key!r}: {value!r}") < 95:
            item = f"{key!r}: {value!r}"
        if lines[-1] and len(lines[-1] + item) > 94:
            lines.append("")
        lines[-1] += " " + item.replace("\n", "\n       ") + ","
    return "\n   ".join([f"{name} = {{", *lines]) + "\n}"


def _section(title: str, definitions: list[str]) -> str:
    """Two blank lines around functions and classes, none between constants, and a title if long."""
    text, was_constant = "", False
    for definition in definitions:
        is_constant = not definition.startswith(("def ", "class ", "@"))
        text += ("\n" if is_constant and was_constant else "\n\n\n") + definition
        was_constant = is_constant
    return (f"# {'-' * 98}\n# {title}{text}" if text.count("\n") > 25 else text).lstrip()
