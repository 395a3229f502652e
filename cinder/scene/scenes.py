"""Loads, adds, unloads, switches and saves scenes while a game runs."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import SupportsIndex, TypeVar

import numpy as np

from cinder.assets.server import reference_to
from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.core.log import Level, Log
from cinder.ecs.commands import Commands
from cinder.ecs.component import Resource
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.names import split_repeat
from cinder.ecs.transform import Transform
from cinder.ecs.values import Entities, PathLike, as_ids
from cinder.ecs.world import Insert, World
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import PROJECT_PREFIX
from cinder.scene.components import AddedScene
from cinder.scene.entries import splits
from cinder.scene.library import Library, Reading
from cinder.scene.models import Models
from cinder.scene.save import save_world
from cinder.scene.spawn import Instancer, spawn_scene
from cinder.scene.table import SpawnTable

T = TypeVar("T")


class Scenes:
    """Paths are relative to the project. A file is read and checked at once, so a fault raises `ManifestError` and
    changes nothing. The world changes at once too or, in a system that must use `ctx.commands`, when its stage ends.
    """

    def __init__(self, library: Library, world: World, commands: Commands, models: Models | None, log: Log) -> None:
        self._library = library
        self._content = library.scope.content
        self._world = world
        self._commands = commands
        self._models = models
        self._log = log
        self._prefabs: dict[str, Instancer] = {}
        self._departures = 0
        self._settle: Callable[[], None] = world._flush  # puts into the world whatever state is kept outside it
        world._prefabs = self._prefab

    def load(self, path: PathLike) -> None:
        """Replaces every entity and every resource with those of a scene or a save."""
        self._load(self._scene(path))

    def _load(self, table: SpawnTable) -> None:
        def load() -> None:
            for kind in self._world._registry:
                if issubclass(kind, Resource):
                    self._world._set_resource(kind, {})
            self._replace(table, np.zeros(0, np.int64))

        self._when_allowed(load)

    def switch(self, path: PathLike, *, keep: Entities = ()) -> None:
        """Like `load`, but resources carry over, and so do the entities in `keep` with their descendants.

        A kept entity takes the place of the scene's entity of the same name.
        """
        table, kept = self._scene(path), as_ids(keep)
        self._world._directory.indices(kept)
        self._when_allowed(lambda: self._replace(table, kept))

    def add(self, path: PathLike, *, name: str | None = None, parent: SupportsIndex | None = None) -> Entity:
        """Spawns a scene under a new entity, and returns that. The scene's `door` is its `find("door")`."""
        table, world = self._scene(path), self._world
        source = reference_to(self._file(path), self._content.root)
        spawner = world if self._is_allowed() else self._commands
        holder = spawner.spawn(Transform(), AddedScene(source=source), name=name, parent=parent)
        self._when_allowed(lambda: self._fill(holder, table))
        return holder

    def unload(self, scene: Entity) -> None:
        """Despawns an added scene: what `add` returned, with its descendants."""
        self._when_allowed(lambda: self._world.despawn([scene] if scene.alive else []))

    def reload(self, scene: Entity) -> None:
        """Reads an added scene's file and all prefabs again, and replaces the entities that came from the file."""
        table = self._scene(scene[AddedScene].source)
        self._prefabs.clear()
        self._when_allowed(lambda: self._fill(scene, table))

    def save(self, path: PathLike) -> None:
        """Writes the world as a scene: TOML, YAML or binary, by the name's ending."""
        target = self._content.root / os.fspath(path).removeprefix(PROJECT_PREFIX)
        self._when_allowed(lambda: save_world(target, self._world, self._library.scope, self._models))

    def _is_allowed(self) -> bool:
        return self._world._system is None or self._world._system[1].exclusive

    def _when_allowed(self, action: Callable[[], None]) -> None:
        def settled() -> None:
            self._settle()
            action()

        if self._is_allowed():
            settled()
        else:
            self._commands._call(settled)

    def _fill(self, holder: Entity, table: SpawnTable) -> None:
        if holder.alive:
            self._world.despawn(self._world._directory.ids[self._world._names.parts(holder.id)])
            spawn_scene(table, self._world, self._models, holder.id)

    def _replace(self, table: SpawnTable, keep: Array) -> None:
        world, directory = self._world, self._world._directory
        world._replacements += 1
        kept = world._hierarchy.with_descendants(keep[directory.alive(keep)] & INDEX)
        tops = kept[~np.isin(world._hierarchy.parents[kept], kept)]
        world._link(tops, np.zeros_like(tops))
        everyone = world._ids_with(())
        world.despawn(everyone[~np.isin(everyone & INDEX, kept)])
        if self._models is not None:
            self._models.sync()
        names = {name: id for id in world._ids_with(()).tolist() if (name := world._names.of(id))}
        stems = {(split_repeat(part) or [part])[0] for name in names for part in [name, *(p for _, p in splits(name))]}
        alike = np.flatnonzero(np.array([stem in stems for stem in table.stems])[table.rows["stem"]]).tolist()
        same = {number: names[name] for number in alike if (name := table.name_of(number)) in names}
        spawn_scene(table, world, self._models, kept=same)

    def _file(self, path: PathLike) -> Path:
        if not isinstance(path, str | os.PathLike):
            raise EcsError(f"expected the path of a scene, not {path!r}")
        return self._content.assets.path_of(os.fspath(path))

    def _scene(self, path: PathLike) -> SpawnTable:
        return self._read(lambda reading: reading.scene(self._file(path)))

    def _prefab(self, path: PathLike) -> Insert:
        if self._departures != self._content.assets.departures:  # a model has changed, and its nodes may have
            self._departures = self._content.assets.departures
            self._prefabs.clear()
        if (key := str(path)) not in self._prefabs:
            prefab = self._read(lambda reading: reading.prefab(self._file(path)))
            assert prefab is not None
            self._prefabs[key] = Instancer(prefab, self._world, self._models)
        return self._prefabs[key]

    def _read(self, compile: Callable[[Reading], T]) -> T:
        loader = Loader(report := Report())
        compiled = compile(self._library.reading(loader))
        report.raise_errors()
        for warning in report:
            self._log.write(Level.WARNING, str(warning), labelled=False)
        return compiled
