"""The scene's entries in the built-in schedule."""

from cinder.ecs.context import SystemContext
from cinder.scene.models import Models


def spawn_models(ctx: SystemContext) -> None:
    ctx.get(Models).sync(wait=False)
