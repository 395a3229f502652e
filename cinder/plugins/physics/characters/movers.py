"""The record that a tick keeps for each character that has something to do."""

import numpy as np

READ = (
    *("radius", "height", "step_height", "max_slope", "gravity_scale", "strength"),
    *("move", "velocity", "ground_velocity", "jump", "grounded", "ground"),
)
WRITTEN = ("velocity", "ground_velocity", "jump", "grounded", "ground")
"""Fields of `CharacterController`, under the same names."""

MOVER = np.dtype(
    [
        ("index", np.int64),
        *((name, np.float64) for name in ("radius", "height", "step_height", "max_slope", "gravity_scale")),
        *((name, np.float64) for name in ("strength", "jump")),
        *((name, np.float64, 3) for name in ("move", "velocity", "ground_velocity")),
        ("ground", np.int64),
        ("pull", np.float64),  # what gravity adds to its upward speed in a tick
        ("carry", np.float64, 3),  # how the ground has moved the spot under its feet
        ("yaw", np.float64),  # and turned it
        ("carrier", np.int64),  # the ground's owner, if it has
        ("margin", np.float64),  # how far from its axis it may meet something
        ("stuck_margin", np.float64),  # and if it must first get out of something
        ("grounded", np.bool_),
        ("moved", np.bool_),
    ],
    align=True,
)
