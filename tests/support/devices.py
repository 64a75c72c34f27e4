"""Running a C header on this machine, on an emulated Cortex-M0 and on an emulated Arduino Uno."""

import re
import shutil
import subprocess
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from objectives.network import Network
from objectives.rules import Rules
from objectives.spec import RowSummary, Spec
from objectives.tables.fitting import input_names
from studies.export.c_header import header

WARNINGS = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
CORTEX_M0 = ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-Os", "-nostdlib"]
UNO = ["-mmcu=atmega328p", "-Os"]

_MAIN = """
#include "model.h"
#include <stdint.h>
{board}
static const {number} rows[][FEWEST_INPUTS] FEWEST_FLASH = {{{rows}}};

static void show(uint32_t word) {{
    put('<');
    for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[word >> shift & 15]);
    put('\\n');
}}

int main(void) {{
    start();
    for (unsigned r = 0; r < sizeof rows / sizeof *rows; r++) {{
        {number} row[FEWEST_INPUTS];
        union {{ {score} scores[FEWEST_CLASSES]; uint32_t words[FEWEST_CLASSES]; }} out;
        for (unsigned i = 0; i < sizeof row; i++)
            ((volatile unsigned char *)row)[i] = fetch((const unsigned char *)rows[r] + i);
        {prepare}
        show((uint32_t)fewest_predict(x));
        int found = fewest_scores(x, out.scores);
        for (int i = 0; i < FEWEST_CLASSES; i++) show(found < 0 ? 0 : out.words[i]);
    }}
    stop();
    return 0;
}}
"""
_HOST = """
#include <stdio.h>
#define start()
#define stop()
#define put putchar
#define fetch *
"""
_MICROBIT = """
static void ask_emulator(int request, const void *argument) {
    register int r0 __asm__("r0") = request;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
static void put(char c) { ask_emulator(3, &c); }
#define fetch *
#define start()
#define stop() ask_emulator(0x18, (const void *)0x20026)
int main(void);
__attribute__((section(".vectors"), used))
static const struct { uint32_t stack; int (*reset)(void); } vectors = {0x20004000, main};
"""
_UNO = """
#include <avr/io.h>
#include <avr/sleep.h>
static void put(char c) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = (uint8_t)c; }
#define fetch pgm_read_byte
#define start() UCSR0B = 1 << TXEN0
#define stop() SMCR = 1; sleep_cpu()
"""


class Target(NamedTuple):
    board: str  # C that defines start, fetch, put and stop.
    build: list[str]
    emulator: tuple[str, ...] = ()  # It is given the program's name.


_VECTORS = ["-Wl,--section-start=.vectors=0,-Ttext=0x100,-e,main"]
_QEMU = ("qemu-system-arm", "-M", "microbit", "-display", "none", "-semihosting", "-kernel")
_SIMAVR = ("simavr", "-m", "atmega328p", "-f", "16000000")
TARGETS = {
    "host": Target(_HOST, ["cc", "-std=c99", "-fsanitize=undefined,float-cast-overflow"]),
    "fast-math": Target(_HOST, ["cc", "-std=c99", "-Ofast"]),
    "cortex-m0": Target(_MICROBIT, [*CORTEX_M0, "-std=c99", *_VECTORS], _QEMU),
    "uno": Target(_UNO, ["avr-g++", "-std=gnu++11", *UNO], _SIMAVR),  # As Arduino builds it.
}


def spec_of(columns, classes=2):
    """A table with these columns of an encoding, or with so many plain numbers."""
    if isinstance(columns, int):
        columns = [{"name": f"x{i}", "fill": 0.0, "offset": 0.0} for i in range(columns)]
    rows, names = RowSummary("", 0, ""), tuple(map(str, range(classes)))
    encoding = {"inputs": columns}
    return Spec("table", rows, rows, Rules(), input_names(columns), names, encoding=encoding)


def _unlike(random, rows):
    """A flag, a wide count, a narrow count far from 0, a tiny decimal and a huge whole number."""
    whole = random.integers([0, -30_000, 3990, 0], [2, 30_000, 4010, 10**6], (rows, 4))
    return np.insert(whole.astype(float), 3, random.normal(0.01, 1e-4, rows), axis=1)


