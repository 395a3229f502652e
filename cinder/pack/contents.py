"""Finds the files that a game can reach from its first scene, and cooks the assets among them.

The compilers say what is surely needed. Beyond that, a string in a manifest or in the game's code that names content
inside the project is taken to mean it. Any other file that is named may be private, so its author has to decide.
"""

import glob
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from cinder.app.opening import open_project
from cinder.assets.clip import clip_called
from cinder.assets.cooker import Cooker
from cinder.assets.gltf import split_scene
from cinder.assets.handles import AssetType
from cinder.assets.recipes import MODEL, Job, kind_by_name
from cinder.authoring.validation import validate
from cinder.core.errors import AssetError, CinderError, FileError
from cinder.core.files import absolute, read_text
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.loader import BINARY, SUFFIXES
from cinder.manifest.paths import PROJECT_PREFIX, MissingFile, is_engine_file
from cinder.pack import python_files
from cinder.pack.game_licenses import licenses_beside
from cinder.pack.links import entries
from cinder.pack.plugin_files import OutsidePlugins, pack_needs
from cinder.pack.python_files import Import
from cinder.pack.selection import Selection, is_content, kind_of
from cinder.project.origin import PathLike
from cinder.project.workspace import Workspace
from cinder.scene.imported import is_imported_scene

_LONGEST_PATH = 1000
_CODE_KEYS = ("code", "game", "run")
_GAMES_OWN_DATA = ("entities", "resources", "settings")


@dataclass(frozen=True)
class Contents:
    """Paths are absolute, with links kept, since a pack has a copy where the link was."""

    workspace: Workspace
    manifest: Path | None
    scene: Path
    files: Mapping[Path, str]
    """Each with the reason that it is needed."""
    folders: tuple[Path, ...]
    """Those that the project names, which must exist even if empty."""
    jobs: frozenset[Job]
    imports: frozenset[Import]
    """What the game's code imports from outside itself."""
    named_by_code: frozenset[Path]
    """The files that Python or the game's own data may name, for any use."""
    warnings: tuple[Diagnostic, ...]
    selection: Selection
    outside: OutsidePlugins

    @cached_property
    def own_files(self) -> list[Path]:
        """All but those of the plug-ins that are installed elsewhere."""
        return [file for file in self.files if not self.outside.home_of(file)]

    @cached_property
    def base(self) -> Path:
        """The folder that holds those."""
        return Path(os.path.commonpath([*self.folders, *(file.parent for file in self.own_files)]))

    def as_packed(self, path: Path) -> Path:
        """Where it would be if `base` were the pack's game."""
        return self.base / place if (place := self.outside.place_of(path)) else path

    @property
    def licenses(self) -> list[Path]:
        """The game's own, and those that came with its assets."""
        return [path for path in licenses_beside(self.own_files, self.folders) if not self.selection.is_excluded(path)]

    @property
    def saves(self) -> list[Path]:
        """Those that were named, or are in an included folder, and stay out."""
        return sorted(self.selection.saves - self.files.keys())

    @property
    def left_out(self) -> list[Path]:
        taken = {*self.files, *self.licenses}
        used = {folder for path in taken for folder in path.parents}
        return [path for path in entries(self.workspace.content.root, used.__contains__) if path not in taken]


def collect(scene: PathLike, project: PathLike | None, overrides: Mapping[str, Any], cooker: Cooker) -> Contents:
    """Raises `ManifestError` with every fault of what would go in."""
    compiled, first = open_project(scene, project=project, overrides=overrides)
    assert isinstance(first, Path)
    report = compiled.loader.report
    search = _Search(compiled, cooker)
    search.run(first)
    report.raise_errors()
    checked = validate(list(search.manifests), search.manifest, overrides, needs_gpu=False).report
    checked.raise_errors()
    return Contents(
        workspace=compiled,
        manifest=search.manifest,
        scene=first,
        files=dict(sorted(search.files.items())),
        folders=search.folders,
        jobs=frozenset(search.jobs),
        imports=frozenset(search.imports),
        named_by_code=frozenset(search.named_by_code),
        warnings=tuple(checked),
        selection=search.selection,
        outside=search.outside,
    )


