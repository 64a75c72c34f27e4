"""Our three packages under private names, such as `fewest._packages.studies`.

`objectives`, `search` and `studies` are names that users give their own modules, and theirs must
keep working, whether imported before ours or after. So Fewest's code asks for the private names,
and the public ones lead to the same modules wherever nothing of the user's comes first.
"""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_ROOT = Path(__file__).resolve().parents[1]
_PACKAGES = ("objectives", "search", "studies")
_PRIVATE = f"{__name__}."
__path__ = [str(_ROOT)]  # This makes the three our subpackages.


def _package(name: str) -> str:
    return name.partition(".")[0]


def _is_ours(spec: ModuleSpec | None) -> bool:
    if not (spec and spec.origin):
        return False
    return Path(spec.origin).resolve().is_relative_to(_ROOT / _package(spec.name))


# Those that were imported already, as by `from studies.api import search`, keep their names.
_PUBLIC = [name for name in _PACKAGES if _is_ours(getattr(sys.modules.get(name), "__spec__", None))]


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name.startswith(_PRIVATE) and _package(public := name.removeprefix(_PRIVATE)) in _PUBLIC:
            return ModuleSpec(name, _Alias(public))
        if name.startswith("fewest."):
            spec = PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = _PrivateLoader(name, spec.origin)
            return spec
        if _package(name) in _PACKAGES and _package(name) not in _PUBLIC:
            spec = PathFinder.find_spec(name, path)
            if spec and _is_ours(spec):
                spec.loader = _Alias(_PRIVATE + name)
                return spec
        return None


class _Alias(Loader):
    def __init__(self, real_name: str) -> None:
        self.real_name = real_name

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.real_name)


class _PrivateLoader(SourceFileLoader):
    """Gives a module `import` statements that ask for the private names."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    if level or _package(name) not in _PACKAGES:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(_PRIVATE + name, globals, locals, fromlist)
    return module if fromlist else sys.modules[_PRIVATE + _package(name)]
