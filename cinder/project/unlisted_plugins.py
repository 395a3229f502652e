"""Finds the plug-in that a project has forgotten to list, for a hint. It imports nothing."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cinder.core.errors import FileError
from cinder.core.files import read_text

_DECLARATION = re.compile(r"^plugin\b[^=\n]*= *[\w.]*Plugin\(", re.MULTILINE)


def declarations_in(folders: Iterable[Path]) -> dict[str, str]:
    """By name, the source from `plugin = Plugin(` on, of each module or package in these folders that has it."""
    found: dict[str, str] = {}
    for folder in dict.fromkeys(folders):
        for path in sorted([*folder.glob("*.py"), *folder.glob("*/__init__.py")]):
            with suppress(FileError):
                if match := _DECLARATION.search(text := read_text(path)):
                    found.setdefault(path.parent.name if path.stem == "__init__" else path.stem, text[match.start() :])
    return found


def declarer_of(name: str, declarations: dict[str, str]) -> str | None:
    return next((plugin for plugin, text in declarations.items() if name in re.findall(r"\w+", text)), None)
