"""Compiles a scene and its project with this engine."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from cinder.app.engine import ENGINE
from cinder.core.errors import CinderError
from cinder.core.log import Level, Log
from cinder.manifest.diagnostics import Report
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import Document
from cinder.manifest.paths import Folders
from cinder.project.compiler import find_project, project_folders
from cinder.project.first_scene import CompiledScene, FirstScene, first_scene_from
from cinder.project.origin import PathLike, find_origin
from cinder.project.workspace import Workspace


def open_project(
    scene: PathLike | Document | None,
    *,
    project: PathLike | None = None,
    pipeline: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> tuple[Workspace, Path | Document | None]:
    """The open project, and the scene to compile in it. Faults in content are left in its loader's report."""
    report = Report()
    origin, source = find_origin(
        scene, engine=ENGINE, project=project, pipeline=pipeline, overrides=overrides or {}, report=report
    )
    return origin.open(report), source


def open_sound_project(scene: Path, pipeline: Path | None = None) -> Workspace:
    """A scene's project. Any fault in it raises `ManifestError`."""
    workspace, _ = open_project(scene, pipeline=pipeline)
    workspace.loader.report.raise_errors()
    return workspace


def folders_around(path: Path, report: Report) -> Folders:
    """What a manifest is loaded with, before the project of the scene that it names is known."""
    return project_folders(find_project(path.parent, report), engine=ENGINE, folder=path.parent)


def compile_scene(
    scene: PathLike | Mapping[str, Any] | None = None,
    *,
    project: PathLike | None = None,
    pipeline: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> CompiledScene:
    """Compiles a scene and its project once, for any number of Apps to start from. Faults raise `ManifestError`."""
    given = GivenScene(scene, project=project, pipeline=pipeline, overrides=overrides)
    return given.open(given.overrides).shareable(Log(Level.WARNING))


class GivenScene:
    """The arguments of `App` that say what is to be played."""

    def __init__(
        self,
        scene: PathLike | Mapping[str, Any] | CompiledScene | Document | None,
        *,
        project: PathLike | None,
        pipeline: PathLike | None,
        overrides: Mapping[str, Any] | None,
    ) -> None:
        self._project, self._pipeline, self._compiled = project, pipeline, None
        self.overrides = dict(overrides or {})
        self.source: PathLike | Document | None
        if isinstance(scene, CompiledScene):
            if project is not None or pipeline is not None:
                raise CinderError("a compiled scene has its `project` and `pipeline`; give them to `compile_scene`")
            self._compiled, self.source = scene, scene.source
            self.overrides = scene.origin.overrides | self.overrides
        elif isinstance(scene, Mapping):
            self.source = DictionaryDocument("scene", {"kind": "scene", **scene})
        else:
            self.source = scene

    def open(self, overrides: Mapping[str, Any], *, without: Collection[str] = ()) -> FirstScene:
        """`without` has subsystems that this run switches off, whose files need not be read."""
        if self._compiled:
            return first_scene_from(self._compiled, overrides)
        origin, source = find_origin(
            self.source,
            engine=ENGINE,
            project=self._project,
            pipeline=self._pipeline,
            overrides={**overrides, **{f"subsystems.{id}.enabled": False for id in without}},
            report=(report := Report()),
        )
        return FirstScene(origin, source, report=report)
