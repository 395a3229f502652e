"""Compiles a running game's project again, with the compilers of start-up, and takes up all of it or none."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import time_ns
from typing import Any

from cinder.app.display import Display
from cinder.app.reloading.modules import Modules
from cinder.assets.handles import Entry
from cinder.assets.subsystem import Assets
from cinder.assets.watching import Stamps, stamped
from cinder.core.errors import EcsError
from cinder.ecs.component import Record, Registry, fields_of
from cinder.ecs.refit import differs, forget_queries, refit, retire_class
from cinder.ecs.schedule import JobGraph
from cinder.input.subsystem import Input
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.loader import Loader
from cinder.manifest.settings import SETTINGS_PREFIX
from cinder.project.added_systems import schedule_with
from cinder.project.origin import Origin
from cinder.project.plans import Project
from cinder.project.workspace import Workspace, scope_of
from cinder.render.names import made_from_names
from cinder.scene.tables.library import TABLE
from cinder.simulation.live_values import GameValues
from cinder.simulation.preferences import Preferences
from cinder.simulation.simulation import Simulation

_FIXED_KEYS = ("name", "python_path", "game", "persistent", "tick_rate")


class ProjectReload:
    """The project's manifest, pipeline, shaders, schedule, input, migrations and Python. They name each other, so they
    are checked together."""

    def __init__(
        self, simulation: Simulation, display: Display, *, origin: Origin, preferences: Preferences | None
    ) -> None:
        self._simulation, self._display, self._origin, self._preferences = simulation, display, origin, preferences
        self._workspace, self._first = simulation.workspace, simulation.project
        self._modules = Modules(self._first.code, origin.began)
        self._fields = {kind: fields_of(kind) for kind in simulation.world.registry}
        self.files: Stamps = stamped([*origin.files, *self._modules.paths], origin.began)
        self.tried: list[Path] = []
        """What the last attempt read, or wanted to."""

    def reload(self, report: Report) -> list[str]:
        """Raises `ManifestError`, and has then changed nothing. Returns the subsystems that must be restarted."""
        began, old, loader = time_ns(), self._workspace.project, Loader(report)
        with self._modules.renewing(began) as stale:
            opened = self._origin.compile(loader, old.code)
            new = opened.project
            self.tried = [*loader.documents, *loader.used, *opened.content.shaders.paths]
            reached = self._modules.reached(began)
            self.tried += [source.path for source in reached.values()]
            for name in [name for name in stale if name in reached and not report.count("error")]:
                old.code.module(new.manifest, ("kind",), name)  # one that only a function imports
            for name in old.plugins.loaded.keys() & new.plugins.builtin.keys():
                new.plugins.load(name)
            self._check(new, report)
            report.raise_errors()
            schedule = schedule_with(new, self._simulation.added_systems, self._simulation.world.registry, Report())
            own_files, settings = self._origin.files_of(opened), self._changed_settings(opened)
            patches = self._compile_scenes(opened, settings, loader)
            self._display.use_pipeline(opened, settings, report)
        self.files = stamped([*own_files, *self._modules.paths], began)
        outdated = [*self._use_files_of(new), *made_from_names(self._workspace.content)]
        outdated += [each for each in list(self._workspace.content.assets.entries.values()) if each.kind == TABLE]
        restarting = self._reconfigured(old, new)  # first, so that a plug-in which joins finds its table
        self._take_up(new, schedule, settings)
        for entry in outdated:
            self._simulation.subsystems.get(Assets).read_again(entry)
        for patch in patches:
            patch()
        world = self._simulation.world
        for kind in set(old.registry) - set(new.registry):
            if world.registry.shadowed_by(kind):
                retire_class(world, kind)
                self._fields.pop(kind)
        return restarting

    def needs_restart(self) -> list[str]:
        """The keys of the project whose new values the running game has not taken up."""
        first, now = self._first.manifest.data, self._workspace.project.manifest.data
        keys = [key for key in _FIXED_KEYS if first.get(key) != now.get(key)]
        before, after = _plugins_subsystems(self._first), _plugins_subsystems(self._workspace.project)
        keys += [f"{name}.plugin.subsystems" for name in before if before[name] != after[name]]
        first, now = first.get("subsystems", {}), now.get("subsystems", {})
        for name in dict.fromkeys([*first, *now]):
            was, table = first.get(name, {}), now.get(name, {})
            live = self._follows_config(name)
            changed = [key for key in {**was, **table} if was.get(key, _usual(key)) != table.get(key, _usual(key))]
            keys += [f"subsystems.{name}.{key}" for key in changed if key in ("enabled", "run") or not live]
        return keys

    # What may fail

    def _check(self, new: Project, report: Report) -> None:
        manifest = new.manifest
        if new.plugins.complete and manifest.folders.plugins != self._first.manifest.folders.plugins:
            message = "the change to `plugins` counts once the game is started again"
            manifest.fault(Code.PLUGIN, ("plugins",), message, "until then, edits to the project wait", at_key=True)
        if new.states and self._simulation.ctx.state not in new.states:
            message = f"the game is in the state `{self._simulation.ctx.state}`, so that cannot be removed now"
            manifest.fault(Code.UNKNOWN_NAME, ("states",), message, "leave the state, or start again", at_key=True)
        held = Registry(self._simulation.world.registry)
        for kind in new.registry:
            try:
                held.add(kind)
            except EcsError:
                message = f"`{kind.__name__}` has become another kind of class than the one whose data the world holds"
                hint = "give it a new name, or start the game again"
                report.add(Diagnostic(Code.PYTHON, message, manifest.locate(("code",)), hint))

    def _changed_settings(self, opened: Workspace) -> dict[str, Any]:
        """Those whose declared value has changed. What the user has chosen for a persistent one stays."""
        live, before = self._workspace.settings, self._workspace.project.variables
        declared = {
            name.removeprefix(SETTINGS_PREFIX): value
            for name, value in before.items()
            if name.startswith(SETTINGS_PREFIX)
        }
        changed = {name: value for name, value in opened.settings.items() if repr(declared.get(name)) != repr(value)}
        chosen = [name for name in self._first.persistent if name in declared and live[name] != declared[name]]
        kept = [name for name in chosen if name in changed and not opened.settings.problem_with(name, live[name])]
        return {name: deepcopy(value) for name, value in changed.items() if name not in kept}

    def _compile_scenes(
        self, opened: Workspace, settings: Mapping[str, Any], loader: Loader
    ) -> list[Callable[[], None]]:
        """Only if they could now mean something else. Materials and cameras' pipelines name fields too."""
        known, new = _own_classes(self._workspace.project), opened.project
        if known == _own_classes(new) and not any(differs(self._fields, kind) for kind in known) and not settings:
            return []
        old, content = self._workspace.project, self._workspace.content
        opened.library.scope, content.hooks = scope_of(new, content), new.plugins
        self._use_files_of(new)
        try:
            reading = opened.library.reading(loader, {**self._workspace.settings, **settings})
            compiled = [(each, each.compile(reading)) for each in self._simulation.scenes.placed() if each.files]
            attempts = [content.assets.try_reading(entry) for entry in made_from_names(content)]
        finally:
            content.hooks = old.plugins
            self._use_files_of(old)
        self.tried += [*loader.documents, *(path for each in attempts for path in each.files)]
        for error in (each.error for each in attempts if isinstance(each.error, ManifestError)):
            loader.report.add(*error.diagnostics)
        loader.report.raise_errors()
        return [partial(each.patch, version) for each, version in compiled]  # type: ignore[arg-type]

    # What cannot

    def _use_files_of(self, project: Project) -> list[Entry]:
        """Its kinds and importers. Returns the assets that they would read differently."""
        content = self._workspace.content
        content.folders = project.manifest.folders
        return content.assets.use(content.folders, project.plugins.importers)

    def _take_up(self, new: Project, schedule: JobGraph, settings: Mapping[str, Any]) -> None:
        simulation, old, world = self._simulation, self._workspace.project, self._simulation.world
        for warning in refit(world, self._fields):
            simulation.subsystems.log.warning(warning)
        simulation.ctx.commands.refit()
        world.registry.more = new.plugins
        for kind in new.registry:
            if kind not in self._fields and kind.__name__ in new.registry.contested:
                forget_queries(world, kind)
            world.registry.add(kind)
        self._fields = {kind: fields_of(kind) for kind in world.registry}
        self._set(settings, new)
        self._workspace.use(replace(new, pipeline=self._display.rendering.pipeline))
        if (controls := simulation.subsystems.find(Input)) and new.input_map != old.input_map:
            controls.use_map(new.input_map)
        simulation.subsystems.forget_found()
        simulation.subsystems.get(GameValues).forget_classes()
        simulation.use_schedule(schedule)
        simulation.subsystems.call("project_reloaded")

    def _set(self, settings: Mapping[str, Any], new: Project) -> None:
        """A new default is no choice of the user's, so it is not written to their file."""
        live, preferences = self._workspace.settings, self._preferences if settings else None
        if preferences:
            preferences.flush()
        live.redeclare(settings, new.choices)
        if preferences:
            preferences.load(overridden=list(live))

    def _reconfigured(self, old: Project, new: Project) -> list[str]:
        subsystems = self._simulation.subsystems
        changed = [name for name in subsystems.order if old.config.get(name, {}) != new.config.get(name, {})]
        names = [name for name in changed if self._follows_config(name)]
        unstarted = {name: table for name, table in new.config.items() if name not in subsystems.registered}
        subsystems.config = {**subsystems.config, **unstarted, **{name: new.config.get(name, {}) for name in names}}
        return names

    def _follows_config(self, name: str) -> bool:
        subsystem = self._simulation.subsystems.registered.get(name)
        return subsystem is not None and subsystem.follows_config


def _own_classes(project: Project) -> set[type[Record]]:
    builtin = {kind for each in project.plugins if each.scope == ENGINE_SCOPE for kind in each.records}
    return set(project.registry) - builtin


def _plugins_subsystems(project: Project) -> dict[str, list[str]]:
    listed = [each for each in project.plugins if each.scope != ENGINE_SCOPE]
    return {each.name: [kind.id for kind in each.plugin.subsystems] for each in listed}


def _usual(key: str) -> Any:
    return True if key == "enabled" else None
