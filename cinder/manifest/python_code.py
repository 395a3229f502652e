"""The one place where a manifest's `code`, `game` and `run` keys become Python objects."""

import importlib
import importlib.util
import os
import sys
import sysconfig
import traceback
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code, Diagnostic, Location
from cinder.manifest.document import Keys
from cinder.manifest.manifest import Manifest

_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]))
_LIBRARIES += (sys._MEIPASS,) if hasattr(sys, "_MEIPASS") else ()  # where a packed game has them all
_MODULE_FILES = ("*.py", "*/__init__.py")
_LIBRARY_PREFIXES = ("<", *(folder + os.sep for folder in _LIBRARIES))


def is_library(file: str | None) -> bool:
    """Whether a source file belongs to Python, an installed package or Cinder, and so not to a game."""
    return file is None or file.startswith(_LIBRARY_PREFIXES)


def is_installed_and_imported(name: str) -> bool:
    """Such a module stays, and no project can put another in its place."""
    return name in sys.modules and is_library(_source_of(sys.modules[name]))


def game_traceback(error: BaseException) -> str:
    """Of the exception behind an error, from the game's first line on. Empty if it never passed through the game."""
    cause = error.__cause__ or error
    frames = cause.__traceback__
    while frames and is_library(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(cause), cause, frames)) if frames else ""


def game_place(error: BaseException, root: Path) -> str:
    """The game's last line before the exception behind an error, as in `logic.py:14`, from the project's folder."""
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    if (last := next((each for each in reversed(frames) if not is_library(each.filename)), None)) is None:
        return ""
    path = Path(last.filename)
    return f"{(path.relative_to(root) if path.is_relative_to(root) else path).as_posix()}:{last.lineno}"


def callers_names() -> Mapping[str, object]:
    """The names of the program that has called the engine, the nearest caller's first."""
    frames = [frame for frame, _ in traceback.walk_stack(None)]
    own = [frame for frame in frames if str(frame.f_globals.get("__name__")).partition(".")[0] != "cinder"]
    return ChainMap(*(space for frame in own for space in (frame.f_locals, frame.f_globals)))


def _source_of(module: ModuleType) -> str | None:
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return None
    return str(spec.origin) if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)


def _is_within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")


def _stamp(module: ModuleType) -> tuple[int, int] | None:
    source = Path(_source_of(module) or "")
    return (source.stat().st_mtime_ns, source.stat().st_size) if source.is_file() else None


