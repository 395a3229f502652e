"""What a world has besides its values: which id each entity has, and the order of archetypes, rows and children.

A game sees all of that, as when it draws a random number for each row. So a save must have it too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Resource
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World


@dataclass(frozen=True)
class Dangling:
    """References to despawned entities in one field. A scene can only write them as none."""

    kind: type[Record]
    field: str
    holders: Array
    """Indices; 0 for a resource."""
    targets: Array
    """Ids, as `Directory.portable` gives them."""


@dataclass(frozen=True)
class Layout:
    """Entities are given by index."""

    generations: Array
    """For each index from 1."""
    free: Array
    archetypes: Sequence[Sequence[type[Component]]]
    rows: Array
    """Every entity, in the order in which queries give them."""
    children: Array
    """Those that have a parent, each after its elder siblings."""
    dangling: Sequence[Dangling]


def layout_of(world: World) -> Layout:
    directory, hierarchy = world.directory, world.hierarchy
    rows = world.ids_with(()) & INDEX
    family = hierarchy.with_descendants(rows[hierarchy.parents[rows] == 0])
    generations, free = directory.slots()
    return Layout(
        generations=generations,
        free=free,
        archetypes=[[kind for kind in each.stores if issubclass(kind, Component)] for each in world.archetypes],
        rows=rows,
        children=family[hierarchy.parents[family] != 0],
        dangling=_dangling(world),
    )


def _dangling(world: World) -> list[Dangling]:
    directory, found = world.directory, []
    for kind in sorted(world.registry, key=world.registry.sort_key):
        for name in [name for name, field in kind._fields.items() if isinstance(field, fields.Entity)]:
            if kind in world.resource_stores:
                holders, targets = np.zeros(1, np.int64), world.resource_stores[kind].columns[name][:1]
            else:
                holders = world.ids_with((kind,))
                targets = world.read_columns(kind, holders, [name])[name]
            if (dead := (targets != 0) & ~directory.alive(targets)).any():
                found.append(Dangling(kind, name, holders[dead] & INDEX, directory.portable(targets[dead])))
    return found


def prepare(world: World, layout: Layout) -> None:
    """Gives an empty world the archetypes in their order, with those that have no entities now."""
    world._begin_layout_change()
    world.archetypes, world._archetype_of, world._matches = [], {}, {}
    for kinds in layout.archetypes:
        world._archetype(kinds)


def arrange(world: World, layout: Layout, ids: Array) -> None:
    """Once the entities are there. `ids` has the new id for each saved index, or 0."""
    directory, hierarchy = world.directory, world.hierarchy
    world._begin_layout_change()
    ranks = np.full(directory.end, len(layout.rows))
    ranks[ids[layout.rows] & INDEX] = np.arange(len(layout.rows))
    for archetype in world.matching(()):
        if (np.diff(own := ranks[archetype.ids & INDEX]) < 0).any():
            archetype.reorder(np.argsort(own, kind="stable"))
            directory.row[archetype.ids & INDEX] = np.arange(archetype.count)
    children = ids[layout.children] & INDEX
    if len(children := children[hierarchy.parents[children] != 0]):
        hierarchy.link(children, hierarchy.parents[children])
    for each in layout.dangling:
        targets, holders = directory.despawned(each.targets), ids[each.holders]
        if issubclass(each.kind, Resource):
            world.set_resource(each.kind, {**world.resource(each.kind)._source.values(), each.field: targets[0]})
            continue
        unset = (holders != 0) & (world.read_columns(each.kind, holders, [each.field])[each.field] == 0)
        world.write_columns(each.kind, holders[unset], {each.field: targets[unset]})
