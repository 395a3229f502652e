"""What geometry is seen from: cameras, the sun's cascades, and the faces of spot and point lights."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.gfx.specs import TextureSpec

_CASCADE_RATIO = 3.0  # each cascade reaches this many times as far as the one before
_LIGHT_NEAR = 0.05


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def planes(self) -> Array:
        """Rows (a, b, c, d), with a x + b y + c z + d >= 0 inside."""
        x, y, z, w = self.matrix
        far = z if self.reach == math.inf else (0, 0, 0, self.reach) - w
        return np.array([w + x, w - x, w + y, w - y, w - z, far], np.float32)

    @cached_property
    def depth(self) -> Array:
        """(a, b, c, d), where a x + b y + c z + d is metres along the view axis."""
        row: Array = self.matrix[3] if self.perspective else (self.matrix[3] - self.matrix[2])
        return row / math.hypot(*row[:3].tolist())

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


@dataclass(frozen=True, eq=False)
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

    @property
    def size(self) -> tuple[int, int]:
        return self.rect[2], self.rect[3]

    @cached_property
    def half_extent(self) -> tuple[float, float]:
        """Half the picture's width and height, one metre away."""
        half = self.height / 2 if self.orthographic else math.tan(math.radians(self.fov) / 2)
        return half * self.rect[2] / self.rect[3], half

    @cached_property
    def view_matrix(self) -> Array:
        return _inverse_of(self.rotation, self.position)

    @cached_property
    def projection(self) -> Array:
        if self.orthographic:
            return _orthographic(*self.half_extent, self.near, self.far)
        return math3d.perspective(self.fov, self.rect[2] / self.rect[3], self.near)

    @cached_property
    def view(self) -> View:
        pixels = self.rect[3] / (2 * self.half_extent[1])
        return View(self.projection @ self.view_matrix, self.position.copy(), pixels, not self.orthographic)


@lru_cache(1)
def _axes_looking_along(x: float, y: float, z: float) -> Array:
    return math3d.basis_looking_along((x, y, z)).T


def cascade_views(
    camera: CameraView, shine: Array, distance: float, spec: TextureSpec, count: int, extent: Array
) -> list[View]:
    """Each covers the sphere round a slice of the camera's view, which keeps its size as the camera turns, and moves
    in whole texels, so that edges do not crawl. Towards the sun it takes in `extent`, the box round the scene."""
    axes = _axes_looking_along(*shine.tolist())
    place, back = (axes @ camera.position).tolist(), (axes @ camera.rotation[:, 2]).tolist()
    highest = sum(
        max(part * low, part * high) for part, low, high in zip(axes[2].tolist(), *extent.tolist(), strict=True)
    )
    spread = math.hypot(*camera.half_extent)
    views, start = [], camera.near
    for number in range(count):
        end = max(
            distance * (number + 1) / count
            if camera.orthographic
            else distance / _CASCADE_RATIO ** (count - 1 - number),
            start,
        )
        middle = (start + end) / 2 if camera.orthographic else min((start + end) / 2 * (1 + spread**2), end)
        radius = math.hypot(end - middle, spread if camera.orthographic else spread * end) * 1.1  # room to blend
        x, y, z = (at - along * middle for at, along in zip(place, back, strict=True))
        across, down = 2 * radius / spec.width, 2 * radius / spec.height
        depth = 2 * radius + math.ceil(max(highest - z, radius) + 1)  # reverse-Z: 0 at twice the radius past the centre
        matrix = np.zeros((4, 4))
        matrix[:3, :3] = axes / ((radius,), (radius,), (depth,))
        matrix[:, 3] = (
            -round(x / across) * across / radius,
            -round(y / down) * down / radius,
            (2 * radius - z) / depth,
            1,
        )
        views.append(View(matrix, camera.view.eye, 1 / max(across, down), False))
        start = end
    return views


def light_view(position: Array, direction: Array, spread: float, reach: float, pixels: float) -> View:
    """`spread` is the tangent of half the angle of view."""
    projection = math3d.perspective(2 * math.degrees(math.atan(spread)), 1, _LIGHT_NEAR)
    matrix = projection @ _inverse_of(math3d.basis_looking_along(direction), position)
    return View(matrix, position, pixels / (2 * spread), True, reach)
