"""Which files a pack may take without being told to, and what `pack.include` and `pack.exclude` say of the rest."""

import glob
import os
from pathlib import Path
from typing import Any

from cinder.app.content_files import content_files, is_in_a_pack
from cinder.assets.recipes import kind_by_name
from cinder.core.files import absolute
from cinder.manifest.diagnostics import Code, Report
from cinder.manifest.document import Keys
from cinder.manifest.loader import BINARY, SUFFIXES, Loader
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.schema import KINDS
from cinder.scene.save_files import is_save

_OTHER_CONTENT = (".wav", ".flac", ".mp3", ".ogg", ".ttf", ".otf", ".ttc", ".wgsl", BINARY)


class Selection:
    def __init__(self, project: Manifest, root: Path) -> None:
        self._project, self._root = project, root
        excluded = (self._places(pattern, hidden=True) for _, pattern in self._listed("exclude"))
        self._excluded = {place for places in excluded for place in places}
        self.saves: set[Path] = set()
        """Those that were passed over."""
        self.included: set[Path] = set()
        for keys, pattern in self._listed("include"):
            if not (matches := self.matches(pattern)):
                project.fault(Code.MISSING_FILE, keys, f"`{pattern}` matches no file")
            exact = absolute(root / pattern.replace("\\", "/"))
            for path in matches:
                asks_for_saves = path == exact or pattern.lower().endswith(BINARY)
                if not self.is_excluded(path) and (asks_for_saves or not self._is_a_save(path)):
                    self.included.add(path)

    def matches(self, pattern: str) -> list[Path]:
        """A folder stands for all that is in it. What is hidden matches only where the pattern has the dot."""
        files: list[Path] = []
        for place in self._places(pattern, hidden=False):
            inside = (file for file in content_files(place) if not file.name.startswith("."))
            files += inside if place.is_dir() else [place]
        return [file for file in files if file.is_file() and not is_in_a_pack(file)]

    def is_excluded(self, path: Path) -> bool:
        return not self._excluded.isdisjoint([path, *path.parents])

    def is_inside(self, path: Path) -> bool:
        """A link that leads out of the project is outside it."""
        return path.resolve().is_relative_to(self._root.resolve())

    def is_hidden(self, path: Path) -> bool:
        """Of the way from the project to it, or to what it is a link to."""
        ways = (_way(self._root, path), _way(self._root.resolve(), path.resolve()))
        return any(part.startswith(".") for way in ways for part in way.parts)

    def is_never_guessed(self, path: Path) -> bool:
        if self.is_excluded(path) or self.is_hidden(path):
            return True
        return kind_of_file(path) in ("playtest", "project") or self._is_a_save(path)

    def _is_a_save(self, path: Path) -> bool:
        if path.suffix.lower() in (*SUFFIXES, BINARY) and is_save(path):
            self.saves.add(path)
        return path in self.saves

    def _listed(self, key: str) -> list[tuple[Keys, str]]:
        patterns = as_list(self._project.data.get("pack", {}).get(key, []))
        return [(("pack", key, index), pattern) for index, pattern in enumerate(patterns)]

    def _places(self, pattern: str, *, hidden: bool) -> list[Path]:
        """A name such as `notes [old].txt` also stands for itself."""
        pattern = pattern.replace("\\", "/")
        # `Path.glob` does not take `..`.
        names = glob.glob(pattern, root_dir=self._root, recursive=True, include_hidden=hidden)  # noqa: PTH207
        names += [pattern] if os.path.exists(self._root / pattern) else []  # noqa: PTH110 - this never raises
        return [absolute(self._root / name) for name in sorted(set(names)) if "__pycache__" not in name]


def _way(start: Path, path: Path) -> Path:
    return path.relative_to(os.path.commonpath([path, start])) if path.anchor == start.anchor else path


def kind_of(data: Any) -> str | None:
    """None for a file that is not one of Cinder's manifests."""
    return str(data["kind"]) if isinstance(data, dict) and data.get("kind") in KINDS else None


def kind_of_file(path: Path) -> str | None:
    document = Loader(Report()).read(path) if path.suffix.lower() in SUFFIXES else None
    return kind_of(document.data) if document else None


def is_content(path: Path) -> bool:
    """Whether it is of a kind that Cinder itself reads."""
    return bool(kind_by_name(path) or path.suffix.lower() in _OTHER_CONTENT or kind_of_file(path))
