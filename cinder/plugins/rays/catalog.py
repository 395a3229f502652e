"""Which mesh and which material in `ray_scene` each of the renderer's batches has."""

from collections.abc import Mapping

import numpy as np

from cinder.extend import TRIANGLES, Array, Batch, GpuScene, Look, MeshData
from cinder.plugins.rays.atlas import Atlas
from cinder.plugins.rays.materials import MATERIAL_TEXELS, changes_with_time, images_of, instance_flags, material_texels
from cinder.plugins.rays.meshes import RigidMesh, ShapedMeshes, Topology
from cinder.plugins.rays.texels import Region, Texels

MESH, MATERIAL, FLAGS = range(3)


def _can_be_hit(batch: Batch) -> bool:
    form, data = batch.look.form, batch.data
    return data.topology == TRIANGLES and len(data.lods[0].indices) > 0 and (form is None or form.shaped is not None)


def _is_rigid(batch: Batch) -> bool:
    return not (batch.variant.skinned or batch.variant.morphed or batch.look.form)


class Catalog:
    def __init__(self, gpu_scene: GpuScene, texels: Texels, atlas: Atlas) -> None:
        self._batches, self._texels, self._atlas = gpu_scene.batches, texels, atlas
        self._topologies: dict[MeshData, Topology] = {}
        self._rigid: dict[MeshData, RigidMesh] = {}
        self._shaped: dict[tuple[Batch, MeshData], ShapedMeshes] = {}
        self._data: dict[Batch, MeshData] = {}
        self._materials: dict[Batch, Region] = {}
        self.rows = np.zeros((0, 3), np.int64)
        """By batch: its `MESH`, if that is rigid, its `MATERIAL` and its `FLAGS`, which are 0 if rays pass it by."""
        self.shaped: dict[int, ShapedMeshes] = {}
        """By batch."""
        self.looks: list[Look] = []
        self.changes_with_time = False

    def follow(self, numbers: Array) -> None:
        """Holds these batches, and what it has of others for as long as the renderer does."""
        items = self._batches.items
        used = {number: items[number] for number in numbers.tolist()}
        seen = {
            number: batch
            for number, batch in items.items()
            if (number in used or self._data.get(batch) is batch.data) and _can_be_hit(batch)
        }
        self.rows = np.zeros((len(self._batches.flags), 3), np.int64)
        self._follow_meshes(seen)
        self._follow_materials(seen)
        self._data = {batch: batch.data for batch in seen.values()}
        self.looks = [batch.look for batch in used.values()]
        self.changes_with_time = any(map(changes_with_time, self.looks))

    def _follow_meshes(self, seen: Mapping[int, Batch]) -> None:
        rigid = {batch.data for batch in seen.values() if _is_rigid(batch)}
        for data in self._rigid.keys() - rigid:
            self._rigid.pop(data).region.free()
        for key in self._shaped.keys() - {(batch, batch.data) for batch in seen.values()}:
            self._shaped.pop(key).region.free()
        topologies, self.shaped = {}, {}
        for number, batch in seen.items():
            if (data := batch.data) not in self._topologies:
                earlier = self._topologies.get(self._data.get(batch, data))
                self._topologies[data] = Topology(data, earlier)
            topology = topologies[data] = self._topologies[data]
            if _is_rigid(batch):
                self._rigid[data] = self._rigid.get(data) or RigidMesh(self._texels, data, topology)
                self.rows[number, MESH] = self._rigid[data].region.start
            else:
                own = self._shaped.get((batch, data)) or ShapedMeshes(self._texels, batch, topology)
                self.shaped[number] = self._shaped[batch, data] = own
        self._topologies = topologies

    def _follow_materials(self, seen: Mapping[int, Batch]) -> None:
        for batch in self._materials.keys() - set(seen.values()):
            self._materials.pop(batch).free()
        self._atlas.hold(dict.fromkeys(image for batch in seen.values() for image in images_of(batch.look)))
        for number, batch in seen.items():
            region = self._materials.setdefault(batch, Region(self._texels))
            region.reserve(MATERIAL_TEXELS)
            texels = material_texels(batch, self._atlas)
            if texels.tobytes() != self._texels.words[region.start : region.start + MATERIAL_TEXELS].tobytes():
                self._texels.write(region.start, texels)
            self.rows[number, MATERIAL:] = region.start, instance_flags(batch)
