"""Where the scenes that a game saves by path go."""

import os
from collections.abc import Callable
from pathlib import Path

from cinder.core.files import absolute, copy_atomic
from cinder.ecs.values import PathLike
from cinder.manifest.paths import Folders


class SceneFiles:
    """Into the project's folder. Where that is not the game's to change, `instead` gives another.

    In a replay, `everything` goes there, also by an absolute path. A recording copies the saves that it reads
    to `recorded`.
    """

    def __init__(
        self,
        root: Path,
        *,
        instead: Callable[[], Path] | None = None,
        everything: bool = False,
        recorded: Path | None = None,
    ) -> None:
        self._root, self._instead, self._everything, self._recorded = root, instead, everything, recorded
        self._known: set[Path] = set()  # what a replay will have, as a copy or by writing it again

    def to_write(self, path: PathLike) -> Path:
        given = Folders(self._root).join(os.fspath(path))
        elsewhere = Path(path).is_absolute() and not absolute(given).is_relative_to(self._root)
        if self._instead is None or (elsewhere and not self._everything):
            return given
        return self._instead() / self._name(path)

    def written(self, path: PathLike) -> Path | None:
        """The user's file of this name, which comes before the project's."""
        return target if self._instead and (target := self.to_write(path)).is_file() else None

    def note_written(self, path: PathLike) -> None:
        if self._recorded:
            self._known.add(self._name(path))

    def note_read(self, path: PathLike, file: Path) -> None:
        if self._recorded and (name := self._name(path)) not in self._known:
            self._known.add(name)
            copy_atomic(file, self._recorded / name)

    def _name(self, path: PathLike) -> Path:
        """A relative path that stays inside any folder."""
        given = absolute(Folders(self._root).join(os.fspath(path)))
        parts = Path(os.path.relpath(given, self._root)).parts if given.anchor == self._root.anchor else given.parts[1:]
        return Path(*("up" if part == ".." else part for part in parts))
