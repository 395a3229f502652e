"""Moves entities by their animators' root motion."""

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.plugins.animation.baking import about_y, product
from cinder.plugins.physics.character_controller import CharacterController


def apply_root_motion(world: World, ids: Array, runs: Array, dt: float) -> None:
    """A character controller on the animator or its parent is steered; any other animator is simply moved."""
    ids, runs = ids[runs["moving"] > 0], runs[runs["moving"] > 0]
    steps = np.column_stack([runs["x"], np.zeros(len(runs)), runs["z"]])[:, :, None]
    parents = world.directory.ids[world.hierarchy.parents[ids & INDEX]]
    inherits = ~world.having(CharacterController, ids) & world.having(CharacterController, parents)
    movers = np.where(inherits, parents, ids)
    steered = world.having(CharacterController, movers)
    if steered.any():
        world.transforms.update()
        velocities = (world.transforms.simulated.values[ids[steered] & INDEX, :, :3] @ steps[steered])[:, :, 0] / dt
        own = world.read_columns(CharacterController, movers[steered])["move"] * (1 - runs["moving"][steered, None])
        world.write_columns(CharacterController, movers[steered], {"move": (own + velocities) * (1, 0, 1)})
    position, rotation, scale = world.read_columns(Transform, movers).values()
    position[~steered] += (math3d.quat_to_matrix(rotation) @ (scale[:, :, None] * steps))[~steered, :, 0]
    turning = runs["yaw"] != 0
    yaw = (runs["yaw"] * np.sign(scale[:, 0] * scale[:, 2]))[turning]  # a mirrored model turns the other way
    rotation[turning] = math3d.normalized(product(rotation[turning], about_y(yaw)))
    world.write_columns(Transform, movers, {"position": position, "rotation": rotation})