def beside(file: Path, named: Path) -> Path:
    """Cooking follows a link to `file`, and finds `named` from there. This is where a copy of `file` would look."""
    return absolute(file.parent / os.path.relpath(named, file.resolve().parent))


class _Search:
    def __init__(self, workspace: Workspace, cooker: Cooker) -> None:
        declared = workspace.project.manifests["project"]
        assert declared is not None
        self._workspace, self._declared, self._cooker = workspace, declared, cooker
        self._root, self._assets, self._report = (
            workspace.content.root,
            workspace.content.assets,
            workspace.loader.report,
        )
        self._assets.cooked = cooker.stand_in
        self._import_folders = [Path(folder) for folder in workspace.project.code.folders]
        self._unread: deque[Path] = deque()
        self._absolute: dict[Path, Location] = {}
        self._undecided: dict[Path, Diagnostic] = {}  # each is a fault unless the file goes in for another reason
        self._needs = pack_needs(workspace.project, workspace.project.config)
        self._suffixes = [suffix.lower() for _, needs in self._needs for suffix in needs.suffixes]
        self.outside = OutsidePlugins(workspace.project)
        self.selection = Selection(declared, self._root, self.outside)
        self.manifest = next((layer.path for layer in declared.layers[::-1] if layer.path.is_absolute()), None)
        self.folders = (self._root, *self._import_folders, *self._migrations())
        self.files: dict[Path, str] = {}
        self.manifests: list[Path] = []
        self.jobs: set[Job] = set()
        self.imports: set[Import] = set()
        self.named_by_code: set[Path] = set()

    def run(self, scene: Path) -> None:
        self._add(scene, "the first scene")
        self._workspace.compile_scene(scene)
        if self.manifest:
            self._add(self.manifest, "the project")
        for layer in self._declared.layers:
            if not layer.path.is_absolute():  # given on the command line
                self._follow_data(layer.data, self._root / layer.path, layer.locate, "project")
        for path in sorted(self.selection.included):
            self._add(path, "in pack.include")
        self._add_plugins()
        while self._unread:
            while self._unread:
                self._read(self._unread.popleft())
            self._add_compiled()
        self._cook_textures()
        for path in self.outside.published_files():  # unread, since examples and tests may be among them
            if not self.selection.is_excluded(path):
                self.files.setdefault(path, "installed with a plug-in")
        faults = {fault.location: fault for path, fault in reversed(self._undecided.items()) if path not in self.files}
        self._report.add(*faults.values())
        self._report.add(*(fault for link, fault in self.selection.undecided.items() if link not in self.files))
        for path in self._absolute.keys() & {*self.files, *self.folders}:
            message = f"`{path}` is an absolute path, which a player's machine will not have"
            self._report.add(Diagnostic(Code.MISSING_FILE, message, self._absolute[path], "make it relative"))

    def _add(self, path: Path, reason: str) -> None:
        if path not in self.files and not is_engine_file(path):
            self.files[path] = reason
            self._unread.append(path)

    def _add_plugins(self) -> None:
        for loaded in (each for each in self._workspace.project.plugins if each.scope != ENGINE_SCOPE):
            for module in (loaded.name, *loaded.plugin.kernels):
                self._follow_import(Import(module), self.manifest or self._root)
        for path in self._workspace.content.folders.kinds.files:
            self._add(absolute(path), "a plug-in's schema")
        for loaded, needs in self._needs:
            for pattern in needs.files:
                names = glob.glob(pattern, root_dir=loaded.folder, recursive=True)  # noqa: PTH207 - it skips dots
                if not (files := [path for name in names if (path := absolute(loaded.folder / name)).is_file()]):
                    message = f"plug-in `{loaded.name}` packs `{pattern}`, which matches no file"
                    self._declared.fault(Code.MISSING_FILE, loaded.keys, message)
                for path in sorted(files):
                    self._add(path, f"needed by plug-in {loaded.name}")

    def _add_compiled(self) -> None:
        loader = self._workspace.loader
        for path in [*loader.documents, *(split_scene(path)[0] for path in sorted(loader.named))]:
            if path.is_file():
                self._add(absolute(path), "read when compiling")
        entries = [entry for entry in self._assets.entries.values() if entry.latest]
        owners = {need: entry for entry in entries if entry.latest for need in entry.latest.needs}
        for entry in entries:
            owner = owners.get(entry)
            if not entry.path.is_file() or (owner and owner.kind.startswith(MODEL)):  # `_read_model` has its parts
                continue
            if owner:
                self._add_part(entry.path, entry.path.resolve(), owner.path)
            else:
                self._add(entry.path, "read when compiling")
            for path in entry.latest.files if entry.latest and not entry.kind.startswith(MODEL) else ():
                if path.is_file() and path.resolve() != entry.path.resolve():
                    self._add_part(absolute(path), path.resolve(), entry.path)

    def _add_part(self, path: Path, real: Path, whole: Path) -> None:
        """A file that an asset names. The asset may be a stranger's work, and name anything."""
        if is_engine_file(real):
            return
        is_near = self.selection.is_inside(real) or real.is_relative_to(whole.resolve().parent)
        is_hidden = self.selection.is_hidden(path) and not self.selection.is_hidden(whole)
        if is_near and not is_hidden and not real.name.startswith("."):
            self._add(path, f"a part of {whole.name}")
        else:
            what = "is hidden" if is_near else "is outside its folder and the project"
            message = f"`{whole.name}` needs `{self.selection.spelt(path)}`, which {what}"
            hint = "if players may have that file, name it in `pack.include`"
            self._undecided.setdefault(path, Diagnostic(Code.UNDECIDED, message, Location(whole), hint))

    def _read(self, path: Path) -> None:
        suffix = path.suffix.lower()
        try:
            if suffix in (*SUFFIXES, BINARY) or is_imported_scene(self._assets.importers, path):
                self._read_manifest(path)
            elif suffix == ".json":
                with suppress(ValueError, FileError):
                    self._follow_data(json.loads(read_text(path)), path, lambda keys: Location(path), None)
            elif suffix == ".wgsl":
                folders = self._workspace.content.folders
                ShaderFiles(folders, lambda part: self._add(part, f"included by {path.name}")).outline(path)
            elif suffix == ".py":
                self._read_python(path)
            elif kind_by_name(path, self._assets.importers) == MODEL:
                self._read_model(path)
        except ManifestError as error:
            self._report.add(*error.diagnostics)
        except (AssetError, FileError) as error:
            if not any(str(error) in each.message for each in self._report):
                self._report.add(Diagnostic(Code.ASSET, str(error), Location(path), f"it is {self.files[path]}"))

    def _read_manifest(self, path: Path) -> None:
        """One with no `kind` of Cinder's is the game's own data."""
        if (document := self._workspace.loader.read(path)) is None:
            return
        self._follow_data(
            document.data, path, document.locate, kind := kind_of(document.data, self._assets.folders.kinds)
        )
        if kind and (kind != "project" or path == self.manifest):
            self.manifests.append(path)
        if kind == "scene":
            self._workspace.compile_scene(path)
        elif kind and self._workspace.content.hooks.reader_of_kind(kind):
            self._workspace.content.read_manifest(kind, path)

    def _follow_data(self, data: Any, holder: Path, locate: Callable[[Keys], Location], kind: str | None) -> None:
        seen: set[str] = set()
        for keys, text in _strings(data):
            if kind == "project" and keys[0] == "pack":
                continue
            if kind and keys[0] not in _GAMES_OWN_DATA and any(key in _CODE_KEYS for key in keys[-2:]):
                self._follow_import(Import(text.partition(":")[0]), holder)
            if text not in seen:
                seen.add(text)
                self._follow_text(text, holder, partial(locate, keys))
                if len(text) < _LONGEST_PATH and Path(text).is_absolute():
                    self._absolute.setdefault(absolute(split_scene(Path(text))[0]), locate(keys))

    def _read_python(self, path: Path) -> None:
        tree = python_files.parse(path)
        folder = max((f for f in self._import_folders if path.is_relative_to(f)), key=str, default=path.parent)
        package = self.outside.package_of(path) or path.parent.relative_to(folder).parts
        for each in python_files.imports_in(tree, package):
            self._follow_import(each, path)
        variables = (
            item for module in self._workspace.project.code.followed_modules().values() for item in vars(module).items()
        )
        types = {name: value for name, value in variables if isinstance(value, AssetType)}
        for mention in python_files.mentions_in(tree, types):
            where, reader = partial(python_files.locate, path, mention), types.get(mention.asset_type)
            if not mention.is_pattern:
                self._follow_text(mention.text, path, where, reader)
            elif _is_relative(pattern := mention.text):
                is_vague = not pattern.rpartition(".")[0].strip("*/")  # "*.json" names nothing in particular
                for match in self.selection.matches(pattern.removeprefix(PROJECT_PREFIX)):
                    if not is_vague or is_content(match, self._assets, self._suffixes):
                        self._guess(match, f"matched by {pattern} in {path.name}", where, reader)
                    elif reader:
                        self._guess(match, f"matched by {pattern} in {path.name}", where)

    def _follow_import(self, each: Import, holder: Path) -> None:
        if each.top == "cinder":
            return
        name = ".".join(filter(None, each))
        own = python_files.module_files(name, self._import_folders) or self.outside.module_files(name)
        for file in own or ():
            self._add(file, f"imported by {holder.name}")
        if own is None and all(part.isidentifier() for part in each.module.split(".")):
            self.imports.add(each)

    def _follow_text(
        self, text: str, holder: Path, where: Callable[[], Location], reader: AssetType[Any] | None = None
    ) -> None:
        if (reader or re.search(r"[./\\]", text)) and _is_relative(text):
            for path, scene in dict.fromkeys(map(split_scene, self._meanings(text, holder))):
                is_file = os.path.isfile(path)  # noqa: PTH113 - this never raises
                if is_file and self._guess(path, f"named by {holder.name}", where, reader) and scene:
                    self._add_scene(path, scene)

    def _add_scene(self, path: Path, name: str) -> None:
        with suppress(CinderError):
            if clip_called(self._assets.model(path).clips, name):
                return
        self._cooker.add(self._assets.job(MODEL, path, name))

    def _meanings(self, text: str, holder: Path) -> Iterator[Path]:
        with suppress(MissingFile):
            for folder in (holder.parent, self._root):
                yield absolute(self._workspace.content.folders.join(text, folder))

    def _guess(
        self, path: Path, reason: str, where: Callable[[], Location], reader: AssetType[Any] | None = None
    ) -> bool:
        """Returns whether the file goes in. `reader` is the type of asset that the game loads it as."""
        if path not in self._workspace.loader.named or not reason.lower().endswith((*SUFFIXES, BINARY)):
            self.named_by_code.add(path)
        if path in self._workspace.loader.named:
            reason = "read when compiling"
        elif path not in self.files:
            if self.selection.is_never_guessed(path):
                return False
            is_inside = self.selection.is_inside(path)
            if not (is_inside and (reader or is_content(path, self._assets, self._suffixes))):
                what = "is not content that Cinder reads" if is_inside else "is outside the project"
                message = f"`{self.selection.spelt(path)}` is {reason}, but it {what}, so it may be private"
                hint = "put it in the project's `pack.include` to give it to players, or in `pack.exclude`"
                self._undecided.setdefault(path, Diagnostic(Code.UNDECIDED, message, where(), hint))
                return False
        self._add(path, reason)
        if reader:
            self._assets.fill(reader.entry_in(self._assets, path))  # for the files that it reads in its turn
        return True

    def _read_model(self, path: Path) -> None:
        cooked = self._cooker.stand_in(self._assets.job(MODEL, path))
        for source in [*cooked.sources, *(link.path for link in cooked.links)]:
            if source != path.resolve():
                self._add_part(beside(path, source), source.resolve(), path)

    def _cook_textures(self) -> None:
        """An image that no manifest gives a use is cooked as code would load it."""
        self._cooker.finish()
        used = {job.path for job in self._cooker.jobs}
        for path in self.files:
            if (kind := kind_by_name(path, self._assets.importers)) and path.resolve() not in used:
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
