"""Finds and compiles everything that playing one scene needs."""

import os
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from time import time_ns
from typing import Any

from cinder.core.files import absolute
from cinder.ecs import values
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.paths import BUILTIN_PREFIX, Folders, MissingFile, is_engine_file, prefix_of
from cinder.manifest.python_code import ProjectCode
from cinder.project.compiler import compile_project, find_project, project_folders
from cinder.project.messages import Catalogs
from cinder.project.plugins import Engine
from cinder.project.workspace import Workspace

PathLike = values.PathLike


def existing(given: PathLike, report: Report, folders: Folders | None = None) -> Path | None:
    """A file that a caller named, relative to the working directory, or by a prefix. Reports it if there is none."""
    text = os.fspath(given)
    try:
        return absolute(text) if Path(text).is_file() else (folders or Folders(Path.cwd())).find(text, Path.cwd())
    except (MissingFile, OSError) as missing:
        where = Location(Path(text) if prefix_of(text) else absolute(text))
        report.add(Diagnostic(Code.MISSING_FILE, str(missing), where, getattr(missing, "hint", "")))
        return None


def needs_project(given: object) -> bool:
    """Whether only a project can say which file a caller means, as with `glow:FILE`."""
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    return prefix_of(text) not in ("", BUILTIN_PREFIX) and not os.path.isfile(text)  # noqa: PTH113 - it never raises


class Origin:
    """Where a project is compiled from, and what it was made of when it first was."""

    def __init__(
        self, path: Path | None, *, engine: Engine, folder: Path, pipeline: Path | None, overrides: Mapping[str, Any]
    ) -> None:
        self.path = path
        self._engine, self._folder, self.overrides = engine, folder, deepcopy(dict(overrides))
        self._replacements = {"pipeline": pipeline} if pipeline else None

    def with_overrides(self, overrides: Mapping[str, Any]) -> "Origin":
        pipeline = self._replacements["pipeline"] if self._replacements else None
        return Origin(self.path, engine=self._engine, folder=self._folder, pipeline=pipeline, overrides=overrides)

    def open(self, report: Report) -> Workspace:
        self.began = time_ns()
        workspace = self.compile(Loader(report))
        self.files = self.files_of(workspace)
        return workspace

    def compile(self, loader: Loader, code: ProjectCode | None = None) -> Workspace:
        return compile_project(
            self.path,
            engine=self._engine,
            folder=self._folder,
            loader=loader,
            overrides=self.overrides,
            replacements=self._replacements,
            running=code,
        )

    @staticmethod
    def files_of(workspace: Workspace) -> list[Path]:
        """The manifests and shaders of the game and of its plug-ins, before any scene has been compiled."""
        paths = [*workspace.loader.used, *workspace.content.shaders.paths]
        if catalogs := workspace.project.plugins.find_plan(Catalogs):
            paths += [catalogs.folder, *catalogs.folder.glob("*.po")]
        return [path for path in paths if path.is_absolute() and not is_engine_file(path)]


def find_origin(
    scene: PathLike | Document | None,
    *,
    engine: Engine,
    project: PathLike | None,
    pipeline: PathLike | None,
    overrides: Mapping[str, Any],
    report: Report,
) -> tuple[Origin, Path | Document | None]:
    named = None if project is None else existing(project, report)
    folder = Path.cwd()
    source: Path | Document | None = None
    if isinstance(scene, Document):
        folder, source = absolute(scene.path).parent, scene
    elif scene is not None and not needs_project(scene) and (source := existing(scene, report)):
        folder = source.parent
    if project is None and (isinstance(source, Path) or needs_project(scene)):
        named = find_project(folder, report)
    folders = None
    if needs_project(scene) or needs_project(pipeline):
        folders = project_folders(named, engine=engine, folder=folder, overrides=overrides)
    if isinstance(scene, str | os.PathLike) and needs_project(scene):
        source = existing(scene, report, folders)
    graph = None if pipeline is None else existing(pipeline, report, folders)
    report.raise_errors()
    return Origin(named, engine=engine, folder=folder, pipeline=graph, overrides=overrides), source
