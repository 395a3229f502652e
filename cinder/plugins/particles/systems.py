"""The particles' entries in the built-in schedule."""

from cinder.extend import SystemContext
from cinder.plugins.particles.subsystem import Particles


def advance(ctx: SystemContext) -> None:
    ctx.get(Particles)._tick()


def interpolate(ctx: SystemContext) -> None:
    ctx.get(Particles)._show(ctx.alpha)
