"""What the game's entities can be. All of its state is in these fields, so a saved world is a saved game."""

from cinder import Component, Resource, fields


class Level(Resource):
    """Each level sets all of these."""

    name = fields.Message()
    next = fields.String(doc="The scene behind the gate. With none, the gate ends the game.")
    lit = fields.Int(min=0, doc="Braziers that burn.")
    braziers = fields.Int(min=0, doc="Braziers in all. The game counts them.")
    seconds = fields.Double(min=0, doc="Time played in this level.")


class Journey(Resource):
    """What carries over from level to level."""

    embers = fields.Int(min=0, doc="In hand.")
    found = fields.Int(min=0, doc="Embers gathered in all.")
    deaths = fields.Int(min=0)
    seconds = fields.Double(min=0)


class Notice(Resource):
    """A line at the foot of the screen."""

    text = fields.String()
    seconds = fields.Float(min=0, doc="How much longer it shows.")


class Player(Component):
    """The runner."""

    speed = fields.Float(6.0, min=0, doc="Metres a second, at full tilt.")
    grip = fields.Float(55.0, min=0, doc="Acceleration on the ground.")
    air_grip = fields.Float(30.0, min=0, doc="Acceleration in the air.")
    jump_speed = fields.Float(8.6, min=0)
    buffer = fields.Float(0.13, min=0, doc="Seconds before landing in which a jump is kept for the landing.")
    grace = fields.Float(0.11, min=0, doc="Seconds after leaving a ledge in which a jump still works.")
    buffer_left = fields.Float(min=0)
    grace_left = fields.Float(min=0)
    heading = fields.Float(doc="Radians about Y. 0 faces -Z.")
    dead = fields.Bool()
    dead_for = fields.Float(min=0, doc="Seconds.")
    checkpoint = fields.Entity(doc="Where the runner comes back.")


class Patrol(Component):
    """Goes to and fro: a lift, a sentinel, or spikes that come up through the floor."""

    travel = fields.Vec3((0, 0, 0), doc="From where it is placed to its other end.")
    seconds = fields.Float(3.0, min=0.01, doc="For one way.")
    rest = fields.Float(1.0, min=0, doc="Seconds at each end.")
    clock = fields.Float(0.0, min=0, doc="Seconds into the round. Set it to stagger several.")
    running = fields.Bool(True)
    share = fields.Float(0.0, min=0, max=1, doc="How much of `travel` it has covered.")


class Sentinel(Component):
    """An enemy that faces along its `Patrol`. Landing on its back breaks it."""

    heading = fields.Float(doc="Radians about Y.")


class Hazard(Component):
    """A trigger that kills."""


class Ember(Component):
    """A trigger that is picked up."""


class Brazier(Component):
    """A trigger within which the runner can spend embers on a fire."""

    cost = fields.Int(4, min=0)
    lit = fields.Bool()


class Exit(Component):
    """A trigger that ends the level, once every brazier burns."""


class Checkpoint(Component):
    """A trigger that makes this the place to come back to."""


class Plate(Component):
    """A trigger that runs a `Patrol` while something stands on it."""

    drives = fields.Entity()


class Sign(Component):
    """A trigger that gives advice."""

    text = fields.Message()


class Recycled(Component):
    """A body that is dropped in again when it has fallen off the world."""

    start = fields.Vec3((0, 8, 0))


class Flicker(Component):
    """Makes a `PointLight` waver like a fire."""

    intensity = fields.Float(10.0, min=0, doc="The mean, in candela.")
    depth = fields.Float(0.25, min=0, max=1, doc="The share by which it strays.")
