"""What a world remembers of the scenes that were added to it."""

from cinder.ecs import fields
from cinder.ecs.component import Component


@fields.checked
class AddedScene(Component):
    """Marks the entity that `scenes.add` made to hold a scene. Setting it loads nothing."""

    source: fields.Asset = fields.Asset(doc="The file that `scenes.reload` reads.")
