"""The record that physics keeps for each joint that the backend has."""

import numpy as np

FIXED, HINGE, BALL, SLIDER, SPRING = range(5)
OFF, SPEED, POSITION = range(3)
"""As the choices of `Joint.type` and `Joint.motor`."""

SETTINGS = ("target", "strength", "max_speed", "stiffness", "damping", "break_force", "length")
"""Fields of `Joint` that can change without a new joint."""

LINK = np.dtype(
    [
        ("id", np.int64),
        ("number", np.int64),  # in the backend
        ("type", np.int64),
        ("motor", np.int64),
        ("ends", np.int64, 2),  # the indices of the entities with its own body and the other, or 0 for the world
        ("frames", np.float64, (2, 7)),  # each end's position and rotation, in its body's space
        ("above", np.int64),  # the row of the joint that holds the other body, or -1
        ("position", np.float64),  # radians or metres, here and below
        ("speed", np.float64),
        ("window", np.float64),  # the middle of the part of a wide range that is enforced, or NaN
        *((name, np.float64) for name in SETTINGS),
        ("trim", np.float64),  # speed that a servo adds, to make up for what the solver lets slip under a load
        ("sent", np.float64, 3),  # what the backend's motor has: a speed, a gain and a most force
        ("settled", np.bool_),  # whether a servo has arrived, and is left alone
    ],
    align=True,
)
