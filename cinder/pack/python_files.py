"""What a Python file imports and what paths it may name, read without running it."""

import ast
import codecs
import glob
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cinder.core.files import display_path, read_bytes
from cinder.manifest.diagnostics import Location
from cinder.pack.description import PackError

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%0?\d*[sd]")


class Import(NamedTuple):
    module: str
    name: str = ""
    """What follows `from module import`."""

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]

    def __str__(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"


class Mention(NamedTuple):
    text: str
    is_pattern: bool
    line: int
    offset: int
    """In the line's UTF-8."""
    asset_type: str
    """The variable of the game's asset type that it is loaded as, or ""."""


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_bytes(path))
    except (SyntaxError, ValueError) as error:
        raise PackError(f"{display_path(path)}:{getattr(error, 'lineno', 1)}: {error.args[0]}") from error


def imports_in(tree: ast.Module, package: Sequence[str] = ()) -> Iterator[Import]:
    """Wherever they are in the file. `package` is the name of the one that holds it, in parts."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: max(len(package) - node.level + 1, 0)] if node.level else ()
            if module := ".".join([*above, *filter(None, [node.module])]):
                yield from (Import(module, alias.name.strip("*")) for alias in node.names)


def mentions_in(tree: ast.Module, asset_types: Collection[str]) -> Iterator[Mention]:
    """Every string, and a glob for each f-string, or string for `format` or `%`, that ends as a file's name does.

    `asset_types` are the names of the variables that hold one.
    """
    readers = _readers_in(tree, asset_types)
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            template = "".join(str(piece.value) if isinstance(piece, ast.Constant) else "{}" for piece in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            template = node.value
            yield Mention(template, False, node.lineno, node.col_offset, readers.get(node, ""))
        else:
            continue
        if _PLACEHOLDER.search(template) and re.search(r"\.\w+\Z", template):
            pattern = re.sub(r"\*+", "*", "*".join(map(glob.escape, _PLACEHOLDER.split(template))))
            yield Mention(pattern, True, node.lineno, node.col_offset, readers.get(node, ""))


def locate(path: Path, mention: Mention) -> Location:
    line = read_bytes(path).removeprefix(codecs.BOM_UTF8).splitlines()[mention.line - 1]
    column = len(line[: mention.offset].decode(errors="replace")) + 1
    return Location(path, mention.line, column, line.decode(errors="replace"))


def _readers_in(tree: ast.Module, asset_types: Collection[str]) -> dict[ast.AST, str]:
    """The path in each `assets.load(PATH, TYPE)` and `TYPE.field(PATH)`, with the name of that type."""
    readers: dict[ast.AST, str] = {}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in ("load", "field"):
            arguments = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg != "doc")]
            names = (getattr(each, "id", None) or getattr(each, "attr", "") for each in [call.func.value, *arguments])
            if name := next((name for name in names if name in asset_types), None):
                for argument in arguments:
                    formats = isinstance(argument, ast.Call) and getattr(argument.func, "attr", "") == "format"
                    is_template = formats or (isinstance(argument, ast.BinOp) and isinstance(argument.op, ast.Mod))
                    readers |= dict.fromkeys(ast.walk(argument) if is_template else [argument], name)
    return readers


def module_files(name: str, folders: Sequence[Path]) -> list[Path] | None:
    """The files that importing it runs, or None if it is not in these folders. A last part may be no module."""
    parts = name.split(".")
    for folder in folders if all(part.isidentifier() for part in parts) else ():
        places = [folder.joinpath(*parts[: count + 1]) for count in range(len(parts))]
        candidates = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
        if found := [file for file in candidates if file.is_file()]:
            return found
    return None
