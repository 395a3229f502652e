"""Structural changes asked for inside systems, applied in the order asked when the stage ends."""

from collections.abc import Callable, Iterable
from enum import Enum
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import CinderError, EcsError
from cinder.ecs.component import Component
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.values import Entities, PathLike, Values, as_ids, joined, parents_of, values_of

if TYPE_CHECKING:
    from cinder.ecs.world import World


class CommandError(EcsError):
    """A command failed and changed nothing. The others were applied."""


class Action(Enum):
    """A command that is a function."""

    CHANGE = "scenes"
    FILE = "save"
    """Waits for the stage's other changes, so that a save has all of them or, with the columns, it would have half."""
    REPLACE = "switch"
    """Ends the world that the saves before it are to hold."""
    RESTORE = "load"
    """The same for loading a save. What other systems ask for after it was meant for the old world, and is dropped."""


class _Command(NamedTuple):
    system: str
    verb: str | Action
    shape: Any  # neighbours with the same verb and shape are applied as one
    ids: Array
    values: Any = None
    parents: Array | None = None
    name: str | None = None


class Commands:
    """Queues changes to the world's structure, which are made in order when the stage ends.

    A command on an entity that is gone by then is skipped, and a new child of such an entity goes too. A command that
    fails changes nothing. The others are applied, and then the first failure is raised.
    """

    def __init__(self, world: "World") -> None:
        self._world = world
        self.queue: list[_Command] = []
        self._failures: list[tuple[_Command, CinderError]] = []

    def spawn(
        self,
        *components: Component,
        name: str | None = None,
        parent: SupportsIndex | None = None,
        prefab: PathLike | None = None,
    ) -> Entity:
        """Queues `World.spawn`. Further commands can use the entity at once; read it once they have been applied."""
        values, parents = values_of(components, 1), parents_of(parent, 1)
        shape, id = self._shape(values, prefab), self._world._reserve_one()
        self._push("spawn", shape, np.array([id]), values, parents, name)
        return Entity(self._world, id)

    def spawn_many(
        self, count: int, *components: Component, parent: Entities | None = None, prefab: PathLike | None = None
    ) -> Array:
        """Queues `World.spawn_many`, and returns the ids that the entities will have."""
        values, parents = values_of(components, count), parents_of(parent, count)
        shape, ids = self._shape(values, prefab), self._world.reserve_ids(count)
        self._push("spawn", shape, ids.copy(), values, parents)
        return ids

    def add(self, entities: Entities, *components: Component) -> None:
        """Queues `World.add`, which adds components or replaces their values."""
        ids = as_ids(entities)
        values = values_of(components, len(ids))
        self._push("add", frozenset(values), ids, values)

    def remove(self, entities: Entities, *kinds: type[Component]) -> None:
        """Queues `World.remove`, which removes components."""
        self._push("remove", kinds, as_ids(entities))

    def despawn(self, entities: Entities) -> None:
        """Queues `World.despawn`, which removes entities with their descendants."""
        self._push("despawn", None, as_ids(entities))

    def set_parent(self, entities: Entities, parent: Entities | None) -> None:
        """Queues `World.set_parent`."""
        ids = as_ids(entities)
        self._push("set_parent", None, ids, None, parents_of(parent, len(ids)))

    # For the engine

    def call(self, action: Action, function: Callable[[], None]) -> None:
        self._push(action, function, np.zeros(0, np.int64))

    def has(self, action: Action) -> bool:
        return any(each.verb is action for each in self.queue)

    def drop(self, system: str | None = None) -> None:
        """Forgets what one system has asked for, or all."""
        self._release(each for each in self.queue if system in (None, each.system))
        self.queue = [each for each in self.queue if system not in (None, each.system)]

    def refit(self) -> None:
        """After classes have been reloaded: a queued value that no longer fits its field gives way to the default."""
        for given, kind in ((given, kind) for each in self.queue for kind, given in (each.values or {}).items()):
            for name in list(given):
                try:
                    given[name] = kind._field(name).coerce(given[name], in_range=False)
                except EcsError:
                    del given[name]

    def apply(self) -> None:
        queue, self.queue = self.queue, []
        failures = self._failures = []
        for (_, verb, shape), commands in groupby(self._ordered(queue), key=lambda command: command[:3]):
            run = list(commands)
            try:
                self._apply_run(verb, shape, run)
            except CinderError as error:
                failures.append((run[0], error))
        if failures:
            raise _described(failures) from failures[0][1]

    def _shape(self, values: Values, prefab: PathLike | None) -> tuple[Any, ...]:
        # Joining fills in defaults, which must not take the place of a prefab's values.
        kinds = values if prefab is None else ((kind, frozenset(given)) for kind, given in values.items())
        return self._world._inserter(prefab), frozenset(kinds)

    def _push(
        self,
        verb: str | Action,
        shape: Any,
        ids: Array,
        values: Any = None,
        parents: Array | None = None,
        name: str | None = None,
    ) -> None:
        system = self._world.running_system
        self.queue.append(_Command(system[0] if system else "", verb, shape, ids, values, parents, name))

    def _ordered(self, queue: list[_Command]) -> list[_Command]:
        ordered: list[_Command] = []
        files: list[_Command] = []
        loader = None
        for command in queue:
            if command.verb is Action.FILE:
                files.append(command)
            elif command.verb is Action.REPLACE or command.verb is Action.RESTORE:
                ordered += [*files, command]
                files, loader = [], command.system if command.verb is Action.RESTORE else None
            elif loader is None or loader == command.system:
                ordered.append(command)
            else:
                self._release([command])
        return ordered + files

    def _release(self, commands: Iterable[_Command]) -> None:
        """Gives back the ids of spawns that will not happen."""
        if reserved := [command.ids for command in commands if command.verb == "spawn"]:
            self._world.directory.free(np.concatenate(reserved) & INDEX)

    def _apply_run(self, verb: str | Action, shape: Any, run: list[_Command]) -> None:
        world = self._world
        if isinstance(verb, Action):
            shape()
            return
        if verb == "spawn":
            self._spawn(shape[0], run)
            return
        ids = np.concatenate([command.ids for command in run])
        alive = world.directory.alive(ids)
        if verb == "add":
            values = joined([(len(command.ids), command.values) for command in run])
            living = {
                kind: {name: v if v.shape == kind._fields[name].shape else v[alive] for name, v in given.items()}
                for kind, given in values.items()
            }
            world.add_values(ids[alive], living)
        elif verb == "remove":
            world.remove(ids[alive], *shape)
        elif verb == "despawn":
            world.despawn(ids[alive])
        else:
            self._reparent(run)

    def _spawn(self, insert: Callable[[Array, Values], None], run: list[_Command]) -> None:
        world, accepted = self._world, []
        named: dict[str, int] = {}
        for command in run:
            try:
                if command.name is not None:
                    world._check_name(command.name, taken=named)
                    named[command.name] = command.ids.item()
                accepted.append(command)
            except EcsError as error:
                self._failures.append((command, error))
                self._release([command])
        if not accepted:
            return
        try:
            values = joined([(len(command.ids), command.values) for command in accepted])
            insert(np.concatenate([command.ids for command in accepted]), values)
        except CinderError:  # both ways to insert refuse before they change anything
            self._release(accepted)
            raise
        if named:
            world.names.name_each(np.array(list(named.values())), list(named))
        if children := [command for command in accepted if command.parents is not None]:
            self._reparent(children)

    def _reparent(self, run: list[_Command]) -> None:
        world = self._world
        ids = np.concatenate([command.ids for command in run])
        parents = np.concatenate([np.zeros_like(c.ids) if c.parents is None else c.parents for c in run])
        alive, orphaned = world.directory.alive(ids), (parents != 0) & ~world.directory.alive(parents)
        try:
            world.reparent(ids[alive & ~orphaned] & INDEX, parents[alive & ~orphaned] & INDEX)
        except EcsError as error:
            if len(run) == 1:
                self._failures.append((run[0], error))
            for half in (run[: len(run) // 2], run[len(run) // 2 :]) if len(run) > 1 else ():
                self._reparent(half)
            return
        world.despawn(ids[alive & orphaned])


def _described(failures: list[tuple[_Command, CinderError]]) -> CinderError:
    command, error = failures[0]
    verb = command.verb.value if isinstance(command.verb, Action) else command.verb
    others = f" (and {len(failures) - 1} more)" if failures[1:] else ""
    return CommandError(f"a `{verb}` command from system `{command.system}` failed: {error}{others}")
