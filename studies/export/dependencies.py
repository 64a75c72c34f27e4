"""What a script imports: our own modules, to copy, and other people's libraries, to install."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_OURS = ("objectives", "search", "studies")
# Imported inside functions that only a search calls, to set up a new challenge.
_NEVER_RUN = ("sklearn", *(f"objectives.tables.{n}" for n in ("building", "fitting", "resuming")))
_ALWAYS = {
    "tensorflow": "tensorflow>=2.18",
    "keras": "keras>=3.8",  # It comes with TensorFlow.
    "numpy": "numpy>=2",
    "pandas": "pandas",
}


def modules_for(script: str) -> tuple[dict[str, bytes], set[str]]:
    """The source of each module of ours that the script can reach, by path, and the libraries."""
    modules: dict[str, bytes] = {}
    libraries, waiting = set(), list(_imported(ast.parse(script)))
    while waiting:
        if (name := waiting.pop()).startswith(_NEVER_RUN):
            continue
        if (package := name.partition(".")[0]) not in _OURS:
            libraries.add(package)
            continue
        # Python would prefer a package of the same name elsewhere to one without this file.
        for path in (f"{package}/__init__.py", f"{name.replace('.', '/')}.py"):
            if path not in modules and (_ROOT / path).is_file():
                modules[path] = (_ROOT / path).read_bytes()
                waiting += _imported(ast.parse(modules[path]))
    return dict(sorted(modules.items())), libraries - sys.stdlib_module_names


def requirements_for(libraries: set[str]) -> str:
    further = {_distributions().get(name, [name])[0] for name in libraries - _ALWAYS.keys()}
    return "".join(f"{line}\n" for line in [*_ALWAYS.values(), *sorted(further)])


_distributions = cache(packages_distributions)


def _imported(node: ast.AST) -> Iterator[str]:
    """Every name that may be a module, less those imported only for type checking."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield f"{node.module}"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imported(child)
