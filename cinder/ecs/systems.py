"""The ECS's own entries in the built-in schedule."""

from cinder.ecs.context import SystemContext


def interpolate(ctx: SystemContext) -> None:
    ctx.world.transforms.interpolate(ctx.alpha)


def propagate(ctx: SystemContext) -> None:
    ctx.world.transforms.show()
