"""Batches: the instances that share a mesh and a look."""

from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from cinder.assets.material import STANDARD_TEXTURES, Look, dimension_of
from cinder.assets.mesh import MAX_LODS, TRIANGLES, MeshData
from cinder.core.arrays import Slots, grown
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer
from cinder.gfx.wgsl import words_in
from cinder.render.execute import kernels
from cinder.render.execute.mesh_pages import GpuMesh, MeshPages
from cinder.render.execute.programs import Programs
from cinder.render.execute.textures import Textures
from cinder.render.execute.variant import STANDARD, Variant


class Batch:
    def __init__(self, data: MeshData, mesh: GpuMesh, look: Look, skinned: bool) -> None:
        self.data = data
        self.mesh = mesh
        self.look = look
        self.variant = Variant.of(look, data, skinned)
        self.depth_variant = self.variant.for_depth()
        self.is_new = True
        """Whether it has yet to be drawn."""

    @property
    def flags(self) -> int:
        look = self.look
        flags = kernels.TRANSPARENT if look.alpha == "blend" else kernels.OPAQUE
        flags |= kernels.CASTS_SHADOWS * (look.casts_shadows and self.data.topology == TRIANGLES)
        flags |= kernels.SKINNED * self.variant.skinned | kernels.MASKED * (look.alpha == "mask")
        shows_camera = look.alpha == "mask" and any(isinstance(each.image, int) for _, each in look.textures)
        may_change = look.max_displacement > 0 or shows_camera or _may_change_depth(look)
        return flags | kernels.RESTLESS * may_change


def _may_change_depth(look: Look) -> bool:
    if not (look.shader and look.shader_files):
        return False
    return look.alpha == "mask" or not {"discard", "displace"}.isdisjoint(
        words_in(look.shader_files.outline(look.shader))
    )


class Batches:
    """A batch is known by its key in `items`, which is also its row in each array."""

    def __init__(self, device: Device, textures: Textures, programs: Programs) -> None:
        self._device = device
        self._textures = textures
        self._programs = programs
        self._numbers: dict[tuple[MeshData, Look, bool], int] = {}
        self._meshes: dict[MeshData, GpuMesh] = {}
        self._uniforms: dict[Look, list[Buffer]] = {}
        self._groups: dict[tuple[Look, Variant, Buffer | None], Any] = {}
        self._slots = Slots()
        self.pages = MeshPages(device)
        self.items: dict[int, Batch] = {}
        self.flags = np.zeros(0, np.int64)
        self.counts = np.zeros(0, np.int64)
        """Of instances."""
        self.triangles = np.zeros(0, np.int64)
        self.boxes = np.zeros((0, 7), np.float32)
        """The centre and half size of its mesh's box, and how many metres its material may displace it."""
        self.lod_errors = np.zeros((0, MAX_LODS), np.float32)
        self.kinds = 0
        """Every flag that any batch has."""
        self.has_lods = False
        self.revision = 0
        """Rises when a batch comes or goes, or its flags, buffers or bind groups change."""
        self.unprepared: list[int] = []
        """Those that may need pipelines which have not been made."""

    def number(self, data: MeshData, look: Look, skinned: bool) -> int:
        if (data, look, skinned) not in self._numbers:
            sum(self.upload(data))
            number = self._numbers[data, look, skinned] = int(self._slots.take(1)[0])
            batch = self.items[number] = Batch(data, self._meshes[data], look, skinned)
            self.flags, self.counts, self.triangles, self.boxes, self.lod_errors = (
                grown(each, number + 1)
                for each in (self.flags, self.counts, self.triangles, self.boxes, self.lod_errors)
            )
            self.flags[number], self.triangles[number] = batch.flags, len(data.lods[0].indices) // 3
            self.boxes[number] = *data.bounds.mean(axis=0), *np.ptp(data.bounds, axis=0) / 2, look.max_displacement
            self.lod_errors[number] = [*(lod.error for lod in data.lods), *[np.inf] * MAX_LODS][:MAX_LODS]
            self.has_lods |= len(data.lods) > 1
            self.unprepared.append(number)
            self.note_flags()
        return self._numbers[data, look, skinned]

    def note_flags(self) -> None:
        self.kinds = int(np.bitwise_or.reduce(self.flags))
        self.revision += 1

    def upload(self, data: MeshData) -> Iterator[int]:
        """Gives the bytes that it wrote, if it had to."""
        if data not in self._meshes:
            before, self._meshes[data] = self._device.uploaded_bytes, self.pages.upload(data)
            yield self._device.uploaded_bytes - before

    def free_unused(self, meshes: Container[Any]) -> None:
        """What any instance needs stays, and so do these meshes."""
        gone = {number for number in self.items if not self.counts[number]}
        self._numbers = {key: number for key, number in self._numbers.items() if number not in gone}
        self.items = {number: self.items[number] for number in self._numbers.values()}
        self.unprepared = [number for number in self.unprepared if number not in gone]
        self.flags[list(gone)] = 0
        self._slots.release(np.array(sorted(gone), np.int64))
        for data in self._meshes.keys() - {batch.data for batch in self.items.values()}:
            if data not in meshes:
                self.pages.free(self._meshes.pop(data))
        looks = {Look(), *(batch.look for batch in self.items.values())}
        for look in self._uniforms.keys() - looks:
            for buffer in self._uniforms.pop(look):
                buffer.free()
        morphs = {None, *(mesh.morphs for mesh in self._meshes.values())}
        self._groups = {key: group for key, group in self._groups.items() if key[0] in looks and key[2] in morphs}
        self.note_flags()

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
            self.pages.free(mesh)
        for buffers in self._uniforms.values():
            for buffer in buffers:
                buffer.free()
