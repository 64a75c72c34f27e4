"""Pieces of Markdown."""

import html
import re
from collections.abc import Iterable, Sequence

from studies.results.terminal import printable


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], numeric: bool = True) -> str:
    rule = ["---", *["---:" if numeric else "---"] * (len(heads) - 1)]
    return "\n".join(
        "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |"
        for cells in (heads, rule, *rows)
    )


def text(words: str) -> str:
    """A user's words, which must not act as Markdown, HTML or a terminal's control codes."""
    return re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", html.escape(_one_line(words), False))


def commands(*lines: str) -> str:
    return "\n".join(f"    {_one_line(line)}" for line in lines)


def _one_line(words: str) -> str:
    return " ".join(printable(words).splitlines())
