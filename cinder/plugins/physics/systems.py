"""Physics' entry in the built-in schedule."""

from cinder.extend import SystemContext
from cinder.plugins.physics.subsystem import Physics


def step(ctx: SystemContext) -> None:
    for event in ctx.get(Physics)._step():
        ctx.events.send(event)