class ProjectCode:
    """A project's import folders.

    Its modules keep their real names, so that `from logic import Walker` in a game's own test gives the very class that
    the App uses. Python has one table of modules, so two projects with a module of the same name take turns in it:
    `activate` puts this project's in, and sets aside any others of those names.
    """

    _active: ClassVar[tuple[str, ...]] = ()
    _set_aside: ClassVar[dict[str, dict[str, ModuleType]]] = {}  # by import folder
    _stamps: ClassVar[dict[str, tuple[int, int] | None]] = {}  # by source file, as it was when imported
    _rivals: ClassVar[dict[object, tuple[object, dict[str, str]]]] = {}  # by turn, with what was imported then

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = tuple(str(folder) for folder in folders)
        self.complete = True
        """False if a `code` module failed to import. Components may then be unknown through no fault of a manifest."""
        self.named: set[str] = set()
        """The modules that manifests have asked for."""
        self._plugins: dict[str, Path] = {}  # by module, the folder that its top package is in

    def activate(self) -> None:
        if ProjectCode._active != self.folders:
            self._switch()

    def refresh(self) -> None:
        """Activates, and forgets this project's modules if any was edited since it was imported."""
        importlib.invalidate_caches()
        self._rivals.clear()
        self._switch()
        own = self.own_modules()
        if any(self._stamps.get(str(_source_of(module)), _stamp(module)) != _stamp(module) for module in own.values()):
            for module in own.values():  # first, since a package with no file finds its folder through its parent
                self._stamps.pop(str(_source_of(module)), None)
            for name in own:
                del sys.modules[name]

    @classmethod
    def forget_modules(cls) -> None:
        """The next App imports its game's modules anew. No App may be open."""
        for name in cls(list(map(Path, cls._active))).own_modules():
            del sys.modules[name]
        for each in (cls._set_aside, cls._stamps, cls._rivals):
            each.clear()

    def file_of(self, name: str) -> Path | None:
        """The source of a module, if it is the project's own."""
        for folder in self.folders if name.partition(".")[0] != "cinder" else ():
            stem = Path(folder, *name.split("."))
            for file in (stem / "__init__.py", Path(f"{stem}.py")):
                if file.is_file() and not is_library(str(file)):
                    return file
        return None

    def follow_plugin(self, name: str, file: Path) -> None:
        """Says where a plug-in's module is, which may be installed anywhere."""
        self._plugins[name] = file.parents[name.count(".") + (file.stem == "__init__")]

    def source_of(self, name: str) -> Path | None:
        """The source of a module, if it is the project's own or part of one of its plug-ins."""
        stems = [Path(folder, *name.split(".")) for own, folder in self._plugins.items() if _is_within(name, own)]
        files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file())
        return self.file_of(name) or next(files, None)

    def followed_modules(self) -> dict[str, ModuleType]:
        """The project's own, and those of its plug-ins."""
        modules = list(sys.modules.items())
        return self.own_modules() | {
            name: each for own in self._plugins for name, each in modules if _is_within(name, own)
        }

    def note_stamps(self, names: Collection[str]) -> None:
        """These modules have just been imported again, so `refresh` can leave them."""
        for module in (sys.modules[name] for name in names if name in sys.modules):
            self._stamps[str(_source_of(module))] = _stamp(module)

    def _game_modules(self) -> dict[str, tuple[str, ModuleType]]:
        """Every imported module that is no library's, with the folder that it was imported from."""
        found = {}
        for name, module in list(sys.modules.items()):
            source = _source_of(module) if isinstance(module, ModuleType) else None
            if source and not is_library(source) and name != "__main__" and name.partition(".")[0] != "cinder":
                levels = name.count(".") + (Path(source).stem == "__init__")
                if levels < len(Path(source).parents):
                    found[name] = (str(Path(source).parents[levels]), module)
        return found

    def own_modules(self) -> dict[str, ModuleType]:
        return {name: module for name, (folder, module) in self._game_modules().items() if folder in self.folders}

    def _has(self, name: str) -> bool:
        top = name.partition(".")[0]
        return any(
            Path(folder, f"{top}.py").is_file() or any(Path(folder, top).glob("*.py")) for folder in self.folders
        )

    def _find_rivals(self, previous: tuple[str, ...]) -> dict[str, str]:
        """The modules that must make way for this project's, with their folders."""
        return {
            name: folder
            for name, (folder, _) in self._game_modules().items()
            if folder not in self.folders and ((folder in previous and folder not in sys.path) or self._has(name))
        }

    def _switch(self) -> None:
        previous, ProjectCode._active = ProjectCode._active, self.folders
        for folder in previous:
            if folder in sys.path:
                sys.path.remove(folder)
        sys.path[:0] = self.folders
        turn, imported = (previous, self.folders), (len(sys.modules), next(reversed(sys.modules)))
        if turn not in self._rivals or self._rivals[turn][0] != imported:  # Apps that take turns seldom import more
            self._rivals[turn] = imported, self._find_rivals(previous)
        for name, folder in self._rivals[turn][1].items():
            if name in sys.modules:
                self._set_aside.setdefault(folder, {})[name] = sys.modules.pop(name)
        for folder in self.folders:
            for name, module in self._set_aside.pop(folder, {}).items():
                sys.modules.setdefault(name, module)

    def can_import(self, name: str) -> bool:
        """Whether its top package is there. Nothing is imported."""
        self.activate()
        top = name.partition(".")[0]
        return top in sys.modules or (bool(top) and importlib.util.find_spec(top) is not None)

    def suggest_module(self, name: str, others: Sequence[str] = ()) -> str:
        """A hint that names the project's module which may have been meant, or ""."""
        files = [path for folder in self.folders for each in _MODULE_FILES for path in sorted(Path(folder).glob(each))]
        nearby = [path.parent.name if path.stem == "__init__" else path.stem for path in files]
        hint = suggest(name.removesuffix(".py"), [*nearby, *others])
        return hint if hint.endswith("?") else ""

    def module(self, manifest: Manifest, keys: Keys, name: str) -> ModuleType | None:
        """Imports a module. Reports a fault and gives None."""
        self.activate()
        self.named.add(name)
        top = name.partition(".")[0]
        try:
            known = name in sys.modules
            module = importlib.import_module(name)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                hint = self.suggest_module(name) or "modules are found in the project's `python_path`"
                manifest.fault(Code.PYTHON, keys, f"there is no module `{name}`", hint)
            else:
                manifest.report.add(raised_in(f"importing `{name}`", error, manifest.locate(keys)))
            return None
        if top != "cinder" and is_library(_source_of(module)):
            own = PathFinder.find_spec(top, self.folders)
            if own is not None and own.has_location and not is_library(own.origin):
                manifest.fault(Code.PYTHON, keys, f"`{top}` is also the name of a library", f"rename {own.origin}")
                return None
        elif top != "cinder" and not (known and _source_of(module) in self._stamps):
            for each in self.own_modules().values():
                self._stamps.setdefault(str(_source_of(each)), _stamp(each))
        return module

    def attribute(self, manifest: Manifest, keys: Keys, reference: str) -> Any:
        """What `module:name` names. Reports a fault and gives None."""
        module_name, _, name = reference.partition(":")
        module = self.module(manifest, keys, module_name)
        if module is None:
            return None
        if getattr(module, name, None) is None:
            own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module_name]
            message = f"module `{module_name}` has no `{name}`"
            manifest.fault(Code.PYTHON, keys, message, suggest(name, own), inside=len(module_name) + 1)
        return getattr(module, name, None)


def raised_in(what: str, error: BaseException, reference: Location) -> Diagnostic:
    """Points at the game's line that failed, with the traceback through the game's files as the hint."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_library(frame.filename)]
    frames = frames[next((index for index, frame in enumerate(frames) if frame.name == "<module>"), 0) :]
    where = reference
    if isinstance(error, SyntaxError) and error.filename:
        where = Location(Path(error.filename), error.lineno or 1, error.offset or 1, (error.text or "").rstrip("\n"))
    elif frames:
        where = Location(Path(frames[-1].filename), frames[-1].lineno or 1, 1, frames[-1].line or "")
    trail = ", then ".join(f"{Path(frame.filename).name} line {frame.lineno} in {frame.name}" for frame in frames)
    message = f"{what} raised {type(error).__name__}: {error}"
    return Diagnostic(Code.PYTHON, message, where, f"traceback: {trail}" if len(frames) > 1 else "")
