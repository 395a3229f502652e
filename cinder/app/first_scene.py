"""Compiles the scene that a run starts with, which no setting that is kept for the user may stop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cinder.app.project import Project
from cinder.manifest.diagnostics import Diagnostic, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.settings import PREFIX
from cinder.scene.table import SpawnTable


def compile_first_scene(project: Project, scene: Path | Document) -> SpawnTable:
    """As `Project.compile_scene`. A persistent setting that would give the scene a fault is passed over or refused."""
    if not project.persistent:
        return project.compile_scene(scene)
    settings, loader = project.settings, Loader(Report())
    loader.documents = dict(project.loader.documents)
    table = project.library.reading(loader).scene(scene)
    documents = [scene if isinstance(scene, Document) else None, *map(loader.documents.get, loader.used)]
    texts = [document.text for document in documents if document]
    read = {name for name in project.persistent if any(PREFIX + name in text for text in texts)}

    def errors(values: Mapping[str, Any]) -> list[Diagnostic]:
        project.library.reading(Loader(report := Report()), values).scene(scene)
        return [fault for fault in report if fault.severity == "error"]

    def check(changes: Mapping[str, Any]) -> str:
        if read.isdisjoint(changes) or not (faults := errors({**settings, **changes})):
            return ""
        known = {fault.location for fault in errors(settings)}
        return next((f"{fault.location}: {fault.message}" for fault in faults if fault.location not in known), "")

    restored = dict(settings.restored)
    settings.add_check("scene", check)
    if settings.restored != restored:
        return project.compile_scene(scene)
    project.loader.documents |= loader.documents
    project.loader.used |= loader.used
    project.loader.report.add(*loader.report)
    return table
