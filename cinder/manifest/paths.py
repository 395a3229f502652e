"""Paths as content writes them: relative to a file, or `project:PATH`, `cinder:NAME` or `PLUGIN:PATH`."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path

from cinder.core.errors import suggest
from cinder.core.files import absolute, forward_slashes, real_path
from cinder.manifest.kinds import Kinds

BUILTIN_FOLDER = Path(str(resources.files("cinder.pipelines")))
SCHEMA_FOLDER = Path(str(resources.files("cinder.schemas")))
EXAMPLES_FOLDER = BUILTIN_FOLDER.with_name("examples")  # in a checkout and in a wheel
_PACKAGE_FOLDER = Path(__file__).parents[1]
BUILTIN_PREFIX = "cinder:"
PROJECT_PREFIX = "project:"
_PREFIX = re.compile(r"[^\W\d][\w.-]*:")
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_MOST_COMPARED = 64
PROJECT_SCHEMA = "project.schema.json"
"""A built-in plug-in's part of the project's schema."""
_FRAGMENTS = ("schedule.toml", "pipeline.toml", PROJECT_SCHEMA)


class MissingFile(Exception):
    """A path names no file."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class OutOfReach(MissingFile):
    """The file was not looked for."""


def is_engine_file(path: Path) -> bool:
    """Whether it is installed with the engine, and so is neither watched, counted nor packed as a game's."""
    return any(map(path.is_relative_to, (BUILTIN_FOLDER, SCHEMA_FOLDER, _PACKAGE_FOLDER)))


def prefix_of(text: str) -> str:
    """Such as `project:` or `glow:`. Empty for a plain path, and for one that starts with a Windows drive."""
    found = _PREFIX.match(text)
    return found[0] if found and not _DRIVE.match(text) else ""


