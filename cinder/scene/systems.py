"""The scene's entries in the built-in schedule."""

from cinder.ecs.context import SystemContext
from cinder.render.rendering import Rendering
from cinder.scene.models import Models


def spawn_models(ctx: SystemContext) -> None:
    ctx.get(Models).sync(wait=False)


def render(ctx: SystemContext) -> None:
    if not (rendering := ctx.get(Rendering)).skipping:
        rendering.draw(ctx.time, ctx.dt)
