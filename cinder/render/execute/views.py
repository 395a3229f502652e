"""What geometry is seen from: cameras, the sun's cascades, and the faces of spot and point lights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.ecs.terms import QuerySpec
from cinder.gfx.specs import MAX_TEXTURE_SIDE, TextureSpec
from cinder.render.execute.uniforms import CASCADE_DEPTH, LIGHT_NEAR
from cinder.render.graph.choices import LEAST_SCALE
from cinder.render.graph.pipeline import Pipeline
from cinder.render.light_limits import MAX_SHADOWED_SUNS

_CASCADE_RATIO = 3.0  # each cascade reaches this many times as far as the one before
_ROOM_TO_BLEND = 1.1

Sphere = tuple[float, float]
"""How far along the view axis its centre is, and its radius."""


@dataclass(eq=False)
class View:
    matrix: Array
    """From the world to clip space."""
    eye: Array
    """Contiguous float64."""
    pixels_per_metre: float
    """One metre from the eye, if `perspective`."""
    perspective: bool
    reach: float = math.inf
    """How far a perspective view sees."""
    place: object = None
    """What a cascade's matrix was made from."""

    @cached_property
    def planes(self) -> Array:
        """Rows (a, b, c, d), with a x + b y + c z + d >= 0 inside."""
        x, y, z, w = self.matrix
        far = z if self.reach == math.inf else (0, 0, 0, self.reach) - w
        return np.array([w + x, w - x, w + y, w - y, w - z, far], np.float32)

    def detail(self, lod_error: float) -> float:
        """How many allowed errors a metre is worth, or 0 if none is allowed."""
        return self.pixels_per_metre / lod_error if lod_error > 0 else 0.0

    def sees(self, centres: Array, radii: Array) -> Array:
        normals, offsets = self.planes[:, :3], self.planes[:, 3]
        inside: Array = (centres @ normals.T + offsets + radii[:, None] * np.linalg.norm(normals, axis=1) >= 0).all(
            axis=1
        )
        return inside


def _inverse_of(rotation: Array, position: Array) -> Array:
    matrix = np.zeros((4, 4))
    matrix[:3, :3], matrix[:3, 3], matrix[3, 3] = rotation.T, -position @ rotation, 1
    return matrix


def _orthographic(half_width: float, half_height: float, near: float, far: float) -> Array:
    """Reverse-Z: depth is 1 at `near` and 0 at `far`."""
    depth = max(far - near, 1e-4)
    return np.array(
        [[1 / half_width, 0, 0, 0], [0, 1 / half_height, 0, 0], [0, 0, 1 / depth, far / depth], [0, 0, 0, 1]]
    )


@dataclass(eq=False)
class CameraView:
    """A camera as the renderer takes it. Its transform's scale is ignored."""

    id: int
    position: Array
    rotation: Array
    """(3, 3)."""
    rect: tuple[int, int, int, int]
    """Left, top, width and height, in the frame or in its own texture."""
    to_texture: bool
    orthographic: bool
    fov: float
    height: float
    near: float
    far: float
    exposure: float
    scale: float = 1.0
    """Its picture is drawn at `size`, which is this share of `rect`, and then stretched."""
    query: QuerySpec | None = None
    pipeline: Pipeline | None = None
    """In place of the project's."""
    clears: bool = True
    auto_exposure: bool = False
    keeps_levels: bool = True
    """Whether a mesh keeps its last level of detail near a threshold. If not, a picture has no past."""

    def __post_init__(self) -> None:
        width, height = self.size = self.rect[2], self.rect[3]
        if self.scale != 1:
            scale = max(min(self.scale, MAX_TEXTURE_SIDE / max(width, height)), LEAST_SCALE)
            self.size = max(round(width * scale), 1), max(round(height * scale), 1)
        half = self.height / 2 if self.orthographic else math.tan(math.radians(self.fov) / 2)
        self.half_extent = half * width / height, half
        """Half the picture's width and height, one metre away."""
        self.view_matrix = _inverse_of(self.rotation, self.position)
        if self.orthographic:
            self.projection = _orthographic(*self.half_extent, self.near, self.far)
        else:
            self.projection = _perspective(self.fov, width / height, self.near)
        self.view = View(
            self.projection @ self.view_matrix, self.position.copy(), self.size[1] / (2 * half), not self.orthographic
        )


