"""Meshes in `ray_scene`. A rigid one is there once, and any other once for each shape that it has."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cinder.extend import COLOR, OWN, UV0, UV1, Array, Batch, Instances, MeshData
from cinder.plugins.rays import kernels
from cinder.plugins.rays.layout import TRIANGLE_TEXELS, mesh_texels
from cinder.plugins.rays.texels import Region, Texels
from cinder.plugins.rays.trees import children_of


class Topology:
    """A mesh's triangles and their tree, which all of its shapes share."""

    def __init__(self, data: MeshData, earlier: "Topology | None") -> None:
        """It keeps the tree of an `earlier` one with the same triangles, as a mesh that ripples has."""
        self.triangles = data.lods[0].indices.astype(np.int64).reshape(-1, 3)
        self.length = mesh_texels(len(self.triangles))
        if earlier and data.is_passing and np.array_equal(earlier.triangles, self.triangles):
            self.children: Array = earlier.children
        else:
            boxes = np.empty((len(self.triangles), 6), np.float32)
            kernels.triangle_boxes(self.triangles, np.array(data.vertices[None, :, :3]), boxes)
            self.children = children_of(boxes)

    def write(self, texels: Texels, starts: Array, vertices: Array, details: Array) -> None:
        count = len(self.triangles)
        kernels.write_meshes(
            texels.words,
            texels.floats,
            texels.changed,
            starts,
            self.children,
            self.triangles,
            np.array(vertices[..., :6], np.float32, order="C"),
            details,
            TRIANGLE_TEXELS * np.arange(count),
            np.empty((count, 6), np.float32),
        )


def _details(vertices: Array) -> Array:
    """For each vertex, a word each for its second uv, u, v and its colour, whose square root is kept."""
    rows = vertices.reshape(-1, vertices.shape[-1])
    colors = np.rint(np.sqrt(rows[:, COLOR].clip(0, 1)) * 255).astype(np.uint8)
    parts = rows[:, UV1].clip(-6e4, 6e4).astype(np.float16), rows[:, UV0].astype(np.float32), colors
    return np.column_stack([np.ascontiguousarray(part).view(np.uint32) for part in parts])


class RigidMesh:
    def __init__(self, texels: Texels, data: MeshData, topology: Topology) -> None:
        self.region = Region(texels)
        self.region.reserve(topology.length)
        topology.write(texels, np.array([self.region.start]), data.vertices[None], _details(data.vertices))


class ShapedMeshes:
    """Those of one batch. A shape is known by its state: the joints' matrices and the morph weights, or a form's
    numbers. So instances in one pose share a mesh, and only new shapes are worked out."""

    def __init__(self, texels: Texels, batch: Batch, topology: Topology) -> None:
        self._texels, self._topology = texels, topology
        self._data, self._look, self._is_skinned = batch.data, batch.look, batch.variant.skinned
        self.region = Region(texels)
        self._states = np.zeros((0, 0), np.float32)
        self._places = np.zeros(0, np.int64)  # of each state's mesh in the region
        self._details = _details(batch.data.vertices)

    def addresses(self, instances: Instances, slots: Array) -> tuple[Array, bool]:
        """Of each instance's mesh, and whether any mesh is new."""
        states, shape = self._states_of(instances, slots)
        length = self._topology.length
        known = len(self._states) if self._states.shape[1] == states.shape[1] else 0
        both = np.concatenate([self._states[:known].reshape(known, states.shape[1]), states])
        _, firsts, numbers = np.unique(both.view(f"V{both[0].nbytes}")[:, 0], return_index=True, return_inverse=True)
        used = np.unique(numbers[known:])
        places = np.full(len(firsts), -1)
        if not self.region.reserve(len(used) * length, spare=0.25 * (len(used) > 4)):
            places[numbers[:known]] = self._places[:known]
        new = used[places[used] < 0]
        places[new] = np.setdiff1d(np.arange(self.region.length // length), places[used])[: len(new)]
        if len(new):
            self._topology.write(self._texels, self.region.start + length * places[new], *shape(both[firsts[new]]))
        self._states, self._places = both[firsts[used]], places[used]
        return self.region.start + length * places[numbers[known:]], len(new) > 0

    def _states_of(self, instances: Instances, slots: Array) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
        """With the function that gives the vertices and the details of some states."""
        if form := self._look.form:
            return instances.form_numbers(slots, OWN + sum(width for _, width in form.values))[:, OWN:], self._formed
        weights = instances.weights(slots, len(self._data.morph_reach))
        matrices = instances.joint_matrices(slots).reshape(len(slots), -1) if self._is_skinned else weights[:, :0]
        return np.column_stack([matrices, weights]), partial(self._posed, joints=matrices.shape[1] // 12)

    def _formed(self, states: Array) -> tuple[Array, Array]:
        assert self._look.form and self._look.form.shaped
        vertices = self._look.form.shaped(self._look, self._data, states)
        return vertices, _details(vertices)

    def _posed(self, states: Array, *, joints: int) -> tuple[Array, Array]:
        data, morphs = self._data, self._data.morphs
        none = np.zeros((0, 9), np.float32)
        moves = (
            (morphs.starts, morphs.targets, morphs.offsets) if morphs else ([0] * (len(data.vertices) + 1), [], none)
        )
        posed = np.empty((len(states), len(data.vertices), 6), np.float32)
        kernels.pose(
            np.array(data.vertices[:, :6]),
            none if data.skin is None else np.array(data.skin),
            np.array(moves[0], np.int64),
            np.array(moves[1], np.int64),
            np.array(moves[2]),
            states,
            joints,
            posed,
        )
        return posed, self._details
