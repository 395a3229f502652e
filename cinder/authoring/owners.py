"""Says whose a class, a system, a pass or a subsystem is, for `cinder explain` and `cinder graph`."""

from collections.abc import Iterator

from cinder.ecs.component import fields_of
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

    def of_name(self, key: str) -> Iterator[str]:
        """What `explain` says of a class or a field, `stages.NAME`, `subsystems.NAME`, `kinds.NAME` or a plug-in."""
        section, _, name = key.partition(".")
        schedule, kinds = self._project.manifests["schedule"], self._project.manifest.folders.kinds
        if section == "stages" and schedule and name in schedule.data.get("stages", {}):
            yield f"stage {name} is from {self.in_words(self.of_entry(schedule, ('stages', name)))}"
        elif section == "subsystems" and (self._plugins.owner_of_subsystem(name) or name in self._project.subsystems):
            yield f"subsystem {name} is from {self.in_words(self.of_subsystem(name))}"
        elif section == "kinds" and (kind := kinds.written(name)):
            builtin = (own for own, entry in self._plugins.builtin.items() if kind.name in entry.kinds)
            owner = next(builtin, ENGINE_SCOPE) if kind.scope == ENGINE_SCOPE else kind.scope
            yield f"the kind {name} is from {self.in_words(owner)}"
        else:
            yield from self._class(key)
            yield from self._plugin(key.removeprefix("plugins."))

    def _class(self, key: str) -> Iterator[str]:
        registry, (name, _, field) = self._project.registry, key.rpartition(".")
        kind, field = (whole, "") if (whole := registry.get(key)) else (registry.get(name), field)
        if kind is None or (field and field not in fields_of(kind)):
            return
        yield f"the class {registry.name_of(kind)} is from {self.in_words(self.of_class(kind))}"
        yield from (f"  it shadows {other}" for other in registry.shadowed_by(kind))
        for own in (own for own in fields_of(kind).values() if field in ("", own.name)):
            yield f"  {own.name}: {own.expected}" + f". {own.doc}" * bool(own.doc)

    def _plugin(self, name: str) -> Iterator[str]:
        full = name if name in self._plugins.loaded or ":" in name else f"{ENGINE_SCOPE}:{name}"
        if full == ENGINE_SCOPE or (full not in self._plugins.loaded and full not in self._plugins.builtin):
            return
        plugin = self._plugins.load(full).plugin
        yield f"{self.in_words(full)}{',' * (full in self.dormant)} adds:"
        added = {
            "classes": [kind.__name__ for kind in plugin.components],
            "subsystems": [kind.id for kind in plugin.subsystems],
            "systems": self._entries("schedule", "systems", full),
            "passes": self._entries("pipeline", "passes", full),
            "pass types": [kind.name for kind in plugin.pass_types],
            "kinds": [kind.name for kind in plugin.kinds],
            "importers": [ending for importer in plugin.importers for ending in importer.suffixes],
            "panels": [kind.name for kind in plugin.panels],
        }
        yield from (f"  {what}: {', '.join(dict.fromkeys(names))}" for what, names in added.items() if names)
        if plugin.requires:
            yield f"  it requires {', '.join(plugin.requires)}"

    def _entries(self, kind: str, section: str, owner: str) -> list[str]:
        if (manifest := self._project.manifests[kind]) is None:
            return []
        return [name for name in manifest.data.get(section, {}) if self.of_entry(manifest, (section, name)) == owner]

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
