"""A rig moves its entity's `Transform` in every frame. Its controls are each an action, a binding, or "" for none."""

from cinder import Camera, Component, Transform, fields

_STICK = "pad.right_stick | deadzone(0.2) | curve(2) | scale(180)"
_DRAG = "mouse.right + mouse.delta | scale(0.25)"
_KEYS = "dpad(key.w, key.a, key.s, key.d)"
_LOOK = "Two axes that turn it, in degrees."
_TURN = "Two axes that turn it, in degrees a second."
_SENSITIVITY = "Multiplies `look` and `turn`, across and up. A negative number inverts."
_PLAYER = "Whose devices work it. -1 is the player of its `Camera`, or all if that has none."
_OFFSET = "From the target to the point that it looks at. With no target, that point itself."
_LAG = "Seconds by which that point trails the target, along each axis."
_SLACK = "The most metres that it trails by."
_RADIUS = "Above 0, it comes closer where a ball of this radius would meet a collider."
_LAYERS = "The physics layers that stop it, with commas between; all by default."
_AIM = "Set by the rig: where it looks now."
_REACH = "Set by the rig: its distance from the target in the last frame, or 0 before the first."
_ZOOM = "One axis. Each unit brings it a tenth closer."


@fields.checked
class OrbitCamera(Component, needs=[Transform, Camera]):
    """Circles a target, as the player turns it."""

    target: fields.Entity = fields.Entity()
    offset: fields.Vec3 = fields.Vec3(doc=_OFFSET)
    distance: fields.Float = fields.Float(6.0, min=0.01)
    min_distance: fields.Float = fields.Float(1.0, min=0.01, doc="For `zoom`.")
    max_distance: fields.Float = fields.Float(100.0, min=0.01)
    yaw: fields.Float = fields.Float(0.0, doc="Degrees.")
    pitch: fields.Float = fields.Float(-20.0, min=-90, max=90, doc="Degrees. Below 0 it looks down.")
    min_pitch: fields.Float = fields.Float(-85.0, min=-90, max=90, doc="For `look` and `turn`.")
    max_pitch: fields.Float = fields.Float(85.0, min=-90, max=90)
    spin: fields.Float = fields.Float(0.0, doc="Degrees a second that it turns by itself.")
    lag: fields.Vec3 = fields.Vec3(0.0, min=0, doc=_LAG)
    slack: fields.Float = fields.Float(1.0, min=0, doc=_SLACK)
    radius: fields.Float = fields.Float(0.0, min=0, doc=_RADIUS)
    layers: fields.String = fields.String(doc=_LAYERS)
    look: fields.String = fields.String(_DRAG, doc=_LOOK)
    turn: fields.String = fields.String(_STICK, doc=_TURN)
    zoom: fields.String = fields.String("mouse.wheel", doc=_ZOOM)
    sensitivity: fields.Vec2 = fields.Vec2(1.0, doc=_SENSITIVITY)
    player: fields.Int = fields.Int(-1, min=-1, max=15, doc=_PLAYER)
    aim: fields.Vec3 = fields.Vec3(doc=_AIM)
    reach: fields.Float = fields.Float(0.0, min=0, doc=_REACH)


@fields.checked
class FollowCamera(Component, needs=[Transform, Camera]):
    """Swings in behind a target that faces -Z, and keeps out of walls."""

    target: fields.Entity = fields.Entity()
    offset: fields.Vec3 = fields.Vec3((0, 1.5, 0), doc=_OFFSET)
    distance: fields.Float = fields.Float(5.0, min=0.01)
    pitch: fields.Float = fields.Float(-15.0, min=-90, max=90, doc="Degrees. Below 0 it looks down.")
    lag: fields.Vec3 = fields.Vec3(0.1, min=0, doc=_LAG)
    slack: fields.Float = fields.Float(1.0, min=0, doc=_SLACK)
    turn_lag: fields.Float = fields.Float(0.3, min=0, doc="Seconds by which it trails the target's turning.")
    radius: fields.Float = fields.Float(0.3, min=0, doc=_RADIUS)
    layers: fields.String = fields.String(doc=_LAYERS)
    yaw: fields.Float = fields.Float(0.0, doc="Set by the rig: degrees.")
    aim: fields.Vec3 = fields.Vec3(doc=_AIM)
    reach: fields.Float = fields.Float(0.0, min=0, doc=_REACH)


