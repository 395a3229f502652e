"""Timers that count ticks, and so stop in a pause and carry on from a save."""

from cinder.core.clock import TickRate
from cinder.ecs import fields
from cinder.ecs.component import Component
from cinder.ecs.context import SystemContext
from cinder.ecs.idling import runs_with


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


@runs_with(GameTimer)
def count_down(ctx: SystemContext) -> None:
    if ctx.world.matching((GameTimer,)):
        from cinder.simulation.countdown import Countdown  # compiles a kernel

        if (countdown := ctx.subsystems.find(Countdown)) is None:
            ctx.subsystems.provide(countdown := Countdown(ctx.world, GameTimer))
        if len(expired := countdown.tick(ctx.get(TickRate).per_second)):
            ctx.commands.despawn(expired)
