"""The pieces from which both kinds of C header are written."""

import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from objectives.arrays import Array


class Program(NamedTuple):
    """A network in C, and what one prediction costs."""

    usage: str  # For the header's opening comment.
    code: str
    stored_bytes: int
    ram_bytes: int  # Of signals on the stack.
    multiplications: int


class Constants:
    """Collects a header's numeric arrays, which stay in flash, and counts their bytes."""

    def __init__(self) -> None:
        self.code, self.bytes = "", 0

    def floats(self, name: str, values: Array) -> str:
        """Declare an array, and return its name."""
        return self._declare("float", 4, name, list(map(single, values.ravel().tolist())))

    def words(self, kind: str, name: str, values: Array) -> str:
        """The same for a type of 16 bits."""
        return self._declare(kind, 2, name, list(map(str, values.ravel().tolist())))

    def _declare(self, kind: str, size: int, name: str, items: list[str]) -> str:
        self.code += array(f"{kind} {name}[] FEWEST_FLASH", items) + "\n"
        self.bytes += size * len(items)
        return name


def single(value: float) -> str:
    """A literal that gives a float32 exactly."""
    return f"{value:.8e}f" if value else "0"


def array(declaration: str, items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if len(lines[-1]) + len(item) > 94:
            lines.append("")
        lines[-1] += f" {item},"
    body = textwrap.indent("\n".join(lines), "   ")
    return f"static const {declaration} = {{\n{body}\n}};\n"


def string(text: str) -> str:
    """A literal of the text's UTF-8 bytes. All but plain characters are in octal, so stay text."""
    safe = re.sub(rb"[^\w =.,:()+-]", lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{safe.decode()}"'
