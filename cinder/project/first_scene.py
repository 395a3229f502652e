"""The scene that a game starts with, and its project: compiled for one simulation, or once for many."""

from collections.abc import Mapping
from contextlib import closing, suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from pathlib import Path
from time import time_ns
from typing import Any

from cinder.assets.sharing import SharedAssets, shared_assets
from cinder.assets.sources import stamp_of
from cinder.assets.watching import Stamps, stamped
from cinder.core.errors import GpuError
from cinder.core.log import Level, Log
from cinder.ecs.fields import Field
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Report
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.settings import flattened, plain_value
from cinder.project.origin import Origin
from cinder.project.plans import Project
from cinder.project.workspace import Workspace
from cinder.scene.content import Content
from cinder.scene.table import SpawnTable


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CompiledScene:
    """What `cinder.compile_scene` returns. No simulation changes it, so any number can start from it."""

    origin: Origin
    source: Path | Document | None
    project: Project
    table: SpawnTable
    scene_files: Stamps
    other_files: Stamps
    """Everything else that it was made from."""
    assets: SharedAssets
    shaders: ShaderFiles
    fields_read: tuple[tuple[Field, Path], ...]

    def __repr__(self) -> str:
        return f"<CompiledScene {getattr(self.source, 'path', self.source)}>"

    def open(self) -> Workspace:
        """For compiling other manifests of its project."""
        return _reopened(self, Report())

    def holds_for(self, overrides: Mapping[str, Any]) -> bool:
        """Whether compiling again, with these, would give the same."""
        files = (*self.scene_files.items(), *self.other_files.items())
        is_alike = _comparable(overrides) == _comparable(self.origin.overrides)
        return is_alike and all(stamp_of(path) == stamp for path, stamp in files)


class FirstScene:
    """Opens the project at once. The scene is compiled apart, since it reads settings that the user may have chosen."""

    def __init__(
        self, origin: Origin, source: Path | Document | None, *, report: Report, compiled: CompiledScene | None = None
    ) -> None:
        self.origin, self.source, self._compiled = origin, source, compiled
        self.path = source if isinstance(source, Path) else None
        self.workspace = origin.open(report) if compiled is None else _reopened(compiled, report)
        self._declared = deepcopy(dict(self.workspace.settings))

    def compile(self, log: Log, *, may_draw: bool) -> tuple[SpawnTable, Stamps]:
        """The spawn table, and the files that it came from. Raises `ManifestError`, and logs the warnings."""
        workspace, loader = self.workspace, self.workspace.loader
        if self._compiled and dict(workspace.settings) == self._declared:
            for field, path in self._compiled.fields_read:  # quick, but for those that are not shared
                workspace.content.read_field(field, path)
            return self._compiled.table, dict(self._compiled.scene_files)
        if isinstance(self.source, DictionaryDocument):  # today's code made it, so no migration is due
            self.source.data.setdefault("version", workspace.project.migrations.version)
        began, others = time_ns(), set(loader.used)
        table = workspace.compile_scene(self.source) if self.source else SpawnTable()
        files = stamped(loader.used - others, began)
        if loader.report.count("error") and may_draw and "gpu" not in workspace.project.disabled:
            _check_shaders(workspace, loader.report)
        loader.report.raise_errors()
        for warning in loader.report:
            log.write(Level.WARNING, str(warning), labelled=False)
        loader.documents.clear()
        return table, files

    def shareable(self, log: Log) -> CompiledScene:
        table, scene_files = self.compile(log, may_draw=False)
        project, content = self.workspace.project, self.workspace.content
        modules = [Path(module.__file__) for module in project.code.own_modules().values() if module.__file__]
        attempts = [entry.latest for entry in content.assets.entries.values() if entry.latest]
        of_assets = {path: stamp for attempt in attempts for path, stamp in attempt.files.items()}
        return CompiledScene(
            origin=self.origin,
            source=self.source,
            project=project,
            table=table,
            scene_files=scene_files,
            other_files=stamped([*self.origin.files, *modules], self.origin.began) | of_assets,
            assets=shared_assets(content.assets.entries),
            shaders=content.shaders,
            fields_read=tuple(content.fields_read),
        )


def first_scene_from(compiled: CompiledScene, overrides: Mapping[str, Any]) -> FirstScene:
    """It is compiled afresh if the overrides are not its own, or if one of its files has changed."""
    if compiled.holds_for(overrides):
        return FirstScene(copy(compiled.origin), compiled.source, report=Report(), compiled=compiled)
    return FirstScene(compiled.origin.with_overrides(overrides), compiled.source, report=Report())


def _reopened(compiled: CompiledScene, report: Report) -> Workspace:
    project, loader = compiled.project, Loader(report)
    project.code.activate()
    content = Content(project.manifest.folders, loader, hooks=project.plugins, config=project.config)
    content.assets.shared = dict(compiled.assets)
    content.shaders.learn_from(compiled.shaders)
    workspace = Workspace(project, loader, content)
    workspace.check_named_manifests()
    return workspace


def _comparable(overrides: Mapping[str, Any]) -> dict[str, str]:
    return {key: repr(plain_value(value)) for key, _, value in flattened(overrides)}


def _check_shaders(workspace: Workspace, report: Report) -> None:
    """So that a game which cannot start is told of all its faults at once."""
    if workspace.first_shader:
        from cinder.gfx.device import Device  # imports wgpu

        with suppress(GpuError), closing(Device()) as device:
            workspace.check_steps(device, workspace.trial_steps, report, looks=workspace.content.looks)
