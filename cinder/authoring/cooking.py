"""Finds what `cinder cook` has to cook: the assets in some files and folders, and those that their manifests use."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cinder.app.engine import ENGINE
from cinder.assets import gltf
from cinder.assets.cooker import Cooker
from cinder.assets.recipes import MODEL, kind_by_name
from cinder.core.content_files import content_files
from cinder.core.files import absolute, real_path
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.loader import SUFFIXES, Loader
from cinder.project.compiler import compile_project, find_project
from cinder.project.origin import PathLike, existing
from cinder.project.workspace import Workspace

_MANIFESTS = (*SUFFIXES, ".cscene")


def cook_paths(
    cooker: Cooker, paths: Sequence[PathLike], project: PathLike | None, overrides: Mapping[str, Any]
) -> Report:
    """Returns the faults of the manifests. Those of the assets are left in the cooker."""
    loader = Loader(report := Report())
    named = None if project is None else existing(project, report)
    report.raise_errors()

    @cache
    def compiled(manifest: Path | None, folder: Path) -> Workspace:
        made = compile_project(manifest, engine=ENGINE, folder=folder, loader=loader, overrides=overrides)
        made.content.assets.cooked = cooker.stand_in
        return made

    project_above = cache(lambda folder: named or find_project(folder, report))

    def project_of(path: Path) -> Workspace:
        manifest = project_above(path.parent)
        needs_root = manifest or path.suffix.lower() in _MANIFESTS
        return compiled(manifest, (manifest or path).parent if needs_root else Path.cwd())

    def kind_of(path: Path) -> str | None:
        return kind_by_name(path, project_of(path).content.assets.importers)

    given = [path for each in paths if not Path(each).is_dir() and (path := existing(each, report))]
    found = [path for each in paths if Path(each).is_dir() for path in content_files(absolute(each))]
    files = [*given, *(path for path in found if path.suffix.lower() in _MANIFESTS or kind_of(path))]
    for path in files:
        if kind_of(path) == MODEL:
            cooker.add(project_of(path).content.assets.job(MODEL, *gltf.split_scene(path)))
    for path in files:
        if path.suffix.lower() in _MANIFESTS:
            _compile(path, loader if path in given else Loader(Report()), project_of(path))
        elif not kind_of(path):
            message = "this is not named as a model, an image or a manifest is"
            report.add(Diagnostic(Code.ASSET, message, Location(path)))
    cooker.finish()
    used = {job.path for job in cooker.jobs}
    for path in files:  # only now is it known which images have no use yet
        if (kind := kind_of(path)) and kind != MODEL and real_path(path) not in used:
            cooker.add(project_of(path).content.assets.job(kind, path))
    cooker.finish()
    return report


def belongs_with(paths: Sequence[PathLike], project: PathLike | None) -> Callable[[Path], bool]:
    """Whether a file is of the same project as one of these paths or, having no project, is in one of them."""
    places = [real_path(path) for path in paths]
    project_above = cache(lambda folder: find_project(folder, Report()))
    projects = {project_above(place if place.is_dir() else place.parent) for place in places}
    projects |= {
        path for place in places for path in content_files(place, SUFFIXES) if path == project_above(path.parent)
    }
    if project is not None:
        projects.add(real_path(project))

    def belongs(file: Path) -> bool:
        owner = project_above(file.parent)
        return owner in projects if owner else any(map(file.is_relative_to, places))

    return belongs


def _compile(path: Path, loader: Loader, workspace: Workspace) -> None:
    """`loader` is told why a file is not a manifest."""
    document = loader.read(path)
    known = loader.kind_of(document, workspace.content.folders.kinds) if document else None
    kind = known.name if known and known.scope == ENGINE_SCOPE else None
    if document:
        workspace.loader.documents.setdefault(path, document)
    try:
        if kind == "scene":
            workspace.compile_scene(path)
        elif kind == "material":
            workspace.content.read_manifest("material", path)
    except ManifestError as error:
        workspace.loader.report.add(*error.diagnostics)
