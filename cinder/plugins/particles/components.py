"""What releases particles."""

from cinder import Component, fields


@fields.checked
class ParticleEmitter(Component):
    """Plays a particle effect where the entity is, turned as it is. The particles outlive it."""

    effect: fields.Asset = fields.Asset(doc="A `particles` manifest.")
    emitting: fields.Bool = fields.Bool(
        True, doc="False releases no more. True again starts the effect anew, with its bursts."
    )
    rate: fields.Float = fields.Float(1.0, min=0, max=1000, doc="Multiplies the effect's rates, and not its bursts.")
    scale: fields.Float = fields.Float(
        1.0, min=1e-3, max=1000, doc="Multiplies every length, speed and force. The Transform's scale does not."
    )
    tint: fields.Color = fields.Color(doc="Multiplies the colour and opacity of the particles released from now on.")
    age: fields.Int = fields.Int(
        0, min=0, doc="Ticks since the effect started, which the engine counts. Set 0 to burst again."
    )
