"""A network in C, in floating point, with its own exponential and sine."""

import textwrap

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import Network, spans
from objectives.spec import Spec
from studies.export.c_rows import reading
from studies.export.c_text import Constants, Program, single

_USAGE = """\
Fill an array in the order of fewest_input_names and call fewest_predict. Give numbers as they
are in the data, unscaled, and NaN for an empty cell."""
# Each is included if the code after it calls it.
_HELPERS = {
    "fewest_decay": """\
/* exp(-t) for t >= 0, to float precision. */
static inline float fewest_decay(float t) {
    if (t >= 60) return 0;
    unsigned halvings = (unsigned)(t * 1.44269504f + 0.5f);
    float r = (float)halvings * 0.693359375f - t - (float)halvings * 2.12194440e-4f;
    float y = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24
                + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)))))));
    for (float half = 0.5f; halvings; halvings >>= 1, half *= half)
        if (halvings & 1) y *= half;
    return y;
}
""",
    "fewest_tanh": """\
static inline float fewest_tanh(float z) {
    float e = fewest_decay(z < 0 ? -2 * z : 2 * z);
    return (z < 0 ? e - 1 : 1 - e) / (1 + e);
}
""",
    "fewest_sin": """\
/* Pi is taken off in two parts, so that little is lost to rounding. */
static inline float fewest_sin(float angle) {
    if (angle > 1e7f || angle < -1e7f) return 0; /* Floats this large are a radian apart. */
    long half_turns = (long)(angle * 0.318309886f + (angle < 0 ? -0.5f : 0.5f));
    float r = angle - (float)half_turns * 3.140625f - (float)half_turns * 9.67653590e-4f;
    float s = r * r;
    r *= 1 - s * (1.f / 6 - s * (1.f / 120 - s * (1.f / 5040 - s * (1.f / 362880
           - s * (1.f / 39916800)))));
    return half_turns % 2 ? -r : r;
}
""",
    "fewest_sum": """\
static inline float fewest_sum(const float *weights, const float *x, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += FEWEST_FLOAT(weights[i]) * x[i];
    return sum;
}
""",
    "fewest_sparse_sum": """\
/* The weights from starts[0] up to starts[1], each on the signal that `sources` names. */
static inline float fewest_sparse_sum(const float *weights, const unsigned short *sources,
                                      const unsigned short *starts, const float *x) {
    float sum = 0;
    for (unsigned i = FEWEST_WORD(starts[0]); i < FEWEST_WORD(starts[1]); i++)
        sum += FEWEST_FLOAT(weights[i]) * x[FEWEST_WORD(sources[i])];
    return sum;
}
""",
}
_FUNCTIONS = """\
/* Writes each class's score, whose softmax is its probability. Returns as fewest_predict does. */
static inline int fewest_scores(const fewest_number input[FEWEST_INPUTS],
                                float scores[FEWEST_CLASSES]) {{
    float {signals};
    int best = 0;
    fewest_read(input, x0);
{loops}
    for (int i = 1; i < FEWEST_CLASSES; i++)
        if (scores[i] > scores[best]) best = i;
    return best;
}}

/* The class, as an index into fewest_class_names, or -1 if a weighted sum is not finite. */
static inline int fewest_predict(const fewest_number input[FEWEST_INPUTS]) {{
    float scores[FEWEST_CLASSES];
    return fewest_scores(input, scores);
}}
"""
_LOOP = """\
for (int i = {start}; i < {stop}; i++) {{
{period}    float z = {sum};
    if (fewest_bits(z) >= 0x7f800000UL) return -1;
    {output}[i] = {formula};
}}"""
_SPARSE_CODE = 64  # About how many bytes the sparse loop adds.


def program(network: Network, spec: Spec) -> Program:
    constants, loops = Constants(), []
    rows = reading(network, spec, constants)
    matrices = [(weight.T, str(n), f"x{n}") for n, weight in enumerate(network.weights)]
    for n, bias in enumerate(network.biases):
        is_hidden = n < len(network.layers)
        if not is_hidden and network.shortcut is not None:
            matrices.append((network.shortcut.T, "_shortcut", "x0"))
        terms = [_product(constants, *each) for each in matrices[n : n + 1 if is_hidden else None]]
        if bias.any():
            terms.append(f"FEWEST_FLOAT({constants.floats(f'fewest_biases{n}', bias)}[i])")
        total = "\n        + ".join(filter(None, terms)) or "0"
        if is_hidden:
            for block, neurons in spans(network.blocks[n]):
                formula = ACTIVATIONS[block.activation].c
                loops.append(_loop(neurons, total, f"x{n + 1}", formula, block.period))
        else:
            loops.append(_loop(slice(0, len(bias)), total, "scores", "z", None))
    widths = [len(spec.columns), *network.layers]
    signals = ", ".join(f"x{n}[{width}]" for n, width in enumerate(widths))
    code = _FUNCTIONS.format(signals=signals, loops=textwrap.indent("\n".join(loops), "    "))
    for name, helper in reversed(_HELPERS.items()):
        code = f"{helper}\n{code}" if f"{name}(" in code else code
    products = sum(np.count_nonzero(m) if _is_sparse(m) else m.size for m, *_ in matrices)
    code = f"{constants.code}{rows}\n{code}"
    return Program(_USAGE, code, constants.bytes, 4 * network.total_neurons, int(products))


def _loop(neurons: slice, total: str, output: str, formula: str, period: float | None) -> str:
    constant = f"    const float period = {single(period)};\n" if period else ""
    start, stop = neurons.start, neurons.stop
    return _LOOP.format(
        start=start, stop=stop, period=constant, sum=total, output=output, formula=formula
    )


def _product(constants: Constants, matrix: Array, suffix: str, signals: str) -> str:
    """An expression for row `i` of the matrix times the signals, with the matrix stored for it."""
    if not matrix.any():
        return ""
    if not _is_sparse(matrix):
        weights, count = constants.floats(f"fewest_weights{suffix}", matrix), matrix.shape[1]
        return f"fewest_sum({weights} + i * {count}L, {signals}, {count})"
    weights = constants.floats(f"fewest_weights{suffix}", matrix[matrix != 0])
    sources = constants.words("unsigned short", f"fewest_sources{suffix}", np.nonzero(matrix)[1])
    ends = np.count_nonzero(matrix, axis=1).cumsum()
    starts = constants.words("unsigned short", f"fewest_starts{suffix}", np.r_[0, ends])
    return f"fewest_sparse_sum({weights}, {sources}, {starts} + i, {signals})"


def _is_sparse(matrix: Array) -> bool:
    """Whether it is smaller as a list of its non-zero weights."""
    count = int(np.count_nonzero(matrix))
    smaller = 6 * count + 2 * len(matrix) + _SPARSE_CODE < 4 * matrix.size
    return not count or (smaller and max(count, matrix.shape[1]) < 1 << 16)
