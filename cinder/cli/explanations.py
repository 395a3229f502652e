"""The answers of `cinder explain`, as lines of text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from cinder.authoring.graphs import frame_graph
from cinder.authoring.owners import Owners
from cinder.core.errors import CinderError, suggest
from cinder.core.log import Log
from cinder.ecs import fields
from cinder.ecs.component import Record, Registry, Resource, fields_of, given_values, is_derived
from cinder.ecs.entity import Entity
from cinder.ecs.schedule import SystemPlan, conflict
from cinder.ecs.world import World
from cinder.manifest.document import Document, Keys
from cinder.manifest.kinds import Kinds
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.settings import flattened
from cinder.project.workspace import Workspace
from cinder.scene.compiler import OWN_KEYS
from cinder.scene.lineage import table_at
from cinder.scene.models import Models
from cinder.scene.spawn import spawn_scene
from cinder.scene.table import SpawnTable

Source = tuple[Document, Keys]


class Explainer:
    def __init__(self, workspace: Workspace, scene: Path | Document, table: SpawnTable, size: tuple[int, int]) -> None:
        self._workspace = workspace
        self._table = table
        self._size = size
        self._owners = Owners(workspace.project)
        self._manifests = {kind: manifest for kind, manifest in workspace.project.manifests.items() if manifest}
        self._migrator = workspace.library.reading(workspace.loader).migrator
        document = workspace.loader.read(scene) if isinstance(scene, Path) else scene
        assert document is not None
        self._scene = document

    def explain(self, key: str) -> list[str]:
        """Everything that the key can mean. Raises `CinderError` if that is nothing."""
        key = re.sub(r"""(^|(?<=\.))(["'])(.*?)\2(?=\.|$)""", r"\3", key)
        lines = [*self._pass(key.removeprefix("passes.")), *self._system(key.removeprefix("systems."))]
        lines += [*self._entity(key.removeprefix("entities.")), *self._resource(key.removeprefix("resources."))]
        lines = lines or list(self._values(key)) or _unset(key, self._workspace.content.folders.kinds)
        lines = [*self._owners.of_name(key), *lines] if "." in key else lines or list(self._owners.of_name(key))
        if not lines:
            hint = suggest(key, self._known(key))
            hint = hint if hint.endswith("?") else "a key looks like `crate.Transform.position` or `passes.bloom`"
            raise CinderError(f"nothing is called `{key}` in the scene or its project; {hint}")
        return lines

    def _known(self, key: str) -> Iterator[str]:
        prefix = "entities." * key.startswith("entities.")
        for name in self._world.names.known()[:200]:
            entity = self._world.entity(name)
            yield prefix + name
            yield from (f"{prefix}{name}.{label}" for kind in _kinds(entity) for label in _labels(kind))
        for manifest in self._manifests.values():
            for section in ("passes", "systems"):
                yield from (each for name in manifest.data.get(section, ()) for each in (name, f"{section}.{name}"))
            yield from (name for name, _, _ in flattened(manifest.data))

    # Manifests' values

    def _values(self, key: str) -> Iterator[str]:
        first, _, rest = key.partition(".")
        if first in self._manifests and rest:
            chosen, key = [self._manifests[first]], rest
        elif first == "settings":  # the project's override the pipeline's
            chosen = [self._manifests[kind] for kind in ("project", "pipeline") if kind in self._manifests]
        else:
            chosen = list(self._manifests.values())
        found: dict[tuple[str, Keys], list[Source]] = {}
        for manifest in chosen:
            for name, keys, _ in flattened(manifest.data):
                if f"{name}.".startswith(f"{key}."):
                    found.setdefault((name, keys), []).extend((layer, keys) for layer in reversed(manifest.layers))
        for (name, _), sources in found.items():
            document, keys = _holding(sources)[0]
            yield f"{name} = {_shown(document.value_at(keys))}"
            yield from _origins(sources)

    # The scene

    @cached_property
    def _world(self) -> World:
        world = World(self._workspace.project.registry)
        spawn_scene(self._table, world, Models(world, self._workspace.content, Log()))
        return world

    def _sources(self, keys: Keys) -> list[Source]:
        found = self._migrator.lineage.sources(self._scene, keys)
        return [(self._migrator.upgraded(document) or document, at) for document, at in found]

    def _entity(self, key: str) -> Iterator[str]:
        parts = key.split(".")
        for length in range(len(parts), max(len(parts) - 3, 0), -1):
            name, rest = ".".join(parts[:length]), ".".join(parts[length:])
            sources = self._sources(("entities", name))
            id = self._world.names.find(name) or self._world.names.find(re.sub(r"(?<!\])(?=/|$)", "[0]", name, count=1))
            if not (sources or id):
                continue
            entity = self._world.entity(id) if id else None
            if not rest:
                yield f"entity {name}"
                yield from (f"  declared at {document.locate(at, at_key=True)}" for document, at in sources)
            for own in (own for own in OWN_KEYS if rest in ("", own)):
                if held := _holding([(document, (*at, own)) for document, at in sources]):
                    yield f"{name}.{own} = {_shown(held[0][0].value_at(held[0][1]))}"
                    yield from _origins(held)
            for kind in _kinds(entity) if entity else ():
                assert entity is not None
                yield from self._record(f"{entity.name}.", entity[kind], rest, sources)
            removed = _holding([(document, (*at, rest.partition(".")[0])) for document, at in sources])
            if removed and removed[0][0].value_at(removed[0][1]) is False and rest not in OWN_KEYS:
                yield f"{name} has no {removed[0][1][-1]}"
                yield from _origins(removed)
            return

    def _resource(self, key: str) -> Iterator[str]:
        kind = self._workspace.project.registry.get(key.partition(".")[0])
        if kind is not None and issubclass(kind, Resource):
            yield from self._record("", self._world.resource(kind), key, self._sources(("resources",)))

    def _record(self, prefix: str, record: Record, wanted: str, sources: Sequence[Source]) -> Iterator[str]:
        kind = type(record)
        registry, (named, dot, rest) = self._workspace.project.registry, wanted.partition(".")
        component, wanted = registry.name_of(kind), (named and registry.spelling(named)) + dot + rest
        spellings = dict.fromkeys([component, registry.full_name(kind)])
        wanted = wanted.replace("Transform.look_at", "Transform.rotation")
        cut = next((n for n, (doc, at) in enumerate(sources) if table_at(doc.data, at).get(component) is False), None)
        if not fields_of(kind) and wanted in ("", component):
            yield f"{prefix}{component}"
            yield from _origins([(document, (*at, each)) for document, at in sources[:cut] for each in spellings])
        for name, field in fields_of(kind).items():
            if wanted in ("", component, f"{component}.{name}"):
                keys = [name, "look_at"] if field.label == "Transform.rotation" else [name]
                places = [(document, (*at, each)) for document, at in sources[:cut] for each in spellings]
                given = [(document, (*at, key)) for document, at in places for key in keys]
                yield f"{prefix}{component}.{name} = {_shown(_plain(record, field))}"
                unset = "no scene sets it" if "/" in prefix and component == "Transform" else "the field's default"
                yield from _origins(given) if _holding(given) else [f"  {unset}"]

    # Passes and systems

    def _pass(self, name: str) -> Iterator[str]:
        manifest = self._manifests.get("pipeline")
        if manifest is None or name not in manifest.data.get("passes", {}):
            return
        plan, keys = frame_graph(self._workspace, self._table, self._size).data, ("passes", name)
        if name in plan["culled"]:
            yield f"pass {name} is culled: {plan['culled'][name]}"
        else:
            yield f"pass {name} runs {_among(name, plan['passes'])}"
        yield from self._declared(manifest, keys)
        if not any(key in table_at(manifest.data, keys) for key in ("after", "before")):
            yield "  it has no `after` or `before`, so it keeps its place in the manifest"
        yield from self._keys(manifest, keys, ["after", "before", "when"])
        steps = [step for step in plan["steps"] if step["name"] == name]
        readers = [step["name"] for step in plan["steps"] if name in step["needs"]]
        lists = {word: [item for step in steps for item in step[word]] for word in ("reads", "writes", "needs")}
        yield from (
            f"  {word} {', '.join(dict.fromkeys(each))}"
            for word, each in (lists | {"needed by": readers}).items()
            if each
        )

    def _system(self, name: str) -> Iterator[str]:
        if "schedule" not in self._manifests or name not in self._manifests["schedule"].data.get("systems", {}):
            return
        for stage in self._owners.whole_schedule().stages:
            systems = {system.name: system for wave in stage.waves for system in wave}
            if name not in systems:
                continue
            manifest, system, keys = self._manifests["schedule"], systems[name], ("systems", name)
            runs = "once" if stage.runs == "once" else f"every {stage.runs}"
            yield f"system {name} runs {runs} in stage {stage.name}, {_among(name, list(systems))}"
            yield from self._declared(manifest, keys)
            yield from self._keys(manifest, keys, ["stage", "when", "subsystem", "query", "access"])
            if not system.when(self._workspace.variables) or system.subsystem in self._workspace.project.disabled:
                yield "  it does not run at the start, because of that"
            for need in system.needs:
                yield f"  waits for {need}: {_why(manifest, self._workspace.project.registry, systems[need], system)}"
            for later in (each for each in systems.values() if name in each.needs):
                yield f"  holds up {later.name}: {_why(manifest, self._workspace.project.registry, system, later)}"

    def _declared(self, manifest: Manifest, keys: Keys) -> Iterator[str]:
        owner = self._owners.of_entry(manifest, keys)
        by = f", by {self._owners.in_words(owner)}" * bool(self._owners.in_a_table(owner))
        for number, (layer, _) in enumerate(_holding((layer, keys) for layer in manifest.layers)):
            where = layer.locate(keys, at_key=True)
            yield f"  changed at {where}" if number else f"  declared at {where}{by}"

    def _keys(self, manifest: Manifest, keys: Keys, names: Iterable[str]) -> Iterator[str]:
        table = table_at(manifest.data, keys)
        for name in (name for name in names if name in table):
            yield f"  {name} = {_shown(table[name])}, at {manifest.locate((*keys, name), at_key=True)}"
            for setting in re.findall(r"settings\.[\w.]+", str(table[name])) if name == "when" else ():
                yield from (f"    {line}" for line in self._values(setting))


def _unset(key: str, kinds: Kinds) -> list[str]:
    """For a key that the project could give, and does not."""
    schema: Any = next(kind.schema for kind in kinds if kind.name == "project")
    for part in key.removeprefix("project.").split("."):
        if not isinstance(schema.get("properties", {}).get(part), dict):
            return []
        schema = schema["properties"][part]
    return [
        f"{key} is set nowhere, so it has its default",
        *(f"  {line}" for line in schema.get("description", "").splitlines()),
    ]


def _kinds(entity: Entity) -> list[Any]:
    return [kind for kind in entity.world.place_of(entity.id)[0].stores if not is_derived(kind)]


def _labels(kind: type[Record]) -> list[str]:
    return [kind.__name__, *(f"{kind.__name__}.{name}" for name in fields_of(kind))]


def _plain(record: Record, field: fields.Field) -> Any:
    if isinstance(field, fields.Entity):
        return getattr(getattr(record, field.name), "name", "")
    if fields.refers(field):
        return (getattr(record, field.name) != 0).tolist()
    return field.dump(given_values(record)[field.name][None])[0]


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _holding(sources: Iterable[Source]) -> list[Source]:
    return [(document, keys) for document, keys in sources if document.depth_of(keys) == len(keys)]


def _origins(sources: Iterable[Source]) -> Iterator[str]:
    for number, (document, keys) in enumerate(_holding(sources)):
        given = f"{keys[-1]} = {_shown(document.value_at(keys))}"
        yield f"  {'overrides' if number else 'set at'} {document.locate(keys, at_key=True)}: {given}"


def _among(name: str, order: Sequence[str]) -> str:
    place = order.index(name)
    sides = [f"after {each}" for each in order[:place][-1:]] + [f"before {each}" for each in order[place + 1 :][:1]]
    return ", ".join([f"as number {place + 1} of {len(order)}", *sides])


def _why(manifest: Manifest, registry: Registry, first: SystemPlan, second: SystemPlan) -> str:
    for name, side, other in [(second.name, "after", first.name), (first.name, "before", second.name)]:
        if other in as_list(manifest.data["systems"][name].get(side, [])):
            return f"`{side}` at {manifest.locate(('systems', name, side), at_key=True)}"
    shared = conflict(first, second, registry)
    return f"both use {', '.join(shared)}, and one writes it" if shared else "through the order of other systems"
