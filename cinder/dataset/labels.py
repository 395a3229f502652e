"""What a picture shows: its instances, and the camera that took it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import CinderError
from cinder.dataset.coco import box_of, run_lengths
from cinder.dataset.plan import Category
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.render.view import View

MOST_INSTANCES = 2**16 - 1


def categories_by_entity(world: World, categories: Sequence[Category]) -> dict[int, int]:
    """Their numbers count from 1. A name goes before a query, and an earlier query before a later one."""
    found: dict[int, int] = {}
    for number, category in reversed(list(enumerate(categories, 1))):
        found |= dict.fromkeys(world.query(category.query).entities.tolist() if category.query else (), number)
    for number, category in enumerate(categories, 1):
        found |= dict.fromkeys(filter(None, map(world.names.find, category.entities)), number)
    return found


def instances(world: World, entity_id: Array, categories: dict[int, int]) -> tuple[Array, list[dict[str, Any]]]:
    """The mask, with 1 for the first instance, and those that can be seen. A pixel belongs to its entity's nearest
    ancestor that has a category, so that a model or a prefab is one instance."""
    indices, pixels = np.unique(entity_id, return_inverse=True)
    owners, labelled = world.entity_at(indices), list(categories)
    while (climbing := (owners != 0) & ~np.isin(owners, labelled)).any():
        owners[climbing] = world.parents(owners[climbing])
    seen = np.unique(owners[owners != 0])
    if len(seen) > MOST_INSTANCES:
        raise CinderError(f"the picture shows {len(seen):,} instances, and a mask holds {MOST_INSTANCES:,}")
    mask = np.searchsorted(seen, owners, side="right").astype(np.uint16)[pixels].reshape(entity_id.shape)
    poses, found = world.transforms.current().values[seen & INDEX], []
    for number, (id, pose) in enumerate(zip(seen.tolist(), poses, strict=True), 1):
        own = mask == number
        found.append(
            {
                "category_id": categories[id],
                "mask_value": number,
                "entity": world.names.of(id),
                "bbox": box_of(own),
                "area": int(own.sum()),
                "object_to_world": [*pose.tolist(), [0.0, 0.0, 0.0, 1.0]],
                "segmentation": run_lengths(own),
            }
        )
    return mask, found


def camera_of(view: View, *, is_orthographic: bool) -> dict[str, Any]:
    """In OpenCV's conventions, where the centre of the top left pixel is (0, 0)."""
    if is_orthographic:
        origin, *axes = view.project(np.eye(4, 3, -1))[:, :2] - 0.5
        projection = np.vstack([np.column_stack([*(np.array(axes) - origin), origin]), [0, 0, 0, 1]])
    else:
        projection = view.intrinsics @ view.extrinsics[:3]
    return {
        "intrinsics": None if is_orthographic else view.intrinsics.tolist(),
        "world_to_camera": view.extrinsics.tolist(),
        "projection": projection.tolist(),
    }
