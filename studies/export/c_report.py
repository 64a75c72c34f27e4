"""The report's section on `model.h`: what it takes of a device."""

from collections.abc import Iterable

from objectives.costs import sizes
from studies.export.c_header import program
from studies.export.c_integer import conversions
from studies.export.markdown import table, text
from studies.export.submission import Submission


def section(submission: Submission, prefix: str = "fewest") -> Iterable[str]:
    network, spec = submission.trained, submission.spec
    costs = program(network, spec)
    yield "## On a device"
    figures = {
        "Non-zero weights": sizes(network, spec)["weights"],
        "Bytes of weights, with their indices and biases": costs.stored_bytes,
        "Bytes of RAM for signals": costs.ram_bytes,
        "Multiplications by weights, for each row": costs.multiplications,
    }
    yield table(("`model.h`", "Count"), figures.items())
    if not network.integer:
        yield f"`{prefix}_predict` works in floating point, and takes a raw row."
        return
    yield (
        f"`{prefix}_predict` works in integers, and every accuracy here is that of its arithmetic. "
        "It takes these `int16_t` inputs, each rounded to the nearest whole number."
    )
    inputs = enumerate(conversions(network, spec))
    rows = [(f"`x[{i}]`", text(name), text(conversion)) for i, (name, conversion) in inputs]
    yield table(("Input", "Column", "Give"), rows, numeric=False)
