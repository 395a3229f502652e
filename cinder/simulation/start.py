"""Spawns the first scene and runs `startup`. A save already holds what setting up does to the world.

So a game that starts from a save sets up on the scene that it first began with, and then loads the save with the same
ids, which keeps the entities that `Game.start` holds. Without that scene it sets up on the save, and loads it again.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cinder.assets.watching import Stamps
from cinder.scene.beginning import Beginning, beginning_of
from cinder.scene.library import Library
from cinder.scene.scenes import Scenes
from cinder.scene.table import SpawnTable
from cinder.simulation.continuation import Continuation
from cinder.simulation.loop import Loop


class Start:
    def __init__(
        self, *, scenes: Scenes, continuation: Continuation, loop: Loop, library: Library, game_sets_up: bool
    ) -> None:
        self._scenes, self._continuation, self._loop, self._library = scenes, continuation, loop, library
        self._sets_up = game_sets_up or loop.has_startup
        self._load_save: Callable[[], None] | None = None
        self._loads = 0

    def spawn(self, table: SpawnTable, path: Path | None, files: Stamps) -> None:
        """Before the subsystems start."""
        first = None
        self._continuation.beginning = beginning_of(table, path, self._library.scope.content.folders)
        if table.run and self._sets_up:
            self._load_save = partial(self._scenes.place, table, path, files, same_ids=True)
            if table.run.slots and (began := table.run.data.get("beginning")):
                first = Beginning(**began).compile(self._library)
                self._continuation.take_seed(table.run)
        if first is None:
            self._scenes.place(table, path, files)
        else:
            self._scenes.place(first, None, {})
        self._loads = self._continuation.loads

    def run_startup(self) -> None:
        self._continuation.resume_subsystems()
        if self._continuation.loads > self._loads:  # by `Game.start`, which may have gone on to change that world
            self._load_save = None
            if self._continuation.from_save and self._loop.has_startup:
                self._load_save = partial(self._scenes.place, self._scenes.copy_world(), None, {}, same_ids=True)
        self._loads = self._continuation.loads
        self._loop.run_startup(undo=self._undo if self._load_save else None)

    def _undo(self) -> None:
        if self._load_save and self._continuation.loads == self._loads:
            self._continuation.forget_state()
            self._load_save()
