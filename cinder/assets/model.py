"""A model as the engine sees it, whatever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.clip import Clip
from cinder.assets.material import Factors, Look
from cinder.assets.mesh import COLOR, NORMAL, POSITION, TRIANGLES, UV0, UV1, Lod, MeshData, blank_vertices
from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.manifest.document import ENGINE_SCOPE

MAX_MORPH_TARGETS = 256
FACTOR_FLOATS, MOST_FACTORED = 10, 16
"""`MaterialFactors` has so many numbers for each of so many primitives."""
_MOST_MEASURED = 2**24  # vertices of one node's instances


class Primitive(NamedTuple):
    mesh: MeshData
    look: Look
    factors: Factors


@dataclass(frozen=True, eq=False)
class Skin:
    joints: Array
    """Positions in the model's `nodes`."""
    inverse_binds: Array
    """(joints, 3, 4)."""


class Fitting(NamedTuple):
    """A component that a node has from its file, such as a light. A field that holds an entity has a node's name."""

    component: str
    values: dict[str, Any]
    scope: str = ENGINE_SCOPE


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    parent: int
    """A position in the model's `nodes`, or -1 for the model itself."""
    position: Array
    rotation: Array
    scale: Array
    primitives: tuple[Primitive, ...] = ()
    skin: Skin | None = None
    weights: tuple[float, ...] = ()
    fittings: tuple[Fitting, ...] = ()
    instance: int = 0
    """Its number, if it is one of its parent's GPU instances."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    """What the artist has written on it."""


@dataclass(frozen=True, eq=False)
class ModelData:
    nodes: tuple[Node, ...]
    """Parents come before their children, and names are distinct."""
    warnings: tuple[str, ...] = ()
    clips: tuple[Clip, ...] = ()
    variants: Mapping[str, Mapping[int, tuple[Primitive, ...]]] = field(default_factory=dict)
    """For each, the nodes that draw something else."""
    sought: tuple[str, ...] = ()
    """The files that it names and that were not found, while it is being cooked."""

    def in_variant(self, name: str) -> "ModelData":
        own = self.variants[name]
        return replace(
            self, nodes=tuple(replace(n, primitives=own[at]) if at in own else n for at, n in enumerate(self.nodes))
        )

    @cached_property
    def rest_pose(self) -> dict[str, Array]:
        """The nodes' `position`, `rotation` and `scale`, as float32 columns."""
        names = ("position", "rotation", "scale")
        return {name: np.array([getattr(node, name) for node in self.nodes], np.float32) for name in names}

    @cached_property
    def alike(self) -> Array:
        """For each node, the first that draws just what it does."""
        firsts: dict[Any, int] = {}
        keys = ((id(node.primitives), node.skin, node.weights) for node in self.nodes)
        return np.array([firsts.setdefault(key, index) for index, key in enumerate(keys)], np.int64)

    @cached_property
    def distinct_nodes(self) -> list[Node]:
        return [self.nodes[index] for index in np.unique(self.alike).tolist()]

    def triangles(self, *, instanced: bool) -> int:
        """Without `instanced`, all the GPU instances of a node count as one."""
        meshes = [each.mesh for node in self.nodes if instanced or not node.instance for each in node.primitives]
        return sum(len(mesh.lods[0].indices) // 3 for mesh in meshes if mesh.topology == TRIANGLES)

    def as_one_mesh(self) -> MeshData | None:
        """All its triangles at rest, without their materials. A lone mesh that nothing moves is itself."""
        matrices = self.rest_matrices()
        parts: list[tuple[Array, Array]] = []
        placed = [
            (node, matrix, each.mesh)
            for node, matrix in zip(self.nodes, matrices, strict=True)
            for each in node.primitives
        ]
        if (
            len(placed) == 1
            and (placed[0][1] == np.eye(4)).all()
            and placed[0][2].skin is None
            and not placed[0][2].morphs
        ):
            return placed[0][2]
        for node, matrix, mesh in (each for each in placed if each[2].topology == TRIANGLES):
            used, indices = np.unique(mesh.lods[0].indices, return_inverse=True)
            vertices, turn = blank_vertices(posed_points(node, mesh, matrix, matrices)[used]), matrix[:3, :3]
            vertices[:, NORMAL] = math3d.normalized(mesh.vertices[used, NORMAL] @ np.linalg.pinv(turn))
            for part in (UV0, UV1, COLOR):
                vertices[:, part] = mesh.vertices[used, part]
            triangles = indices.reshape(-1, 3)[:, :: -1 if np.linalg.det(turn) < 0 else 1]
            parts.append((vertices, triangles.ravel() + sum(len(each) for each, _ in parts)))
        if not parts:
            return None
        vertices, indices = (np.concatenate(each) for each in zip(*parts, strict=True))
        return MeshData(
            vertices, (Lod(indices.astype(np.uint32)),), has_colors=any(each[2].has_colors for each in placed)
        )

    def rest_matrices(self) -> Array:
        """(nodes, 4, 4), in the model's space."""
        matrices = np.zeros((len(self.nodes), 4, 4))
        for index, node in enumerate(self.nodes):
            local = math3d.compose(node.position, node.rotation, node.scale)
            matrices[index] = local if node.parent < 0 else matrices[node.parent] @ local
        return matrices

    def bounds(self) -> Array | None:
        """(2, 3): the box round the model at rest, or None if it has nothing to draw."""
        matrices, found = self.rest_matrices(), []
        for node, matrix in zip(self.nodes, matrices, strict=True):
            for mesh, _, _ in node.primitives:
                points = _rest_points(node, mesh, matrix, matrices)
                found += [points.min(axis=0), points.max(axis=0)]
        return np.stack([np.min(found, axis=0), np.max(found, axis=0)]) if found else None


def posed_points(node: Node, mesh: MeshData, matrix: Array, matrices: Array) -> Array:
    """The vertices as they are drawn, given the node's own matrix and, for a skin, those of all the nodes."""
    points = mesh.vertices[:, POSITION]
    if mesh.morphs is not None:
        points = points + mesh.morphs.mixed(node.weights)
    if node.skin is not None and mesh.skin is not None:
        joints = matrices[node.skin.joints, :3]
        skinning = joints[:, :, :3] @ node.skin.inverse_binds
        skinning[:, :, 3] += joints[:, :, 3]
        blended = (skinning[mesh.skin[:, :4].astype(int)] * mesh.skin[:, 4:, None, None]).sum(axis=1)
        return np.asarray((blended[:, :, :3] @ points[:, :, None])[..., 0] + blended[:, :, 3])
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def _rest_points(node: Node, mesh: MeshData, matrix: Array, matrices: Array) -> Array:
    """In the model's space: the vertices, or their box's corners where that gives the same or they are too many."""
    is_rigid = mesh.morphs is None and (node.skin is None or mesh.skin is None)
    keeps_axes = np.count_nonzero(matrix[:3, :3], axis=1).max() <= 1
    if is_rigid and (keeps_axes or node.instance * len(mesh.vertices) > _MOST_MEASURED):
        return np.asarray(np.array(list(product(*mesh.bounds.T))) @ matrix[:3, :3].T + matrix[:3, 3])
    return posed_points(node, mesh, matrix, matrices)
