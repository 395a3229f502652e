"""Timers that count ticks, and so stop in a pause and carry on from a save."""

import numpy as np

from cinder.core.arrays import Array
from cinder.core.clock import TickRate
from cinder.ecs import fields
from cinder.ecs.component import Component
from cinder.ecs.context import SystemContext

_NEARLY_WHOLE = 1e-7  # of a period. It allows for one that has been a float32
_ROUNDING = 1e-4  # ticks; more than a month's sums are out by
_MOST_TIMES = 2.0**53


@fields.checked
class GameTimer(Component):
    """Counts down at the start of every tick. One that repeats keeps the fractions of ticks, so it does not drift."""

    remaining: fields.Double = fields.Double(0.0, min=0, doc="Seconds. Set it to start the timer, or to 0 to stop it.")
    repeat: fields.Double = fields.Double(
        0.0, min=0, doc="The seconds that it starts again with when it runs out; 0 runs once."
    )
    finished: fields.Bool = fields.Bool(doc="True for the one tick in which it runs out. Read it in a fixed stage.")
    despawn: fields.Bool = fields.Bool(doc="Whether the entity goes, a tick after the timer has finished.")
    times: fields.Int = fields.Int(
        0, min=0, doc="How often it ran out in this tick: more than once if `repeat` is under a tick."
    )


def count_down(ctx: SystemContext) -> None:
    world = ctx.world
    for archetype in world.matching((GameTimer,)):
        store, count = archetype.stores[GameTimer], archetype.count
        remaining, repeat, finished, despawn, times = (column[:count] for column in store.columns.values())
        if not (remaining.any() or finished.any()):
            continue
        if (expired := finished & despawn).any():
            ctx.commands.despawn(archetype.ids[expired])
        store.lend_all(("remaining", "finished", "times"), world.change_tick)
        _tick(remaining, repeat, finished, times, ctx.get(TickRate).per_second)


def _tick(remaining: Array, repeat: Array, finished: Array, times: Array, rate: int) -> None:
    """Where `repeat` is whole ticks, or 0, `remaining` is rounded to whole ticks, so that no error builds up."""
    periods, ticks = repeat * rate, remaining * rate - 1
    whole = np.abs(periods - np.rint(periods)) <= _NEARLY_WHOLE * periods
    ticks = np.where(whole, np.maximum(np.rint(ticks + 1) - 1, 0), ticks)
    running = remaining > 0
    times[:] = finished[:] = running & (ticks <= _ROUNDING)
    if len(rows := np.flatnonzero(finished & (periods > 0))):
        counts = np.minimum((_ROUNDING - ticks[rows]) // periods[rows] + 1, _MOST_TIMES)
        times[rows] = counts
        ticks[rows] = np.maximum(ticks[rows] + counts * periods[rows], _ROUNDING)
    remaining[:] = np.where(running, np.maximum(ticks, 0) / rate, 0)
