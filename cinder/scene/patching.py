"""Makes in a running world the changes between two versions of a scene, and leaves everything else as it is."""

from dataclasses import replace

import numpy as np

from cinder.core.arrays import Array, groups
from cinder.ecs import fields
from cinder.ecs.component import Record, Resource, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.refit import Declared
from cinder.ecs.values import Values
from cinder.ecs.world import World
from cinder.scene.matching import Matcher
from cinder.scene.model_components import Model, ModelNode
from cinder.scene.models import Models
from cinder.scene.spawn import Spawning
from cinder.scene.table import AS_IN_MODEL, Aim, Group, Lack, SpawnTable, farthest_above


def spelt_out(table: SpawnTable, then: Declared) -> SpawnTable:
    """The table with the defaults of its time written in, and without the values that no longer fit their fields."""

    def spell(values: Values, with_defaults: bool) -> Values:
        return {
            kind: {
                name: _resized(given.get(name, field.default), field, fields_of(kind)[name])
                for name, field in then.get(kind, fields_of(kind)).items()
                if (with_defaults or name in given) and _is_alike(field, fields_of(kind).get(name))
            }
            for kind, given in values.items()
        }

    is_node = table.rows["node"] > 0
    spelt = [Group(numbers, spell(values, not is_node[numbers].any())) for numbers, values in table.groups]
    return replace(table, groups=spelt, resources=spell(table.resources, False))


def _is_alike(old: fields.Field, new: fields.Field | None) -> bool:
    """Whether their values can be compared."""
    if isinstance(old, fields.FixedArray) and isinstance(new, fields.FixedArray):
        old, new = old.item, new.item
    return new is not None and old.shape == new.shape and fields.refers(old) == fields.refers(new)


def _resized(value: Array, old: fields.Field, new: fields.Field) -> Array:
    if old.shape == new.shape or not isinstance(new, fields.FixedArray):
        return value
    return new.padded(value.take(range(min(old.shape[0], new.shape[0])), axis=value.ndim - len(old.shape)))


def patch_resources(old: Values, new: Values, then: Declared, world: World, ids: Array, *, defaults: bool) -> None:
    """With `defaults`, a field that neither version gives follows its default. `old` names entities by id."""
    for kind in [kind for kind in world.registry if issubclass(kind, Resource)]:
        was, now = old.get(kind, {}), new.get(kind, {})
        for name, field in fields_of(kind).items():
            earlier = then.get(kind, {}).get(name)
            before = was.get(name, earlier.default if earlier else field.default)
            before = (
                _resized(before, earlier, field)
                if name not in was and earlier and _is_alike(earlier, field)
                else before
            )
            value = ids[now[name]] if name in now and fields.refers(field) else now.get(name, field.default)
            if (defaults or name in was or name in now) and not np.array_equal(before, value):
                world.resource(kind)
                world.resource_stores[kind].write(
                    name, np.zeros(1, np.int64), np.asarray(value)[None], world.change_tick
                )


