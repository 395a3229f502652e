"""What tweens tell the game."""

from cinder import Event, fields


@fields.checked
class TweenFinished(Event):
    """A tween has reached its end on an entity. One that was cancelled or replaced sends none."""

    entity: fields.Entity = fields.Entity(doc="0 for a resource.")
    field: fields.String = fields.String(doc="Such as `Transform.position`.")
    name: fields.String = fields.String(doc="The `name` that the tween was given.")
    tween: fields.Int = fields.Int(doc="The tween's `id`.")
