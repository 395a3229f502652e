"""Loads, adds, unloads, switches and saves scenes while a game runs."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time_ns
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeVar

import numpy as np

from cinder.assets.watching import Stamps, stamped
from cinder.core.arrays import Array
from cinder.core.errors import EcsError, FileError
from cinder.core.log import Level, Log
from cinder.core.outputs import check_output
from cinder.ecs.commands import Action
from cinder.ecs.component import Resource
from cinder.ecs.context import SystemContext
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.names import split_repeat
from cinder.ecs.transform import Transform
from cinder.ecs.values import Entities, PathLike, as_ids
from cinder.ecs.world import Insert
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.loader import BINARY, Loader
from cinder.scene.components import AddedScene
from cinder.scene.entries import splits
from cinder.scene.library import Library, Reading
from cinder.scene.models import Models
from cinder.scene.placed import PlacedPrefab, PlacedScene
from cinder.scene.restoring import restore_save
from cinder.scene.save import save_world
from cinder.scene.save_files import SAVE
from cinder.scene.saved_run import SavedRun
from cinder.scene.scene_files import SceneFiles
from cinder.scene.spawn import spawn_scene
from cinder.scene.table import SpawnTable

T = TypeVar("T")


@dataclass(frozen=True)
class SaveFailed:
    """Sent when a system's save could not be written or deleted. The earlier save is whole, and the game goes on."""

    name: str
    """The name or the path that the system gave."""
    message: str
    """What went wrong."""


class Run(Protocol):
    """The running game, which a save holds too."""

    settle: Callable[[], None]
    """Puts into the world whatever state is kept outside it."""

    def table(self, name_of: Callable[[int], str]) -> dict[str, Any]: ...

    def resume(self, run: SavedRun | None, ids: Array) -> None: ...


class ScenesSnapshot(NamedTuple):
    current: PlacedScene | None
    added: dict[int, PlacedScene]
    prefabs: dict[str, PlacedPrefab]


