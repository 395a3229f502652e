"""The row that physics keeps for each entity."""

import numpy as np

FAR = 1e9
"""Metres. A transform with a larger number in it counts as not finite."""

TELEPORT = 2.0
"""Metres. What a game moves further in one tick has jumped there, unless it was going about as fast already."""

ABSENT, STATIC, KINEMATIC, DYNAMIC, CHARACTER, PART = range(6)
"""An entity's role. A PART's collider belongs to the dynamic body above it."""

RECORD = np.dtype(
    [
        ("id", np.int64),
        ("role", np.int64),
        ("owner", np.int64),  # the nearest entity at or above it with a RigidBody or a CharacterController, or itself
        ("lead", np.int64),  # the entity whose component gives the layer and the events, and counts what it touches
        ("body", np.int64),  # in the backend; -1 for none
        ("sensor", np.int64),
        ("form", np.int64),  # the same for bodies of one shape
        ("sensor_form", np.int64),
        ("family", np.int64),
        ("scene_copy", np.int64),  # where the world holds several, which never meet
        ("layer", np.int64),
        ("mask", np.int64),  # a bit for each layer that it collides with
        ("sensor_mask", np.int64),
        ("settings", np.uint64, 5),  # for each component, a hash of the fields that the body was built from
        ("matrix", np.float64, (3, 4)),  # of a PART, in its owner's space
        ("scale", np.float64, 3),
        ("position", np.float64, 3),  # of the entity, in the world
        ("rotation", np.float64, 4),
        ("last_position", np.float64, 3),  # when the last tick ended
        ("last_rotation", np.float64, 4),
        ("velocity", np.float64, 6),  # linear, and angular in radians
        ("last_velocity", np.float64, 3),  # before the last step
        ("shift", np.float64, 3),  # how far the game last moved it in a tick
        ("pace", np.float64),  # and how far its own velocity did
        ("shifted_at", np.int64),  # in which tick
        ("center", np.float64, 3),  # of the backend's body, in metres along the entity's axes
        ("inverse_inertia", np.float64, 3),
        ("mass", np.float64),
        ("core", np.float64),
        ("reach", np.float64),
        ("radius", np.float64),  # of a character
        ("stops", np.float64),  # the most kilograms that a character stops. A heavier body shoves it aside
        ("foothold", np.float64, 3),  # where a character touches the ground, from its feet
        ("sag", np.float64),  # how much faster a character would be falling than the body that it stands on
        ("sinking", np.float64),  # how fast that body was giving way
        ("expected", np.float64, 6),  # the velocity that a vehicle's wheels should have left it with
        ("burden", np.float64, 6),  # what other things, such as its cargo, add to that in a tick
        ("extent", np.float64),  # the furthest from `position` that its bounds reach along an axis, however it turns
        ("damping", np.float64, 2),
        ("gravity_scale", np.float64),
        ("still", np.int64),  # the ticks for which it has been slow enough to sleep
        ("free", np.uint8, 3),  # 1 for each of the world's axes that it may move along
        ("adjusted", np.bool_),  # whether any of the last three differs from what the backend does
        ("driven", np.bool_),  # whether it may be a kinematic body with a velocity
        ("jumped", np.bool_),  # whether the game has teleported it in this tick
        ("gliding", np.bool_),  # whether the game has moved it in this tick, and it is to carry and push things
        ("stuck", np.bool_),  # whether a character began its last tick inside something
        ("off_center", np.bool_),
        ("solid", np.bool_),
        ("events", np.bool_),
        ("jointed", np.bool_),
        ("sleeps", np.bool_),
        ("asleep", np.bool_),
    ],
    align=True,
)
