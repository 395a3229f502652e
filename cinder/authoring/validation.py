"""Checks files and folders with the compilers that `play` uses."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cinder.app.engine import ENGINE
from cinder.assets.foreign import is_foreign
from cinder.assets.gltf import split_scene
from cinder.assets.inspection import describe
from cinder.assets.server import AssetServer
from cinder.authoring.python_names import check_python_names
from cinder.authoring.setting_trials import check_other_values
from cinder.authoring.translations import missing_messages
from cinder.core.content_files import content_files
from cinder.core.errors import CinderError, GpuError
from cinder.core.files import absolute, real_path
from cinder.dataset.plan import compile_dataset
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE, Document
from cinder.manifest.kinds import KnownKind
from cinder.manifest.loader import BINARY, SUFFIXES, Loader
from cinder.manifest.paths import is_engine_file
from cinder.manifest.python_code import is_installed_and_imported
from cinder.playtest.plan import compile_playtest
from cinder.project.compiler import compile_project, find_project, project_assets
from cinder.project.manifest_search import find_manifests, has_kind, kind_written
from cinder.project.origin import PathLike, existing
from cinder.project.plans import Project
from cinder.project.plugin_schemas import engine_kinds
from cinder.project.unlisted_plugins import declaration_in, package_around
from cinder.project.workspace import Workspace
from cinder.scene.imported import imported_scene, is_imported_scene
from cinder.scene.migrations import compile_steps
from cinder.scene.rewrites import Rewrite, left_behind, rewrite_of, with_version
from cinder.scene.tables.as_scenes import migrated_text
from cinder.scene.tables.library import TABLE

_USERS = ("project", "scene")
_ABOUT_A_SCENE = ("environment",)
_PARTS = ("pipeline", "schedule", "input")


@dataclass(frozen=True)
class Validation:
    report: Report
    checked: int
    skipped: int
    """Files in folders that have no `kind`, and that nothing refers to."""
    shaders_unchecked: str | None
    """Why WGSL could not be compiled."""
    assets: int
    """Files for importers, such as models and images, that were named by themselves."""
    files: Collection[Path]
    """Files and folders that the result depends on, besides those that were given."""


def validate(
    paths: Sequence[PathLike],
    project: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    needs_gpu: bool = True,
) -> Validation:
    """Without `needs_gpu`, shaders that cannot be compiled here are no fault."""
    loader = Loader(report := Report())
    loader.is_validating = True
    assets = [path for path in paths if _check_as_asset(path, project, overrides, loader)]
    named, kinds, others = find_manifests([path for path in paths if path not in assets], project, loader)
    checker = _Checker(loader, named, overrides)
    for path in sorted(kinds, key=lambda path: _users_first(kinds[path])):
        checker.check(path)
    workspaces = list(checker.projects.values())
    faulty = {each.location.path for each in report if each.severity == "error"}
    for (_, tried_instead, _), workspace in checker.projects.items():
        if tried_instead is None and _has_all_names(workspace.project, faulty):
            report.add(*check_python_names(workspace), *missing_messages(workspace))
    unchecked = _check_pipelines(workspaces, report)
    if unchecked and needs_gpu:
        message, hint = f"WGSL could not be compiled: {unchecked}", "to pass without that, give --allow-no-gpu"
        report.add(Diagnostic(Code.UNCHECKED, message, next(filter(None, (w.first_shader for w in workspaces))), hint))
    own = [path for path in loader.documents if path in kinds or not is_engine_file(path)]
    files = {*loader.documents, *loader.named, *(each.location.path for each in report)}
    files |= {Path(folder) for each in workspaces for folder in each.project.code.folders}
    return Validation(report, len(own), len(others - loader.documents.keys()), unchecked, len(assets), files)


def whole_project(path: PathLike, project: PathLike | None, overrides: Mapping[str, Any] | None) -> Workspace:
    """The project that a file or a folder is in, with all its manifests compiled. Raises `ManifestError`."""
    loader, folder = Loader(report := Report()), absolute(Path(path))
    folder = folder if folder.is_dir() else folder.parent
    if not Path(path).exists():
        raise CinderError(f"there is no folder `{path}`")
    named = existing(project, report) if project else find_project(folder, report)
    report.raise_errors()
    if named is None:
        raise CinderError(f"there is no cinder.toml at or above `{path}`")
    checker, kinds = _Checker(loader, named, overrides), find_manifests([named.parent], named, loader)[1]
    for each in sorted(kinds, key=lambda each: (_users_first(kinds[each]), each)):
        checker.check(each) if project or find_project(each.parent, Report()) == named else None
    if errors := [each for each in report if each.severity == "error" and each.code is not Code.PLACEHOLDER]:
        raise ManifestError(*errors)
    return next(iter(checker.projects.values()))


def _has_all_names(project: Project, faulty: set[Path]) -> bool:
    """A manifest with a fault may have lost some of its actions, states or settings."""
    parts = {kind: project.manifests[kind] for kind in ("project", "pipeline", "input")}
    return all(
        part.complete and faulty.isdisjoint(layer.path for layer in part.layers)
        if part
        else kind not in project.manifest.data
        for kind, part in parts.items()
    )


def _check_pipelines(workspaces: Sequence[Workspace], report: Report) -> str | None:
    """A device is opened only for a game's own WGSL. Returns why that could not be done, if it could not."""
    device, problem = None, None
    with ExitStack() as closing:
        if any(workspace.first_shader for workspace in workspaces):
            from cinder.gfx.device import Device  # imports wgpu

            try:
                closing.callback((device := Device()).close)
            except GpuError as error:
                problem = str(error).removesuffix(", or play with --no-render")
        for workspace in workspaces:
            if own := workspace.first_shader and device:
                workspace.check_steps(own, workspace.trial_steps, report, looks=workspace.content.looks)
            check_other_values(workspace, own, report)
    return problem


