"""Puts a spawn table's entities into a world, in bulk."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cinder.core.arrays import Array, groups
from cinder.core.errors import EcsError
from cinder.ecs import fields
from cinder.ecs.component import Record, fields_of, given_values
from cinder.ecs.directory import INDEX
from cinder.ecs.values import Values
from cinder.ecs.world import World
from cinder.scene.entries import Prefab
from cinder.scene.model_components import Model
from cinder.scene.models import Models
from cinder.scene.table import AS_IN_MODEL, Aim, Group, Lack, SpawnTable, copies, farthest_above, mapped


def spawn_scene(
    table: SpawnTable,
    world: World,
    models: Models | None,
    holder: int = 0,
    kept: Mapping[int, int] | None = None,
    reserved: Array | None = None,
) -> Array:
    """Returns the ids by number. Without `models`, what the scene says of nodes is passed over.

    The scene's entities become parts of `holder`, and those with no parent its children. `kept` gives, by number,
    living entities that take the place of the scene's own. `reserved` gives, by number, the ids to use, or 0.
    """
    spawning = Spawning(table, world, models, holder)
    if reserved is not None:
        spawning.ids[:] = reserved
    numbers = list(kept or ())
    spawning.leave_out(numbers)
    spawning.ids[numbers] = list((kept or {}).values())
    spawning.run({})
    for kind, given in spawning.resolved(table.resources).items():
        world.set_resource(kind, {**given_values(world.resource(kind)), **given})  # type: ignore[type-var]
    if models is not None:
        models.sync()
    return spawning.ids


def instances(prefab: Prefab, count: int) -> SpawnTable:
    """So many copies. The first group is their roots, which have no names."""
    return _instances(_root_first(prefab), prefab.root, count)


def _instances(table: SpawnTable, root: int, count: int) -> SpawnTable:
    rows, copied = copies(table, root, count, 1)
    return SpawnTable(np.concatenate([table.rows[:1], rows]), table.stems, copied)


def _root_first(prefab: Prefab) -> SpawnTable:
    split = [group.picked(np.flatnonzero(at)) for group in prefab.table.groups for at in _apart(group, prefab.root)]
    return replace(prefab.table, groups=sorted(split, key=lambda group: prefab.root not in group.numbers))


class Instancer:
    """Spawns a prefab under ids that have been reserved for its roots."""

    def __init__(self, prefab: Prefab, world: World, models: Models | None) -> None:
        self._table = _root_first(prefab)
        self._root = prefab.root
        self._world = world
        self._models = models

    def __call__(self, roots: Array, overrides: Values) -> None:
        inner, count = self._table, len(roots)
        if "source" in overrides.get(Model, ()) and inner.rows["node"][inner.rows["owner"] == self._root].any():
            raise EcsError("the prefab names nodes of its root's model, so `Model.source` cannot be overridden")
        if not count:
            return
        table = _instances(inner, self._root, count)
        first, *others = table.groups
        own = {k: {n: v for n, v in each.items() if n not in overrides.get(k, ())} for k, each in first.values.items()}
        table = replace(table, groups=[Group(first.numbers, own), *others])
        spawning = Spawning(table, self._world, self._models, 0)
        spawning.leave_out([])
        spawning.ids[first.numbers] = roots
        spawning.run(overrides)


def _apart(group: Group, root: int) -> list[Array]:
    return [mask for mask in (group.numbers == root, group.numbers != root) if mask.any()]


class Spawning:
    def __init__(self, table: SpawnTable, world: World, models: Models | None, holder: int) -> None:
        self.ids = np.zeros(table.count + 1, np.int64)
        """By number. It is 0 for an entity that is left out."""
        self._table = table
        self._rows = table.rows
        self._world = world
        self._models = models
        self._holder = holder
        self._is_node = table.rows["node"] > 0
        self.wanted = np.arange(table.count + 1) > 0

    def leave_out(self, numbers: list[int]) -> None:
        """These entities and the removed ones, with their descendants."""
        gone = self._rows["removed"] & ~self._is_node
        gone[numbers] = True
        if gone.any():
            farthest_above(np.where(self._is_node, self._rows["owner"], self._rows["parent"]), gone)
            self.wanted &= ~gone

    def run(self, overrides: Values) -> None:
        """`overrides` are for the first group, and refer to entities by id."""
        world, ids, own = self._world, self.ids, self.wanted & ~self._is_node
        fresh = np.flatnonzero(own & (ids == 0))
        reserved = world.reserve_ids(len(fresh))
        ids[fresh] = reserved[np.argsort(reserved & INDEX)]  # so that the next save is in this order too
        for group in self.groups(own):
            values = self.resolved(group.values)
            values |= {kind: {**values.get(kind, {}), **given} for kind, given in overrides.items()}
            world.insert_ids(ids[group.numbers], values)
            overrides = {}
        self.name(np.flatnonzero(own & (self._rows["stem"] > 0)))
        if self._models is not None and self._is_node.any():
            self._override_nodes(self._models)
        present = self.wanted & (ids != 0)
        parents = self._rows["parent"]
        moved = np.flatnonzero(
            present & (parents != AS_IN_MODEL) & ((parents != 0) | self._is_node | bool(self._holder))
        )
        if len(moved):
            world.reparent(ids[moved] & INDEX, np.where(parents[moved], ids[parents[moved]], self._holder) & INDEX)
        if (removed := present & self._rows["removed"]).any():
            world.despawn(ids[removed])

    def resolved(self, values: Values) -> dict[type[Record], Mapping[str, Array]]:
        found = mapped(values, lambda field, value: self.ids[value, ...] if fields.refers(field) else value)
        return {kind: given for kind, given in found.items() if not issubclass(kind, Aim | Lack)}

    def groups(self, among: Array) -> list[Group]:
        picks = [(group, among[group.numbers]) for group in self._table.groups]
        return [group if mask.all() else group.picked(np.flatnonzero(mask)) for group, mask in picks if mask.any()]

    def name(self, numbers: Array) -> None:
        if not len(numbers):
            return
        names, rows, ids = self._world.names, self._rows[numbers], self.ids[numbers]
        stems = np.array(self._table.stems, object)[rows["stem"]]
        owners = np.where(rows["owner"], self.ids[rows["owner"]], self._holder)
        if (parts := owners != 0).any():
            names.name_parts(ids[parts], stems[parts], owners[parts], rows["repeat"][parts])
        top = ~parts & (rows["owner"] == 0)
        if (single := top & (rows["repeat"] == 0)).any():
            names.name_each(ids[single], stems[single].tolist())
        repeats = np.flatnonzero(top & (rows["repeat"] > 0))
        for each in groups(rows["stem"][repeats]):
            each = repeats[each]
            run = np.zeros(rows["repeat"][each].max(), np.int64)
            run[rows["repeat"][each] - 1] = ids[each]
            names.name_repeats(run, stems[each[0]])

    def _override_nodes(self, models: Models) -> None:
        """A node can be given a model of its own, whose nodes then come in the next round."""
        world, ids, owners = self._world, self.ids, self._rows["owner"]
        waiting = self.wanted & self._is_node
        while (ready := waiting & (ids[owners] != 0)).any():
            models.sync()
            ids[ready] = models.nodes_of(ids[owners[ready]], self._rows["node"][ready, None] - 1)[:, 0]
            waiting &= ~ready
            for group in self.groups(ready):
                found, values = ids[group.numbers], self.resolved(group.values)
                if lacking := [kind.component for kind in group.values if issubclass(kind, Lack)]:
                    world.remove(found, *lacking)
                if values:
                    world.add_values(
                        found, {kind: {**world.read_columns(kind, found), **given} for kind, given in values.items()}
                    )
        for numbers, given in self.groups(self.wanted & (ids != 0)):  # references to nodes are known only now
            for kind, name, value in ((k, name, v) for k, each in given.items() for name, v in each.items()):
                if fields.refers(field := fields_of(kind)[name]) and self._is_node[value].any():
                    targets = np.broadcast_to(ids[value], (len(numbers), *field.shape))
                    world.write_columns(kind, ids[numbers], {name: targets})