_perspective = lru_cache(8)(math3d.perspective)


@lru_cache(MAX_SHADOWED_SUNS)
def _axes_looking_along(x: float, y: float, z: float) -> Array:
    return math3d.basis_looking_along((x, y, z)).T


def cascade_views(
    camera: CameraView,
    direction: tuple[float, float, float],
    spheres: Sequence[Sphere],
    spec: TextureSpec,
    last: Sequence[View],
) -> list[View]:
    """Each covers the sphere round a slice of the camera's view, which keeps its size as the camera turns, and moves
    in whole texels, so that edges do not crawl. One that has not moved is the same object as in `last`."""
    axes = _axes_looking_along(*direction)
    (x, y, z), (back_x, back_y, back_z) = (axes @ camera.position).tolist(), (axes @ camera.rotation[:, 2]).tolist()
    views = []
    for number, (middle, radius) in enumerate(spheres):
        across, down = 2 * radius / spec.width, 2 * radius / spec.height
        cell = (
            round((x - back_x * middle) / across),
            round((y - back_y * middle) / down),
            round((z - back_z * middle) / down),
        )
        if number < len(last) and last[number].place == (cell, radius, across, down, direction):
            views.append(last[number])
            continue
        depth, matrix = radius * CASCADE_DEPTH, np.zeros((4, 4))  # reverse-Z: 0 at twice the radius past the centre
        matrix[:3, :3] = axes / ((radius,), (radius,), (depth,))
        matrix[:, 3] = -cell[0] * across / radius, -cell[1] * down / radius, (2 * radius - cell[2] * down) / depth, 1
        views.append(
            View(matrix, camera.view.eye, 1 / max(across, down), False, place=(cell, radius, across, down, direction))
        )
    return views


def cascade_spheres(
    camera: CameraView, distance: float, count: int, filled: tuple[float, float] | None
) -> list[Sphere]:
    """`filled` is for an orthographic camera: the least and the greatest depth of what it sees."""
    spread = math.hypot(*camera.half_extent)
    if filled is None:
        return _widening_spheres(spread, camera.near, distance, count)
    end, start = (camera.far - depth * (camera.far - camera.near) for depth in filled)
    # The slices lie on a grid in the world, so they stay while the camera backs away or things move a little.
    ahead = -float(camera.position @ camera.rotation[:, 2])
    step = spread / 4
    first = math.floor((start + ahead) / step + 0.5) * step - step / 2
    return [
        (first - ahead + middle, radius)
        for middle, radius in _even_spheres(spread, end + ahead - first, distance, count)
    ]


def _even_spheres(spread: float, length: float, distance: float, count: int) -> list[Sphere]:
    """All of an orthographic picture is equally near, so all has shadows. The last takes what is past `distance`."""

    def rounded(metres: float) -> float:
        return float(spread * 2 ** math.ceil(math.log2(max(metres / spread, 1))))

    lengths = [rounded(min(length, distance) / count)] * (count - 1)
    lengths.append(rounded(length - sum(lengths)))
    return [
        (end - each / 2, math.hypot(each / 2, spread) * _ROOM_TO_BLEND)
        for end, each in zip(accumulate(lengths), lengths, strict=True)
    ]


@lru_cache(16)
def _widening_spheres(spread: float, near: float, distance: float, count: int) -> list[Sphere]:
    spheres, start = [], near
    for number in range(count):
        end = max(distance / _CASCADE_RATIO ** (count - 1 - number), start)
        middle = min((start + end) / 2 * (1 + spread**2), end)
        spheres.append((middle, math.hypot(end - middle, spread * end) * _ROOM_TO_BLEND))
        start = end
    return spheres


def light_view(position: Array, direction: Array, spread: float, reach: float, pixels: float) -> View:
    """`spread` is the tangent of half the angle of view."""
    projection = math3d.perspective(2 * math.degrees(math.atan(spread)), 1, LIGHT_NEAR)
    matrix = projection @ _inverse_of(math3d.basis_looking_along(direction), position)
    return View(matrix, np.array(position, np.float64), pixels / (2 * spread), True, reach)
