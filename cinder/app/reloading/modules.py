"""A game's Python modules: which there are, and importing again those that changed with those that import them."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from cinder.app.reloading.classes import Classes
from cinder.assets.watching import stamped
from cinder.manifest.python_code import ProjectCode


class _Source(NamedTuple):
    path: Path
    stamp: tuple[int, ...]
    imports: frozenset[str]
    """Every name that may be a module which it imports, even inside a function."""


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
        waiting = [package for name in self._code.named for package in _with_packages(name)]
        seen = set(waiting)
        for name in waiting:
            if path := self._code.file_of(name):
                stamp = stamped([path], imported_after)[path]
                same = name in known and known[name][:2] == (path, stamp)
                found[name] = known[name] if same else _Source(path, stamp, _imports(name, path))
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
        before = self._code.own_modules()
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
        for name, module in self._code.own_modules().items():
            if before.get(name) is not module:
                _forget(name, self._code.file_of(name))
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


def _with_packages(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _imports(name: str, path: Path) -> frozenset[str]:
    package = name.split(".")[: None if path.name == "__init__.py" else -1]
    found = [name]
    with suppress(OSError, SyntaxError, ValueError, RecursionError):  # importing it will say what is wrong
        for node in _statements(ast.parse(path.read_bytes()).body):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                found += [".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names]
    return frozenset(each for dotted in found for each in _with_packages(dotted)) - {name}


def _statements(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _statements(getattr(node, block, ()))
