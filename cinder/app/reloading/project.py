"""Compiles a running game's project again, with the compilers of start-up, and takes up all of it or none."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any

from cinder.app.reloading.modules import Modules
from cinder.assets.watching import Stamps, stamped
from cinder.core.errors import EcsError
from cinder.ecs.component import Registry, fields_of
from cinder.ecs.refit import differs, refit
from cinder.input.subsystem import Input
from cinder.manifest.diagnostics import Code, Diagnostic, Report
from cinder.manifest.loader import Loader
from cinder.manifest.settings import PREFIX
from cinder.plugins.audio.library import choose_mixer
from cinder.plugins.ui.library import follow_choice
from cinder.plugins.ui.subsystem import Ui
from cinder.project.added_systems import with_systems
from cinder.project.compiler import Project
from cinder.project.origin import Origin
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders

if TYPE_CHECKING:
    from cinder.app.app import App

_FIXED_KEYS = ("name", "python_path", "game", "persistent")
_LIVE_TABLES = ("physics", "audio", "jobs")  # a built-in subsystem that starts again with a changed table


class ProjectReload:
    """The project's manifest, pipeline, shaders, schedule, input, migrations and Python. They name each other, so they
    are checked together."""

    def __init__(self, app: "App", origin: Origin) -> None:
        self._app, self._origin, self._first = app, origin, app._project
        self._modules = Modules(app._project.code, origin.began)
        self._declared = origin.settings
        self._fields = {kind: fields_of(kind) for kind in app.world.registry}
        self.files: Stamps = stamped([*origin.files, *self._modules.paths], origin.began)
        self.tried: list[Path] = []
        """What the last attempt read, or wanted to."""

    def reload(self, report: Report) -> list[str]:
        """Raises `ManifestError`, and has then changed nothing. Returns the subsystems that must be restarted."""
        began, old, loader = time_ns(), self._app._project, Loader(report)
        with self._modules.renewing(began) as stale:
            new = self._origin.compile(loader, old.code)
            self.tried = [*loader.documents, *new.content.shaders.paths]
            reached = self._modules.reached(began)
            self.tried += [source.path for source in reached.values()]
            for name in [name for name in stale if name in reached and not report.count("error")]:
                old.code.module(new.manifest, ("kind",), name)  # one that only a function imports
            self._check(new, report)
            report.raise_errors()
            new = with_systems(new, self._app._added_systems, self._app.world.registry, Report())
            own_files, settings = self._origin.files_of(new), self._changed_settings(new)
            patches = self._compile_scenes(new, settings, loader)
            self._swap_pipeline(new, settings, report)
        self.files = stamped([*own_files, *self._modules.paths], began)
        self._take_up(new, settings)
        for patch in patches:
            patch()
        return self._reconfigured(old, new)

    def needs_restart(self) -> list[str]:
        """The keys of the project whose new values the running game has not taken up."""
        first, now = self._first.manifest.data, self._app._project.manifest.data
        keys = [key for key in _FIXED_KEYS if first.get(key) != now.get(key)]
        first, now = first.get("subsystems", {}), now.get("subsystems", {})
        for name in dict.fromkeys([*first, *now]):
            was, table = first.get(name, {}), now.get(name, {})
            live = name in _LIVE_TABLES or "run" in was
            changed = [key for key in {**was, **table} if was.get(key, _usual(key)) != table.get(key, _usual(key))]
            keys += [f"subsystems.{name}.{key}" for key in changed if key in ("enabled", "run") or not live]
        return keys

    # What may fail

    def _check(self, new: Project, report: Report) -> None:
        manifest = new.manifest
        if new.states and self._app.state not in new.states:
            message = f"the game is in the state `{self._app.state}`, so that cannot be removed now"
            manifest.fault(Code.UNKNOWN_NAME, ("states",), message, "leave the state, or start again", at_key=True)
        held = Registry(self._app.world.registry)
        for kind in new.registry:
            try:
                held.add(kind)
            except EcsError:
                message = f"`{kind.__name__}` has become another kind of class than the one whose data the world holds"
                hint = "give it a new name, or start the game again"
                report.add(Diagnostic(Code.PYTHON, message, manifest.locate(("code",)), hint))

    def _changed_settings(self, new: Project) -> dict[str, Any]:
        """Those whose declared value has changed. What the user has chosen for a persistent one stays."""
        live, declared = self._app.settings, self._declared
        changed = {name: value for name, value in new.settings.items() if repr(declared.get(name)) != repr(value)}
        chosen = [name for name in self._first.persistent if name in declared and live[name] != declared[name]]
        kept = [name for name in chosen if name in changed and not new.settings.problem_with(name, live[name])]
        return {name: deepcopy(value) for name, value in changed.items() if name not in kept}

    def _compile_scenes(self, new: Project, settings: Mapping[str, Any], loader: Loader) -> list[Callable[[], None]]:
        """Only if they could now mean something else."""
        app, known = self._app, self._app._project.registry
        same_classes = set(known) == set(new.registry) and not any(differs(self._fields, kind) for kind in known)
        new.library.scope = replace(new.library.scope, content=app._project.content)
        if same_classes and not settings:
            return []
        reading = new.library.reading(loader, {**app.settings, **settings})
        compiled = [(each, each.compile(reading)) for each in app.scenes.placed() if each.files]
        self.tried += loader.documents
        loader.report.raise_errors()
        return [partial(each.patch, version) for each, version in compiled]  # type: ignore[arg-type]

    def _swap_pipeline(self, new: Project, settings: Mapping[str, Any], report: Report) -> None:
        app, content = self._app, self._app._project.content
        if _pipeline_of(new) == _pipeline_of(app._project) and content.shaders.agrees_with(new.content.shaders):
            return
        assert new.pipeline is not None
        content.shaders.exchange(new.content.shaders)
        try:
            if shaders := app._subsystems.find(Shaders):
                shaders.programs.check(new.trial_steps, content.looks, report)
                report.raise_errors()
            if rendering := app._subsystems.find(Rendering):
                rendering.renderer.use(new.pipeline, {PREFIX + name: value for name, value in settings.items()})
        except BaseException:
            content.shaders.exchange(new.content.shaders)
            raise
        app._rendering.pipeline, app._shaders.steps = new.pipeline, new.trial_steps

    # What cannot

    def _take_up(self, new: Project, settings: Mapping[str, Any]) -> None:
        app, old, world = self._app, self._app._project, self._app.world
        for warning in refit(world, self._fields):
            app.log.warning(warning)
        app._ctx.commands.refit()
        for kind in new.registry:
            world.registry.add(kind)
        self._fields, self._declared = {kind: fields_of(kind) for kind in world.registry}, deepcopy(dict(new.settings))
        self._set(settings, new)
        old.library.scope = new.library.scope
        kept = {name: getattr(old, name) for name in ("loader", "content", "settings", "library")}
        app._project = replace(new, **kept, pipeline=app._rendering.pipeline)
        if (controls := app._subsystems.find(Input)) and new.input_map != old.input_map:
            controls.use_map(new.input_map)
        app._loop.use(new.schedule)
        app._ctx.states.use(new.states, new.schedule)
        choose_mixer(new.manifest, old.content.assets)
        follow_choice(old.content.assets, new.content.assets)
        if ui := app._subsystems.running.get(Ui.id):
            assert isinstance(ui, Ui)
            ui._renew()

    def _set(self, settings: Mapping[str, Any], new: Project) -> None:
        """A new default is no choice of the user's, so it is not written to their file."""
        live, preferences = self._app.settings, self._app._preferences if settings else None
        if preferences:
            preferences.flush()
        live.variables.update({PREFIX + name: value for name, value in settings.items()})
        live.choices = new.settings.choices
        if preferences:
            preferences.load(overridden=list(live))

    def _reconfigured(self, old: Project, new: Project) -> list[str]:
        subsystems = self._app._subsystems
        changed = [name for name in subsystems.order if old.config.get(name, {}) != new.config.get(name, {})]
        names = [name for name in changed if name in _LIVE_TABLES or "run" in new.config.get(name, {})]
        subsystems.config = {**subsystems.config, **{name: new.config.get(name, {}) for name in names}}
        return names


def _pipeline_of(project: Project) -> Mapping[str, Any]:
    manifest = project.manifests["pipeline"]
    return manifest.data if manifest else {}


def _usual(key: str) -> Any:
    return True if key == "enabled" else None
