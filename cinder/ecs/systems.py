"""The ECS's own entries in the built-in schedule."""

from cinder.ecs.context import SystemContext
from cinder.ecs.idling import runs_with
from cinder.ecs.transform import Transform


@runs_with(Transform)
def interpolate(ctx: SystemContext) -> None:
    ctx.world.transforms.interpolate(ctx.alpha)


@runs_with(Transform)
def propagate(ctx: SystemContext) -> None:
    ctx.world.transforms.show()