# Rows, hidden layers, and whether there is a shortcut.
CASES = {
    "linear": (lambda random, rows: random.integers(0, 256, (rows, 6)), [], False),
    "flags": (lambda random, rows: random.integers(0, 2, (rows, 12)), [6], False),
    "decimals": (lambda random, rows: random.normal(5, 2, (rows, 4)), [8, 6], False),
    "unlike": (_unlike, [6], False),
    "shortcut": (lambda random, rows: random.integers(0, 16, (rows, 6)), [5, 4], True),
    "wide": (lambda random, rows: random.integers(0, 100, (rows, 1500)), [3], False),
}


def integer_case(name):
    """A ReLU network of three classes with some zero weights, its rows and their spec."""
    (draw, layers, has_shortcut), random = CASES[name], np.random.default_rng(0)
    x = draw(random, 1500).astype(np.float32)
    signals, weights, biases = x.astype(float), [], []
    for width in [*layers, 3]:
        shape = signals.shape[1], width
        weight = random.uniform(-1, 1, shape) * (random.random(shape) < 0.8)
        weight /= signals.std(axis=0)[:, None] * len(weight) ** 0.5 / 4
        weights.append(weight.astype(np.float32))
        biases.append(np.float32(-signals.mean(axis=0) @ weight))
        signals = (signals @ weight + biases[-1]).clip(0)
    shortcut = np.float32(random.normal(0, 0.03, (x.shape[1], 3))) if has_shortcut else None
    network = Network(tuple(weights), tuple(biases), ("relu",) * len(layers), shortcut)
    return network, x, spec_of(x.shape[1], 3)


def header_of(network, spec=None, prefix="fewest"):
    spec = spec or spec_of(len(network.weights[0]), len(network.biases[-1]))
    return header(SimpleNamespace(trained=network, spec=spec), prefix)


def run(folder, *command):
    """All that a tool prints. Skips the test if the tool is not installed."""
    if not command[0].startswith("./") and not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    result = subprocess.run(command, cwd=folder, encoding="utf-8", timeout=120, **streams)
    if result.returncode or "runtime error" in result.stdout:
        raise RuntimeError(result.stdout[-3000:])
    return result.stdout


def classify(folder, model, rows, target="host", flags=()):
    """Each row's class and scores. An integer header takes int16 rows, or converts raw ones."""
    board, build, emulator = TARGETS[target]
    is_integer, is_raw = "int16_t" in model, rows.dtype != np.int16
    number = "fewest_number" if is_raw else "int16_t"
    prepare = f"const {number} *x = row;"
    if is_integer and is_raw:
        prepare = "int16_t x[FEWEST_INPUTS]; fewest_convert(row, x);"
        flags = [*flags, "-DFEWEST_CONVERT"]
    cells = ("{" + ", ".join(f"({number}){cell}" for cell in row) + "}" for row in rows.tolist())
    text = ",\n".join(cells).replace("nan", '__builtin_nan("")').replace("inf", "__builtin_inf()")
    score = "int32_t" if is_integer else "float"
    main = _MAIN.format(board=board, number=number, score=score, rows=text, prepare=prepare)
    (folder / "model.h").write_text(model, "ascii")
    (folder / "main.c").write_text(main)
    run(folder, *build, *WARNINGS, *flags, "main.c", "-o", "main", "-lgcc")
    found = re.findall(r"<([0-9a-f]{8})", run(folder, *emulator, "./main"))
    words = np.array([int(word, 16) for word in found], np.uint32).reshape(len(rows), -1)
    return words[:, 0].view(np.int32), words[:, 1:].view(np.int32 if is_integer else np.float32)


def link_for_cortex_m0(folder, source, *flags):
    """The bytes of flash that the function `entry` needs, and the names of all that it links."""
    (folder / "entry.c").write_text(source)
    trimming = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections,-e,entry"]
    run(folder, *CORTEX_M0, *trimming, *flags, "entry.c", "-o", "entry", "-lc", "-lgcc")
    text, data = run(folder, "arm-none-eabi-size", "entry").splitlines()[1].split()[:2]
    return int(text) + int(data), run(folder, "arm-none-eabi-nm", "-j", "entry").split()