def _users_first(kind: str | None) -> int:
    return _USERS.index(kind) if kind in _USERS else len(_USERS)


def assets_for(
    file: Path, project: PathLike | None, overrides: Mapping[str, Any] | None, report: Report
) -> AssetServer:
    """A server with the importers of the file's project. The project's faults count if nothing reads the file."""
    own, folder = Report(), absolute(file).parent
    manifest = find_project(folder, own) if project is None else existing(project, report)
    assets = project_assets(manifest, engine=ENGINE, folder=folder, report=own, overrides=overrides)
    if not assets.importers.ending_of(split_scene(file)[0]):
        report.add(*own)
    return assets


def _check_as_asset(
    given: PathLike, project: PathLike | None, overrides: Mapping[str, Any] | None, loader: Loader
) -> bool:
    """False if it is no asset."""
    file, report = Path(given), loader.report
    if file.is_dir() or file.suffix.lower() in (*SUFFIXES, BINARY):
        return False
    assets, whole = assets_for(file, project, overrides, report), split_scene(file)[0]
    if not (assets.importers.ending_of(whole) or is_foreign(whole)):
        return False
    if is_imported_scene(assets.importers, whole):
        loader.convert = partial(imported_scene, assets.importers)
        return False
    if path := existing(whole, report):
        try:
            warnings = describe(file, assets).get("warnings", ())
            report.add(*(Diagnostic(Code.UNSUPPORTED, warning, Location(path)) for warning in warnings))
        except ManifestError as error:
            report.add(*error.diagnostics)
        except CinderError as error:
            report.add(Diagnostic(Code.ASSET, str(error), Location(path)))
    return True


def out_of_date(
    paths: Sequence[PathLike],
    project: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    assumed_version: int | None = None,
    to_write: bool = True,
) -> tuple[list[Rewrite], int]:
    """The scenes that need migrating, and how many there are in all. Raises `ManifestError` if any has a fault or,
    with `to_write`, if migrating only these would harm another. `assumed_version` is for those that state none."""
    loader = Loader(report := Report())
    named, kinds, _ = find_manifests(paths, project, loader)
    as_read = {path: found for path, kind in kinds.items() if kind in ("scene", TABLE) and (found := loader.read(path))}
    scenes = dict(as_read)
    for path, document in as_read.items():
        if assumed_version is not None and "version" not in document.data:
            scenes[path] = loader.documents[path] = with_version(document, assumed_version)
    checker = _Checker(loader, named, overrides)
    projects = {path: checker.check(path) for path, kind in kinds.items() if kind in (*_USERS, TABLE)}
    for path in kinds.keys() - projects.keys():  # one whose `kind` is misspelt may be a scene
        checker.kind_of(path)
    rewrites: dict[Path, Rewrite] = {}  # by the real file, which links may name more than once
    for each in () if report.count("error") else checker.projects.values():
        migrator = each.library.reading(loader).migrator
        for path in (path for path in scenes if projects[path] is each):
            try:
                write = migrated_text if kinds[path] == TABLE else None
                if rewrite := rewrite_of(scenes[path], as_read[path], migrator, write=write):
                    rewrites.setdefault(real_path(path), rewrite)
            except ManifestError as error:
                report.add(*error.diagnostics)
        if to_write and rewrites:
            report.add(*_left_behind(each, list(rewrites.values()), loader, scenes))
    if report.count("error"):
        raise ManifestError(*(each for each in report if each.severity == "error"))
    return list(rewrites.values()), len(scenes)


