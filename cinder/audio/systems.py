"""Audio's entries in the built-in schedule."""

from cinder.audio.subsystem import Audio
from cinder.ecs.context import SystemContext


def advance(ctx: SystemContext) -> None:
    ctx.get(Audio)._playheads.advance(ctx.dt)


def sync(ctx: SystemContext) -> None:
    ctx.get(Audio)._sync(ctx.dt)
