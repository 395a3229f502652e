"""Copies that stand at the same place in one world, so that a step is a few operations on columns."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import numpy as np

from cinder import App, Physics, World
from cinder.extend import INDEX, Array, CopyPictures, DrawnApart, GameExpression, Models, fields_of, refers, spawn_scene
from cinder.plugins.environments.cameras import Cameras
from cinder.plugins.environments.errors import EnvError
from cinder.plugins.environments.sharing import bears_on_drawing, changing_fields, has_still_scenery
from cinder.plugins.environments.source import Source
from cinder.plugins.environments.stage import Stage
from cinder.plugins.physics.copies import Copies

_TIMES = frozenset({"tick", "time", "state_time"})


class SharedWorld(Stage):
    def __init__(self, source: Source, app: App, copies: int) -> None:
        super().__init__(source, copies)
        world, changing = app.world, changing_fields(app, self.plan)
        named = {name: world.names.find(name) or 0 for name in self.plan.entities}
        self._ids = _spawn_copies(app, source, copies)
        """(copies, entities), with the same entity of the scene in each column."""
        self._named = {name: self._copies_of(id) for name, id in named.items()}
        self._use(app, self._named.__getitem__)
        self._start = [_Columns(world, kind, names, self._ids) for kind, names in changing.items()]
        self._physics = app.get(Physics)
        self._physics.keep_apart(Copies(self._ids, has_still_scenery=has_still_scenery(app, self.plan)))
        self._changing, self._closing = changing, ExitStack()

    def _copies_of(self, id: int) -> Array:
        return self._ids[:, self._ids[0] == id][:, 0].copy() if id else np.zeros(self.copies, np.int64)

    def reset(self, rows: Array, seeds: Array) -> None:
        for columns in self._start:
            columns.put_back(rows)
        self._vary(rows, seeds)
        self._physics.restart_copies(self._ids[rows].ravel())

    def _variables(self, expression: GameExpression) -> dict[str, Any]:
        variables = super()._variables(expression)
        if not _TIMES.isdisjoint(expression.expression.names):
            ticks = self.steps[:, None] * self.plan.ticks_per_step
            variables |= dict.fromkeys(_TIMES, ticks / self.app.simulation.project.tick_rate) | {"tick": ticks}
        return variables

    # Pictures

    def _pictures(self) -> dict[str, Array]:
        times = self.steps * self.plan.ticks_per_step / self.app.simulation.project.tick_rate
        if self.copies > 1:
            try:
                pictures, self.why_drawn_apart = self._viewer.observe_copies(self._together, times), ""
                return pictures
            except DrawnApart as reason:
                self.why_drawn_apart = str(reason)
                self.app.log.once(f"the copies' pictures are drawn one by one, which is slower, since {reason}")
        each = [self._showing(row).observe(time) for row, time in enumerate(times.tolist())]
        return {name: np.stack([own[name] for own in each]) for name in each[0]}

    @cached_property
    def _viewer(self) -> Cameras:
        """Those of a world that holds the scene once."""
        if self.copies == 1:
            return self.cameras
        return Cameras(self._closing.enter_context(self.source.start()), self.plan.pictures)

    @cached_property
    def _together(self) -> CopyPictures:
        drawn = {kind: names for kind, names in self._changing.items() if bears_on_drawing(kind)}
        pictures = CopyPictures(
            self.app.world,
            self._ids,
            drawn,
            rendering=self._viewer.rendering(),
            show_first=lambda: self._showing(0).observe(0.0),
        )
        self._closing.callback(pictures.close)
        return pictures

    def render(self) -> list[Array]:
        return [self._showing(row).render() for row in range(self.copies)]

    def _showing(self, row: int) -> Cameras:
        for columns in self._start if self.copies > 1 else ():
            columns.show(row, self._viewer.app.world)
        self._viewer.forget()
        return self._viewer

    def close(self) -> None:
        self._closing.close()
        super().close()


class _Columns:
    """The fields of one component that an episode can change."""

    def __init__(self, world: World, kind: Any, names: list[str], ids: Array) -> None:
        self._world, self._kind, self._ids = world, kind, ids[:, world.having(kind, ids[0])]
        self._plain = [name for name in names if not refers(fields_of(kind)[name])]
        columns = world.read_columns(kind, self._ids.ravel(), names).items()
        self._first = {name: column.reshape(*self._ids.shape, *column.shape[1:]) for name, column in columns}

    def put_back(self, rows: Array) -> None:
        first = {name: column[rows].reshape(-1, *column.shape[2:]) for name, column in self._first.items()}
        self._world.write_columns(self._kind, self._ids[rows].ravel(), first)

    def show(self, row: int, other: World) -> None:
        """In a world of the same scene, whose entities have the ids of the first copy."""
        values: Mapping[str, Array] = self._world.read_columns(self._kind, self._ids[row], self._plain)
        kind: Any = other.registry.get(self._world.registry.name_of(self._kind))
        other.write_columns(kind, self._ids[0], values)


def _spawn_copies(app: App, source: Source, copies: int) -> Array:
    """The names stay with the first copy."""
    world, simulation = app.world, app.simulation
    simulation.settle()
    table, names = source.compiled.table, world.names.take_snapshot()
    known, rows = np.zeros(0, np.int64), []
    for copy in range(copies):
        if copy:
            spawn_scene(table, world, simulation.subsystems.find(Models))
        own = np.setdiff1d(world.ids_with(()), known, assume_unique=True)
        rows.append(own[np.argsort(own & INDEX)])
        known = np.concatenate([known, own])
    world.names.restore_snapshot(names)
    archetypes = [world.directory.archetype[own & INDEX] for own in rows]
    if any(not np.array_equal(own, archetypes[0]) for own in archetypes):
        raise EnvError(f"the copies of {source.plan.scene.name} do not have the same entities")
    return np.stack(rows)
