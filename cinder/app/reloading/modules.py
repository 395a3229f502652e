"""The modules of a game and of its plug-ins. Those that change are imported again, with those that import them."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from cinder.app.reloading.classes import Classes
from cinder.assets.watching import stamped
from cinder.manifest.imports import imports_of, with_packages
from cinder.manifest.python_code import ProjectCode


class _Source(NamedTuple):
    path: Path
    stamp: tuple[int, ...]
    imports: frozenset[str]


class Modules:
    def __init__(self, code: ProjectCode, imported_after: int) -> None:
        self._code = code
        self._classes = Classes()
        self._sources: dict[str, _Source] = {}
        self._survey(imported_after)

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._sources.values()]

    def reached(self, imported_after: int) -> dict[str, _Source]:
        """Follows the imports from the modules that manifests name."""
        known, found = self._sources, dict[str, _Source]()
        waiting = [package for name in self._code.named for package in with_packages(name)]
        seen = set(waiting)
        for name in waiting:
            if path := self._code.source_of(name):
                stamp = stamped([path], imported_after)[path]
                same = name in known and known[name][:2] == (path, stamp)
                found[name] = known[name] if same else _Source(path, stamp, imports_of(name, path))
                waiting += found[name].imports - seen
                seen |= found[name].imports
        return found

    def _survey(self, imported_after: int) -> None:
        self._sources = self.reached(imported_after)
        for name in self._sources.keys() & sys.modules.keys():
            self._classes.learn(vars(sys.modules[name]), name)

    def _stale(self) -> set[str]:
        now = stamped(self.paths, sys.maxsize)
        stale = {name for name, source in self._sources.items() if now[source.path] != source.stamp}
        while more := {name for name, source in self._sources.items() if source.imports & stale} - stale:
            stale |= more
        return stale

    @contextmanager
    def renewing(self, began: int) -> Iterator[list[str]]:
        """Forgets the outdated modules, and gives their names. If the block raises, all is as it was before."""
        self._code.activate()
        stale, named = self._stale(), set(self._code.named)
        before = self._code.followed_modules()
        for name in stale & before.keys():
            self._classes.learn(vars(before[name]), name)  # a function may have imported it since the survey
        for name in stale:
            _forget(name, self._sources[name].path)
        importlib.invalidate_caches()
        self._code.named.clear()
        try:
            with self._classes.renewing(stale):
                yield sorted(stale & before.keys())
        except BaseException:
            self._code.named = named
            self._restore(before)
            raise
        self._code.note_stamps(stale)
        self._survey(began)

    def _restore(self, before: dict[str, ModuleType]) -> None:
        for name, module in self._code.followed_modules().items():
            if before.get(name) is not module:
                _forget(name, self._code.source_of(name))
        sys.modules.update(before)
        for name, module in before.items():
            package, _, own = name.rpartition(".")
            if package in before and not hasattr(before[package], own):
                setattr(before[package], own, module)


def _forget(name: str, path: Path | None) -> None:
    module, (package, _, own) = sys.modules.pop(name, None), name.rpartition(".")
    if module is not None and getattr(sys.modules.get(package), own, None) is module:
        delattr(sys.modules[package], own)
    if path is not None:
        with suppress(OSError):  # Python would take an edit of the same length in the same second for no edit
            Path(importlib.util.cache_from_source(str(path))).unlink()
