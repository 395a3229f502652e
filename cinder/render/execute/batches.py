"""Batches: the instances that share a mesh and a look."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from cinder.assets.image import LiveImage
from cinder.assets.material import NUMBERS, STANDARD_TEXTURES, Look, dimension_of
from cinder.assets.mesh import MAX_LODS, TRIANGLES, MeshData
from cinder.assets.mesh_layers import layered
from cinder.assets.texture_packs import packing_of
from cinder.core.arrays import Array, Slots, grown
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer
from cinder.gfx.wgsl import words_in
from cinder.render.execute import kernels
from cinder.render.execute.mesh_pages import GpuMesh, MeshPages
from cinder.render.execute.programs import Programs
from cinder.render.execute.textures import Textures
from cinder.render.execute.variant import STANDARD, Variant

_ENDLESS = 1e30  # a GPU need not know infinity

_LASTING_FLAGS = kernels.HAS_MIRRORED | kernels.WAITING | kernels.GLOSSY


def are_glossy(roughness: Array, metallic: Array) -> Array:
    """Whether reflections are traced for each, as finish.wgsl has it."""
    return np.asarray((roughness < 0.7) | (metallic > 0.25))


class Batch:
    mesh: GpuMesh
    """Of `drawn`."""

    def __init__(self, data: MeshData, look: Look, skinned: bool) -> None:
        self.look = look
        self.is_new = True
        """Whether it has yet to be drawn."""
        self.take(data, skinned)

    def take(self, data: MeshData, skinned: bool = False) -> None:
        self.data = data
        self.variant = Variant.of(self.look, data, skinned)
        self.depth_variant = self.variant.for_depth()
        self.drawn = layered(data, two_sided=self.look.double_sided) if self.variant.is_layered else data

    @property
    def flags(self) -> int:
        look = self.look
        finish = kernels.LIT_BLENDED * (self.variant.is_blended and not self.variant.unlit)
        has_map = any(name == "metallic_roughness" for name, _ in look.textures)
        finish |= kernels.GLOSSY * bool(has_map or look.shader or "clearcoat" in look.effects)
        if look.is_flat:
            return kernels.FLAT | finish if look.alpha == "blend" else kernels.PROJECTED
        is_blended = self.variant.is_blended
        flags = kernels.TRANSPARENT | kernels.GLASS * look.is_glass | finish if is_blended else kernels.OPAQUE | finish
        # What a blended material reads may be the camera's picture, of which a light knows nothing.
        casts = look.casts_shadows and self.data.topology == TRIANGLES and not (is_blended and look.reads)
        is_cut = look.alpha == "mask" or (is_blended and casts)
        flags |= kernels.CASTS_SHADOWS * casts | kernels.SKINNED * self.variant.skinned | kernels.MASKED * is_cut
        is_cut_anew = is_cut and any(isinstance(each.image, int | LiveImage) for _, each in look.textures)
        follows_camera = look.form is not None and look.form.follows_camera and look.casts_shadows
        may_change = look.max_displacement > 0 or is_cut_anew or follows_camera or _may_change_depth(look, is_cut)
        return flags | kernels.RESTLESS * may_change


def _may_change_depth(look: Look, is_cut: bool) -> bool:
    if not (look.shader and look.shader_files):
        return False
    return is_cut or not {"discard", "displace"}.isdisjoint(words_in(look.shader_files.outline(look.shader)))


def resources_read_by(looks: Iterable[Look]) -> tuple[tuple[str, ...], ...]:
    """Those that the opaque ones read, and those that the blended ones do."""
    names: tuple[set[str], set[str]] = (set(), set())
    for look in looks:
        if look.reads:
            names[look.alpha in ("blend", "project") or look.is_glass].update(name for name, _ in look.reads)
    return tuple(tuple(sorted(each)) for each in names)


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
        self.computed: dict[Look, tuple[Array, Buffer, list[str]]] = {}
        """Of the looks with formulas: their params, on both sides, and what those were worked out from."""
        self.flags = np.zeros(0, np.int64)
        self.counts = np.zeros(0, np.int64)
        """Of instances."""
        self.triangles = np.zeros(0, np.int64)
        self.boxes = np.zeros((0, 7), np.float32)
        self.boxes_revision = 0
        """The centre and half size of its mesh's box, and how many metres its material may displace it."""
        self.lod_errors = np.zeros((0, MAX_LODS), np.float32)
        self.kinds = 0
        """Every flag that any batch has."""
        self.has_lods = False
        self.reads: tuple[tuple[str, ...], ...] = ((), ())
        """The resources that opaque materials read, and those that blended ones do."""
        self.revision = 0
        """Rises when a batch comes or goes, or its flags, buffers or bind groups change."""
        self.unprepared: list[int] = []
        """Those that may need pipelines which have not been made."""

    def number(self, data: MeshData, look: Look, skinned: bool) -> int:
        if (data, look, skinned) not in self._numbers:
            number = self._numbers[data, look, skinned] = int(self._slots.take(1)[0])
            batch = self.items[number] = Batch(data, look, skinned)
            batch.mesh = self.mesh_of(batch.drawn)
            self.flags, self.counts, self.triangles, self.boxes, self.lod_errors = (
                grown(each, number + 1)
                for each in (self.flags, self.counts, self.triangles, self.boxes, self.lod_errors)
            )
            self.flags[number] = 0
            self._uniforms_of(look, batch.variant)
            self._describe(number, batch)
            if look.reads:
                self._note_reads()
        return self._numbers[data, look, skinned]

    def _describe(self, number: int, batch: Batch, *, is_prepared: bool = False) -> None:
        data = batch.data
        self.flags[number] = batch.flags | self.flags[number] & _LASTING_FLAGS
        self.triangles[number] = len(data.lods[0].indices) // 3
        self._measure(number, batch)
        self.lod_errors[number] = [*(lod.error for lod in data.lods), *[np.inf] * MAX_LODS][:MAX_LODS]
        self.has_lods |= len(data.lods) > 1
        self.unprepared += [] if is_prepared else [number]
        self.note_flags()

    def _measure(self, number: int, batch: Batch) -> None:
        low, high = batch.data.bounds
        self.boxes[number] = *(low + high) / 2, *(high - low) / 2, batch.look.max_displacement
        self.boxes_revision += 1

    def replace_mesh(self, old: MeshData, new: MeshData) -> list[int]:
        """In the same batches, which it returns, and if it can in the same memory."""
        numbers = [number for number, batch in self.items.items() if batch.data is old]
        for number in numbers:
            batch = self.items[number]
            variant, drawn, before, has_edges = (
                batch.variant,
                batch.drawn,
                batch.mesh.place,
                "edges" in vars(batch.mesh),
            )
            self._numbers.pop((old, batch.look, False), None)
            batch.take(new)
            self._replace(drawn, batch.drawn)
            batch.mesh = self.mesh_of(batch.drawn)
            self._numbers.setdefault((new, batch.look, False), number)
            if batch.variant == variant and batch.mesh.place == before and not has_edges:
                self._measure(number, batch)  # the commands that draw it still hold
            else:
                self._describe(number, batch, is_prepared=batch.variant == variant)
        self._replace(old, new)
        return numbers

    def _replace(self, old: MeshData, new: MeshData) -> None:
        if old in self._meshes and new in self._meshes:  # as a restore may bring back
            self.pages.free(self._meshes.pop(old))
        elif old in self._meshes:
            self._meshes[new] = self.pages.replace(self._meshes.pop(old), new)

    def mesh_of(self, data: MeshData) -> GpuMesh:
        """It stays until `free_unused` is not told to keep it."""
        sum(self.upload(data))
        return self._meshes[data]

    def follow(self, variables: Mapping[str, Any]) -> None:
        """Works out again those of the materials' params whose variables have changed."""
        for look, (record, buffer, before) in self.computed.items():
            now = repr([variables.get(name) for _, formula in look.formulas for name in formula.names])
            if now != before[0] and all(formula.names <= variables.keys() for _, formula in look.formulas):
                for name, formula in look.formulas:
                    record[name] = formula(variables)
                before[0] = now
                self._device.write(buffer, record)

    def _note_reads(self) -> None:
        self.reads = resources_read_by(batch.look for batch in self.items.values())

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
        self.items = {number: batch for number, batch in self.items.items() if number not in gone}
        self.unprepared = [number for number in self.unprepared if number not in gone]
        self.flags[list(gone)] = 0
        self._slots.release(np.array(sorted(gone), np.int64))
        for data in self._meshes.keys() - {batch.drawn for batch in self.items.values()}:
            if data not in meshes:
                self.pages.free(self._meshes.pop(data))
        looks = {Look(), *(batch.look for batch in self.items.values())}
        for look in self._uniforms.keys() - looks:
            self.computed.pop(look, None)
            for buffer in self._uniforms.pop(look):
                buffer.free()
        morphs = {None, *(mesh.morphs for mesh in self._meshes.values())}
        self._groups = {key: group for key, group in self._groups.items() if key[0] in looks and key[2] in morphs}
        packed = (look for look, variant, _ in self._groups if variant.is_packed)
        self._textures.free_packs_but({pack for look in packed for pack in packing_of(look).packs})
        self._note_reads()
        self.note_flags()

    def group(self, batch: Batch, depth_only: bool, *, is_packed: bool = False) -> Any:
        """Bind group 2 for one of the batch's two variants."""
        variant = batch.depth_variant if depth_only else batch.variant
        look = batch.look if variant is batch.variant else Look()
        return self.group_for(look, variant._replace(is_packed=is_packed), batch.mesh.morphs)

    def group_for(self, look: Look, variant: Variant, morphs: Buffer | None = None) -> Any:
        if (look, variant, morphs) not in self._groups:
            resources = [buffer.binding() for buffer in self._uniforms_of(look, variant)]
            for name, texture in (each for each in look.textures if each[0] not in variant.packed):
                on_gpu = self._textures.of(texture.image)
                dimension = dimension_of(name, texture)
                resources.append(on_gpu.view(layer=None if dimension == on_gpu.spec.dimension else 0))
                resources += [] if dimension == NUMBERS else [self._textures.sampler(texture.sampling)]
            if variant.is_packed:
                _, packs, samplings = packing_of(look)
                resources += [self._textures.packed(pack).view() for pack in packs]
                resources += map(self._textures.sampler, samplings)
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
            for name, value in look.optics._asdict().items() if look.effects else ():
                standard[name] = np.minimum(value, _ENDLESS)
            for name, texture in look.textures:
                if name in STANDARD_TEXTURES:
                    row = 2 * list(STANDARD_TEXTURES).index(name)
                    rows = np.column_stack([np.reshape(texture.transform, (2, 3)), [texture.uv_set] * 2])
                    standard["uv_rows"][0, row : row + 2] = rows
            for given, struct in ((look.params, variant.params_struct), (look.form_params, variant.form_struct)):
                if given:
                    records.append(
                        np.array([tuple(each[0] if len(each) == 1 else each for _, each in given)], struct.dtype)
                    )
            self._uniforms[look] = [self._device.buffer_with("a material", record, "UNIFORM") for record in records]
            if look.formulas:
                self.computed[look] = records[1], self._uniforms[look][1], [""]
        return self._uniforms[look]

    def close(self) -> None:
        for mesh in self._meshes.values():
            self.pages.free(mesh)
        for buffers in self._uniforms.values():
            for buffer in buffers:
                buffer.free()
