"""C that turns a raw row into a network's inputs: empty cells filled, and offsets subtracted."""

import numpy as np

from objectives.costs import inputs_read, weights_on_inputs
from objectives.network import Network
from objectives.spec import Spec
from objectives.tables.encoding import each_input
from studies.export.c_text import Constants, string

_HARMLESS = 1e-3  # A change in a neuron's weighted sum.
_BITS = """\
/* A float's bits, less the sign. Under -ffast-math, nothing else can tell a NaN. */
static inline unsigned long fewest_bits(float value) {
    volatile union { float value; unsigned int narrow; unsigned long wide; } cell;
    cell.value = value;
    return (sizeof cell.narrow == sizeof value ? cell.narrow : cell.wide) & 0x7fffffffUL;
}
"""
_WIDE_NUMBER = """\
/* A float cannot tell these inputs' values apart, so an offset is subtracted first:
{offsets}
 * Where a double has four bytes, as on an Arduino Uno, subtract them yourself, in integers, and
 * define FEWEST_LESS_OFFSETS before including this file. */
#ifdef FEWEST_LESS_OFFSETS
typedef float fewest_number;
#else
typedef double fewest_number;
{check}#endif
"""
_CHECK = "typedef char fewest_define_FEWEST_LESS_OFFSETS_see_above[sizeof(double) < 8 ? -1 : 1];\n"
_SUBTRACT = "        if (i == {}) x[i] = (float)(input[i] - {!r});\n"
_READ = """\
/* A raw row as the network reads it. */
static inline void fewest_read(const fewest_number *input, float *x) {{
    for (int i = 0; i < FEWEST_INPUTS; i++) {{
        x[i] = (float)input[i];
{offsets}        if (fewest_bits(x[i]) > 0x7f800000UL) /* NaN: an empty cell. */
            x[i] = {fill};
    }}
}}
"""


def reading(network: Network, spec: Spec, constants: Constants) -> str:
    """Defines `fewest_number`, `fewest_bits` and `fewest_read`."""
    inputs, read = each_input(spec.encoding, spec.columns), inputs_read(network)
    offsets = {i: each.offset for i, each in enumerate(inputs) if each.offset and read[i]}
    fills = read * np.array([each.fill - each.offset for each in inputs], np.float32)
    fill = "0"
    if fills.any():
        first, last = np.flatnonzero(fills)[[0, -1]]
        name = constants.floats("fewest_fills", fills[first : last + 1])
        fill = f"FEWEST_FLOAT({name}[i{f' - {first}' * bool(first)}])"
        if last - first + 1 < len(fills):
            fill = f"i >= {first} && i <= {last} ? {fill} : 0"
    number, subtracting = "typedef float fewest_number;\n", ""
    if offsets:
        listed = (f" *   input[{i}], {string(spec.columns[i])}: {o!r}" for i, o in offsets.items())
        weights = np.abs(weights_on_inputs(network)).max(axis=1)
        delicate = any(weights[i] * abs(o) / 2**24 > _HARMLESS for i, o in offsets.items())
        number = _WIDE_NUMBER.format(offsets="\n".join(listed), check=_CHECK * delicate)
        lines = "".join(_SUBTRACT.format(*each) for each in offsets.items())
        subtracting = f"#ifndef FEWEST_LESS_OFFSETS\n{lines}#endif\n"
    return "\n".join([number, _BITS, _READ.format(offsets=subtracting, fill=fill)])
