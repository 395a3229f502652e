"""The observations that physics gives: joints and rays."""

import numpy as np

from cinder import Physics
from cinder.extend import INDEX, Array, SceneValues, math3d
from cinder.plugins.environments.plan import Joints, Rays
from cinder.plugins.physics.components import Joint


def joints(values: SceneValues, observation: Joints) -> Array:
    """The positions, and then the speeds. An absent joint has 0."""
    ids = np.stack(list(map(values.ids_of, observation.entities)), axis=1)
    found, present = np.zeros((2, *ids.shape), np.float32), ids != 0
    found[:, present] = list(values.world.read_columns(Joint, ids[present], ("position", "speed")).values())
    return np.hstack(list(found))


def distances(values: SceneValues, physics: Physics, rays: Rays) -> Array:
    """The rays of an absent entity meet nothing."""
    if not (ids := values.ids_of(rays.entity))[0]:
        return np.tile(rays.range.high, (len(ids), 1))
    values.world.transforms.update()
    matrices = values.world.transforms.simulated.values[ids & INDEX].astype(np.float64)
    axes = math3d.normalized(matrices[:, :, :3].swapaxes(1, 2))  # a row for each, with no scale
    ways = math3d.normalized(_along(rays.directions, axes))
    starts = np.broadcast_to(matrices[:, None, :, 3] + _along(rays.offset[None], axes), ways.shape)
    return physics.distances_from(ids, starts, ways, rays.distance, rays.layers).astype(np.float32)


def _along(vectors: Array, axes: Array) -> Array:
    """(n, m, 3) from (m, 3) and (n, 3, 3). A product of matrices would round differently for each n."""
    return np.asarray((vectors[None, :, :, None] * axes[:, None]).sum(axis=2))
