"""Compiles the scene that a run starts with, which no setting that is kept for the user may stop."""

from pathlib import Path

from cinder.app.project import Project
from cinder.app.scene_settings import SceneCheck
from cinder.manifest.document import Document
from cinder.scene.table import SpawnTable


def compile_first_scene(project: Project, scene: Path | Document) -> SpawnTable:
    project.settings.add_check("scenes", SceneCheck(project, scene))
    return project.compile_scene(scene)
