"""Finds and compiles everything that playing one scene needs."""

import os
from collections.abc import Mapping
from pathlib import Path
from time import time_ns
from typing import Any

from cinder.core.files import absolute
from cinder.ecs import values
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import BUILTIN_PREFIX, MissingFile, find_file, is_engine_file
from cinder.manifest.python_code import ProjectCode
from cinder.project.compiler import compile_project, find_project
from cinder.project.plugins import Engine
from cinder.project.workspace import Workspace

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

    def __init__(
        self, path: Path | None, *, engine: Engine, folder: Path, pipeline: Path | None, overrides: Mapping[str, Any]
    ) -> None:
        self.path = path
        self._engine, self._folder, self._overrides = engine, folder, dict(overrides)
        self._replacements = {"pipeline": pipeline} if pipeline else None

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
            overrides=self._overrides,
            replacements=self._replacements,
            running=code,
        )

    @staticmethod
    def files_of(workspace: Workspace) -> list[Path]:
        """The manifests and shaders of the game and of its plug-ins, before any scene has been compiled."""
        paths = (*workspace.loader.used, *workspace.content.shaders.paths)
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
    source = scene if scene is None or isinstance(scene, Document) else existing(scene, report)
    named, graph = (None if given is None else existing(given, report) for given in (project, pipeline))
    report.raise_errors()
    folder = source.parent if isinstance(source, Path) else absolute(source.path).parent if source else Path.cwd()
    if named is None and isinstance(source, Path):
        named = find_project(folder, report)
    return Origin(named, engine=engine, folder=folder, pipeline=graph, overrides=overrides), source
