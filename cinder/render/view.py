"""`cinder.View`: between a camera's pixels and the world. It needs no GPU."""

import sys
from types import FrameType
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs.component import fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.render.components import Camera
from cinder.render.execute.views import CameraView
from cinder.render.extract.cameras import pose_of, rect_of, stand_in, widened
from cinder.render.extract.component_cache import in_range


class View:
    """Converts between pixels and the world, for a camera as it was when `ctx.view()` was called.

    Pixels are the frame's, as in `mouse.position`: (0, 0) is its top left corner. For a camera that draws a texture,
    they are that texture's.
    """

    def __init__(self, world: World, camera: CameraView) -> None:
        self._world, self._camera = world, camera
        self.camera = camera.id
        """The id of its entity, or 0 in a scene that has none."""
        self.rect = camera.rect
        """The left, top, width and height of its part of the frame."""
        self.size = camera.rect[2], camera.rect[3]
        """Its width and height in pixels."""
        self._centre = np.add(self.rect[:2], np.divide(self.size, 2))
        self._scale = np.divide(self.size, camera.half_extent) * (0.5, -0.5)  # pixels in a metre, one metre away

    @property
    def intrinsics(self) -> Array:
        """3x3, in OpenCV's convention, for the camera's own picture: the centre of its top left pixel is (0, 0)."""
        if self._camera.orthographic:
            raise EcsError("an orthographic camera has no intrinsics")
        (width, height), (across, up) = self.size, self._scale
        return np.array([[across, 0, (width - 1) / 2], [0, -up, (height - 1) / 2], [0, 0, 1]])

    @property
    def extrinsics(self) -> Array:
        """4x4, from the world to the camera in OpenCV's convention: X is right, Y is down and Z is ahead."""
        axes = (self._camera.rotation * (1.0, -1.0, -1.0)).T
        return np.vstack([np.column_stack([axes, -axes @ self._camera.position]), (0, 0, 0, 1)])

    def ray(self, pixel: ArrayLike) -> tuple[Array, Array]:
        """Returns the origin and unit direction of the ray through a pixel. For (n, 2) pixels, each is (n, 3)."""
        camera, across = self._camera, (_rows("pixel", pixel, 2) - self._centre) / self._scale
        sideways, ahead = across @ camera.rotation[:, :2].T, -camera.rotation[:, 2]
        if camera.orthographic:
            return camera.position + sideways, ahead + 0 * sideways
        directions = sideways + ahead
        return camera.position + 0 * sideways, directions / np.linalg.norm(directions, axis=-1, keepdims=True)

    def project(self, points: ArrayLike) -> Array:
        """Returns where one point or (n, 3) are seen: x and y in pixels, then metres ahead (negative behind)."""
        local = (_rows("points", points, 3) - self._camera.position) @ self._camera.rotation
        metres = -local[..., 2:]
        with np.errstate(divide="ignore", invalid="ignore"):
            across = local[..., :2] if self._camera.orthographic else local[..., :2] / metres
        return np.concatenate([self._centre + across * self._scale, metres], axis=-1)

    def ground(self, pixel: ArrayLike, height: float = 0.0) -> Array:
        """Where a pixel's ray meets the level plane at this height, or NaN if it does not."""
        origins, directions = self.ray(pixel)
        with np.errstate(divide="ignore", invalid="ignore"):
            metres = (height - origins[..., 1:2]) / directions[..., 1:2]
        return np.asarray(origins + directions * np.where(np.isfinite(metres) & (metres >= 0), metres, np.nan))

    def select(self, corner: ArrayLike, opposite: ArrayLike, query: str = "") -> Array:
        """Returns the ids of the matching entities whose origins are seen within a rectangle, even behind others."""
        corners = np.array([_rows("corner", corner, 2, one=True), _rows("opposite", opposite, 2, one=True)])
        ids, places = self._seen(query, sys._getframe(1))
        return np.asarray(
            ids[((places[:, :2] >= corners.min(axis=0)) & (places[:, :2] <= corners.max(axis=0))).all(axis=1)]
        )

    def pick(self, pixel: ArrayLike, query: str = "", *, within: float = 24.0) -> int:
        """The id of the entity whose origin is seen nearest to a pixel, within so many pixels; or 0."""
        ids, places = self._seen(query, sys._getframe(1))
        gaps = np.linalg.norm(places[:, :2] - _rows("pixel", pixel, 2, one=True), axis=1)
        near = np.flatnonzero(gaps <= within)
        return int(ids[near[np.lexsort((places[near, 2], gaps[near].round(2)))[0]]]) if len(near) else 0

    def _seen(self, text: str, caller: FrameType) -> tuple[Array, Array]:
        world, camera, query = self._world, self._camera, self._world.picking(text, caller)
        world.flush()
        indices = np.sort(world.ids_with((*query.required, Transform), query.excluded) & INDEX)
        places = self.project(world.transforms.current().values[indices, :, 3])
        is_seen = (np.abs(places[:, :2] - self._centre) <= np.divide(self.size, 2)).all(axis=1)
        is_seen &= (places[:, 2] >= camera.near) & (places[:, 2] <= (camera.far if camera.orthographic else np.inf))
        return world.directory.ids[indices[is_seen]], places[is_seen]


