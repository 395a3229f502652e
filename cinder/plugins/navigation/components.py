"""What makes a level walkable, and what walks it."""

from cinder import Component, Transform, fields

CORNERS = 16


@fields.checked
class NavMesh(Component):
    """One on any entity makes the static colliders walkable, for agents of this size."""

    agent_radius: fields.Float = fields.Float(
        0.4, min=0.01, max=100, doc="Metres that paths keep from walls and edges."
    )
    agent_height: fields.Float = fields.Float(1.8, min=0.02, max=1000, doc="The least room overhead, in metres.")
    step_height: fields.Float = fields.Float(0.3, min=0, doc="The tallest step that an agent walks up or down.")
    max_slope: fields.Float = fields.Float(45.0, min=0, max=80, doc="The steepest walkable ground, in degrees.")
    debug: fields.Bool = fields.Bool(False, doc="Whether the mesh, the links and the agents' paths are drawn.")


@fields.checked
class NavLink(Component, needs=[Transform]):
    """A jump from where the entity is to `end`. Each end must be on or beside walkable ground."""

    end: fields.Vec3 = fields.Vec3((0, 0, -2), doc="In the entity's own space.")
    both_ways: fields.Bool = fields.Bool(True)


@fields.checked
class NavAgent(Component, needs=[Transform]):
    """Walks to `target`, round walls and other agents. It moves its `CharacterController`, or else its `Transform`."""

    target: fields.Vec3 = fields.Vec3(doc="A point in the world.")
    speed: fields.Float = fields.Float(3.5, min=0, max=1000, doc="Metres a second.")
    radius: fields.Float = fields.Float(0.4, min=0, max=100, doc="Metres that it keeps clear of other agents.")
    turn_speed: fields.Float = fields.Float(540.0, min=0, doc="Degrees a second, to face its way with -Z; 0 for never.")
    tolerance: fields.Float = fields.Float(
        0.0,
        min=0,
        max=100,
        doc="Where it cannot get to its target, it goes to a place this near, as beside a building.",
    )
    stopped: fields.Bool = fields.Bool(False, doc="Whether it stands where it is, while others go round it.")
    arrived: fields.Bool = fields.Bool(False, doc="Set by navigation: it is at its target, or in the crowd round that.")
    unreachable: fields.Bool = fields.Bool(False, doc="Set by navigation: there is no way to its target, so it stands.")
    jumping: fields.Bool = fields.Bool(False, doc="Set by navigation: it is on a `NavLink`.")
    velocity: fields.Vec3 = fields.Vec3(doc="Set by navigation: how it moved in the last tick.")
    stalled: fields.Float = fields.Float(
        0.0, doc="Set by navigation: the seconds since it last got nearer to its target."
    )
    least_remaining: fields.Float = fields.Float(0.0, doc="Navigation's own: how near that was, or 0.")
    returning: fields.Bool = fields.Bool(False, doc="Navigation's own: it had arrived, and has been pushed away.")
    corners: fields.Array = fields.Array(
        fields.Vec4(), CORNERS, doc="Navigation's own: the next corners, each with the metres that follow it."
    )
    corner_count: fields.Int = fields.Int(0, min=0, max=CORNERS, doc="Navigation's own.")
    planned_for: fields.Vec3 = fields.Vec3(doc="Navigation's own: the target that the corners lead to.")
    planned_on: fields.Int = fields.Int(0, doc="Navigation's own: a checksum of the mesh that they were found on.")
    anchor: fields.Vec3 = fields.Vec3(doc="Navigation's own: where it arrived, or where its jump began.")
    progress: fields.Float = fields.Float(
        0.0, doc="Navigation's own: the seconds held up, or the share of a jump made."
    )
