"""Audio's entries in the built-in schedule."""

from cinder.extend import Hold, SystemContext
from cinder.plugins.audio.subsystem import Audio


def advance(ctx: SystemContext) -> None:
    ctx.get(Audio)._playheads.end_tick()


def sync(ctx: SystemContext) -> None:
    ctx.get(Audio)._sync(ctx.real_dt, held=ctx.get(Hold).active)