@fields.checked
class FirstPersonCamera(Component, needs=[Transform, Camera]):
    """Looks out from a target, as the player turns it. With no target it turns where it is."""

    target: fields.Entity = fields.Entity()
    offset: fields.Vec3 = fields.Vec3((0, 1.6, 0), doc="From the target to the eyes.")
    yaw: fields.Float = fields.Float(0.0, doc="Degrees.")
    pitch: fields.Float = fields.Float(0.0, min=-90, max=90, doc="Degrees. Below 0 it looks down.")
    min_pitch: fields.Float = fields.Float(-89.0, min=-90, max=90)
    max_pitch: fields.Float = fields.Float(89.0, min=-90, max=90)
    look: fields.String = fields.String("mouse.delta | scale(0.15)", doc=_LOOK)
    turn: fields.String = fields.String(_STICK, doc=_TURN)
    sensitivity: fields.Vec2 = fields.Vec2(1.0, doc=_SENSITIVITY)
    player: fields.Int = fields.Int(-1, min=-1, max=15, doc=_PLAYER)
    has_begun: fields.Bool = fields.Bool(
        False, doc="Set by the rig. With no `yaw` or `pitch`, it begins as it is turned."
    )


@fields.checked
class TopDownCamera(Component, needs=[Transform, Camera]):
    """Looks down on a target. With none, the player moves it over the ground."""

    target: fields.Entity = fields.Entity()
    offset: fields.Vec3 = fields.Vec3(doc=_OFFSET)
    distance: fields.Float = fields.Float(20.0, min=0.01)
    min_distance: fields.Float = fields.Float(4.0, min=0.01, doc="For `zoom`.")
    max_distance: fields.Float = fields.Float(100.0, min=0.01)
    yaw: fields.Float = fields.Float(0.0, doc="Degrees.")
    pitch: fields.Float = fields.Float(-60.0, min=-90, max=0, doc="Degrees. -90 looks straight down.")
    lag: fields.Vec3 = fields.Vec3(0.15, min=0, doc=_LAG)
    slack: fields.Float = fields.Float(5.0, min=0, doc=_SLACK)
    move: fields.String = fields.String(_KEYS, doc="Two axes that move `offset`, where there is no target.")
    speed: fields.Float = fields.Float(1.0, min=0, doc="Of that, in `distance`s a second.")
    zoom: fields.String = fields.String("mouse.wheel", doc=_ZOOM)
    player: fields.Int = fields.Int(-1, min=-1, max=15, doc=_PLAYER)
    aim: fields.Vec3 = fields.Vec3(doc=_AIM)
    reach: fields.Float = fields.Float(0.0, min=0, doc=_REACH)


@fields.checked
class FlyCamera(Component, needs=[Transform, Camera]):
    """Flies freely from wherever its `Transform` puts it, in real time."""

    speed: fields.Float = fields.Float(6.0, min=0, doc="Metres a second.")
    move: fields.String = fields.String(_KEYS, doc="Two axes: to its right, and ahead.")
    rise: fields.String = fields.String("axis(key.q, key.e)", doc="One axis: up.")
    boost: fields.String = fields.String("key.shift", doc="One axis, which makes it four times as fast.")
    look: fields.String = fields.String(_DRAG, doc=_LOOK)
    turn: fields.String = fields.String(_STICK, doc=_TURN)
    sensitivity: fields.Vec2 = fields.Vec2(1.0, doc=_SENSITIVITY)
    player: fields.Int = fields.Int(-1, min=-1, max=15, doc=_PLAYER)


@fields.checked
class CameraShake(Component, needs=[Transform, Camera]):
    """Shakes the picture, in real time. The `Transform` stays as it is."""

    trauma: fields.Float = fields.Float(0.0, min=0, max=1, doc="Set it for a jolt. The shake is its square.")
    decay: fields.Float = fields.Float(1.5, min=0, doc="The trauma lost in a second.")
    angle: fields.Float = fields.Float(3.0, min=0, doc="The most degrees about each axis.")
    distance: fields.Float = fields.Float(0.15, min=0, doc="The most metres, sideways and up.")
    frequency: fields.Float = fields.Float(12.0, min=0, doc="Swings a second.")
    phase: fields.Double = fields.Double(0.0, doc="Set by the engine: swings so far.")


@fields.checked
class CameraBlend(Component, needs=[Transform, Camera]):
    """Moves the picture smoothly from another camera's to this one's. `cut_to` adds it."""

    source: fields.Entity = fields.Entity()
    seconds: fields.Float = fields.Float(1.0, min=0)
    elapsed: fields.Float = fields.Float(0.0, min=0, doc="Set by the engine.")


RIGS: tuple[type[Component], ...] = (OrbitCamera, FollowCamera, FirstPersonCamera, TopDownCamera, FlyCamera)
AXES = {"look": 2, "turn": 2, "move": 2, "zoom": 1, "rise": 1, "boost": 1}
"""Of each field that names a control."""
