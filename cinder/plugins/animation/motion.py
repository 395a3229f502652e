"""Moves entities by their animators' root motion."""

import numpy as np

from cinder import Component, Transform, World
from cinder.extend import INDEX, Array, math3d
from cinder.plugins.animation.baking import about_y, product


def apply_root_motion(world: World, ids: Array, runs: Array, dt: float) -> None:
    """A character controller on the animator or its parent is steered; any other animator is simply moved."""
    ids, runs = ids[runs["moving"] > 0], runs[runs["moving"] > 0]
    steps = np.column_stack([runs["x"], np.zeros(len(runs)), runs["z"]])[:, :, None]
    parents = world.directory.ids[world.hierarchy.parents[ids & INDEX]]
    controller = world.registry.held("cinder:CharacterController") or Component  # no entity has the bare class
    assert issubclass(controller, Component)
    inherits = ~world.having(controller, ids) & world.having(controller, parents)
    movers = np.where(inherits, parents, ids)
    steered = world.having(controller, movers)
    if steered.any():
        world.transforms.update()
        velocities = (world.transforms.simulated.values[ids[steered] & INDEX, :, :3] @ steps[steered])[:, :, 0] / dt
        own = world.read_columns(controller, movers[steered])["move"] * (1 - runs["moving"][steered, None])
        world.write_columns(controller, movers[steered], {"move": (own + velocities) * (1, 0, 1)})
    position, rotation, scale = world.read_columns(Transform, movers).values()
    position[~steered] += (math3d.quat_to_matrix(rotation) @ (scale[:, :, None] * steps))[~steered, :, 0]
    turning = runs["yaw"] != 0
    yaw = (runs["yaw"] * np.sign(scale[:, 0] * scale[:, 2]))[turning]  # a mirrored model turns the other way
    rotation[turning] = math3d.normalized(product(rotation[turning], about_y(yaw)))
    world.write_columns(Transform, movers, {"position": position, "rotation": rotation})
