"""Where a game keeps its player's settings, bindings and saves."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from cinder.core.errors import FileError
from cinder.core.files import copy_atomic, read_text, write_atomic
from cinder.manifest.document import UNNAMED
from cinder.manifest.reach import Reach

SCENES = "scenes"
"""The subfolder for what a packed game saves by path."""
_ORIGIN = "project.txt"


class UserFolder:
    """Without `path`, saves go to a temporary folder, and last only as long as the App."""

    def __init__(self, path: Path | None, reach: Reach) -> None:
        self.path = path
        self._reach = reach
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        if path is not None:
            reach.user_folders += [path, path / "saves"]

    def subfolder(self, name: str) -> Path:
        if self.path is not None:
            return self.path / name
        if self._temporary is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="cinder-saves-")
            self._reach.user_folders.append(Path(self._temporary.name))
        return Path(self._temporary.name, name)

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()


def user_folder_of(game: str) -> Path:
    return platformdirs.user_config_path("cinder", appauthor=False) / (_plain(game) or "game")


def own_name(root: Path) -> str:
    """For a project that has no `name`: its folder's, and a hash of where that is."""
    real = Path(os.path.realpath(root))
    return f"{_plain(real.name)[:40] or 'game'}-{hashlib.sha256(os.fsencode(real)).hexdigest()[:10]}"


def unnamed_folder_of(root: Path) -> Path:
    """A new one starts with the files that the project had before it was moved, or that nameless projects shared."""
    folder = user_folder_of(own_name(root))
    if not folder.exists():
        with suppress(FileError, OSError):  # the game can still be played, and its first save says what is wrong
            inherit(folder, shared=_before_move(folder) or user_folder_of(UNNAMED))
            write_atomic(folder / _ORIGIN, os.path.realpath(root).encode(errors="replace"))
    return folder


def inherit(folder: Path, *, shared: Path) -> None:
    """Gives a folder that does not exist yet a copy of another's files, all of them or none."""
    if folder.exists() or not shared.is_dir():
        return
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (copy := Path(scratch, "copy")).mkdir()
        for path in filter(Path.is_file, shared.rglob("*")):
            copy_atomic(path, copy / path.relative_to(shared))
        copy.rename(folder)


def _before_move(folder: Path) -> Path | None:
    """The folder of a project of the same name that is no longer where it was."""
    origins = folder.parent.glob(f"{folder.name.rpartition('-')[0]}-{'?' * 10}/{_ORIGIN}")
    gone = [path for path in origins if not Path(read_text(path)).exists()]
    return max(gone, key=lambda path: path.stat().st_mtime_ns).parent if gone else None


def _plain(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.casefold()))[:60]
