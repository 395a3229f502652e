"""What plays a timeline. All that it remembers is here, so a save holds it."""

from cinder import Component, Event, fields


@fields.checked
class Timeline(Component):
    """Plays a timeline manifest, on ticks."""

    source: fields.Asset = fields.Asset(doc="A timeline manifest.")
    playing: fields.Bool = fields.Bool(True, doc="The engine clears it at the end. Setting it there starts again.")
    time: fields.Double = fields.Double(0.0, min=0, doc="Seconds. Setting it seeks.")
    speed: fields.Float = fields.Float(1.0, doc="Below 0 it runs backwards, and fires no cue.")
    loop: fields.Bool = fields.Bool(False)
    skip: fields.Bool = fields.Bool(False, doc="Set it to go to the end in the next tick. The engine clears it.")
    reached: fields.Double = fields.Double(0.0, min=0, doc="Set by the engine: `time` as it left it.")
    cued: fields.Double = fields.Double(-1.0, min=-1, doc="Set by the engine: the cues up to this time have fired.")
    played: fields.Asset = fields.Asset(doc="Set by the engine: `source` as it left it.")


@fields.checked
class TimelineFinished(Event):
    """A timeline that does not loop has reached its end, or one has been skipped."""

    entity: fields.Entity = fields.Entity()
