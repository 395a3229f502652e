"""What geometry is seen from: cameras, the sun's cascades, and the faces of spot and point lights."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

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

    def sees(self, centres: Array, radii: Array) -> Array:
        normals, offsets = self.planes[:, :3], self.planes[:, 3]
        inside: Array = (centres @ normals.T + offsets + radii[:, None] * np.linalg.norm(normals, axis=1) >= 0).all(
            axis=1
        )
        return inside


def _inverse_of(rotation: Array, position: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.T, -rotation.T @ position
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
        return View(self.projection @ self.view_matrix, self.position, pixels, not self.orthographic)


def cascade_views(
    camera: CameraView, shine: Array, distance: float, spec: TextureSpec, count: int, extent: Array
) -> list[View]:
    """Each covers the sphere round a slice of the camera's view, which keeps its size as the camera turns, and moves
    in whole texels, so that edges do not crawl. Towards the sun it takes in `extent`, the box round the scene."""
    basis = math3d.basis_looking_along(shine)
    highest = float((np.array(list(product(*extent.T))) @ basis[:, 2]).max())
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
        centre = basis.T @ (camera.position - camera.rotation[:, 2] * middle)
        texel = 2 * radius / np.array([spec.width, spec.height])
        centre[:2] = np.round(centre[:2] / texel) * texel
        near = -math.ceil(max(highest - centre[2], radius) + 1)
        matrix = _orthographic(radius, radius, near, 2 * radius) @ _inverse_of(basis, basis @ centre)
        views.append(View(matrix, basis @ centre, float(1 / texel.max()), False))
        start = end
    return views


def light_view(position: Array, direction: Array, spread: float, reach: float, pixels: float) -> View:
    """`spread` is the tangent of half the angle of view."""
    projection = math3d.perspective(2 * math.degrees(math.atan(spread)), 1, _LIGHT_NEAR)
    matrix = projection @ _inverse_of(math3d.basis_looking_along(direction), position)
    return View(matrix, position, pixels / (2 * spread), True, reach)
