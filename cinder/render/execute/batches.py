"""Batches: the instances that share a mesh and a look, and so a draw."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cinder.assets.material import STANDARD_TEXTURES, Look, dimension_of
from cinder.assets.mesh import MAX_LODS, TRIANGLES, MeshData
from cinder.core.arrays import Array, Slots, grown
from cinder.gfx.device import Buffer, Device
from cinder.render.execute import kernels
from cinder.render.execute.programs import Programs
from cinder.render.execute.textures import Textures
from cinder.render.execute.variant import STANDARD, Variant


class GpuMesh:
    def __init__(self, device: Device, data: MeshData) -> None:
        self._device = device
        self._data = data
        self._buffers: list[Buffer] = []
        self.vertices = self._upload(data.vertices, "VERTEX")
        indices = np.concatenate([lod.indices for lod in data.lods])
        hull = data.hull
        self.indices = self._upload(indices if hull is None else np.concatenate([indices, hull.indices]), "INDEX")
        self.hull_offset = 0 if hull is None else len(indices)
        """How much later in `indices` those of `MeshData.hull` are."""
        self.skin = None if data.skin is None else self._upload(data.skin, "VERTEX")
        self.morphs = None if data.morphs is None else self._upload(data.morphs, "STORAGE")
        counts = [len(lod.indices) for lod in data.lods]
        self.ranges = [(sum(counts[:level]), count) for level, count in enumerate(counts)]
        """The first index and the number of indices of each level of detail."""

    @cached_property
    def edges(self) -> Buffer:
        """Like `indices`, with the two ends of an edge in place of each corner of a triangle."""
        triangles = np.concatenate([lod.indices for lod in self._data.lods]).reshape(-1, 3)
        return self._upload(triangles[:, [0, 1, 1, 2, 2, 0]], "INDEX")

    def _upload(self, data: Any, usage: str) -> Buffer:
        self._buffers.append(self._device.buffer_with("a mesh", data, usage))
        return self._buffers[-1]

    def free(self) -> None:
        for buffer in self._buffers:
            buffer.free()


class Batch:
    def __init__(self, data: MeshData, mesh: GpuMesh, look: Look, skinned: bool) -> None:
        self.data = data
        self.mesh = mesh
        self.look = look
        self.variant = Variant.of(look, data, skinned)
        self.depth_variant = self.variant.for_depth()


class Batches:
    """A batch is known by its key in `items`, which is also its row in `flags` and `lod_errors`."""

    def __init__(self, device: Device, textures: Textures, programs: Programs) -> None:
        self._device = device
        self._textures = textures
        self._programs = programs
        self._numbers: dict[tuple[MeshData, Look, bool], int] = {}
        self._meshes: dict[MeshData, GpuMesh] = {}
        self._uniforms: dict[Look, list[Buffer]] = {}
        self._groups: dict[tuple[Look, Variant, Buffer | None], Any] = {}
        self._slots = Slots()
        self.items: dict[int, Batch] = {}
        self.flags = np.zeros(0, np.int64)
        self.lod_errors = np.zeros((0, MAX_LODS), np.float32)
        self.kinds = 0
        """Every flag that any batch has."""
        self.revision = 0
        """Rises when a batch's number, buffers or bind groups stop being valid."""

    def number(self, data: MeshData, look: Look, skinned: bool) -> int:
        if (data, look, skinned) not in self._numbers:
            sum(self.upload(data))
            number = self._numbers[data, look, skinned] = int(self._slots.take(1)[0])
            self.items[number] = Batch(data, self._meshes[data], look, skinned)
            flags = kernels.TRANSPARENT if look.alpha == "blend" else kernels.OPAQUE
            flags |= kernels.CASTS_SHADOWS * (look.casts_shadows and data.topology == TRIANGLES)
            flags |= kernels.RESTLESS * (look.max_displacement > 0 or (look.alpha == "mask" and bool(look.shader)))
            errors = [*(lod.error for lod in data.lods), *[np.inf] * MAX_LODS][:MAX_LODS]
            self.flags, self.lod_errors = grown(self.flags, number + 1), grown(self.lod_errors, number + 1)
            self.flags[number], self.lod_errors[number] = flags, errors
            self.kinds |= flags
        return self._numbers[data, look, skinned]

    def upload(self, data: MeshData) -> Iterator[int]:
        """Gives the bytes that it wrote, if it had to."""
        if data not in self._meshes:
            before, self._meshes[data] = self._device.uploaded_bytes, GpuMesh(self._device, data)
            yield self._device.uploaded_bytes - before

    def free_all_but(self, numbers: Array, meshes: Container[Any]) -> None:
        """What the batches with these numbers need stays, and so do these meshes."""
        gone = self.items.keys() - set(numbers.tolist())
        self._numbers = {key: number for key, number in self._numbers.items() if number not in gone}
        self.items = {number: self.items[number] for number in self._numbers.values()}
        self.flags[list(gone)] = 0
        self.kinds = int(np.bitwise_or.reduce(self.flags))
        self._slots.release(np.array(sorted(gone), np.int64))
        for data in self._meshes.keys() - {batch.data for batch in self.items.values()}:
            if data not in meshes:
                self._meshes.pop(data).free()
        looks = {Look(), *(batch.look for batch in self.items.values())}
        for look in self._uniforms.keys() - looks:
            for buffer in self._uniforms.pop(look):
                buffer.free()
        morphs = {None, *(mesh.morphs for mesh in self._meshes.values())}
        self._groups = {key: group for key, group in self._groups.items() if key[0] in looks and key[2] in morphs}
        self.revision += 1

    def group(self, batch: Batch, depth_only: bool) -> Any:
        """Bind group 2 for one of the batch's two variants."""
        variant = batch.depth_variant if depth_only else batch.variant
        return self.group_for(batch.look if variant is batch.variant else Look(), variant, batch.mesh.morphs)

    def group_for(self, look: Look, variant: Variant, morphs: Buffer | None = None) -> Any:
        if (look, variant, morphs) not in self._groups:
            resources = [buffer.binding() for buffer in self._uniforms_of(look, variant)]
            for name, texture in look.textures:
                on_gpu = self._textures.of(texture.image)
                whole = dimension_of(name, texture) == on_gpu.spec.dimension
                resources += [on_gpu.view(layer=None if whole else 0), self._textures.sampler(texture.sampling)]
            resources += [morphs.binding()] if morphs else []
            self._groups[look, variant, morphs] = self._device.bind_group(
                self._programs.material_layout(variant), resources
            )
        return self._groups[look, variant, morphs]

    def forget_groups(self) -> None:
        """For when a texture has been replaced."""
        self._groups.clear()
        self.revision += 1

    def _uniforms_of(self, look: Look, variant: Variant) -> list[Buffer]:
        if look not in self._uniforms:
            records = [standard := np.zeros(1, STANDARD.dtype)]
            for name in ("alpha_cutoff", "normal_scale", "occlusion_strength"):
                standard[name] = getattr(look, name)
            for name, texture in look.textures:
                if name in STANDARD_TEXTURES:
                    row = 2 * list(STANDARD_TEXTURES).index(name)
                    rows = np.column_stack([np.reshape(texture.transform, (2, 3)), [texture.uv_set] * 2])
                    standard["uv_rows"][0, row : row + 2] = rows
            if look.params:
                records.append(params := np.zeros(1, variant.params_struct.dtype))
                for name, numbers in look.params:
                    params[name] = numbers
            self._uniforms[look] = [self._device.buffer_with("a material", record, "UNIFORM") for record in records]
        return self._uniforms[look]

    def close(self) -> None:
        for mesh in self._meshes.values():
            mesh.free()
        for buffers in self._uniforms.values():
            for buffer in buffers:
                buffer.free()
