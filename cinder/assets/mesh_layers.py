"""One order of a blended mesh's triangles, in which the far ones come first from any side.

They go by how far each one's plane is from the mesh's middle, along its own normal. Of two that face the eye, the one
that is further out is the nearer. That is exact for convex meshes, for shells within shells and for parallel sheets.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from cinder.assets.mesh import POSITION, TANGENT, MeshData
from cinder.core.arrays import Array
from cinder.core.math3d import normalized

_STEPS = 2**14  # across the mesh. Triangles in one plane keep the order that they were given in
_TURNED = 2
"""The size of the tangent's w in the vertices of a triangle that has been turned over. geometry.wgsl looks for it."""
_made: WeakKeyDictionary[MeshData, dict[bool, MeshData]] = WeakKeyDictionary()


def layered(mesh: MeshData, *, two_sided: bool) -> MeshData:
    """A copy with `layers`. If it is `two_sided`, those have each triangle again, turned over."""
    made = _made.setdefault(mesh, {})
    if two_sided not in made:
        count, copy = len(mesh.vertices), mesh
        if two_sided:
            copy = mesh.with_rows(np.tile(np.arange(count), 2), mesh.lods)
            signs = copy.vertices[:, TANGENT.stop - 1]
            signs[:] = np.where(signs < 0, -1, 1) * np.repeat([1, _TURNED], count)
        layers = tuple(_in_order(mesh, lod.indices.reshape(-1, 3).astype(np.uint32), two_sided) for lod in mesh.lods)
        made[two_sided] = replace(copy, layers=layers, is_passing=True)
    return made[two_sided]


def _in_order(mesh: MeshData, triangles: Array, two_sided: bool) -> Array:
    if not len(triangles):
        return triangles.ravel()
    low, high = mesh.bounds.astype(np.float64)
    corners = mesh.vertices[:, POSITION][triangles] - (low + high) / 2
    normals = normalized(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    heights = np.rint((normals * corners[:, 0]).sum(axis=1) * _STEPS / max(np.linalg.norm(high - low), 1e-30))
    if two_sided:
        turned = triangles[:, [0, 2, 1]] + np.uint32(len(mesh.vertices))
        triangles, heights = np.concatenate([turned, triangles]), np.concatenate([-heights, heights])
    return np.asarray(triangles[np.nan_to_num(heights).astype(np.int16).argsort(kind="stable")].ravel())
