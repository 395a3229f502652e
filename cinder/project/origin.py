"""Finds and compiles everything that playing one scene needs."""

import os
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from time import time_ns
from typing import Any

from cinder.core.errors import GpuError
from cinder.core.files import absolute
from cinder.ecs import values
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import BUILTIN_FOLDER, BUILTIN_PREFIX, MissingFile, find_file
from cinder.manifest.python_code import ProjectCode
from cinder.project.compiler import Project, compile_project, find_project

PathLike = values.PathLike


def existing(given: PathLike, report: Report) -> Path | None:
    """A file that a caller named, relative to the working directory, or `cinder:NAME`. Reports it if there is none."""
    text = os.fspath(given)
    try:
        return absolute(text) if Path(text).is_file() else find_file(text, Path.cwd(), Path.cwd())
    except (MissingFile, OSError) as missing:
        where = Location(Path(text) if text.startswith(BUILTIN_PREFIX) else absolute(text))
        report.add(Diagnostic(Code.MISSING_FILE, str(missing), where, getattr(missing, "hint", "")))
        return None


class Origin:
    """Where a project is compiled from, and what it was made of when it first was."""

    def __init__(self, path: Path | None, folder: Path, pipeline: Path | None, overrides: Mapping[str, Any]) -> None:
        self._path, self._folder, self._overrides = path, folder, dict(overrides)
        self._replacements = {"pipeline": pipeline} if pipeline else None

    def open(self, report: Report) -> Project:
        self.began = time_ns()
        project = self.compile(Loader(report))
        self.files, self.settings = self.files_of(project), deepcopy(dict(project.settings))
        return project

    def compile(self, loader: Loader, code: ProjectCode | None = None) -> Project:
        return compile_project(self._path, self._folder, loader, self._overrides, self._replacements, code)

    @staticmethod
    def files_of(project: Project) -> list[Path]:
        """The game's own manifests and shaders, before any scene has been compiled in the project."""
        paths = (*project.loader.used, *project.content.shaders.paths)
        return [path for path in paths if path.is_absolute() and not path.is_relative_to(BUILTIN_FOLDER)]


def open_project(
    scene: PathLike | Document | None,
    project: PathLike | None,
    pipeline: PathLike | None,
    overrides: Mapping[str, Any] | None,
) -> tuple[Project, Path | Document | None]:
    """The compiled project, and the scene to compile in it. Faults in content are left in the project's report."""
    origin, source = find_origin(scene, project, pipeline, overrides or {}, report := Report())
    return origin.open(report), source


def find_origin(
    scene: PathLike | Document | None,
    project: PathLike | None,
    pipeline: PathLike | None,
    overrides: Mapping[str, Any],
    report: Report,
) -> tuple[Origin, Path | Document | None]:
    source = scene if scene is None or isinstance(scene, Document) else existing(scene, report)
    named, graph = (None if given is None else existing(given, report) for given in (project, pipeline))
    report.raise_errors()
    folder = source.parent if isinstance(source, Path) else absolute(source.path).parent if source else Path.cwd()
    if named is None and isinstance(source, Path):
        named = find_project(folder, report)
    return Origin(named, folder, graph, overrides), source


def check_shaders(projects: list[Project], report: Report) -> str | None:
    """Compiles the games' own WGSL on a device opened for the purpose. Returns why it could not, if it could not."""
    if not (projects := [project for project in projects if project.has_shaders]):
        return None
    from cinder.gfx.device import Device  # imports wgpu

    try:
        device = Device()
    except GpuError as error:
        return str(error)
    try:
        for project in projects:
            project.check_shaders(device, report)
    finally:
        device.close()
    return None
