"""Makes Rapier's shapes. One that is made from a surface is kept for as long as that is, at its last few sizes."""

import weakref
from functools import cached_property

import numpy as np
from rapier3d import SharedShape, TriMeshFlags

from cinder.extend import Array
from cinder.plugins.physics.contacts import SLACK, TOUCH
from cinder.plugins.physics.geometry import Part, Shape, Surface, hull_points
from cinder.plugins.physics.part_points import corners_of
from cinder.plugins.physics.rapier.numbers import pose_of
from cinder.plugins.physics.vectors import steady_axes

CUSHION = 1e-3
"""Metres by which bodies are kept off triangles, or Rapier's sweep would stop a sliding one at each edge."""
_MOST_SIZES = 16
_LEAST_THICKNESS = 5e-4  # metres, each way, for a hull that is flat
_MADE: weakref.WeakKeyDictionary[Surface, dict[object, SharedShape]] = weakref.WeakKeyDictionary()


class Form:
    """The shapes of a body's parts."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts
        self.shapes = [shape_for(part.shape) for part in parts]
        self.poses = [pose_of(part.position, part.rotation) for part in parts]
        self.concave = any(part.shape.kind in ("mesh", "heightfield") for part in parts)

    @cached_property
    def padded(self) -> SharedShape:
        """The whole body, grown by as far as two may part and still count as touching. A mesh cannot be grown."""
        if self.concave:
            return shape_for(self.parts[0].shape) if self._is_centred else _mesh(corners_of(self.parts[0]))
        shapes = [shape_for(part.shape, TOUCH + SLACK) for part in self.parts]
        return shapes[0] if self._is_centred else SharedShape.compound(list(zip(self.poses, shapes, strict=True)))

    @property
    def _is_centred(self) -> bool:
        return self.parts == (Part(self.parts[0].shape),)


def shape_for(shape: Shape, padding: float = 0.0) -> SharedShape:
    if shape.surface is None:
        return _primitive(shape, padding)
    made, key = _MADE.setdefault(shape.surface, {}), (shape.kind, shape.size, padding)
    if key not in made:
        if len(made) == _MOST_SIZES:
            del made[next(iter(made))]
        # Rapier's own heightfield has no way to hide the edges between its triangles.
        made[key] = _hull(hull_points(shape), padding) if shape.kind == "hull" else _mesh(corners_of(Part(shape)))
    return made[key]


def skin_of(corners: Array) -> SharedShape:
    """Triangles that stop things only from the front, and whose open edges catch nothing."""
    return _mesh(corners, TriMeshFlags.FIX_INTERNAL_EDGES)


def _primitive(shape: Shape, padding: float) -> SharedShape:
    x, y, z = (side / 2 for side in shape.size)
    if shape.kind == "sphere":
        return SharedShape.ball(x + padding)
    if shape.kind == "capsule":
        return SharedShape.capsule_y(y - x, x + padding)
    if shape.kind == "cylinder":
        return SharedShape.round_cylinder(y, x, padding) if padding else SharedShape.cylinder(y, x)
    return SharedShape.round_cuboid(x, y, z, padding) if padding else SharedShape.cuboid(x, y, z)


def _hull(points: Array, padding: float) -> SharedShape:
    middle = points - points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(np.concatenate([middle, np.zeros((3, 3))]), full_matrices=False)
    for axis in steady_axes(axes)[spreads < _LEAST_THICKNESS * len(points) ** 0.5]:
        points = np.concatenate([points + _LEAST_THICKNESS * axis, points - _LEAST_THICKNESS * axis])
    points = np.ascontiguousarray(points, np.float32)
    return SharedShape.round_convex_hull(points, padding) if padding else SharedShape.convex_hull(points)


def _mesh(corners: Array, flags: TriMeshFlags = TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED) -> SharedShape:
    """Either flag also joins the corners that coincide."""
    indices = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3)
    return SharedShape.trimesh(np.ascontiguousarray(corners, np.float32) + np.float32(0), indices, flags)
