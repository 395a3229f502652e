"""A compiled project, opened for use. Each simulation, and each command, has a workspace of its own."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

from cinder.assets.gltf import split_scene
from cinder.assets.material import Look
from cinder.manifest.diagnostics import Location, ManifestError, Report
from cinder.manifest.document import Document
from cinder.manifest.expression import INPUT_PREFIX
from cinder.manifest.loader import Loader
from cinder.manifest.settings import Settings, Variables
from cinder.project.persistence import keep_check
from cinder.project.plans import Project
from cinder.render.graph.plan import Step
from cinder.render.names import camera_steps
from cinder.scene.content import Content
from cinder.scene.library import Library
from cinder.scene.table import SpawnTable
from cinder.scene.tables.library import TABLE, Tables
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
        self.tables = Tables(self.library)
        self._prefabs: set[Path] = set()  # that are being checked, which may name each other
        content.row_names, content.check_prefab = self.tables.row_names, self._check_prefab
        content.compile_scene = self._checked_scene
        content.assets.engine_kinds[TABLE] = self.tables.entry

    def _checked_scene(self, path: Path) -> SpawnTable:
        """Raises `ManifestError`."""
        self.content.assets.depend_on(path)
        table = self.library.reading(self.loader.reporting_to(report := Report())).scene(path)
        report.raise_errors()
        return table

    def _check_prefab(self, path: Path) -> None:
        """Raises `ManifestError`."""
        self.content.assets.depend_on(path)
        if (real := path.resolve()) in self._prefabs:
            return
        is_outermost = not self._prefabs
        self._prefabs.add(real)
        try:
            self.library.reading(self.loader.reporting_to(report := Report())).prefab(path)
            report.raise_errors()
        finally:
            if is_outermost:
                self._prefabs.clear()

    def use(self, project: Project) -> None:
        """Takes up a project that has been compiled anew. Assets and settings stay."""
        self.project, self.content.hooks = project, project.plugins
        self.library.scope = scope_of(project, self.content)
        self.content.assets.shared.clear()
        self.variables |= {name: value for name, value in project.variables.items() if name.startswith(INPUT_PREFIX)}
        self.content.read_again({kind for kind, _ in project.named_manifests})

    def check_named_manifests(self) -> None:
        for kind, path in self.project.named_manifests:
            try:
                self.content.read_manifest(kind, path)
            except ManifestError as error:
                self.loader.report.add(*error.diagnostics)

    def compile_scene(self, source: Path | Document) -> SpawnTable:
        return self.library.reading(self.loader).scene(source)

    def check_steps(self, device: Any, steps: Iterable[Step], report: Report, *, looks: Iterable[Look] = ()) -> None:
        from cinder.render.execute.programs import Programs  # imports wgpu

        Programs(device, self.content.shaders).check(steps, looks, report)

    @property
    def files_used(self) -> set[Path]:
        """The manifests, shaders, assets and modules that have been read or named so far. Some may not exist."""
        entries = self.content.assets.entries.values()
        paths = [*self.loader.documents, *self.loader.named, *self.content.shaders.paths]
        paths += [path for entry in entries for path in (entry.path, *(entry.latest.files if entry.latest else ()))]
        paths += [Path(module.__file__) for module in self.project.code.followed_modules().values() if module.__file__]
        return {split_scene(path)[0] for path in paths}

    @property
    def trial_steps(self) -> list[Step]:
        """Of the project's pipeline, and of the cameras' that have been read."""
        return [*self.project.trial_steps, *camera_steps(self.content)]

    @property
    def first_shader(self) -> Location | None:
        """A place where the game has a hand in WGSL, if it has any."""
        passes = (step.declared.origin for step in self.trial_steps if not step.declared.is_tested)
        return next(passes, None) or next((Location(look.shader) for look in self.content.looks if look.shader), None)


def scope_of(project: Project, content: Content) -> Scope:
    manifest = project.manifest
    return Scope(
        registry=project.registry,
        content=content,
        variables={},
        migrations=project.migrations,
        complete=project.code.complete,
        states=() if manifest.has_fault(("states",)) else tuple(manifest.data.get("states", ())),
        choices=manifest.choices,
    )
