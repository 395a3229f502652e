"""Finds the files that a game can reach from its first scene, and cooks the assets among them.

The compilers say what is surely needed. Beyond that, any string in a manifest or in the game's code that names a file
is taken to mean it, since a file too many costs less than one too few.
"""

import glob
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder.app.content_files import content_files, is_in_a_pack
from cinder.app.launch import PathLike, open_project
from cinder.app.project import Project
from cinder.app.validation import validate
from cinder.assets.cooker import Cooker
from cinder.assets.gltf import split_scene
from cinder.assets.recipes import MODEL, Job, kind_by_name
from cinder.core.errors import AssetError, FileError
from cinder.core.files import absolute, read_text
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import Keys
from cinder.manifest.loader import BINARY, SUFFIXES, Loader
from cinder.manifest.manifest import BUILTIN_FOLDER, PROJECT_PREFIX, as_list
from cinder.pack import python_files
from cinder.pack.python_files import Import

_SOUNDS = (".wav", ".flac", ".mp3", ".ogg")
_LONGEST_PATH = 1000
_CODE_KEYS = ("code", "game", "run")


@dataclass(frozen=True)
class Contents:
    """Paths are absolute, with links kept, since a pack has a copy where the link was."""

    project: Project
    manifest: Path | None
    scene: Path
    files: Mapping[Path, str]
    """Each with the reason that it is needed."""
    folders: tuple[Path, ...]
    """Those that the project names, which must exist even if empty."""
    jobs: frozenset[Job]
    imports: frozenset[Import]
    """What the game's code imports from outside itself."""
    warnings: tuple[Diagnostic, ...]

    @property
    def base(self) -> Path:
        """The folder that holds everything."""
        return Path(os.path.commonpath([*self.folders, *(file.parent for file in self.files)]))

    @property
    def left_out(self) -> list[Path]:
        return [path for path in content_files(self.project.content.root) if path not in self.files]


def collect(scene: PathLike, project: PathLike | None, overrides: Mapping[str, Any], cooker: Cooker) -> Contents:
    """Raises `ManifestError` with every fault of what would go in."""
    compiled, first = open_project(scene, project, None, overrides)
    assert isinstance(first, Path)
    report = compiled.loader.report
    search = _Search(compiled, cooker)
    search.run(first)
    report.raise_errors()
    checked = validate(list(search.manifests), search.manifest, overrides).report
    checked.raise_errors()
    files, jobs = dict(sorted(search.files.items())), frozenset(search.jobs)
    return Contents(
        compiled, search.manifest, first, files, search.folders, jobs, frozenset(search.imports), tuple(checked)
    )


def beside(file: Path, named: Path) -> Path:
    """Cooking follows a link to `file`, and finds `named` from there. This is where a copy of `file` would look."""
    return absolute(file.parent / os.path.relpath(named, file.resolve().parent))