def _left_behind(
    workspace: Workspace, rewrites: list[Rewrite], loader: Loader, given: Collection[Path]
) -> list[Diagnostic]:
    quiet = loader.reporting_to(Report())  # the other files' own faults are not this command's concern
    paths = [path for path in content_files(workspace.content.root, (*SUFFIXES, BINARY)) if path not in given]
    documents = [quiet.read(path) for path in paths if has_kind(path, quiet)]
    scenes = [each for each in documents if each and kind_written(each) == "scene"]
    return list(left_behind(scenes, rewrites, workspace.library.reading(quiet).migrator))


class _Checker:
    def __init__(self, loader: Loader, project: Path | None, overrides: Mapping[str, Any] | None) -> None:
        self.projects: dict[tuple[Path, Path | None, str], Workspace] = {}
        self._loader = loader
        self._named = project
        self._scenes: set[Path] = set()
        self._overrides = overrides

    def kind_of(self, path: Path) -> KnownKind | None:
        """None after reporting why it has none."""
        if (document := self._loader.read(path)) is None:
            return None
        kinds = engine_kinds(ENGINE)
        if kind_written(document) not in (None, *_USERS):
            kinds = self._project(self._manifest_over(path), path.parent).content.folders.kinds
        return self._loader.kind_of(document, kinds)

    def check(self, path: Path) -> Workspace | None:
        """Returns its project, unless it has no kind."""
        if (known := self.kind_of(path)) is None:
            return None
        return self._check_as(path, known.name if known.scope == ENGINE_SCOPE else known.full_name)

    def _manifest_over(self, path: Path) -> Path | None:
        return self._named or find_project(path.parent, self._loader.report)

    def _check_as(self, path: Path, kind: str) -> Workspace:
        loader = self._loader
        manifest = path if kind == "project" else self._manifest_over(path)
        workspace = self._project(manifest, path.parent)
        shadowed = kind.partition(":")[2]
        if (shadowed, real_path(path)) in workspace.content.assets.entries and workspace.content.folders.kinds.shadows(
            kind
        ):
            return workspace  # something has used it as the built-in kind of that name
        if kind == "scene" and path not in self._scenes:
            self._scenes.add(path)
            workspace.compile_scene(path)
        elif kind == "playtest":
            if playtest := loader.load(path, kind, workspace.content.folders):
                compile_playtest(playtest, lambda scene: self._check_as(scene, "scene"))
        elif kind == "dataset":
            if dataset := loader.load(path, kind, workspace.content.folders):
                compile_dataset(dataset, self._drawing_project)
        elif kind == "migration" and path not in loader.used:
            if unused := loader.load(path, kind, workspace.content.folders):
                compile_steps(unused, workspace.project.code)
        elif workspace.content.hooks.reader_of_kind(kind):
            try:
                self._project_of_its_scene(path, kind, workspace).content.read_manifest(kind, path)
            except ManifestError as error:
                loader.report.add(*error.diagnostics)
        elif kind in _PARTS and path not in loader.used:
            if _may_be_a_fragment(loader.read(path), kind, workspace):
                loader.load(path, kind, workspace.content.folders)
            else:  # one that nothing uses is tried in its project
                self._project(manifest, path.parent, {kind: path})
        return workspace

    def _drawing_project(self, scene: Path, pipeline: Path | None) -> Workspace:
        own = self._check_as(scene, "scene")
        return self._project(self._manifest_over(scene), scene.parent, {"pipeline": pipeline}) if pipeline else own

    def _project_of_its_scene(self, path: Path, kind: str, workspace: Workspace) -> Workspace:
        """A manifest that is about a scene belongs to that one's project, wherever it lies."""
        if kind not in _ABOUT_A_SCENE:
            return workspace
        manifest = self._loader.reporting_to(Report()).load(path, kind, workspace.content.folders)
        scene = manifest.file(("scene",), manifest.data["scene"]) if manifest and "scene" in manifest.data else None
        return self._project(self._manifest_over(scene), scene.parent) if scene else workspace

    def _project(self, manifest: Path | None, folder: Path, replaced: Mapping[str, Path] | None = None) -> Workspace:
        overrides = dict(self._overrides or {})
        if manifest is None and (package := package_around(folder)) and not is_engine_file(package / "__init__.py"):
            overrides["plugins"] = [package.name]  # as in a project that lists only it
            folder = package if is_installed_and_imported(package.name) else package.parent
        key = (manifest or folder, next(iter((replaced or {}).values()), None), repr(overrides.get("plugins")))
        if key not in self.projects:
            self.projects[key] = compile_project(
                manifest,
                engine=ENGINE,
                folder=folder,
                loader=self._loader,
                overrides=overrides,
                replacements=replaced,
            )
        return self.projects[key]


def _may_be_a_fragment(document: Document | None, kind: str, workspace: Workspace) -> bool:
    """Of a plug-in that is faulty or not listed. It is not whole by itself, so only its schema can be checked."""
    if document is None or kind == "input" or "extends" in document.data:
        return False
    return not workspace.project.plugins.complete or any(map(declaration_in, document.path.parent.glob("*.py")))
