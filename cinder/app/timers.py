"""Timers that count ticks, and so stop in a pause and carry on from a save."""

import numpy as np

from cinder.core.clock import TICK_RATE
from cinder.ecs import fields
from cinder.ecs.component import Component
from cinder.ecs.context import SystemContext


class GameTimer(Component):
    """Counts down at the start of every tick. Times are rounded to whole ticks, and last at least one."""

    remaining = fields.Float(0.0, min=0, doc="Seconds. Set it to start the timer, or to 0 to stop it.")
    repeat = fields.Float(0.0, min=0, doc="The seconds that it starts again with when it runs out; 0 runs once.")
    finished = fields.Bool(doc="True for the one tick in which it runs out. Read it in a fixed stage.")
    despawn = fields.Bool(doc="Whether the entity goes, a tick after the timer has finished.")


def count_down(ctx: SystemContext) -> None:
    world = ctx.world
    for archetype in world._matching((GameTimer,)):
        store = archetype.stores[GameTimer]
        remaining, repeat, finished, despawn = (column[: archetype.count] for column in store.columns.values())
        if not (remaining.any() or finished.any()):
            continue
        if (expired := finished & despawn).any():
            ctx.commands.despawn(archetype.ids[expired])
        store.lend("remaining", world._tick)
        store.lend("finished", world._tick)
        ticks = np.rint(remaining.astype(np.float64) * TICK_RATE) - 1  # whole, so that no error builds up
        finished[:] = (remaining > 0) & (ticks <= 0)
        remaining[:] = np.where(finished, repeat, np.maximum(ticks, 0) / TICK_RATE)