class Scenes:
    """Changes the scene. It is `ctx.scenes` and `app.scenes`, and its paths are relative to the project.

    A file is read and checked during the call, so a fault raises `ManifestError` and changes nothing. The world changes
    at once or, in a system without `mut World`, when the stage ends.
    """

    def __init__(
        self, *, library: Library, ctx: SystemContext, run: Run, models: Models | None, log: Log, files: SceneFiles
    ) -> None:
        world = ctx.world
        self._run = run
        self._files = files
        self._events = ctx.events
        self.library = library
        self.content = library.scope.content
        self._world = world
        self._commands = ctx.commands
        self._models = models
        self._log = log
        self.current_scene: PlacedScene | None = None  # None for a save
        self._added: dict[int, PlacedScene] = {}  # by holder
        self._prefabs: dict[str, PlacedPrefab] = {}
        self._outdated: set[str] = set()  # prefabs that are read again before they are next spawned
        self._departures = 0
        world.prefab_source = self._prefab
        world.spawn_parts = models.complete if models else None

    def load(self, path: PathLike) -> None:
        """Replaces every entity and every resource with those of a scene or a save."""
        if isinstance(path, str | os.PathLike) and Path(path).is_absolute():  # a player may have chosen it
            self.content.reach.receive(Path(path))
        table, files = self._scene(path)
        self.load_table(table, self._file(path), files)

    def load_table(self, table: SpawnTable, path: Path | None = None, files: Stamps | None = None) -> None:
        """Without `files`, those of the current scene are watched on if `path` is its path."""

        def load() -> None:
            same = self.current_scene.files if self.current_scene and self.current_scene.path == path else {}
            self.place(table, path, files or same or ({path: ()} if path else {}))

        if not self._is_allowed():
            self._events.expect_load(from_anyone=not table.is_save)
        self._when_allowed(load, Action.RESTORE if table.is_save else Action.REPLACE)

    def switch(self, path: PathLike, *, keep: Entities = ()) -> None:
        """Like `load`, but resources carry over, and so do the entities in `keep` with their descendants.

        A kept entity takes the place of the scene's entity of the same name.
        """
        (table, files), file, kept = self._scene(path), self._file(path), as_ids(keep)
        self._world.directory.indices(kept)
        self._when_allowed(lambda: self._replace(table, kept, file, files), Action.REPLACE)

    def add(self, path: PathLike, *, name: str | None = None, parent: SupportsIndex | None = None) -> Entity:
        """Spawns a scene under a new entity, and returns that. The scene's `door` is its `find("door")`."""
        (table, files), file, world = self._scene(path), self._file(path), self._world
        source = self.content.folders.reference_to(file)
        spawner = world if self._is_allowed() else self._commands
        holder = spawner.spawn(Transform(), AddedScene(source=source), name=name, parent=parent)
        self._when_allowed(lambda: self._fill(holder, table, file, files))
        return holder

    def unload(self, scene: Entity) -> None:
        """Despawns an added scene: what `add` returned, with its descendants."""
        self._when_allowed(lambda: self._world.despawn([scene] if scene.alive else []))

    def reload(self, scene: Entity) -> None:
        """Reads an added scene's file and all prefabs again, and replaces the entities that came from the file."""
        (table, files), file = self._scene(scene[AddedScene].source), self._file(scene[AddedScene].source)
        self._outdated.update(self._prefabs)
        self._when_allowed(lambda: self._fill(scene, table, file, files))

    def save(self, path: PathLike) -> None:
        """Writes the world as a scene: TOML, YAML or binary, by the name's ending."""
        if self.content.folders.is_in_plugin(os.fspath(path)):
            raise FileError(f"cannot write `{path}`: a plug-in's files are only read")
        target = self._files.to_write(path)
        self._files.note_written(path)

        def save() -> None:
            check_output(target, SAVE)
            self.save_to(target)

        self.change_file(os.fspath(path), save)

    def change_file(self, name: str, change: Callable[[], None]) -> None:
        """Where nothing could catch a failure, it is logged and sent as an event."""

        def later() -> None:
            try:
                self._run.settle()
                change()
            except FileError as error:
                self._log.error(str(error))
                self._events.send(SaveFailed(name, str(error)))

        if self._is_allowed():
            self._run.settle()
            change()
        if not self._is_allowed() or self._commands.queue:  # a save must have the changes that others are waiting for
            self._commands.call(Action.FILE, later)

    def save_to(self, target: Path) -> None:
        """A scene that the world is saved over is followed no longer, or each save would turn the game back."""
        save_world(target, self._world, self.library.scope, self._models, self._run.table)
        for scene in self.placed():
            if isinstance(scene, PlacedScene) and scene.path.resolve() == target.resolve():
                scene.files = {}

    def place(self, table: SpawnTable, path: Path | None, files: Stamps, *, same_ids: bool = False) -> None:
        """Makes a scene or a save the whole world. With `same_ids`, a save's ids take the place of this world's."""
        world = self._world
        for kind in world.registry:
            if issubclass(kind, Resource):
                world.set_resource(kind, {})
        self._clear(np.zeros(0, np.int64))
        if table.is_save:
            ids, by_index = restore_save(table, world, self._models, same_ids=same_ids)
        else:
            ids = by_index = spawn_scene(table, world, self._models)
        self.current_scene = self._remembered(path, files, table, ids, 0)
        self._run.resume(table.run, by_index)

    def copy_world(self) -> SpawnTable:
        self._run.settle()
        with TemporaryDirectory(prefix="cinder-") as folder:
            self.save_to(path := Path(folder, f"world{BINARY}"))
            return self.library.reading(Loader(Report())).scene(path)

    def patch(self, table: SpawnTable) -> None:
        """Makes the changes between the current scene's table and this one."""
        assert self.current_scene is not None, "a save cannot be patched"
        self._run.settle()
        self.current_scene.patch(table)

    def take_snapshot(self) -> ScenesSnapshot:
        return self._copy_of(ScenesSnapshot(self.current_scene, self._added, self._prefabs))

    def restore_snapshot(self, saved: ScenesSnapshot) -> None:
        """A prefab that has been read again since stays so, for the instances that are spawned from now on."""
        self.current_scene, self._added, prefabs = self._copy_of(saved)
        for key, prefab in self._prefabs.items():
            prefab.take_instances(prefabs.get(key))
        self._prefabs = prefabs | self._prefabs

    def _copy_of(self, saved: ScenesSnapshot) -> ScenesSnapshot:
        world, models = self._world, self._models
        return ScenesSnapshot(
            current=saved.current and saved.current.copy(world, models),
            added={holder: scene.copy(world, models) for holder, scene in saved.added.items()},
            prefabs={key: prefab.copy(world, models) for key, prefab in saved.prefabs.items()},
        )

    def placed(self) -> list[PlacedScene | PlacedPrefab]:
        self._added = {holder: each for holder, each in self._added.items() if Entity(self._world, holder).alive}
        return [*filter(None, [self.current_scene]), *self._added.values(), *self._prefabs.values()]

    def _remembered(
        self, path: Path | None, files: Stamps, table: SpawnTable, ids: Array, holder: int
    ) -> PlacedScene | None:
        if path is None or path.suffix.lower() == BINARY:
            return None
        return PlacedScene(path, files, table, ids, holder, self._world, self._models)

    def _is_allowed(self) -> bool:
        return self._world.running_system is None or self._world.running_system[1].exclusive

    def _when_allowed(self, change: Callable[[], None], action: Action = Action.CHANGE) -> None:
        def settled() -> None:
            self._run.settle()
            change()

        if not self._is_allowed():
            self._commands.call(action, settled)
            return
        saves_wait = action is Action.REPLACE and self._commands.has(Action.FILE)
        if saves_wait or (action is Action.RESTORE and self._commands.queue):
            self._commands.apply()  # they, and the saves among them, are for the old world
        settled()

    def _fill(self, holder: Entity, table: SpawnTable, path: Path, files: Stamps) -> None:
        if holder.alive:
            self._world.despawn(self._world.directory.ids[self._world.names.parts(holder.id)])
            ids = spawn_scene(table, self._world, self._models, holder.id)
            self.placed()  # lets go of those that have been unloaded
            if scene := self._remembered(path, files, table, ids, holder.id):
                self._added[holder.id] = scene

    def _clear(self, keep: Array) -> None:
        """Despawns all but these and their descendants."""
        world, directory = self._world, self._world.directory
        world.replacements += 1
        if not len(world):
            return
        kept = world.hierarchy.with_descendants(keep[directory.alive(keep)] & INDEX)
        tops = kept[~np.isin(world.hierarchy.parents[kept], kept)]
        world.link(tops, np.zeros_like(tops))
        everyone = world.ids_with(())
        world.despawn(everyone[~np.isin(everyone & INDEX, kept)])
        if self._models is not None:
            self._models.sync()

    def _replace(self, table: SpawnTable, keep: Array, path: Path | None, files: Stamps) -> None:
        world = self._world
        self._clear(keep)
        names = {name: id for id in world.ids_with(()).tolist() if (name := world.names.of(id))}
        stems = {(split_repeat(part) or [part])[0] for name in names for part in [name, *(p for _, p in splits(name))]}
        alike = np.flatnonzero(np.array([stem in stems for stem in table.stems])[table.rows["stem"]]).tolist()
        same = {number: names[name] for number in alike if (name := table.name_of(number)) in names}
        self.current_scene = self._remembered(path, files, table, spawn_scene(table, world, self._models, kept=same), 0)

    def _file(self, path: PathLike) -> Path:
        if not isinstance(path, str | os.PathLike):
            raise EcsError(f"expected the path of a scene, not {path!r}")
        return self._files.written(path) or self.content.assets.path_of(os.fspath(path))

    def _scene(self, path: PathLike) -> tuple[SpawnTable, Stamps]:
        table, files = self.read_with(lambda reading: reading.scene(self._file(path)))
        if table.is_save:
            self._files.note_read(path, self._file(path))
        return table, files

    def _prefab(self, path: PathLike) -> Insert:
        if self._departures != self.content.assets.departures:  # a model has changed, and its nodes may have
            self._departures = self.content.assets.departures
            self._outdated.update(self._prefabs)
        if (key := str(path)) not in self._prefabs:
            prefab, files = self.read_with(lambda reading: reading.prefab(self._file(path)))
            assert prefab is not None
            self._prefabs[key] = PlacedPrefab(self._file(path), files, prefab, self._world, self._models)
        elif key in self._outdated:
            self._outdated.remove(key)
            with suppress(ManifestError):  # the last good version stays
                prefab, _ = self.read_with(self._prefabs[key].compile)
                assert prefab is not None
                self._prefabs[key].spawn_from(prefab)
        return self._prefabs[key]

    def read_with(self, compile: Callable[[Reading], T]) -> tuple[T, Stamps]:
        loader, began = Loader(report := Report()), time_ns()
        compiled = compile(self.library.reading(loader))
        report.raise_errors()
        for warning in report:
            self._log.write(Level.WARNING, str(warning), labelled=False)
        return compiled, stamped(loader.documents, began)
