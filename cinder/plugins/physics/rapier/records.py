"""The records of Rapier's kernels: a vehicle and a wheel for one tick, and the traits of a body."""

import numpy as np

CAR_FIELDS = ("throttle", "steer", "brake", "engine_force", "top_speed", "brake_force", "max_steer")
WHEEL_STATE = ("compression", "steering", "roll", "roll_speed", "slip")
WHEEL_NUMBERS = ("radius", "travel", "stiffness", "damping", "grip", "rolling_resistance", *WHEEL_STATE)
"""Fields of `Vehicle` and of `Wheel`, under the same names."""

CAR = np.dtype(
    [
        ("index", np.int64),
        ("first", np.int64),  # its wheels' rows
        ("end", np.int64),
        *((name, np.float64) for name in (*CAR_FIELDS, "speed")),
        ("stirs", np.bool_),
    ],
    align=True,
)
WHEEL = np.dtype(
    [
        ("index", np.int64),
        ("parent", np.int64),
        ("car", np.int64),  # a row
        ("ground", np.int64),  # the index of what its ray has met, or 0
        *((name, np.float64) for name in (*WHEEL_NUMBERS, "fraction", "friction", "new_compression", "new_steering")),
        ("position", np.float64, 3),  # its local transform
        ("rotation", np.float64, 4),
        ("center", np.float64, 3),  # in the world, where it was put
        ("place", np.float64, 2),  # on the car: to the right, and ahead
        ("point", np.float64, 3),
        ("normal", np.float64, 3),
        ("axes", np.float64, (3, 3)),  # the rest are by axis: the normal, forward and sideways
        ("levers", np.float64, (3, 3)),
        ("ground_speeds", np.float64, 3),
        ("gives", np.float64, 3),  # the speed that an impulse of 1 makes
        ("impulses", np.float64, 3),
        *((name, np.bool_) for name in ("steers", "driven", "grounded", "skids")),
    ],
    align=True,
)
TRAITS = np.dtype(
    [
        ("armature", np.float64, 3),  # the least moments of inertia that it has been given
        ("rounds", np.int64),  # more of the solver's, for a light body that is joined to a heavy one
        ("core", np.float64),  # half its least width, or 0 for a mesh
        ("radius", np.float64),  # of a ball about its origin that holds it
        ("arm", np.float64),  # how far from its origin its turning sweeps anything
        ("friction", np.float64),
        ("sensor", np.bool_),
        ("watches", np.bool_),
        ("is_simple", np.bool_),  # whether it is one piece about its origin, which is then inside it
        ("concave", np.bool_),
        ("predicts", np.bool_),  # whether contacts are made ahead of it
        ("stiff", np.bool_),  # whether it gets `EXTRA_ITERATIONS`
        ("listens", np.bool_),  # whether its contacts' forces are reported
        ("loose", np.bool_),  # whether it can carry things
    ],
    align=True,
)
