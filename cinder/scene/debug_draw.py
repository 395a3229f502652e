"""Lines over the picture, for seeing what a game is thinking. However many there are, they take one draw."""

import math
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cinder.assets.mesh import COLOR, blank_vertices
from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs import fields

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_BOX = _CORNERS[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]]
_TURNS = (np.arange(32)[:, None] + (0, 1)) * math.tau / 32
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS], axis=-1)
_SPHERE = np.concatenate([np.roll(_CIRCLE, shift, axis=-1) for shift in range(3)])
_UPRIGHT = (0, 0, 0, 1)
_NO_LINES = blank_vertices(np.zeros((0, 3)))

_POINT, _SIZE, _NUMBER, _ROTATION, _COLOR = (
    fields.Vec3(),
    fields.Vec3(1.0),
    fields.Float(),
    fields.Quat(),
    fields.Color(),
)
_POINT.label, _SIZE.label, _NUMBER.label, _ROTATION.label, _COLOR.label = "point", "size", "size", "rotation", "color"

LinesSnapshot = tuple[list[Array], list[Array]]


class DebugDraw:
    """Draws lines and shapes for debugging. Every argument is one value or an array of them.

    What a fixed stage draws is shown until the next tick; anything else is shown for one frame.
    """

    def __init__(self) -> None:
        self._for_tick: list[Array] = []
        self._for_frame: list[Array] = []
        self._in_tick = False

    def line(self, start: ArrayLike, end: ArrayLike, color: Any = "#ffffff") -> None:
        """Draws a straight line."""
        starts, ends, colors = _together((_POINT, start), (_POINT, end), (_COLOR, color))
        self._add(np.stack([starts, ends], axis=1)[:, None], colors)

    def box(
        self, center: ArrayLike, size: ArrayLike = 1.0, color: Any = "#ffffff", *, rotation: ArrayLike = _UPRIGHT
    ) -> None:
        """Draws the edges of a box."""
        self.segments(_BOX, *_together((_POINT, center), (_ROTATION, rotation), (_SIZE, size), (_COLOR, color)))

    def sphere(self, center: ArrayLike, radius: ArrayLike = 0.5, color: Any = "#ffffff") -> None:
        """Draws the outline of a sphere."""
        centers, radii, colors = _together((_POINT, center), (_NUMBER, radius), (_COLOR, color))
        self._add(centers[:, None, None] + _SPHERE * radii[:, None, None, None], colors)

    def axes(self, origin: ArrayLike, size: ArrayLike = 1.0, *, rotation: ArrayLike = _UPRIGHT) -> None:
        """Draws three axes: X in red, Y in green and Z in blue."""
        for axis in np.eye(3):
            placed = _together((_POINT, origin), (_ROTATION, rotation), (_NUMBER, size), (_COLOR, axis))
            self.segments(np.array([[0 * axis, axis]]), *placed)

    def frustum(
        self,
        origin: ArrayLike,
        color: Any = "#ffffff",
        *,
        rotation: ArrayLike = _UPRIGHT,
        fov: float = 60.0,
        aspect: float = 16 / 9,
        near: float = 0.1,
        far: float = 10.0,
    ) -> None:
        """Draws the edges of what a camera with this transform sees."""
        distance = np.where(_BOX[..., 2:] > 0, near, far)
        across = _BOX[..., :2] * (aspect, 1) * 2 * math.tan(math.radians(fov) / 2) * distance
        placed = _together((_POINT, origin), (_ROTATION, rotation), (_SIZE, 1), (_COLOR, color))
        self.segments(np.concatenate([across, -distance], axis=-1), *placed)

    def segments(self, segments: Array, positions: Array, rotations: Array, scales: Array, colors: Array) -> None:
        scaled = segments * scales.reshape(len(scales), 1, 1, -1)
        self._add(
            np.einsum("nij,nsej->nsei", math3d.quat_to_matrix(rotations), scaled) + positions[:, None, None], colors
        )

    def _add(self, ends: Array, colors: Array) -> None:
        """`ends` is (shapes, segments, 2, 3)."""
        vertices = blank_vertices(ends.reshape(-1, 3))
        vertices[:, COLOR] = np.repeat(colors, 2 * ends.shape[1], axis=0)
        (self._for_tick if self._in_tick else self._for_frame).append(vertices)

    def begin_tick(self) -> None:
        self._for_tick, self._in_tick = [], True

    def end_tick(self) -> None:
        self._in_tick = False

    def end_frame(self) -> None:
        self._for_frame = []

    def take_snapshot(self) -> LinesSnapshot:
        return self._for_tick.copy(), self._for_frame.copy()

    def restore_snapshot(self, saved: LinesSnapshot) -> None:
        self._for_tick, self._for_frame, self._in_tick = saved[0].copy(), saved[1].copy(), False

    def vertices(self) -> Array:
        return np.concatenate([_NO_LINES, *self._for_tick, *self._for_frame])


def _together(*arguments: tuple[fields.Field, Any]) -> list[Array]:
    """The arguments, each with a row for every shape."""
    arrays = [field.coerce(value, in_range=False).reshape(-1, *field.shape) for field, value in arguments]
    counts = {len(array) for array in arrays} - {1}
    if len(counts) > 1:
        raise EcsError(f"debug drawing was given arrays of different lengths: {sorted(counts)}")
    return [np.broadcast_to(array, (min(counts, default=1), *array.shape[1:])) for array in arrays]
