"""Copying out of our own source just the definitions that some code reaches, comments and all."""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("objectives", "search", "studies")


class _Module:
    """A module's lines, less type annotations of functions and branches that are never taken."""

    def __init__(self, name: str, never: Collection[str]) -> None:
        spec = find_spec(name)
        assert spec and spec.origin
        source = Path(spec.origin).read_text("utf-8")
        self.name, self.tree = name, ast.parse(source)
        self.lines: list[str | None] = [line.split("  # type:")[0] for line in source.split("\n")]
        self.imports: dict[str, tuple[str, ast.alias]] = {}  # From "" for a plain `import`.
        self._trim(self.tree, never)
        self.definitions = {n: node for node in self.tree.body for n in _defined_by(node)}

    def _trim(self, parent: ast.AST, never: Collection[str]) -> None:
        for part in ("body", "orelse"):
            block = getattr(parent, part, None)
            for node in list(block) if isinstance(block, list) else ():
                self._trim(node, never)
                if isinstance(node, ast.Import | ast.ImportFrom):
                    origin = getattr(node, "module", "")
                    self.imports |= {a.asname or a.name: (origin, a) for a in node.names}
                    self.erase(node)
                elif isinstance(node, ast.FunctionDef) and node.returns:
                    self._drop_annotations(node, node.returns)
                elif isinstance(node, ast.If) and block and self._is_dead(node, block, never):
                    self.erase(node.body[-1], first=node.lineno)
                    block[block.index(node) : block.index(node) + 1] = node.orelse

    def _is_dead(self, node: ast.If, block: list[ast.stmt], never: Collection[str]) -> bool:
        test = node.test
        is_and = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
        needed = ast.iter_child_nodes(test) if is_and else [test]
        is_elif = str(self.lines[node.lineno - 1]).lstrip().startswith("elif")
        removable = is_elif or (len(block) > 1 and not node.orelse)
        return removable and any(ast.unparse(condition) in never for condition in needed)

    def _drop_annotations(self, node: ast.FunctionDef, returns: ast.expr) -> None:
        self.erase(returns, first=node.lineno)
        node.returns = None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        signature = ast.unparse(node.args)
        self.lines[node.lineno - 1] = f"{' ' * node.col_offset}def {node.name}({signature}):"

    def erase(self, node: ast.stmt | ast.expr, first: int | None = None) -> None:
        for number in range((first or node.lineno) - 1, node.end_lineno or 0):
            self.lines[number] = None

    def text(self, node: ast.stmt) -> str:
        first = _first_line(node)
        while first > 1 and str(self.lines[first - 2]).startswith("#"):
            first -= 1
        return "\n".join(s for s in self.lines[first - 1 : node.end_lineno] if s is not None)


@dataclass
class Copier:
    """Follows names through our packages. Tests of `if` that `never` hold are given as source."""

    never: Collection[str] = ()
    _modules: dict[str, _Module] = field(default_factory=dict)
    _homes: dict[str, str] = field(default_factory=dict)
    _reached: set[ast.stmt] = field(default_factory=set)
    _attributes: set[str] = field(default_factory=set)
    _waiting: list[tuple[_Module, ast.FunctionDef]] = field(default_factory=list)
    _outside: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def reach(self, module_name: str, name: str) -> None:
        """Take a name of a module, and all that it uses. A method is taken once it is named."""
        self._name(self._module(module_name), name)
        while due := [(m, f) for m, f in self._waiting if f.name in self._attributes]:
            for module, method in due:
                self._waiting.remove((module, method))
                self._uses(module, method)

    def imports(self) -> tuple[list[str], list[str]]:
        """The import lines for the standard library, and for other libraries."""
        lines: tuple[list[str], list[str]] = [], []
        statements = [f"import {alias}" for alias in sorted(self._outside[""])] + [
            f"from {origin} import {', '.join(sorted(aliases))}"
            for origin, aliases in sorted(self._outside.items())
            if origin
        ]
        for line in statements:
            lines[line.split()[1].split(".")[0] not in sys.stdlib_module_names].append(line)
        return lines

    def setup(self) -> tuple[list[str], list[str]]:
        """What the modules do on import: before their last import, and after it."""
        lines: tuple[list[str], list[str]] = [], []
        for module in self._modules.values():
            last_import = max((alias.lineno for _, alias in module.imports.values()), default=0)
            for node in _actions(module.tree):
                lines[node.lineno > last_import].append(module.text(node))
        return lines

    def definitions(self) -> dict[str, tuple[str, list[str]]]:
        """Each module's title and reached definitions. A module follows those that it imports."""
        for module, method in self._waiting:
            module.erase(method, first=_first_line(method) - 1)
        uses = {
            name: [origin for origin, _ in module.imports.values() if origin in self._modules]
            for name, module in self._modules.items()
        }
        return {
            module.name: ((ast.get_docstring(module.tree) or "").partition("\n")[0], texts)
            for module in map(self._module, TopologicalSorter(uses).static_order())
            if (texts := [module.text(node) for node in module.tree.body if node in self._reached])
        }

    def _module(self, name: str) -> _Module:
        if name not in self._modules:
            self._modules[name] = module = _Module(name, self.never)
            for action in _actions(module.tree):
                self._uses(module, action)
        return self._modules[name]

    def _name(self, module: _Module, name: str) -> None:
        if node := module.definitions.get(name):
            if self._homes.setdefault(name, module.name) != module.name:
                raise NameError(f"{module.name} and {self._homes[name]} both define {name}")
            if node not in self._reached:
                self._reached.add(node)
                self._uses(module, node)
        elif name in module.imports:
            origin, alias = module.imports[name]
            if origin.split(".")[0] in _PACKAGES:
                self._name(self._module(origin), alias.name)
            else:
                self._outside[origin].add(ast.unparse(alias))

    def _uses(self, module: _Module, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            self._name(module, node.id)
        elif isinstance(node, ast.Attribute):
            self._attributes.add(node.attr)
        for child in ast.iter_child_nodes(node):
            is_member = isinstance(node, ast.ClassDef)
            if is_member and isinstance(child, ast.FunctionDef) and not child.name.endswith("__"):
                self._waiting.append((module, child))
            else:
                self._uses(module, child)


def _defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    return [name.id for name in ast.walk(target) if isinstance(name, ast.Name)]


def _actions(tree: ast.Module) -> Iterator[ast.stmt]:
    return (n for n in tree.body if isinstance(n, ast.Expr) and isinstance(n.value, ast.Call))


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
