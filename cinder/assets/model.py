"""A model as the engine sees it, whatever file it came from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from cinder.assets.clip import Clip
from cinder.assets.material import Factors, Look
from cinder.assets.mesh import POSITION, MeshData
from cinder.core import math3d
from cinder.core.arrays import Array

MAX_MORPH_TARGETS = 64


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


@dataclass(frozen=True, eq=False)
class ModelData:
    nodes: tuple[Node, ...]
    """Parents come before their children, and names are distinct."""
    warnings: tuple[str, ...] = ()
    clips: tuple[Clip, ...] = ()

    @cached_property
    def rest_pose(self) -> dict[str, Array]:
        """The nodes' `position`, `rotation` and `scale`, as float32 columns."""
        names = ("position", "rotation", "scale")
        return {name: np.array([getattr(node, name) for node in self.nodes], np.float32) for name in names}

    def rest_matrices(self) -> Array:
        """(nodes, 4, 4), in the model's space."""
        matrices = np.zeros((len(self.nodes), 4, 4))
        for index, node in enumerate(self.nodes):
            local = math3d.compose(node.position, node.rotation, node.scale)
            matrices[index] = local if node.parent < 0 else matrices[node.parent] @ local
        return matrices

    def bounds(self) -> Array | None:
        """(2, 3): a box round the model at rest, or None if it has nothing to draw."""
        matrices, found = self.rest_matrices(), []
        for node, matrix in zip(self.nodes, matrices, strict=True):
            for mesh, _, _ in node.primitives:
                if node.skin is None or mesh.skin is None:
                    found.append(np.array(list(product(*mesh.bounds.T))) @ matrix[:3, :3].T + matrix[:3, 3])
                    continue
                joints = matrices[node.skin.joints, :3]
                skinning = joints[:, :, :3] @ node.skin.inverse_binds
                skinning[:, :, 3] += joints[:, :, 3]
                blended = (skinning[mesh.skin[:, :4].astype(int)] * mesh.skin[:, 4:, None, None]).sum(axis=1)
                found.append((blended[:, :, :3] @ mesh.vertices[:, POSITION, None])[..., 0] + blended[:, :, 3])
        points = np.concatenate(found) if found else None
        return None if points is None else np.stack([points.min(axis=0), points.max(axis=0)])
