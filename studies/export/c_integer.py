"""An integer network in C: one loop over its non-zero weights. Mirrors `objectives.integer`."""

import numpy as np

from objectives.arrays import Array
from objectives.costs import inputs_read, sizes
from objectives.integer import IntegerInputs, IntegerNetwork
from objectives.network import Network
from objectives.spec import Spec
from objectives.tables.encoding import each_input
from studies.export.c_rows import reading
from studies.export.c_text import Constants, Program, string

_USAGE = """\
Fill an array of int16_t as below and call fewest_predict. No input can make it overflow.
Round to the nearest whole number, and hold what does not fit at -32768 or 32767.
Or define FEWEST_CONVERT before including this file, and let fewest_convert do it.

{conversions}"""
_GATHER = """\
    for (int i = 0; i < {inputs}; i++) {{ /* Bring the inputs that are read to one scale. */
        const int16_t *input = fewest_gains + 3 * i; /* Its place in x, its origin and its gain. */
        int32_t value = (int32_t)x[FEWEST_WORD(input[0])] - (int16_t)FEWEST_WORD(input[1]);
        value *= (int16_t)FEWEST_WORD(input[2]);
        signals[i] = (int16_t)(value < -32768 ? -32768 : value > 32767 ? 32767 : value);
    }}
    x = signals;
"""
_SWITCH = "        if (n == {}) x = signals; /* Only the first layer reads the inputs. */\n"
_NARROW_PAIR = """\
            weight = (int16_t)FEWEST_WORD(*word++); /* One word holds a pair. */
            place = weight & 255;
            weight >>= 8;"""
_WIDE_PAIR = """\
            weight = (int16_t)FEWEST_WORD(*word++);
            place = (int16_t)FEWEST_WORD(*word++);"""
_FUNCTIONS = """\
#include <stdint.h>

/* Each neuron in turn: a pair (weight, signal) for each weight, the pair (0, shift), its bias. */
{constants}\
/* Writes each class's score, unless `scores` is null, and returns the class.
 * The softmax of the scores times {unit:.6g} gives probabilities. */
static inline int fewest_scores(const int16_t *x, int32_t *scores) {{
    int16_t signals[{signals}];
    const int16_t *word = fewest_neurons;
    int32_t top = -2147483647L - 1;
    int best = 0;
{gather}\
    for (int n = {first}; n < FEWEST_CLASSES; n++) {{ /* Hidden neurons count up to 0. */
        int32_t sum = 0;
        int weight, place;
{switch}\
        for (;;) {{
{pair}
            if (!weight) break;
            sum += (int32_t)weight * x[place];
        }}
        sum = (sum >> place) + (int16_t)FEWEST_WORD(*word++);
        if (n < 0) {{
            if (sum < 0) sum = 0;
            if (sum >> 15) sum = 32767;
            signals[{signals} + n] = (int16_t)sum;
        }} else {{
            if (scores) scores[n] = sum;
            if (sum > top) {{
                top = sum;
                best = n;
            }}
        }}
    }}
    return best;
}}

/* The class, as an index into fewest_class_names. */
static inline int fewest_predict(const int16_t *x) {{
    return fewest_scores(x, 0);
}}

{converter}"""
_CONVERT = """\
#ifdef FEWEST_CONVERT
{constants}{reading}
/* Makes x from a raw row: numbers as they are in the data, and NaN for an empty cell. */
static inline void fewest_convert(const fewest_number *input, int16_t *x) {{
    float row[FEWEST_INPUTS];
    fewest_read(input, row);
    for (int i = 0; i < FEWEST_INPUTS; i++) {{
        float value = {value};
        value = value < -32768.f ? -32768.f : value > 32767.f ? 32767.f : value;
        x[i] = (int16_t)(value < 0 ? value - 0.5f : value + 0.5f);
    }}
}}
#endif
"""
_BYTE = 256  # How many signals one byte can number.


