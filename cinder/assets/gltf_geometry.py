"""Imports one glTF primitive as a mesh."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cinder.assets import mesh as meshes
from cinder.assets.gltf_compression import DRACO, decode_draco
from cinder.assets.gltf_file import GltfFile
from cinder.assets.material import Look
from cinder.assets.mesh import Lod, MeshData
from cinder.assets.model import MAX_MORPH_TARGETS
from cinder.assets.morphs import Morphs
from cinder.core.arrays import Array

_MORPHED = ("POSITION", "NORMAL", "TANGENT")


class GltfGeometry:
    def __init__(self, file: GltfFile, primitive: Any) -> None:
        self._file = file
        self._primitive = primitive
        self._attributes = primitive["attributes"]
        self._decoded: dict[str, Array] = {}
        self._decoded_indices: Array | None = None
        if packed := primitive.get("extensions", {}).get(DRACO):
            self._decoded, self._decoded_indices = decode_draco(file.view(packed["bufferView"]), packed["attributes"])
        self._positions = file.accessor(self._attributes["POSITION"], 3, decoded=self._decoded.get("POSITION"))

    def mesh(self, look: Look, uv_sets: Sequence[int]) -> MeshData | None:
        """`uv_sets` are the two of the file's that it keeps. None if there is nothing to draw."""
        attributes, vertices = self._attributes, meshes.blank_vertices(self._positions)
        slots = {"NORMAL": meshes.NORMAL, "TANGENT": meshes.TANGENT}
        slots |= {f"TEXCOORD_{uv_sets[0]}": meshes.UV0, f"TEXCOORD_{uv_sets[1]}": meshes.UV1}
        for name, slot in slots.items():
            if name in attributes:
                vertices[:, slot] = self._read(attributes, name, slot.stop - slot.start)
        if "COLOR_0" in attributes:
            colors = self._read(attributes, "COLOR_0", 3, 4)
            vertices[:, meshes.COLOR][:, : colors.shape[1]] = colors
        topology, indices = self._indices()
        if not len(indices):
            return None
        flat = topology == meshes.TRIANGLES and "NORMAL" not in attributes
        has_normals, deformers = flat or "NORMAL" in attributes, (self._influences(), self._morphs())
        mesh = MeshData(vertices, (Lod(indices),), topology, "COLOR_0" in attributes, has_normals, *deformers)
        if flat:
            mesh = meshes.with_flat_normals(mesh)
        if look.tangent_uv_set is not None and topology == meshes.TRIANGLES and (flat or "TANGENT" not in attributes):
            mesh = meshes.with_tangents(mesh, meshes.UV1 if look.tangent_uv_set else meshes.UV0)
        if mesh.morphs and not mesh.morphs.fits_the_gpu:
            moves = f"{len(mesh.morphs.targets):,} vertices in all, which a GPU's buffer cannot hold"
            raise ValueError(f"its morph targets move {moves}; split the mesh, or export them without normals")
        return mesh

    def _read(self, table: Any, name: str, *widths: int) -> Array:
        decoded = self._decoded.get(name) if table is self._attributes else None
        values = self._file.accessor(table[name], *widths, decoded=decoded)
        if len(values) != len(self._positions):
            raise ValueError(f"it has {len(self._positions)} positions but {len(values)} of {name}")
        return values

    def _indices(self) -> tuple[str, Array]:
        """Strips, loops and fans become lists."""
        primitive, count = self._primitive, len(self._positions)
        mode, indices = primitive.get("mode", 4), self._decoded_indices
        if indices is not None:
            mode = 4  # Draco gives a list, whatever went in
        else:
            indices = self._file.accessor(primitive["indices"], 1)[:, 0] if "indices" in primitive else np.arange(count)
        if indices.dtype.kind == "f":
            raise ValueError("its indices are not whole numbers")
        if len(indices) and not 0 <= indices.min() <= indices.max() < count:
            raise ValueError(f"it has the index {indices.max()} and only {count} vertices")
        if mode not in range(7):
            raise ValueError(f"there is no primitive mode {mode}")
        steps = np.arange(max(len(indices) - 2, 0))
        if mode in (1, 4):
            indices = indices[: len(indices) - len(indices) % (2 if mode == 1 else 3)]
        elif mode in (2, 3):
            indices = np.stack([indices, np.roll(indices, -1)], axis=1)[: None if mode == 2 else -1]
        elif mode == 5:
            indices = indices[np.stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2], axis=1)]
        elif mode == 6:
            indices = indices[np.stack([steps + 1, steps + 2, 0 * steps], axis=1)]
        topology = meshes.POINTS if mode == 0 else meshes.LINES if mode < 4 else meshes.TRIANGLES
        return topology, indices.ravel().astype(np.uint32)

    def _influences(self) -> Array | None:
        """The four heaviest joints of each vertex, with weights that total 1."""
        sets = [number for number in range(4) if f"JOINTS_{number}" in self._attributes]
        if not sets:
            return None
        joints, weights = (
            np.hstack([self._read(self._attributes, f"{name}_{number}", 4) for number in sets]).clip(0).astype(float)
            for name in ("JOINTS", "WEIGHTS")
        )
        heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        joints, weights = np.take_along_axis(joints, heaviest, 1), np.take_along_axis(weights, heaviest, 1)
        weights[weights[:, 0] == 0, 0] = 1
        joints = np.where(weights > 0, joints, 0)
        return np.hstack([joints, weights / weights.sum(axis=1, keepdims=True)]).astype(np.float32)

    def _morphs(self) -> Morphs | None:
        targets, count = self._primitive.get("targets", []), len(self._positions)
        if len(targets) > MAX_MORPH_TARGETS:
            raise ValueError(f"it has {len(targets)} morph targets; the limit is {MAX_MORPH_TARGETS}")

        def dense(target: Any) -> Array:
            parts = [self._read(target, name, 3) if name in target else np.zeros((count, 3)) for name in _MORPHED]
            return np.hstack(parts, dtype=np.float32)

        return Morphs.of(map(dense, targets), count) if targets else None
