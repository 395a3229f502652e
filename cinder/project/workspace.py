"""A compiled project, opened for use. Each simulation, and each command, has a workspace of its own."""

from copy import deepcopy
from pathlib import Path
from typing import Any

from cinder.core.errors import GpuError
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.settings import Settings, Variables
from cinder.project.persistence import keep_check
from cinder.project.plans import Project
from cinder.scene.content import Content
from cinder.scene.library import Library
from cinder.scene.table import SpawnTable
from cinder.scene.values import Scope


class Workspace:
    """All that changes while a project is used: its assets, its settings' values and the files that have been read."""

    def __init__(self, project: Project, loader: Loader, content: Content) -> None:
        self.project = project
        self.loader = loader
        self.content = content
        self.variables = Variables(deepcopy(dict(project.variables)))
        self.settings = Settings(self.variables, project.choices)
        if project.persistent:
            self.settings.add_check("persistent", keep_check(project.persistent))
        self.library = Library(scope_of(project, content), self.settings)

    def use(self, project: Project) -> None:
        """Takes up a project that has been compiled anew. Assets and settings stay."""
        self.project, self.content.hooks = project, project.plugins
        self.library.scope = scope_of(project, self.content)
        self.content.assets.shared.clear()
        self.content.read_again({kind for kind, _ in project.named_manifests})

    def check_named_manifests(self) -> None:
        for kind, path in self.project.named_manifests:
            try:
                self.content.read_manifest(kind, path)
            except ManifestError as error:
                self.loader.report.add(*error.diagnostics)

    def compile_scene(self, source: Path | Document) -> SpawnTable:
        return self.library.reading(self.loader).scene(source)

    def check_shaders(self, device: Any, report: Report) -> None:
        from cinder.render.execute.programs import Programs  # imports wgpu

        Programs(device, self.content.shaders).check(self.project.trial_steps, self.content.looks, report)

    @property
    def has_shaders(self) -> bool:
        """Whether the game has a hand in any WGSL."""
        own_passes = any(not step.declared.is_tested for step in self.project.trial_steps)
        return own_passes or any(look.shader for look in self.content.looks)


def scope_of(project: Project, content: Content) -> Scope:
    manifest = project.manifest
    return Scope(
        registry=project.registry,
        content=content,
        variables={},
        migrations=project.migrations,
        complete=project.code.complete,
        states=() if manifest.has_fault(("states",)) else tuple(manifest.data.get("states", ())),
    )


def check_shaders(workspaces: list[Workspace], report: Report) -> str | None:
    """Compiles the games' own WGSL on a device opened for the purpose. Returns why it could not, if it could not."""
    if not (workspaces := [workspace for workspace in workspaces if workspace.has_shaders]):
        return None
    from cinder.gfx.device import Device  # imports wgpu

    try:
        device = Device()
    except GpuError as error:
        return str(error)
    try:
        for workspace in workspaces:
            workspace.check_shaders(device, report)
    finally:
        device.close()
    return None