class Patch:
    """`old` is `spelt_out`, and `ids` are, by its numbers, those that it was spawned with.

    An entity is known by its name. One that the game has despawned stays away.
    """

    def __init__(self, old: SpawnTable, ids: Array, new: SpawnTable, world: World, models: Models | None, holder: int):
        self._old, self._new, self._world, self._models, self._holder = old, new, world, models, holder
        self._spawning = Spawning(new, world, models, holder)
        self._spawning.leave_out([])
        before = Spawning(old, world, models, holder)
        before.leave_out([])
        self._matcher = Matcher(new)
        self.old_ids = Matcher(old).in_world(world, ids, holder) * before.wanted
        self._was = self._matcher.in_table(old)
        self._was *= self._spawning.wanted & before.wanted[self._was]
        self._is_node = new.rows["node"] > 0

    def run(self) -> Array:
        """Returns the ids by the new table's numbers."""
        world, was, spawning = self._world, self._was, self._spawning
        self.ids = self.old_ids[was]
        self._change_components(only=Model)
        self._sync()
        lost = (self.ids != 0) & ~world.directory.alive(self.ids)  # with the nodes of a model that was swapped
        self._spawn(spawning.wanted & ((was == 0) | lost))
        self._change_components()
        self._change_parents()
        stays = np.isin(self.old_ids, self.ids) | (self._old.rows["node"] > 0)
        gone = np.concatenate([self.old_ids[~stays], self.ids[self._new.rows["removed"] & self._is_node]])
        self._restore_nodes(np.flatnonzero((self._old.rows["node"] > 0) & ~np.isin(self.old_ids, self.ids)))
        world.despawn(gone[world.directory.alive(gone)])
        self._sync()
        return self.ids

    def _sync(self) -> None:
        if self._models is not None:
            self._models.sync()

    def _spawn(self, new: Array) -> None:
        """A living entity that has the name already, as one that an editor added does, is taken over."""
        if not new.any():
            return
        world, rows, spawning = self._world, self._new.rows, self._spawning
        self._was = self._was * ~new
        self.ids = np.where(new, self._matcher.in_world(world, self.ids * ~new, self._holder), self.ids)
        absent = ~world.directory.alive(self.ids) & (~new | (self._is_node & ~new[rows["owner"]]))
        absent[0] = False
        farthest_above(np.where(new, np.where(self._is_node, rows["owner"], rows["parent"]), 0), absent)
        spawning.ids, spawning.wanted = self.ids, new & ~absent & ((self.ids == 0) | self._is_node)
        adopted = new & ~spawning.wanted & (self.ids != 0)
        spawning.run({})
        if rows["repeat"][spawning.wanted].any():  # a run of repeats is named as a whole
            spawning.name(np.flatnonzero((rows["repeat"] > 0) & world.directory.alive(self.ids)))
        for group in spawning.groups(adopted):
            world.add_values(self.ids[group.numbers], spawning.resolved(group.values))

    def _change_components(self, only: type[Record] | None = None) -> None:
        old_place, new_place = _places(self._old), _places(self._new)
        numbers = np.flatnonzero((self._was != 0) & self._world.directory.alive(self.ids))
        for picked in groups(old_place[self._was[numbers], 0], new_place[numbers, 0]):
            own = numbers[picked]
            old = _values_at(self._old, old_place[self._was[own]], self.old_ids)
            new = _values_at(self._new, new_place[own], self.ids)
            if self._is_node[own[0]]:
                self._change_nodes(self.ids[own], old, new, only)
            else:
                self._change(self.ids[own], old, new, only)

    def _change(self, ids: Array, old: Values, new: Values, only: type[Record] | None) -> None:
        world = self._world
        old, new = (
            {kind: given for kind, given in values.items() if only in (None, kind) and not issubclass(kind, Lack)}
            for values in (old, new)
        )
        if lost := [kind for kind in old if kind not in new]:
            world.remove(ids, *lost)  # type: ignore[arg-type]
        for kind, given in new.items():
            if kind not in old:
                world.add_values(ids, {kind: given})
                continue
            for name, field in fields_of(kind).items():
                values = np.broadcast_to(given.get(name, field.default), (len(ids), *field.shape))
                differs = values != old[kind][name] if name in old[kind] else np.ones(len(ids), bool)
                if (rows := differs.reshape(len(ids), -1).any(axis=1)).any():
                    world.write_columns(kind, ids[rows], {name: values[rows]})

    def _change_nodes(self, ids: Array, old: Values, new: Values, only: type[Record] | None) -> None:
        """A scene's values for a node lie over those that its model gives it."""
        if self._models is None or not len(ids):
            return
        which = self._world.read_columns(ModelNode, ids)
        for rows in groups(which["model"], which["node"]):
            base = self._models.values_of(int(which["model"][rows[0]]), int(which["node"][rows[0]]))
            before, after = (_over(base, Group(ids, values).picked_values(rows)) for values in (old, new))
            self._change(ids[rows], before, after, only)

    def _restore_nodes(self, numbers: Array) -> None:
        """Those of which the scene no longer speaks."""
        world, place = self._world, _places(self._old)
        numbers = numbers[world.directory.alive(self.old_ids[numbers])]
        for picked in groups(place[numbers, 0]):
            own = numbers[picked]
            self._change_nodes(self.old_ids[own], _values_at(self._old, place[own], self.old_ids), {}, None)
        self._put_back(self.old_ids[numbers[self._old.rows["parent"][numbers] != AS_IN_MODEL]])

    def _put_back(self, nodes: Array) -> None:
        if self._models is not None and len(nodes):
            self._move(nodes, self._models.parents_in_model(nodes))

    def _change_parents(self) -> None:
        numbers = np.flatnonzero((self._was != 0) & self._world.directory.alive(self.ids))
        now, before = self._new.rows["parent"][numbers], self._old.rows["parent"][self._was[numbers]]
        same = np.where((now > 0) & (before > 0), self.ids[now] == self.old_ids[before], now == before)
        self._put_back(self.ids[numbers[~same & (now == AS_IN_MODEL)]])
        moved = ~same & (now != AS_IN_MODEL)
        self._move(self.ids[numbers[moved]], np.where(now[moved], self.ids[now[moved]], self._holder))

    def _move(self, children: Array, parents: Array) -> None:
        """Where the file's new links and the game's own would form a cycle, the game's stand."""
        world = self._world
        if len(children) and not world.hierarchy.cycle_if_linked(children & INDEX, parents & INDEX):
            world.link(children & INDEX, np.where(world.directory.alive(parents), parents & INDEX, 0))


def _places(table: SpawnTable) -> Array:
    """By number: the entity's group, or -1, and its row there."""
    places = np.full((table.count + 1, 2), -1)
    for number, group in enumerate(table.groups):
        places[group.numbers, 0], places[group.numbers, 1] = number, np.arange(len(group.numbers))
    return places


def _values_at(table: SpawnTable, places: Array, ids: Array) -> Values:
    """Of entities in one group, with ids for references."""
    values = table.groups[places[0, 0]].picked_values(places[:, 1]) if places[0, 0] >= 0 else {}
    return by_id({kind: given for kind, given in values.items() if kind is not Aim}, ids)


def by_id(values: Values, ids: Array) -> Values:
    return {
        kind: {n: ids[v, ...] if fields.refers(fields_of(kind)[n]) else v for n, v in given.items()}
        for kind, given in values.items()
    }


def _over(base: Values, given: Values) -> Values:
    lacking = {kind.component for kind in given if issubclass(kind, Lack)}
    kinds = [kind for kind in {**base, **given} if kind not in lacking and not issubclass(kind, Lack)]
    defaults = {kind: {name: field.default for name, field in fields_of(kind).items()} for kind in kinds}
    return {kind: {**defaults[kind], **base.get(kind, {}), **given.get(kind, {})} for kind in kinds}
