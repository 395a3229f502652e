"""Animation's entries in the built-in schedule."""

from cinder.extend import SystemContext
from cinder.plugins.animation.subsystem import Animation


def animate(ctx: SystemContext) -> None:
    if animators := ctx.get(Animation)._in_use():
        animators.step(ctx.dt, ctx.events)


def start_new(ctx: SystemContext) -> None:
    ctx.get(Animation).start_new()