class _Search:
    def __init__(self, project: Project, cooker: Cooker) -> None:
        declared = project.manifests["project"]
        assert declared is not None
        self._project, self._declared, self._cooker = project, declared, cooker
        self._root, self._assets, self._report = project.content.root, project.content.assets, project.loader.report
        self._assets.cooked = cooker.stand_in
        self._import_folders = [Path(folder) for folder in project.code._folders]
        self._unread: deque[Path] = deque()
        self._excluded = {path for _, pattern in self._listed("exclude") for path in self._matches(pattern)}
        self._absolute: dict[Path, Location] = {}
        self.manifest = next((layer.path for layer in declared.layers[::-1] if layer.path.is_absolute()), None)
        self.folders = (self._root, *self._import_folders, *self._migrations())
        self.files: dict[Path, str] = {}
        self.manifests: list[Path] = []
        self.jobs: set[Job] = set()
        self.imports: set[Import] = set()

    def run(self, scene: Path) -> None:
        self._add(scene, "the first scene")
        self._project.compile_scene(scene)
        if self.manifest:
            self._add(self.manifest, "the project")
        for layer in self._declared.layers:
            if not layer.path.is_absolute():  # given on the command line
                self._follow_data(layer.data, self._root / layer.path, layer.locate)
        for keys, pattern in self._listed("include"):
            if not (matches := self._matches(pattern)):
                self._declared.fault(Code.MISSING_FILE, keys, f"`{pattern}` matches no file")
            for path in sorted(set(matches) - self._excluded):
                self._add(path, "in pack.include")
        while self._unread:
            while self._unread:
                self._read(self._unread.popleft())
            self._add_compiled()
        self._cook_textures()
        for path in self._absolute.keys() & {*self.files, *self.folders}:
            message = f"`{path}` is an absolute path, which a player's machine will not have"
            self._report.add(Diagnostic(Code.MISSING_FILE, message, self._absolute[path], "make it relative"))

    def _add(self, path: Path, reason: str) -> None:
        if path not in self.files and not path.is_relative_to(BUILTIN_FOLDER):
            self.files[path] = reason
            self._unread.append(path)

    def _add_compiled(self) -> None:
        entries = [entry for entry in self._assets.entries.values() if entry.latest]
        models = [entry for entry in entries if entry.kind.startswith(MODEL)]
        linked = {need for entry in models if entry.latest for need in entry.latest.needs}  # `_read_model` has those
        read = [path for entry in entries if entry.latest and entry not in linked for path in entry.latest.files]
        for path in [*self._project.loader.documents, *read]:
            if path.is_file():
                self._add(absolute(path), "read when compiling")

    def _read(self, path: Path) -> None:
        suffix = path.suffix.lower()
        try:
            if suffix in (*SUFFIXES, BINARY):
                self._read_manifest(path)
            elif suffix == ".json":
                with suppress(ValueError, FileError):
                    self._follow_data(json.loads(read_text(path)), path, lambda keys: Location(path))
            elif suffix == ".wgsl":
                ShaderFiles(self._root, lambda part: self._add(part, f"included by {path.name}")).outline(path)
            elif suffix == ".py":
                self._read_python(path)
            elif kind_by_name(path) == MODEL:
                self._read_model(path)
        except ManifestError as error:
            self._report.add(*error.diagnostics)
        except (AssetError, FileError) as error:
            if not any(str(error) in each.message for each in self._report):
                self._report.add(Diagnostic(Code.ASSET, str(error), Location(path), f"it is {self.files[path]}"))

    def _read_manifest(self, path: Path) -> None:
        """One with no `kind` is the game's own data."""
        if (document := self._project.loader.read(path)) is None:
            return
        self._follow_data(document.data, path, document.locate)
        if (kind := _kind(document.data)) and (kind != "project" or path == self.manifest):
            self.manifests.append(path)
        if kind == "scene":
            self._project.compile_scene(path)
        elif kind in self._project.content.manifests:
            self._project.content.manifests[kind](path)

    def _follow_data(self, data: Any, holder: Path, locate: Callable[[Keys], Location]) -> None:
        seen: set[str] = set()
        for keys, text in _strings(data):
            if keys[:1] == ("pack",) and _kind(data) in (None, "project"):
                continue
            if any(key in _CODE_KEYS for key in keys[-2:]):
                self._follow_import(Import(text.partition(":")[0]), holder)
            if text not in seen:
                seen.add(text)
                self._follow_text(text, holder)
                if len(text) < _LONGEST_PATH and Path(text).is_absolute():
                    self._absolute.setdefault(absolute(split_scene(Path(text))[0]), locate(keys))

    def _read_python(self, path: Path) -> None:
        tree = python_files.parse(path)
        folder = max((f for f in self._import_folders if path.is_relative_to(f)), key=str, default=path.parent)
        for each in python_files.imports_in(tree, path.parent.relative_to(folder).parts):
            self._follow_import(each, path)
        for text in sorted(python_files.strings_in(tree)):
            self._follow_text(text, path)
        for pattern in sorted(python_files.patterns_in(tree)):
            vague = not pattern.rpartition(".")[0].strip("*/")  # "*.json" must not sweep up whatever lies about
            for match in self._matches(pattern.removeprefix(PROJECT_PREFIX)) if _is_relative(pattern) else ():
                if not vague or _is_content(match):
                    self._guess(match, f"matched by {pattern} in {path.name}")

    def _follow_import(self, each: Import, holder: Path) -> None:
        if each.top == "cinder":
            return
        own = python_files.module_files(".".join(filter(None, each)), self._import_folders)
        for file in own or ():
            self._add(file, f"imported by {holder.name}")
        if own is None and all(part.isidentifier() for part in each.module.split(".")):
            self.imports.add(each)

    def _follow_text(self, text: str, holder: Path) -> None:
        if "." in text and _is_relative(text):
            name, scene = split_scene(Path(text.removeprefix(PROJECT_PREFIX).replace("\\", "/")))
            for path in dict.fromkeys(absolute(folder / name) for folder in (holder.parent, self._root)):
                if os.path.isfile(path) and self._guess(path, f"named by {holder.name}") and scene:  # noqa: PTH113
                    self._cooker.add(self._assets.job(MODEL, path, scene))

    def _guess(self, path: Path, reason: str) -> bool:
        if path not in self.files:
            way = path.relative_to(os.path.commonpath([path, self._root])) if path.anchor == self._root.anchor else path
            if path in self._excluded or any(part.startswith(".") for part in way.parts):
                return False
            if path.suffix.lower() in SUFFIXES and _kind_of_file(path) in ("playtest", "project"):
                return False
        self._add(path, reason)
        return True

    def _read_model(self, path: Path) -> None:
        cooked = self._cooker.stand_in(self._assets.job(MODEL, path))
        for source in [*cooked.sources, *(link.path for link in cooked.links)]:
            self._add(beside(path, source), f"a part of {path.name}")

    def _cook_textures(self) -> None:
        """An image that no manifest gives a use is cooked as code would load it."""
        self._cooker.finish()
        used = {job.path for job in self._cooker.jobs}
        for path in self.files:
            if (kind := kind_by_name(path)) and path.resolve() not in used:
                self._cooker.add(self._assets.job(kind, path))
        self._cooker.finish()
        by_source: dict[Path, list[Job]] = {}
        for job in self._cooker.jobs:
            by_source.setdefault(job.path, []).append(job)
        for path in self.files:
            for job in by_source.get(path.resolve(), ()):
                self.jobs.add(job._replace(path=path))
                error = self._cooker.errors.get(job)
                if error and not any(error in each.message for each in self._report):
                    self._report.add(Diagnostic(Code.ASSET, error, Location(path), f"it is {self.files[path]}"))

    def _listed(self, key: str) -> list[tuple[Keys, str]]:
        patterns = as_list(self._declared.data.get("pack", {}).get(key, []))
        return [(("pack", key, index), pattern) for index, pattern in enumerate(patterns)]

    def _matches(self, pattern: str) -> list[Path]:
        """A folder stands for all that is in it."""
        names = glob.glob(pattern.replace("\\", "/"), root_dir=self._root, recursive=True)  # noqa: PTH207 - takes `..`
        places = [absolute(self._root / name) for name in sorted(names) if "__pycache__" not in name]
        files = (file for place in places for file in (content_files(place) if place.is_dir() else [place]))
        return [file for file in files if not is_in_a_pack(file)]

    def _migrations(self) -> list[Path]:
        origin, folder = self._declared.origin(("migrations",)).path, self._declared.data.get("migrations")
        above = origin.parent if origin.is_absolute() else self._root
        return [absolute(above / folder.replace("\\", "/"))] if folder else []


def _strings(data: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    if isinstance(data, str):
        yield keys, data
    elif isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _strings(value, (*keys, key))


def _is_relative(text: str) -> bool:
    return len(text) < _LONGEST_PATH and not re.search(r"[\0\n]", text) and not Path(text).is_absolute()


def _kind(data: Any) -> str | None:
    return kind if isinstance(data, dict) and isinstance(kind := data.get("kind"), str) else None


def _kind_of_file(path: Path) -> str | None:
    document = Loader(Report()).read(path)
    return _kind(document.data) if document else None


def _is_content(path: Path) -> bool:
    suffix = path.suffix.lower()
    return bool(kind_by_name(path) or suffix in (*_SOUNDS, BINARY) or (suffix in SUFFIXES and _kind_of_file(path)))
