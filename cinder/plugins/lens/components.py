"""A camera's lens and its shutter."""

from cinder import Camera, Component, fields


@fields.checked
class DepthOfField(Component, needs=[Camera]):
    """Blurs what is out of focus, as a thin lens does. The focal length follows from `Camera.fov`."""

    focus_distance: fields.Float = fields.Float(10.0, min=0.001, doc="Metres along the view axis.")
    target: fields.Entity = fields.Entity(doc="Kept in focus, in place of `focus_distance`, while it is ahead.")
    f_stop: fields.Float = fields.Float(
        2.8, min=0.01, doc="The focal length over the aperture's diameter. Less gives more blur."
    )
    sensor_height: fields.Float = fields.Float(
        0.024, min=1e-4, doc="Metres. A larger sensor takes a longer lens, which gives more blur."
    )


@fields.checked
class MotionBlur(Component, needs=[Camera]):
    """Smears what moves in the picture over the way that it goes while the shutter is open."""

    shutter: fields.Float = fields.Float(
        0.01, min=0, max=1, doc="Real seconds, whatever the frame rate. A film's is about 0.02."
    )
