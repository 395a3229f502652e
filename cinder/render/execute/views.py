"""What geometry is seen from: cameras, the sun's cascades, and the faces of spot and point lights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.ecs.terms import QuerySpec
from cinder.gfx.specs import MAX_TEXTURE_SIDE, TextureSpec
from cinder.render.execute.uniforms import CASCADE_DEPTH, MAX_CASCADES
from cinder.render.graph.choices import LEAST_SCALE
from cinder.render.graph.pipeline import Pipeline

_CASCADE_RATIO = 3.0  # each cascade reaches this many times as far as the one before
_LIGHT_NEAR = 0.05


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


@lru_cache(1)
def _axes_looking_along(x: float, y: float, z: float) -> Array:
    return math3d.basis_looking_along((x, y, z)).T


def cascade_views(
    camera: CameraView, shine: Array, distance: float, spec: TextureSpec, last: Sequence[View]
) -> list[View]:
    """Each covers the sphere round a slice of the camera's view, which keeps its size as the camera turns, and moves
    in whole texels, so that edges do not crawl. One that has not moved is the same object as in `last`."""
    direction = shine.tolist()
    axes, count = _axes_looking_along(*direction), min(spec.layers, MAX_CASCADES)
    (x, y, z), (back_x, back_y, back_z) = (axes @ camera.position).tolist(), (axes @ camera.rotation[:, 2]).tolist()
    views = []
    for number, (middle, radius) in enumerate(
        _spheres(camera.orthographic, camera.half_extent, camera.near, distance, count)
    ):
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


@lru_cache(16)
def _spheres(
    orthographic: bool, half_extent: tuple[float, float], near: float, distance: float, count: int
) -> list[tuple[float, float]]:
    """How far along the view axis each one's centre is, and its radius."""
    spheres, start, spread = [], near, math.hypot(*half_extent)
    for number in range(count):
        share = (number + 1) / count if orthographic else 1 / _CASCADE_RATIO ** (count - 1 - number)
        end = max(distance * share, start)
        middle = (start + end) / 2 if orthographic else min((start + end) / 2 * (1 + spread**2), end)
        spheres.append(
            (middle, math.hypot(end - middle, spread if orthographic else spread * end) * 1.1)
        )  # room to blend
        start = end
    return spheres


def light_view(position: Array, direction: Array, spread: float, reach: float, pixels: float) -> View:
    """`spread` is the tangent of half the angle of view."""
    projection = math3d.perspective(2 * math.degrees(math.atan(spread)), 1, _LIGHT_NEAR)
    matrix = projection @ _inverse_of(math3d.basis_looking_along(direction), position)
    return View(matrix, np.array(position, np.float64), pixels / (2 * spread), True, reach)
