"""Puts a save's entities into an empty world as they were: the same ids in the same order, and none of them new."""

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.backlog import Backlog
from cinder.ecs.layout import arrange, prepare
from cinder.ecs.world import World
from cinder.scene.models import Models
from cinder.scene.saved_run import Slots
from cinder.scene.spawn import spawn_scene
from cinder.scene.table import SpawnTable


def restore_save(table: SpawnTable, world: World, models: Models | None, *, same_ids: bool) -> tuple[Array, Array]:
    """Returns the ids by the table's numbers, and by the indices that the entities had when they were saved."""
    if table.run and table.run.slots:
        by_number, by_index = _restore_slots(table, table.run.slots, world, models, same_ids)
    else:
        by_number, by_index = spawn_scene(table, world, models), np.zeros(1, np.int64)
    world.backlog = table.run.backlog(world, by_index) if table.run else Backlog()
    world.transforms.update_shown()
    world.backlog.since = world.advance_change_tick()
    return by_number, by_index


def _restore_slots(
    table: SpawnTable, slots: Slots, world: World, models: Models | None, same_ids: bool
) -> tuple[Array, Array]:
    directory, layout, own = world.directory, slots.layout, table.own_numbers()
    by_index = np.zeros(len(layout.generations) + 1, np.int64)
    prepare(world, layout)
    if directory.start_over(layout.generations, same_ids=same_ids):
        world.grow_tables()
        by_index[1:] = directory.ids[1 : len(by_index)]
        reserved = np.zeros(table.count + 1, np.int64)
        reserved[own] = by_index[slots.own]
        if models is None:
            by_number = spawn_scene(table, world, None, reserved=reserved)
        else:
            with models.numbered_as(slots.nodes):
                by_number = spawn_scene(table, world, models, reserved=reserved)
        directory.free_unused(layout.free, len(layout.generations))
        by_index[~directory.alive(by_index)] = 0
    else:
        by_number = spawn_scene(table, world, models)
        by_index[slots.own] = by_number[own]
    arrange(world, layout, by_index)
    return by_number, by_index