def view_of(world: World, size: tuple[int, int], camera: str | SupportsIndex | None) -> View:
    """The main camera is the one whose outputs `read_frame` gives."""
    size = max(size[0], 1), max(size[1], 1)
    world.flush()
    ids = world.ids_with((Camera,)) if camera is None else np.array([world.entity(camera).id])
    if not world.having(Camera, ids).all():
        raise EcsError(f"{world.entity(ids[0])} has no Camera")
    ids = ids[np.argsort(ids & INDEX)]
    values = {name: in_range(fields_of(Camera)[name], each) for name, each in world.read_columns(Camera, ids).items()}
    rects = [rect_of(*each, size) for each in zip(values["viewport"], values["texture_size"], strict=True)]
    is_drawing = values["active"] & ~values["texture_size"].all(axis=1)
    rows = [row for row, rect in enumerate(rects) if min(rect[2:]) > 0 and (camera is not None or is_drawing[row])]
    if not rows:
        if camera is not None:
            raise EcsError(f"the viewport of {world.entity(camera)} has no pixels")
        return View(world, stand_in(size))
    row = max(
        rows, key=lambda at: (values["clear"][at] != "depth", rects[at][2] * rects[at][3], values["order"][at], at)
    )
    pose = pose_of(world.transforms.current().values[ids[row] & INDEX], values["shift"][row], values["tilt"][row])
    fov = widened(values["fov"][row], values["widen"][row])
    height, near, far = (float(values[name][row]) for name in ("height", "near", "far"))
    lens = (False, bool(values["projection"][row] == "orthographic"), fov, height, near, far, 1.0)
    return View(world, CameraView(int(ids[row]), pose[0], pose[1], rects[row], *lens))


def camera_of_player(world: World, player: int) -> int | None:
    """The active one with this `player`. Where none has any, the players take those of the frame in their order."""
    ids = np.sort(world.ids_with((Camera,)))
    values = world.read_columns(Camera, ids, ["active", "texture_size", "clear", "order", "player", "viewport"])
    draws = values["active"] & ~values["texture_size"].all(axis=1) & (values["clear"] != "depth")
    rows = np.flatnonzero(draws & (values["viewport"][:, 2:] > 0).all(axis=1))
    rows = rows[np.lexsort((ids[rows] & INDEX, values["order"][rows]))]
    own = rows[values["player"][rows] == player] if (values["player"][rows] >= 0).any() else rows[player:]
    return int(ids[own[0]]) if len(own) else None


def _rows(name: str, given: Any, width: int, *, one: bool = False) -> Array:
    try:
        rows = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        rows = np.zeros(())
    rows = rows.reshape(0, width) if rows.shape == (0,) and not one else rows
    if rows.shape[-1:] != (width,) or (one and rows.ndim > 1):
        raise EcsError(
            f"`{name}` must be {width} numbers{'' if one else f', or (n, {width})'}, not {str(given)[:60]!r}"
        )
    return rows
