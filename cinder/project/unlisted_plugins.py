"""Finds plug-ins that a project has not listed, from their source. It imports nothing."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cinder.core.errors import FileError
from cinder.core.files import read_bytes


def declarations_in(folders: Iterable[Path]) -> dict[str, set[str]]:
    """By module or package of these folders, the names that stand in its `plugin = Plugin(...)`."""
    found: dict[str, set[str]] = {}
    for folder in dict.fromkeys(folders):
        for path in sorted([*folder.glob("*.py"), *folder.glob("*/__init__.py")]):
            if declaration := declaration_in(path):
                names = {name for node in ast.walk(declaration) if (name := _name_of(node))}
                found.setdefault(path.parent.name if path.stem == "__init__" else path.stem, names)
    return found


def declaration_in(path: Path) -> ast.Call | None:
    with suppress(FileError, SyntaxError, ValueError):
        if b"Plugin" not in (source := read_bytes(path)):  # parsing every installed package would take seconds
            return None
        for node in ast.parse(source).body:
            match node:
                case ast.Assign(targets=[ast.Name("plugin")], value=call) | ast.AnnAssign(ast.Name("plugin"), _, call):
                    if isinstance(call, ast.Call) and _name_of(call.func) == "Plugin":
                        return call
    return None


def package_around(folder: Path) -> Path | None:
    """The folder of the plug-in that this folder is part of."""
    return next((each for each in (folder, *folder.parents) if declaration_in(each / "__init__.py")), None)


def declarer_of(name: str, declarations: dict[str, set[str]]) -> str | None:
    return next((plugin for plugin, names in declarations.items() if name in names), None)


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
