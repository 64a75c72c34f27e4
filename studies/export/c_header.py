"""A network as a C header that includes nothing and links to nothing."""

import re
import textwrap
from collections.abc import Iterable

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from studies.export.submission import Submission

_DECAY = """\
/* exp(-t) for t >= 0, to float precision. */
static inline float fewest_decay(float t) {
    if (!(t < 60)) return t >= 60 ? 0 : t;
    int halvings = (int)(t * 1.44269504f + 0.5f);
    float r = (float)halvings * 0.693359375f - t - (float)halvings * 2.12194440e-4f;
    float y = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24
                + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)))))));
    for (float half = 0.5f; halvings; halvings >>= 1, half *= half)
        if (halvings & 1) y *= half;
    return y;
}
"""
_TANH = """\
static inline float fewest_tanh(float z) {
    float e = fewest_decay(z < 0 ? -2 * z : 2 * z);
    return (z < 0 ? e - 1 : 1 - e) / (1 + e);
}
"""
_HEADER = """\
/* A classifier with {neurons} hidden neurons, from Fewest. C99 or C++; no library, no heap.
 *
 * Fill an array in the order of fewest_input_names and call fewest_predict. Give numbers as they
 * are in the data, unscaled.{table_help}
 */
#ifndef FEWEST_MODEL_H
#define FEWEST_MODEL_H

#define FEWEST_INPUTS {inputs}
#define FEWEST_CLASSES {classes}

typedef {number} fewest_number;

{arrays}
{helpers}
static inline float fewest_sum(const float *weights, const float *x, int count) {{
    float sum = 0;
    for (int i = 0; i < count; i++) sum += weights[i] * x[i];
    return sum;
}}

/* The class, as an index into fewest_class_names, or -1 if the scores are not numbers. */
static inline int fewest_predict(const fewest_number input[FEWEST_INPUTS]) {{
    float {signals};
    int best = 0;
    for (int i = 0; i < FEWEST_INPUTS; i++)
        x0[i] = {first};
{layers}
    for (int i = 0; i < FEWEST_CLASSES; i++) {{
        if ({scores}[i] != {scores}[i]) return -1;
        if ({scores}[i] > {scores}[best]) best = i;
    }}
    return {scores}[best] - {scores}[best] == 0 ? best : -1;
}}

#endif
"""
_LAYER = """\
    for (int i = 0; i < {outputs}; i++) {{
        float z = fewest_sum(fewest_weights{n} + i * {inputs}L, x{n}, {inputs});
        z += fewest_biases{n}[i];
        x{next}[i] = {activation};
    }}"""
_TABLE_HELP = """ Give NaN for a missing number. An input named "column=category" is
 * 1 where the column holds that category and 0 otherwise."""


def header(submission: Submission) -> str:
    network, spec = submission.network, submission.spec
    arrays = [
        _array("char *const fewest_input_names", map(_string, spec.columns)),
        _array("char *const fewest_class_names", map(_string, spec.classes)),
    ]
    number, first = "float", "input[i]"
    if encoding := spec.encoding:
        columns = [c for c in encoding["inputs"] for _ in c.get("categories", [None])]
        if any(column.get("offset") for column in columns):
            number = "double"  # Such a column's variation would be lost in a float.
        for part in ("fill", "offset"):
            values = (f"{float(c.get(part, 0))!r}{'f' * (number == 'float')}" for c in columns)
            arrays.append(_array(f"fewest_number fewest_{part}", values))
        first = "(float)((input[i] == input[i] ? input[i] : fewest_fill[i]) - fewest_offset[i])"
    layers, formulas = [], [*(ACTIVATIONS[name].c for name in network.activations), "z"]
    for n, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        arrays += [_floats(f"fewest_weights{n}", weight.T), _floats(f"fewest_biases{n}", bias)]
        sizes = {"inputs": len(weight), "outputs": len(bias)}
        layers.append(_LAYER.format(n=n, next=n + 1, activation=formulas[n], **sizes))
    widths = [len(spec.columns), *map(len, network.biases)]
    used = " ".join(formulas)
    return _HEADER.format(
        neurons=network.hidden_neurons,
        table_help=_TABLE_HELP if encoding else "",
        inputs=widths[0],
        classes=widths[-1],
        number=number,
        arrays="\n".join(arrays),
        helpers=_DECAY * ("fewest_" in used) + _TANH * ("tanh" in used),
        signals=", ".join(f"x{n}[{width}]" for n, width in enumerate(widths)),
        first=first,
        layers="\n".join(layers),
        scores=f"x{len(layers)}",
    )


def _floats(name: str, values: Array) -> str:
    return _array(f"float {name}", (f"{value:.8e}f" for value in values.ravel().tolist()))


def _array(declaration: str, items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if len(lines[-1]) + len(item) > 94:
            lines.append("")
        lines[-1] += f" {item},"
    body = textwrap.indent("\n".join(lines), "   ")
    return f"static const {declaration}[] = {{\n{body}\n}};\n"


def _string(text: str) -> str:
    """A literal of the text's UTF-8 bytes. All but plain characters are in octal, so stay text."""
    safe = re.sub(rb"[^\w =.,:()+-]", lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{safe.decode()}"'
