"""An integer network in C: one loop over its non-zero weights. Mirrors `objectives.integer`."""

import numpy as np

from objectives.arrays import Array
from objectives.costs import inputs_read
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
_TYPES = """\
#include <stdint.h>

typedef struct {{ {index} source; int8_t weight; }} fewest_term;
typedef struct {{ int16_t bias; {index} terms; uint8_t shift; }} fewest_neuron;
"""
_GAIN_TYPE = "typedef struct { uint16_t column; int16_t origin, gain; } fewest_gain;\n"
_COPY = "    for (int i = 0; i < FEWEST_INPUTS; i++) signals[i] = x[i];"
_RESCALE = """\
    for (int i = 0; i < {inputs}; i++) {{ /* Bring the inputs that are read to one scale. */
        const fewest_gain *input = fewest_gains + i;
        int32_t value = (int32_t)x[FEWEST_WORD(input->column)] - (int16_t)FEWEST_WORD(input->origin);
        value *= (int16_t)FEWEST_WORD(input->gain);
        signals[i] = (int16_t)(value < -32768 ? -32768 : value > 32767 ? 32767 : value);
    }}"""
_FUNCTIONS = """\
/* Writes each class's score, unless `scores` is null, and returns the class.
 * The softmax of the scores times {unit:.6g} gives probabilities. */
static inline int fewest_scores(const int16_t *x, int32_t *scores) {{
    int16_t signals[{inputs} + {hidden}]; /* The inputs, then the hidden neurons. */
    const fewest_term *term = fewest_terms;
    int32_t top = 0;
    int best = 0;
{first}
    for (int n = -{hidden}; n < FEWEST_CLASSES; n++) {{ /* Hidden neurons count up to 0. */
        const fewest_neuron *neuron = fewest_neurons + {hidden} + n;
        int32_t sum = 0;
        for (const fewest_term *end = term + {read}(neuron->terms); term != end; term++)
            sum += (int32_t)(int8_t)FEWEST_BYTE(term->weight) * signals[{read}(term->source)];
        sum = (sum >> FEWEST_BYTE(neuron->shift)) + (int16_t)FEWEST_WORD(neuron->bias);
        if (n < 0) {{
            signals[{inputs} + {hidden} + n] = (int16_t)(sum < 0 ? 0 : sum > 32767 ? 32767 : sum);
            continue;
        }}
        if (scores) scores[n] = sum;
        if (n == 0 || sum > top) {{
            top = sum;
            best = n;
        }}
    }}
    return best;
}}

/* The class, as an index into fewest_class_names. */
static inline int fewest_predict(const int16_t *x) {{
    return fewest_scores(x, 0);
}}
"""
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
_BYTE = 255  # The most signals that one byte can number and count.


def program(network: Network, spec: Spec) -> Program:
    integer, constants = network.integer, Constants()
    assert integer
    inputs, first, types = np.arange(len(spec.columns)), _COPY, _TYPES
    read, hidden = np.flatnonzero(inputs_read(network)), network.hidden_neurons
    # Gathering the inputs that are read also lets a wide table's signals be numbered in a byte.
    if gathers := len(read) > 0 and (integer.inputs.rescaled or len(inputs) + hidden > _BYTE):
        inputs, first = read, _RESCALE.format(inputs=len(read))
        gains = _structs(read, integer.inputs.origins[read], integer.inputs.gains[read])
        constants.add("fewest_gain", 6, "fewest_gains", gains)
    narrow = len(inputs) + hidden <= _BYTE
    terms, neurons = _terms_and_neurons(
        integer, np.r_[inputs, len(spec.columns) + np.arange(hidden)]
    )
    constants.add("fewest_term", 2 if narrow else 4, "fewest_terms", terms or ["{0, 0}"])
    constants.add("fewest_neuron", 4 if narrow else 6, "fewest_neurons", neurons)
    index, reader = ("uint8_t", "FEWEST_BYTE") if narrow else ("uint16_t", "FEWEST_WORD")
    parts = [
        types.format(index=index) + _GAIN_TYPE * gathers,
        constants.code.rstrip() + "\n",
        _FUNCTIONS.format(
            inputs=len(inputs), hidden=hidden, first=first, read=reader, unit=integer.unit
        ),
        _converter(integer.inputs, network, spec),
    ]
    lines = (
        f"  x[{i}], {string(name)}: {conversion}"
        for i, (name, conversion) in enumerate(conversions(network, spec))
    )
    usage, products = _USAGE.format(conversions="\n".join(lines)), len(terms) + gathers * len(read)
    return Program(usage, "\n".join(parts), constants.bytes, 2 * (len(inputs) + hidden), products)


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


def _terms_and_neurons(integer: IntegerNetwork, signals: Array) -> tuple[list[str], list[str]]:
    """`signals` lists those that the C code holds, by their numbers in the network."""
    terms, neurons = [], []
    for layer in integer.layers:
        places = np.nonzero(layer.weights)
        terms += _structs(np.searchsorted(signals, layer.sources[places[1]]), layer.weights[places])
        neurons += _structs(layer.biases, np.count_nonzero(layer.weights, axis=1), layer.shifts)
    return terms, neurons


def _structs(*fields: Array) -> list[str]:
    return ["{" + ", ".join(map(str, values)) + "}" for values in zip(*fields, strict=True)]


def _converter(inputs: IntegerInputs, network: Network, spec: Spec) -> str:
    constants, value = Constants(), "row[i]"
    if inputs.centres.any():
        value = f"({value} - FEWEST_FLOAT({constants.floats('fewest_centres', inputs.centres)}[i]))"
    if (inputs.scales != 1).any():
        value += f" * FEWEST_FLOAT({constants.floats('fewest_scales', inputs.scales)}[i])"
    rows = reading(network, spec, constants)
    return _CONVERT.format(constants=constants.code, reading=rows, value=value)
