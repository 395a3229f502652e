"""What a Python file imports and what paths it may name, read without running it."""

import ast
import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cinder.core.files import display_path, read_bytes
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


def strings_in(tree: ast.Module) -> set[str]:
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def patterns_in(tree: ast.Module) -> set[str]:
    """A glob for each f-string, or string for `format` or `%`, that ends as a file's name does."""
    templates = [text for text in strings_in(tree) if _PLACEHOLDER.search(text)]
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            templates.append("".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in node.values))
    patterns = ("*".join(map(glob.escape, _PLACEHOLDER.split(text))) for text in templates)
    return {re.sub(r"\*+", "*", pattern) for pattern in patterns if re.search(r"\.\w+\Z", pattern)}


def module_files(name: str, folders: Sequence[Path]) -> list[Path] | None:
    """The files that importing it runs, or None if it is not in these folders. A last part may be no module."""
    parts = name.split(".")
    for folder in folders if all(part.isidentifier() for part in parts) else ():
        places = [folder.joinpath(*parts[: count + 1]) for count in range(len(parts))]
        candidates = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
        if found := [file for file in candidates if file.is_file()]:
            return found
    return None
