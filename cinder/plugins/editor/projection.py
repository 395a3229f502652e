"""Between the world and the screen: where things appear, how large they are, and what is under the pointer."""

from itertools import product

import numpy as np

from cinder import World
from cinder.extend import INDEX, Array, CameraView, Rendering

CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
_IDS = "entity_id"
_MOST_MEASURED = 2000  # meshes, each by its own box; more are taken by their upright bounds together


def in_camera(camera: CameraView, points: Array) -> Array:
    found: Array = (points - camera.position) @ camera.rotation
    return found


def pixels(camera: CameraView, seen: Array) -> Array:
    """Of points that are `in_camera`, and in front of it."""
    shares = seen[..., :2] / (1 if camera.orthographic else -seen[..., 2:]) / camera.half_extent * (0.5, -0.5) + 0.5
    found: Array = shares * camera.rect[2:] + camera.rect[:2]
    return found


def segments(camera: CameraView, ends: Array) -> Array:
    """(n, 2, 3) in the world to (m, 2, 2) in pixels, cut at the near plane."""
    seen = in_camera(camera, ends)
    seen = seen[np.isfinite(seen).all(axis=(1, 2)) & (seen[..., 2] < -camera.near).any(axis=1)]
    behind, depths = (seen[..., 2:] + camera.near).clip(0), seen[..., 2:] - seen[:, ::-1, 2:]
    return pixels(camera, seen + (seen[:, ::-1] - seen) * behind / np.where(behind > 0, depths, 1))


def matrix_of(world: World, index: int) -> Array:
    """(4, 4), as it is drawn. The index 0 gives the identity."""
    return np.vstack([world.transforms.shown.values[index] if index else np.eye(3, 4), (0, 0, 0, 1)])


def box_round(world: World, rendering: Rendering, id: int) -> Array | None:
    """The corners of a box round what an entity and its descendants draw, turned as the entity is."""
    instances, matrices = rendering.renderer.gpu_scene.instances, world.transforms.shown.values
    slots = instances.slots_on(world.hierarchy.with_descendants(np.array([id & INDEX])))
    if not len(slots):
        return None
    entities, boxes, bounds, skinned = instances.measures(slots)
    if len(slots) > _MOST_MEASURED:
        return _box(np.stack([bounds[:, :3] - bounds[:, 3:6], bounds[:, :3] + bounds[:, 3:6]]))
    corners, own = boxes[:, None, :3] + boxes[:, None, 3:6] * CORNERS, matrices[entities]
    corners = corners @ own[:, :, :3].transpose(0, 2, 1) + own[:, None, :, 3]
    corners[skinned] = bounds[skinned, None, :3] + bounds[skinned, None, 3:6] * CORNERS
    if not np.isfinite(corners).all():
        return None
    axes = np.eye(3) if skinned.any() else turn_of(matrix_of(world, id & INDEX))
    box: Array = _box(corners @ axes) @ axes.T
    return box


def turn_of(matrix: Array) -> Array:
    """The nearest matrix that neither scales nor shears (the polar decomposition). It may mirror."""
    left, _, right = np.linalg.svd(np.nan_to_num(matrix[:3, :3]))
    turn: Array = left @ right
    return turn


def _box(points: Array) -> Array:
    points = points.reshape(-1, 3)
    box: Array = np.where(CORNERS < 0, points.min(axis=0), points.max(axis=0))
    return box


def entity_under(world: World, rendering: Rendering, camera: CameraView, pixel: Array) -> int:
    """By the pipeline's `entity_id` or, if it has none, by the nearest bounds that the pixel's ray enters."""
    share, renderer = (pixel - camera.rect[:2]) / camera.rect[2:], rendering.renderer
    if not ((share >= 0) & (share < 1)).all():
        return 0
    if _IDS in rendering.pipeline.resources:
        ids = renderer.read_once(_IDS)
        index = ids[int(share[1] * ids.shape[0]), int(share[0] * ids.shape[1])]
    else:
        across = np.append((share - 0.5) * (2, -2) * camera.half_extent, 0)
        origin = camera.position + camera.rotation @ across * camera.orthographic
        direction = camera.rotation @ (across * (not camera.orthographic) - (0, 0, 1))
        instances = renderer.gpu_scene.instances
        entities, _, bounds, _ = instances.measures(instances.slots_on(np.arange(world.directory.end)))
        with np.errstate(all="ignore"):
            direction = np.where(direction == 0, 1e-12, direction)
            middle, reach = (bounds[:, :3] - origin) / direction, bounds[:, 3:6] / np.abs(direction)
            enters, leaves = np.fmax.reduce(middle - reach, axis=1), np.fmin.reduce(middle + reach, axis=1)
        hit = (enters > 0) & (enters <= leaves)
        index = entities[np.where(hit, enters, np.inf).argmin()] if hit.any() else 0
    return entity.id if (entity := world.entity_at(index)) else 0


def next_inward(world: World, clicked: int, selected: int) -> int:
    """A click takes the whole instance or model, and each further click a part of that."""
    chain = [clicked]
    while owner := (world.names.split(chain[0]) or (0,))[0]:
        chain.insert(0, owner)
    return chain[(chain.index(selected) + 1) % len(chain)] if selected in chain else chain[0]
