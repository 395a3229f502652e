"""Which files a pack may take without being told to, and what `pack.include` and `pack.exclude` say of the rest."""

import glob
import os
import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path
from typing import Any

from cinder.assets.gltf import split_scene
from cinder.assets.server import AssetServer
from cinder.core.content_files import content_files, is_in_a_pack
from cinder.core.files import absolute
from cinder.manifest.diagnostics import Code, Diagnostic, Report
from cinder.manifest.document import Keys
from cinder.manifest.kinds import Kinds
from cinder.manifest.loader import BINARY, SUFFIXES, Loader
from cinder.manifest.manifest import Manifest, as_list
from cinder.pack.links import entries, is_loop, links_between, target_of
from cinder.pack.plugin_files import OutsidePlugins
from cinder.scene.save_files import is_save
from cinder.simulation.recording import RECORDING

_OTHER_CONTENT = (".wgsl", BINARY)
_BACKUP = re.compile(r"~$|#$|\.(?:bak|orig|sw[op]|blend\d+)$", re.IGNORECASE)


class Selection:
    def __init__(self, project: Manifest, root: Path, outside: OutsidePlugins) -> None:
        self._project, self._root, self._outside = project, root, outside
        excluded = (self._places(pattern, hidden=True) for _, pattern in self._listed("exclude"))
        self._excluded = {place for places in excluded for place in places}
        self._excluded_targets = {absolute(target_of(root) / _relative(place, root)) for place in self._excluded}
        self.saves: set[Path] = set()
        """Those that were passed over."""
        self.included: set[Path] = set()
        self.undecided: dict[Path, Diagnostic] = {}
        """Links that `include` covers without naming them, and that lead to what may be private."""
        self._named = [self._fixed_part(pattern) for _, pattern in self._listed("include")]
        for keys, pattern in self._listed("include"):
            self._include(keys, pattern)

    def _include(self, keys: Keys, pattern: str) -> None:
        named = self._fixed_part(pattern)

        def may_follow(path: Path) -> bool:
            return all(self._may_follow(link, named, keys) for link in links_between(named, path))

        found: list[Path] = []
        for place in self._places(pattern, hidden=False):
            if place.is_dir() and may_follow(place):
                found += (path for path in entries(place, may_follow) if not path.name.startswith("."))
            else:
                found.append(place)
        if not (found := [path for path in found if not is_in_a_pack(path)]):
            self._project.fault(Code.MISSING_FILE, keys, f"`{pattern}` matches no file")
        for path in found:
            if not path.is_file() or self.is_excluded(path) or not may_follow(path):
                continue
            if path == named or not (self._leads_to_excluded(path) or self._needs_naming(path, pattern)):
                self.included.add(path)

    def _fixed_part(self, pattern: str) -> Path:
        """What the pattern names outright: all of it, or the folder before its first wildcard."""
        path = Path(pattern.replace("\\", "/"))
        if not os.path.exists(self._root / path):  # noqa: PTH110 - this never raises
            path = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
        return absolute(self._root / path)

    def _may_follow(self, link: Path, named: Path, keys: Keys) -> bool:
        """For a link below what `include` names. One that the author has to decide is noted."""
        if not link.exists() or is_loop(link) or self.is_excluded(link) or self._leads_to_excluded(link):
            return False
        target = target_of(link)
        homes = [home for home in map(target_of, (self._root, named)) if target.is_relative_to(home)]
        if any(not _has_a_dot(target.relative_to(home)) for home in homes):
            return True
        if not any(each.is_relative_to(link) for each in self._named):
            what = "is hidden" if homes else "is outside the project"
            message = f"`{self.spelt(link)}` is a link to `{link.readlink()}`, which {what}, so it may be private"
            hint = "name the link in `pack.include` to give that to players, or put it in `pack.exclude`"
            self.undecided.setdefault(link, Diagnostic(Code.UNDECIDED, message, self._project.locate(keys), hint))
        return False

    def _needs_naming(self, path: Path, pattern: str) -> bool:
        """Backups, recordings and saves do, unless the pattern has their ending."""
        pattern = pattern.lower()
        if backup := _BACKUP.search(path.name) or _BACKUP.search(target_of(path).name):
            return not pattern.endswith(backup[0].lower())
        if os.access(path, os.R_OK) and RECORDING.recognises(path):
            return not (path.suffix and pattern.endswith(path.suffix.lower()))
        return not pattern.endswith(BINARY) and self._is_a_save(path)

    def matches(self, pattern: str) -> list[Path]:
        """A folder stands for all that is in it. What is hidden matches only where the pattern has the dot."""
        files: list[Path] = []
        for place in self._places(self._from_root(pattern), hidden=False):
            inside = (file for file in content_files(place) if not file.name.startswith("."))
            files += inside if place.is_dir() else [place]
        return [file for file in files if file.is_file() and not is_in_a_pack(file)]

    def is_excluded(self, path: Path) -> bool:
        return not self._excluded.isdisjoint([path, *path.parents])

    def _leads_to_excluded(self, path: Path) -> bool:
        target = target_of(path)
        return not self._excluded_targets.isdisjoint([target, *target.parents])

    def spelt(self, path: Path) -> str:
        """As `pack.include` would have it."""
        if self._outside.home_of(path):
            return self._project.folders.reference_to(path)
        return _relative(path, self._root).as_posix()

    def is_inside(self, path: Path) -> bool:
        """A link that leads out of the project is outside it. A plug-in's file counts as inside."""
        return path.resolve().is_relative_to((self._outside.home_of(path) or self._root).resolve())

    def is_hidden(self, path: Path) -> bool:
        """Of the way from the project to it, or to what it is a link to."""
        root = self._outside.home_of(path) or self._root
        ways = (_way(root, path), _way(root.resolve(), path.resolve()))
        return any(map(_has_a_dot, ways))

    def is_never_guessed(self, path: Path) -> bool:
        if self.is_excluded(path) or self._leads_to_excluded(path) or self.is_hidden(path):
            return True
        kind = kind_of_file(path, self._project.folders.kinds)
        return kind in ("playtest", "environment", "dataset", "project") or self._is_a_save(path)

    def _is_a_save(self, path: Path) -> bool:
        if any(each.suffix.lower() in (*SUFFIXES, BINARY) and is_save(each) for each in {path, target_of(path)}):
            self.saves.add(path)
        return path in self.saves

    def _listed(self, key: str) -> list[tuple[Keys, str]]:
        patterns = as_list(self._project.data.get("pack", {}).get(key, []))
        return [(("pack", key, index), self._from_root(pattern)) for index, pattern in enumerate(patterns)]

    def _from_root(self, pattern: str) -> str:
        """For a pattern such as `glow:tables/*.csv`."""
        if not self._project.folders.is_in_plugin(pattern):
            return pattern
        name, _, rest = pattern.partition(":")
        return f"{glob.escape(_relative(self._project.folders.plugins[name], self._root).as_posix())}/{rest}"

    def _places(self, pattern: str, *, hidden: bool) -> list[Path]:
        """A name such as `notes [old].txt` also stands for itself."""
        pattern = pattern.replace("\\", "/")
        # `Path.glob` does not take `..`.
        names = glob.glob(pattern, root_dir=self._root, recursive=True, include_hidden=hidden)  # noqa: PTH207
        names += [pattern] if os.path.exists(self._root / pattern) else []  # noqa: PTH110 - this never raises
        return [absolute(self._root / name) for name in sorted(set(names)) if "__pycache__" not in name]


