"""A network as a C header that needs no library and no heap."""

import hashlib
import re

from objectives.errors import FewestError
from objectives.network import Network
from objectives.spec import Spec
from studies.export import c_float, c_integer
from studies.export.c_text import Program, array, string
from studies.export.submission import Submission

# The guard is made from the contents. A second model under one prefix is then not skipped in
# silence: it fails to compile.
_HEADER = """\
/* A classifier with {neurons} hidden neurons, from Fewest. C99 or C++; no library, no heap.
 *
{usage}
 */
#ifndef FEWEST_MODEL_{digest}_H
#define FEWEST_MODEL_{digest}_H

#ifdef FEWEST_INPUTS
#error Another model has this prefix. Give each its own, with the option --prefix.
#endif
#define FEWEST_INPUTS {inputs}
#define FEWEST_CLASSES {classes}

#ifdef __AVR__ /* Keep the weights in flash. */
#include <avr/pgmspace.h>
#define FEWEST_FLASH PROGMEM
#define FEWEST_WORD(item) pgm_read_word(&(item))
#define FEWEST_FLOAT(item) pgm_read_float(&(item))
#else
#define FEWEST_FLASH
#define FEWEST_WORD(item) (item)
#define FEWEST_FLOAT(item) (item)
#endif

{input_names}
{class_names}
{code}
#endif
"""
_CATEGORIES = '\nAn input named "column=category" is 1 for that category and 0 for any other.'


def header(submission: Submission, prefix: str = "fewest") -> str:
    """The header, in integers if the network was judged in them."""
    check_prefix(prefix)
    network, spec = submission.trained, submission.spec
    usage, code, *_ = program(network, spec)
    has_categories = spec.encoding and any("categories" in c for c in spec.encoding["inputs"])
    usage += _CATEGORIES if has_categories else ""
    parts = {
        "usage": "\n".join(f" * {line}".rstrip() for line in usage.splitlines()),
        "input_names": array("char *const fewest_input_names[]", map(string, spec.columns)),
        "class_names": array("char *const fewest_class_names[]", map(string, spec.classes)),
        "code": code,
    }
    digest = hashlib.sha256("".join(parts.values()).encode()).hexdigest()[:8].upper()
    sizes = {"inputs": len(spec.columns), "classes": len(spec.classes)}
    text = _HEADER.format(neurons=network.hidden_neurons, digest=digest, **sizes, **parts)
    names = {"fewest_": f"{prefix}_", "FEWEST_": f"{prefix.upper()}_"}
    # Strings are passed over: they are the user's own words.
    return re.sub(r'"[^"]*"|fewest_|FEWEST_', lambda match: names.get(match[0], match[0]), text)


def program(network: Network, spec: Spec) -> Program:
    write = c_integer.program if network.integer else c_float.program
    return write(network, spec)


def check_prefix(prefix: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise FewestError(
            f"--prefix {prefix!r} cannot begin a name in C. Use a letter, then letters, digits "
            "or underscores."
        )
