"""Keeps the paths of the author's machine, which hold their name, out of what is bundled and compiled."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cinder.core.files import read_bytes, write_atomic

Entry = tuple[str, str, str]
"""As PyInstaller lists a file: its name in the pack, its source, and its type."""


def python_folders() -> list[Path]:
    """Where Python and the environment are. One of the system's own tells nothing."""
    folders = {Path(each) for prefix in (sys.prefix, sys.base_prefix) for each in (prefix, os.path.realpath(prefix))}
    return sorted((folder for folder in folders if len(folder.parts) > 2 and folder.parts[1] != "usr"), reverse=True)


def masked(data: bytes, folders: Iterable[Path]) -> bytes:
    """The length stays, as a binary needs. So does a folder's last name, which a linker may use as a string."""
    for folder in folders:
        hidden = len(os.fsencode(folder.parent)) - len(folder.anchor)
        data = data.replace(os.fsencode(folder), os.fsencode(Path(folder.anchor, "_" * hidden, folder.name)))
    return data


def without_build_paths(entries: Iterable[Entry], work: Path) -> list[Entry]:
    """A Python that was built or installed in a home folder names it in its libraries and in its configuration.

    Those files are replaced by masked copies in `work`. pip's note of where a library was installed from is left out.
    """
    folders, kept = python_folders(), []
    for name, source, kind in entries:
        if Path(name).name == "direct_url.json":
            continue
        is_signed = sys.platform != "linux" and kind in ("BINARY", "EXTENSION")
        if kind != "SYMLINK" and not is_signed and source and Path(source).is_file():
            data = read_bytes(Path(source))
            if (clean := masked(data, folders)) != data:
                write_atomic(copy := work / name / Path(source).name, clean)
                source = str(copy)
        kept.append((name, source, kind))
    return kept


def compile_kernels_without_paths(pack: Path) -> None:
    """numba stores a listing of each kernel, and the place of each `raise` in it, with absolute paths."""
    from numba.core import ir
    from numba.core.annotations import type_annotations

    place = ir.Loc.__init__

    def place_in_pack(self: Any, filename: str, *others: Any, **options: Any) -> None:
        place(self, str(filename).removeprefix(f"{pack}{os.sep}"), *others, **options)

    ir.Loc.__init__ = place_in_pack
    type_annotations.TypeAnnotation.__str__ = lambda self: ""
