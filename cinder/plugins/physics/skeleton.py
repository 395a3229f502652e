"""Fits a capsule to each of a skinned model's larger bones. Small ones, such as fingers, go with the bone above."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, ModelData, posed_points
from cinder.plugins.physics.vectors import steady, steady_axes

_TIE_BREAK = np.diag([0, 1e-4, 2e-4])  # a round limb has no principal axes across it
_LEAST_SHARE = 0.11  # of the model's greatest extent: a bone whose skin is shorter has no limb of its own
_MOST_POINTS = 2000  # of one limb's skin, that are fitted


class Bone(NamedTuple):
    node: int
    parent: int
    """A position among the bones, or -1."""
    ends: Array
    """(2, 3): those of the capsule's axis, in the node's space."""
    radius: float
    """In the node's space too."""


@lru_cache(16)
def limbs_of(model: ModelData) -> tuple[Bone, ...]:
    """There are none for a model with no skin."""
    rest, skins = model.rest_matrices(), _skins(model)
    if not skins:
        return ()
    least, kept = _LEAST_SHARE * np.ptp(np.concatenate([*skins.values()]), axis=0).max(), {}
    joints = {joint for node in model.nodes if node.skin for joint in node.skin.joints.tolist()}
    for number in reversed(range(len(model.nodes))):
        if (points := skins.get(number)) is not None:
            parent = model.nodes[number].parent
            if np.ptp(points, axis=0).max() >= least or parent not in joints:
                kept[number] = points
            else:
                skins[parent] = np.concatenate([skins.get(parent, points[:0]), points])
    nodes = sorted(kept)
    bones: list[Bone] = []
    for node in nodes:
        above = model.nodes[node].parent
        while above >= 0 and above not in kept:
            above = model.nodes[above].parent
        undo = steady(np.linalg.pinv(rest[node]))
        ends, radius = _capsule(steady(kept[node] @ undo[:3, :3].T + undo[:3, 3]))
        bones.append(Bone(node, nodes.index(above) if above >= 0 else 0 if bones else -1, ends, radius))
    return tuple(bones)


def _skins(model: ModelData) -> dict[int, Array]:
    """By node, the vertices at rest that it has the most say in."""
    rest, points, owners = model.rest_matrices(), [], []
    for node, matrix in zip(model.nodes, rest, strict=True):
        for mesh, _, _ in node.primitives:
            if node.skin is not None and mesh.skin is not None:
                strongest = np.take_along_axis(mesh.skin[:, :4], mesh.skin[:, 4:].argmax(axis=1)[:, None], axis=1)
                points.append(posed_points(node, mesh, matrix, rest))
                owners.append(node.skin.joints[strongest[:, 0].astype(int)])
    if not points:
        return {}
    every, nodes = np.concatenate(points), np.concatenate(owners)
    return {node: every[nodes == node] for node in np.unique(nodes).tolist()}


def _capsule(points: Array) -> tuple[Array, float]:
    """Along the points' principal axis."""
    points = points[:: len(points) // _MOST_POINTS + 1]
    spread = np.cov(points.T, bias=True)
    axes = steady_axes(np.linalg.eigh(spread + np.trace(spread) * _TIE_BREAK)[1].T)
    along = steady(points @ axes.T)
    middle, half = (along.min(axis=0) + along.max(axis=0)) / 2, np.ptp(along, axis=0) / 2
    radius = max(float(half[:2].mean()), 0.15 * float(half[2]), 1e-6)
    return steady(middle @ axes) + np.outer((-1, 1), axes[2]) * max(half[2] - radius, 0.01 * radius), radius
