"""Which modules a Python file imports, read from its source."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def with_packages(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def imports_of(name: str, path: Path) -> frozenset[str]:
    """Every name that may be a module which it imports, even inside a function."""
    package = name.split(".")[: None if path.name == "__init__.py" else -1]
    found = [name]
    with suppress(OSError, SyntaxError, ValueError, RecursionError):  # importing it will say what is wrong
        for node in _statements(ast.parse(path.read_bytes()).body):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                found += [".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names]
    return frozenset(each for dotted in found for each in with_packages(dotted)) - {name}


def _statements(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _statements(getattr(node, block, ()))
