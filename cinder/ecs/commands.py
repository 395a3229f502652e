"""Structural changes asked for inside systems, applied in the order asked when the stage ends."""

from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs.component import Component
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.values import Entities, PathLike, Values, as_ids, joined, parents_of, values_of

if TYPE_CHECKING:
    from cinder.ecs.world import World


class _Command(NamedTuple):
    system: str
    verb: str
    shape: Any  # neighbours with the same verb and shape are applied as one
    ids: Array
    values: Any = None
    parents: Array | None = None
    name: str | None = None


class Commands:
    """The methods are the world's. A command on an entity that is gone by then is skipped; a child of one goes too."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._queue: list[_Command] = []

    def spawn(
        self,
        *components: Component,
        name: str | None = None,
        parent: SupportsIndex | None = None,
        prefab: PathLike | None = None,
    ) -> Entity:
        """The entity can be named in further commands at once, and read once they have been applied."""
        values, parents = values_of(components, 1), parents_of(parent, 1)
        shape, id = self._shape(values, prefab), self._world._reserve_one()
        self._push("spawn", shape, np.array([id]), values, parents, name)
        return Entity(self._world, id)

    def spawn_many(
        self, count: int, *components: Component, parent: Entities | None = None, prefab: PathLike | None = None
    ) -> Array:
        values, parents = values_of(components, count), parents_of(parent, count)
        shape, ids = self._shape(values, prefab), self._world._reserve(count)
        self._push("spawn", shape, ids.copy(), values, parents)
        return ids

    def add(self, entities: Entities, *components: Component) -> None:
        ids = as_ids(entities)
        values = values_of(components, len(ids))
        self._push("add", frozenset(values), ids, values)

    def remove(self, entities: Entities, *kinds: type[Component]) -> None:
        self._push("remove", kinds, as_ids(entities))

    def despawn(self, entities: Entities) -> None:
        self._push("despawn", None, as_ids(entities))

    def set_parent(self, entities: Entities, parent: Entities | None) -> None:
        ids = as_ids(entities)
        self._push("set_parent", None, ids, None, parents_of(parent, len(ids)))

    def _call(self, action: Callable[[], None]) -> None:
        self._push("scenes", action, np.zeros(0, np.int64))

    def _shape(self, values: Values, prefab: PathLike | None) -> tuple[Any, ...]:
        # Joining fills in defaults, which must not take the place of a prefab's values.
        kinds = values if prefab is None else ((kind, frozenset(given)) for kind, given in values.items())
        return self._world._inserter(prefab), frozenset(kinds)

    def _push(
        self,
        verb: str,
        shape: Any,
        ids: Array,
        values: Any = None,
        parents: Array | None = None,
        name: str | None = None,
    ) -> None:
        system = self._world._system
        self._queue.append(_Command(system[0] if system else "", verb, shape, ids, values, parents, name))

    def _apply(self) -> None:
        queue, self._queue = self._queue, []
        for (system, verb, shape), run in groupby(queue, key=lambda command: command[:3]):
            try:
                self._apply_run(verb, shape, list(run))
            except EcsError as error:
                raise EcsError(f"a `{verb}` command from system `{system}` failed: {error}") from error

    def _apply_run(self, verb: str, shape: Any, run: list[_Command]) -> None:
        world = self._world
        ids = np.concatenate([command.ids for command in run])
        if verb == "scenes":
            shape()
            return
        if verb == "spawn":
            shape[0](ids, joined([(len(command.ids), command.values) for command in run]))
            for command in run:
                if command.name is not None:
                    world._check_name(command.name)
                    world._names.name_each(command.ids, [command.name])
            run = [command for command in run if command.parents is not None]
        alive = world._directory.alive(ids)
        if verb == "add":
            values = joined([(len(command.ids), command.values) for command in run])
            living = {
                kind: {name: v if v.shape == kind._fields[name].shape else v[alive] for name, v in given.items()}
                for kind, given in values.items()
            }
            world._add(ids[alive], living)
        elif verb == "remove":
            world.remove(ids[alive], *shape)
        elif verb == "despawn":
            world.despawn(ids[alive])
        elif run:
            self._reparent(run)

    def _reparent(self, run: list[_Command]) -> None:
        world = self._world
        ids = np.concatenate([command.ids for command in run])
        parents = np.concatenate([np.zeros_like(c.ids) if c.parents is None else c.parents for c in run])
        alive, orphaned = world._directory.alive(ids), (parents != 0) & ~world._directory.alive(parents)
        world._reparent(ids[alive & ~orphaned] & INDEX, parents[alive & ~orphaned] & INDEX)
        world.despawn(ids[alive & orphaned])
