"""Compiles a scene's project with this engine, for commands that do not play it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cinder.app.engine import ENGINE
from cinder.manifest.diagnostics import Report
from cinder.manifest.document import Document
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
