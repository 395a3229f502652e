"""The scene's entries in the built-in schedule."""

from cinder.ecs.context import SystemContext
from cinder.ecs.idling import runs_with
from cinder.scene.model_components import Model, ModelNode
from cinder.scene.models import Models


@runs_with(Model, ModelNode)
def spawn_models(ctx: SystemContext) -> None:
    ctx.get(Models).sync(wait=False)
