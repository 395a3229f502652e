"""What makes a sound, and what hears it."""

from cinder import Component, fields


@fields.checked
class AudioSource(Component):
    """Plays a sound from when it is spawned. It fades out when it is removed or despawned."""

    sound: fields.Asset = fields.Asset(
        doc="A WAV, FLAC, MP3 or Ogg Vorbis file. Changing it starts the new one from its beginning."
    )
    volume: fields.Float = fields.Float(1.0, min=0, max=1000, doc="Multiplies the samples.")
    pitch: fields.Float = fields.Float(1.0, min=0.01, max=8, doc="The speed of playing: 2 is an octave up.")
    loop: fields.Bool = fields.Bool(False)
    loop_start: fields.Double = fields.Double(
        0.0, min=0, doc="Seconds to which a loop goes back. With no `loop_end` either, the file says."
    )
    loop_end: fields.Double = fields.Double(0.0, min=0, doc="Seconds at which it goes back, or 0 for the end.")
    playing: fields.Bool = fields.Bool(True, doc="False pauses it. The engine never changes this.")
    time: fields.Double = fields.Double(
        0.0, min=0, doc="Seconds of the sound played, counted on past its end. Set it to seek or replay."
    )
    bus: fields.String = fields.String("sfx", doc="A bus of the project's mixer.")
    priority: fields.Int = fields.Int(
        0, min=-1000, max=1000, doc="Past the voice limit, the lowest priority falls silent first."
    )
    spatial: fields.Bool = fields.Bool(
        True, doc="Whether its place matters. With no Transform and no parent, it does not."
    )
    min_distance: fields.Float = fields.Float(1.0, min=1e-3, doc="Metres within which it is at full volume.")
    max_distance: fields.Float = fields.Float(
        1000.0, min=1e-3, doc="Metres at which it is silent. It fades over the last quarter."
    )
    rolloff: fields.Float = fields.Float(1.0, min=0, doc="The volume is (min_distance / distance) to this power.")
    cone_inner: fields.Float = fields.Float(
        360.0, min=0, max=360, doc="Degrees across the cone of full volume, around -Z."
    )
    cone_outer: fields.Float = fields.Float(
        360.0, min=0, max=360, doc="Degrees across the cone outside which `cone_volume` applies."
    )
    cone_volume: fields.Float = fields.Float(
        0.0, min=0, max=1, doc="The share of the volume that is heard outside the outer cone."
    )
    doppler: fields.Float = fields.Float(1.0, min=0, doc="Scales the speeds in the Doppler shift. 0 switches it off.")


@fields.checked
class AudioListener(Component):
    """The ears, facing -Z with +X to their right. Each player can have one. With none, the camera listens."""

    active: fields.Bool = fields.Bool(True)
