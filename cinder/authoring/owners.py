"""Says whose a class, a system, a pass or a subsystem is, for `cinder explain` and `cinder graph`."""

from cinder.ecs.schedule import JobGraph
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.expression import kinds_of
from cinder.manifest.manifest import Manifest
from cinder.project.plans import Project
from cinder.project.schedules import compile_with_plugins

PROJECT = "project"


class Owners:
    """An owner is `project`, `cinder`, `cinder:NAME` for a built-in plug-in, or the name of a listed one."""

    def __init__(self, project: Project) -> None:
        self._project, self._plugins = project, project.plugins
        self.dormant = set(project.plugins.dormant)
        """The built-in plug-ins that nothing had used, before these questions imported them."""

    def of_entry(self, manifest: Manifest, keys: Keys) -> str:
        if not any(layer.depth_of(keys) == len(keys) for layer in manifest.layers):
            return ENGINE_SCOPE  # the compiler has put it in
        declarer = manifest.introducer(keys)
        return declarer.plugin or declarer.scope or PROJECT

    def of_class(self, kind: type) -> str:
        loaded = self._plugins.owner_of_class(kind)
        return loaded.name if loaded else PROJECT

    def of_subsystem(self, id: str) -> str:
        loaded = self._plugins.owner_of_subsystem(id)
        return loaded.name if loaded else PROJECT

    def in_words(self, owner: str) -> str:
        if owner in (PROJECT, ENGINE_SCOPE):
            return "the project" if owner == PROJECT else "the engine"
        if owner not in self._plugins.builtin:
            return f"plug-in {owner}"
        return f"the built-in plug-in {owner.partition(':')[2]}" + ", which is not in use yet" * (owner in self.dormant)

    def in_a_table(self, owner: str) -> str:
        """Only plug-ins are named."""
        return "" if owner in (PROJECT, ENGINE_SCOPE) else f"[{owner}{', not in use yet' * (owner in self.dormant)}]"

    def whole_schedule(self) -> JobGraph:
        """As it is once every plug-in is in use. Until then, what a dormant one's systems touch is unknown."""
        project, manifest = self._project, self._project.manifests["schedule"]
        waiting = {
            each.plugin for stage in project.schedule.stages for wave in stage.waves for each in wave if each.resolve
        }
        if manifest is None or not waiting:
            return project.schedule
        for name in sorted(waiting):
            self._plugins.load(name)
        return compile_with_plugins(
            manifest,
            self._plugins,
            registry=project.registry,
            code=project.code,
            variables=kinds_of(project.variables),
            own=project.config,
        )
