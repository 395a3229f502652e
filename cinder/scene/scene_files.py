"""Where the scenes that a game saves by path go."""

import os
from collections.abc import Callable
from pathlib import Path

from cinder.core.files import absolute
from cinder.ecs.values import PathLike
from cinder.manifest.manifest import joined_path


class SceneFiles:
    """Into the project's folder. A packed game's is not its to change, so `instead` then gives one of the user's."""

    def __init__(self, root: Path, instead: Callable[[], Path] | None = None) -> None:
        self._root, self._instead = root, instead

    def to_write(self, path: PathLike) -> Path:
        given = joined_path(os.fspath(path), self._root, self._root)
        relative = os.path.relpath(absolute(given), self._root) if given.anchor == self._root.anchor else None
        if self._instead is None or relative is None or (Path(path).is_absolute() and relative.startswith("..")):
            return given
        return self._instead().joinpath(*("up" if part == ".." else part for part in Path(relative).parts))

    def written(self, path: PathLike) -> Path | None:
        """The user's file of this name, which comes before the project's."""
        return target if self._instead and (target := self.to_write(path)).is_file() else None