@dataclass(frozen=True, eq=False)
class Folders:
    """Where the paths of one project lead."""

    root: Path
    plugins: Mapping[str, Path] = field(default_factory=dict)
    """The folder of each plug-in that the project lists, or that one of those requires."""
    builtin: Sequence[Path] = ()
    """Those of the built-in plug-ins."""
    kinds: Kinds = field(default_factory=Kinds)
    """Of the manifests that they lead to. Outside a project there are none, and only the engine's can be asked for."""

    def find(self, text: str, folder: Path | None = None) -> Path:
        """The file that a path names. A plain one is relative to `folder`, or else to the project.

        Raises `MissingFile`.
        """
        name = forward_slashes(text)
        if name.startswith(BUILTIN_PREFIX):
            if found := self._engine_files.get(name.removeprefix(BUILTIN_PREFIX)):
                return found
            known = [BUILTIN_PREFIX + each for each in self._engine_files]
            raise MissingFile(f"there is no built-in `{text}`", suggest(text, known))
        path = self.join(text, folder)
        try:
            if path.is_file():  # `..` after a linked folder means what the system says it means
                return absolute(path) if real_path(absolute(path)) == real_path(path) else real_path(path)
            for form in ("NFC", "NFD"):  # an accent is one character or two, as the system that named the file liked
                if (other := unicodedata.normalize(form, name)) != name and self.join(other, folder).is_file():
                    return self.find(other, folder)
            file, _, scene = path.name.rpartition("#")  # a scene of a model
            if scene and file.lower().endswith((".gltf", ".glb", ".fbx")):
                return self.find(name.removesuffix(f"#{scene}"), folder).with_name(path.name)
            if path.is_dir():
                raise MissingFile(f"`{text}` is a folder, not a file")
            raise self._unlisted(text) or _no_such_file(text, path)
        except OSError as error:
            raise MissingFile(f"cannot open `{text[:200]}`: {error.strerror}") from error

    def join(self, text: str, folder: Path | None = None) -> Path:
        """Where a path leads, whether or not anything is there. Raises `MissingFile` if it leaves its plug-in."""
        name, prefix = forward_slashes(text), prefix_of(text)
        if prefix == PROJECT_PREFIX:
            return self.root / name.removeprefix(prefix)
        if not self.is_in_plugin(text):
            return (folder or self.root) / name
        home = self.plugins[prefix[:-1]]
        if not (path := absolute(home / name.removeprefix(prefix))).is_relative_to(home):
            hint = f"`{prefix}` names only what is in the plug-in's folder"
            raise MissingFile(f"`{text}` leads out of plug-in `{prefix[:-1]}`", hint)
        return path

    def is_in_plugin(self, text: str) -> bool:
        """Whether the path starts with the name of one of the project's plug-ins."""
        return (prefix := prefix_of(text)) != PROJECT_PREFIX and prefix[:-1] in self.plugins

    def reference_to(self, path: Path) -> str:
        """How an `Asset` field names a file, so that it is still found on another machine."""
        real = real_path(path)
        if is_engine_file(path) and (names := [name for name, own in self._engine_files.items() if own == path]):
            return BUILTIN_PREFIX + names[0]
        for name, home, real_home in self._innermost_first:
            # An installer may link each file of a package, so the path as it is given counts too.
            for file, folder in ((real, real_home), (absolute(path), home)):
                if file.is_relative_to(folder):
                    if not name:
                        return self._from_project(real)
                    return f"{name}:{file.relative_to(folder).as_posix()}"
        return self._from_project(real)

    def plugin_of(self, path: Path) -> str:
        """The listed plug-in whose file it is, or ""."""
        name = prefix_of(self.reference_to(path))[:-1] if self.plugins and path.is_absolute() else ""
        return name if name in self.plugins else ""

    def _from_project(self, real: Path) -> str:
        return PROJECT_PREFIX + Path(os.path.relpath(real, real_path(self.root))).as_posix()

    @cached_property
    def _innermost_first(self) -> list[tuple[str, Path, Path]]:
        """A project can hold a plug-in, and a plug-in an example project. The project is "", and wins a tie."""
        homes = [("", self.root), *((name, home) for name, home in self.plugins.items() if name != "project")]
        return sorted(((name, home, real_path(home)) for name, home in homes), key=lambda each: -len(each[2].parts))

    @cached_property
    def _engine_files(self) -> dict[str, Path]:
        files = {path.stem: path for path in BUILTIN_FOLDER.glob("*.toml")}
        others = [*BUILTIN_FOLDER.glob("shaders/*.wgsl"), *SCHEMA_FOLDER.glob("*.json")]
        for folder in self.builtin:
            own = [*folder.glob("*.*"), *folder.glob("shaders/*.*")]
            others += [path for path in own if path.suffix not in (".py", ".pyc") and path.name not in _FRAGMENTS]
        return files | {path.name: path for path in others}

    def _unlisted(self, text: str) -> MissingFile | None:
        name = prefix_of(text)[:-1]
        if not name or name == "project" or name in self.plugins:
            return None
        hint = suggest(name, ["project", "cinder", *self.plugins])
        hint = hint if hint.endswith("?") else f'add "{name}" to `plugins` in the project'
        return MissingFile(f"`{text}` names a file of `{name}`, which is not one of the project's plug-ins", hint)


def _no_such_file(text: str, path: Path) -> MissingFile:
    while not path.parent.is_dir():
        path = path.parent
    hint = suggest(path.name, _nearby(path))
    cause = "; letter case counts" * (f"`{path.name.casefold()}`?" in hint.casefold())
    hint = hint if hint.endswith("?") else f"looked in {absolute(path.parent)}"
    return MissingFile(f"there is no file `{text}`{cause}", hint)


def _nearby(path: Path) -> list[str]:
    """The names in its folder that start or end most like its own. Comparing all would be quadratic over a scene."""
    forwards, backwards = _names_in(path.parent, path.parent.stat().st_mtime_ns)
    if len(forwards) <= _MOST_COMPARED:
        return sorted(entry.name for entry in path.parent.iterdir())
    found = []
    for names, step in ((forwards, 1), (backwards, -1)):
        place = bisect_left(names, (path.name.casefold()[::step],))
        found += [name for _, name in names[max(place - _MOST_COMPARED // 8, 0) : place + _MOST_COMPARED // 8]]
    return found


@lru_cache(8)
def _names_in(folder: Path, changed: int) -> list[list[tuple[str, str]]]:
    names = [entry.name for entry in folder.iterdir()]
    return [sorted((name.casefold()[::step], name) for name in names) for step in (1, -1)]