def program(network: Network, spec: Spec) -> Program:
    integer, constants = network.integer, Constants()
    assert integer
    inputs, hidden, width = integer.inputs, network.hidden_neurons, len(spec.columns)
    # Inputs are read where they lie, unless they have to be rescaled, renumbered or joined.
    gathers = inputs.rescaled or width > _BYTE or network.shortcut is not None
    gathered = np.flatnonzero(inputs_read(network) & gathers)
    places = np.r_[:width, len(gathered) : len(gathered) + hidden]
    places[gathered] = range(len(gathered))
    signals = len(gathered) + hidden
    is_narrow = signals <= _BYTE
    constants.words("int16_t", "fewest_neurons", _words(integer, places, is_narrow))
    gather, switch = "", ""
    if len(gathered):
        gains = np.column_stack([gathered, inputs.origins[gathered], inputs.gains[gathered]])
        constants.words("int16_t", "fewest_gains", gains)
        gather = _GATHER.format(inputs=len(gathered))
    elif hidden:
        switch = _SWITCH.format(network.layers[0] - hidden)
    else:
        gather = "    (void)signals; /* There is no hidden layer. */\n"
    code = _FUNCTIONS.format(
        constants=constants.code,
        unit=integer.unit,
        signals=max(1, signals),
        gather=gather,
        first=-hidden,
        switch=switch,
        pair=_NARROW_PAIR if is_narrow else _WIDE_PAIR,
        converter=_converter(inputs, network, spec),
    )
    lines = (
        f"  x[{i}], {string(name)}: {conversion}"
        for i, (name, conversion) in enumerate(conversions(network, spec))
    )
    usage = _USAGE.format(conversions="\n".join(lines))
    products = sizes(network, spec)["weights"] + len(gathered)
    return Program(usage, code, constants.bytes, 2 * signals, products)


def conversions(network: Network, spec: Spec) -> list[tuple[str, str]]:
    """Each input's name, and what to give for it."""
    assert network.integer
    inputs, found = network.integer.inputs, []
    raw, read = each_input(spec.encoding, spec.columns), inputs_read(network)
    empties = inputs.converted(np.array([each.fill - each.offset for each in raw]))
    for i, each in enumerate(raw):
        centre, scale = each.offset + float(inputs.centres[i]), float(inputs.scales[i])
        text = f"(value {'-' if centre > 0 else '+'} {abs(centre):.17g})" if centre else "value"
        if scale != 1:
            text += f" * {scale:.17g}" if scale > 1 else f" / {1 / scale:.17g}"
        text = "1 or 0" if each.category is not None else text
        found.append((spec.columns[i], f"{text}; {empties[i]} if empty" if read[i] else "not read"))
    return found


def _words(integer: IntegerNetwork, places: Array, is_narrow: bool) -> Array:
    """The neurons, end to end. `places` gives where the C code finds each of their sources."""
    words = []
    for layer in integer.layers:
        for weights, shift, bias in zip(layer.weights, layer.shifts, layer.biases, strict=True):
            kept = np.flatnonzero(weights)
            terms = np.column_stack([weights[kept], places[layer.sources[kept]]])
            pairs = np.vstack([terms, [0, int(shift)]])
            words += [pairs @ [_BYTE, 1] if is_narrow else pairs.ravel(), [bias]]
    return np.concatenate(words)


def _converter(inputs: IntegerInputs, network: Network, spec: Spec) -> str:
    constants, value = Constants(), "row[i]"
    if inputs.centres.any():
        value = f"({value} - FEWEST_FLOAT({constants.floats('fewest_centres', inputs.centres)}[i]))"
    if (inputs.scales != 1).any():
        value += f" * FEWEST_FLOAT({constants.floats('fewest_scales', inputs.scales)}[i])"
    rows = reading(network, spec, constants)
    return _CONVERT.format(constants=constants.code, reading=rows, value=value)