def _relative(path: Path, start: Path) -> Path:
    return Path(os.path.relpath(path, start)) if path.anchor == start.anchor else path


def _has_a_dot(way: Path) -> bool:
    return any(part.startswith(".") for part in way.parts)


def _way(start: Path, path: Path) -> Path:
    return path.relative_to(os.path.commonpath([path, start])) if path.anchor == start.anchor else path


def kind_of(data: Any, kinds: Kinds) -> str | None:
    """None for a file that is not one of the project's manifests. A listed plug-in's kind has its full name."""
    known = kinds.written(data.get("kind")) if isinstance(data, dict) else None
    return None if known is None else known.full_name if known in kinds.listed else known.name


def kind_of_file(path: Path, kinds: Kinds) -> str | None:
    document = Loader(Report()).read(path) if path.suffix.lower() in SUFFIXES else None
    return kind_of(document.data, kinds) if document else None


def is_content(path: Path, assets: AssetServer, suffixes: Collection[str]) -> bool:
    """Whether it is of a kind that Cinder or a plug-in reads. `suffixes` are those of the plug-ins' `PackNeeds`."""
    is_imported = assets.importers.ending_of(split_scene(path)[0])
    is_listed = path.name.lower().endswith((*_OTHER_CONTENT, *suffixes))
    return bool(is_imported or is_listed or kind_of_file(path, assets.folders.kinds))
