"""Runs one camera's plan for many copies of its world, side by side in one set of textures.

The copies have the same instances, so each pass's draws are recorded once. A copy only binds its own uniforms,
transforms, colours and lamps, and has shadow maps of its own.
"""

import math
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.mesh import MAX_LODS, TRIANGLES
from cinder.core.arrays import Array
from cinder.gfx.commands import UNIFORM_STRIDE, Commands
from cinder.gfx.device import TextureReader
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import MAX_TEXTURE_SIDE, TextureSpec
from cinder.gfx.wgsl import words_in
from cinder.render.execute import kernels
from cinder.render.execute.batches import Batch
from cinder.render.execute.bound_kernels import LOD_SHIFT
from cinder.render.execute.camera import CameraRenderer
from cinder.render.execute.geometry import Bound, GeometryStep
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource, attachment
from cinder.render.execute.steps import FullscreenStep, ReadyStep
from cinder.render.execute.tile_levels import Detailed, set_levels
from cinder.render.execute.uniforms import LIGHT, OUTPUT
from cinder.render.graph.plan import Attachment

_MOST_BYTES = 256 * 2**20  # of textures and buffers. More copies take turns
_CLUSTERS = "light_clusters"  # left empty, they have every pixel try every lamp
_OF_A_TILE, _OF_ALL_TILES, _OF_CASCADES = range(3)  # a copy's `output` uniforms
_MOST_DRAWS = 20_000  # in a pass
_OF_ONE_PIXEL = ("sky", "tonemap")


class Copies(NamedTuple):
    """What each copy has of its own. Every array has a row for each."""

    frames: Array
    """`FRAME` records."""
    transforms: Array
    instances: Array
    lamps: Array


def steps_for(camera: CameraRenderer, resources: Collection[str]) -> list[ReadyStep]:
    """Those that lead to these outputs, but for the cached ones, which the camera has run."""
    ready, found = camera.current, []
    needed = {ready.plan.outputs[name] for name in resources}
    for each in reversed(ready.steps):
        written = {one.slot for one in each.step.attachments} | {one.slot for one in each.step.bindings if one.writable}
        if written & needed and each.step.declared.cache is None and not _is_idle(each):
            needed |= written | {one.slot for one in each.step.bindings if one.name != _CLUSTERS}
            found.append(each)
    return found[::-1]


def _is_idle(ready: ReadyStep) -> bool:
    if not (isinstance(ready, GeometryStep) and ready.step.declared.draws_world) or ready._clears:
        return False
    batches = ready._gpu_scene.batches
    return not (ready._wanted.takes(batches.flags) & (batches.counts > 0)).any()


def _is_of_all_tiles(ready: ReadyStep) -> bool:
    """Whether it reads only the pixel that it writes, and nothing of the camera, so that all tiles are one picture."""
    return ready.step.name == "tonemap" or (ready.step.inserted and isinstance(ready, FullscreenStep))


def obstacle_to_tiles(gpu_scene: GpuScene, camera: CameraRenderer, resources: Collection[str]) -> str:
    """The rest of a sentence that says why they would not look as the camera's own picture does, or ""."""
    batches = gpu_scene.batches
    for each in steps_for(camera, resources):
        declared = each.step.declared
        is_plain = declared.type == "geometry" and declared.draws_world and declared.view != "lights"
        is_plain = (is_plain or declared.name in _OF_ONE_PIXEL) and declared.is_tested
        if not (is_plain or each.step.inserted) or each.step.extent.samples > 1 or each.step.for_materials:
            return f"the pipeline runs the pass `{declared.name}`"
    for batch in (batch for number, batch in batches.items.items() if batches.counts[number]):
        look = batch.look
        if look.form or batch.data.topology != TRIANGLES:
            return "the scene has a sprite, a text, a terrain, a decal or a line"
        words = words_in(look.shader_files.outline(look.shader)) if look.shader and look.shader_files else ()
        if look.instance or look.reads or look.formulas or "pixel" in words:
            return "a material reads more than its textures"
        if _has_levels(batch, camera) and (batch.variant.skinned or batch.variant.morphed):
            return "a mesh with a skin or morphs has levels of detail"
    if gpu_scene.textures.cameras:
        return "a camera draws a texture"
    if camera.shot.remembers:
        return "the pipeline culls what is hidden"
    return "more than one surface is blended" * (len(gpu_scene.instances.slots_with(kernels.TRANSPARENT)) > 1)


def _has_levels(batch: Batch, camera: CameraRenderer) -> bool:
    return len(batch.mesh.index_counts) > 1 and camera.shot.lod_error > 0


class _Draw(NamedTuple):
    batch: Batch
    is_mirrored: bool
    instances: int
    first_entry: int


class _List(NamedTuple):
    """What a step draws in each copy. The first draws are those of `detailed`."""

    entries: Buffer
    draws: list[_Draw]
    detailed: Detailed


class Tiles:
    """For so many copies at a time, which may be fewer than there are. It holds for one plan and set of batches."""

    def __init__(self, gpu_scene: GpuScene, camera: CameraRenderer, resources: Collection[str], like: Copies) -> None:
        self._gpu_scene, self._camera, self._device = gpu_scene, camera, gpu_scene.device
        self._owned: list[Resource] = []
        steps, plan = steps_for(camera, resources), camera.current.plan
        self._size = next(each.step.extent.size_at(0) for each in steps if each.step.declared.view != "sun")
        self._cell = tuple(side + side % 2 for side in self._size)  # pixels are shaded in squares of four
        drawn = {one.slot: each.step.declared.view == "sun" for each in steps for one in each.step.attachments}
        self._cascades = len(camera.shot.cascades) * any(drawn.values())
        self._strides = [_aligned(max(each[0].nbytes, LIGHT.dtype.itemsize)) for each in like]
        self._lay_out(len(like.frames), sum(plan.slots[slot].spec.bytes for slot in drawn) + sum(self._strides))
        shared = list(camera.current.resources)
        for slot in (slot for slot, is_shadow in drawn.items() if not is_shadow):
            shared[slot] = self._texture(plan.slots[slot], self._extent)
        for binding in (one for each in steps for one in each.step.bindings if one.name == _CLUSTERS):
            shared[binding.slot] = self._buffer(plan.slots[binding.slot].spec.bytes, "STORAGE")
        shadows = [slot for slot, is_shadow in drawn.items() if is_shadow]
        self._resources = [list(shared) for _ in range(self.count)] if shadows else [shared] * self.count
        for own in self._resources if shadows else ():
            for slot in shadows:
                own[slot] = self._texture(plan.slots[slot])
        self._buffers = [self._buffer(self.count * stride, "STORAGE|UNIFORM") for stride in self._strides]
        self._outputs = np.zeros((self.count, _OF_CASCADES + self._cascades, UNIFORM_STRIDE), np.uint8)
        self._output_buffer = self._buffer(self._outputs.nbytes, "UNIFORM")
        self._groups = [self._groups_of(number) for number in range(self.count)]
        self._commands = Commands()
        self._detailed: list[tuple[int, Array, Detailed]] = []  # an output, with each copy's draws there
        for each in steps:
            self._record(each)
        self._readers = {name: TextureReader(self._device, shared[plan.outputs[name]]) for name in resources}  # type: ignore[arg-type]

    def _lay_out(self, copies: int, bytes_each: int) -> None:
        most_across, most_down = (MAX_TEXTURE_SIDE // side for side in self._cell)
        draws = max(int(self._gpu_scene.batches.counts.sum()), 1)
        most = max(min(_MOST_BYTES // bytes_each, _MOST_DRAWS // draws, most_across * most_down), 1)
        self.count = math.ceil(copies / math.ceil(copies / most))
        self._columns = min(max(math.isqrt(self.count - 1) + 1, math.ceil(self.count / most_down)), most_across)
        self._rows = math.ceil(self.count / self._columns)
        self._extent = self._columns * self._cell[0], self._rows * self._cell[1]
        self._corners = np.stack(np.divmod(np.arange(self.count), self._columns)[::-1], axis=1) * self._cell

    def _texture(self, slot: Any, size: tuple[int, int] | None = None) -> Texture:
        spec: TextureSpec = replace(slot.spec, width=size[0], height=size[1]) if size else slot.spec
        self._owned.append(texture := self._device.texture(slot.tenants[0].resource, spec, slot.usage))
        return texture

    def _buffer(self, size: int, usage: str) -> Buffer:
        self._owned.append(buffer := self._device.buffer("the copies' data", size, f"{usage}|COPY_DST"))
        return buffer

    def _groups_of(self, number: int) -> dict[bool, Any]:
        """Bind group 0, by whether it is for a geometry pass."""
        frame, transforms, instances, lamps = (
            {"buffer": buffer.raw, "offset": number * stride, "size": stride}
            for buffer, stride in zip(self._buffers, self._strides, strict=True)
        )
        output = self._output_buffer.binding(OUTPUT.dtype.itemsize) | {"offset": number * self._outputs[0].nbytes}
        own = {"frame": frame, "output": output, "instances": instances, "lights": lamps}
        turn = (transforms, transforms)  # a copy has no last frame
        return {each: self._gpu_scene.group_with(**own, transforms=turn, for_geometry=each) for each in (False, True)}

    # Recording

    def _record(self, ready: ReadyStep) -> None:
        rebound = {key: _rebound(ready, own) for key, own in {id(own): own for own in self._resources}.items()}
        steps = [rebound[id(own)] for own in self._resources]
        if isinstance(ready, GeometryStep):
            self._record_geometry(steps, self._list_of(ready))
            return
        self._begin(steps[0], 0)
        if _is_of_all_tiles(ready):
            self._draw_screen(steps[0], 0, _OF_ALL_TILES)
        elif isinstance(ready, FullscreenStep):
            for number, own in enumerate(steps):
                self._aim_at(number)
                self._draw_screen(own, number, _OF_A_TILE)
        self._commands.end()

    def _record_geometry(self, steps: list[ReadyStep], listed: _List) -> None:
        commands, step, rows = self._commands, steps[0].step, dict[int, list[list[int]]]()
        if step.declared.view == "sun":
            for (number, own), layer in product(enumerate(steps), range(self._cascades)):
                self._begin(own, layer, clears=True)
                rows.setdefault(_OF_CASCADES + layer, []).append(
                    self._draw_meshes(own, number, _OF_CASCADES + layer, listed)
                )
                commands.end()
        else:
            self._begin(steps[0], 0)
            for number, own in enumerate(steps):
                self._aim_at(number)
                rows.setdefault(_OF_A_TILE, []).append(self._draw_meshes(own, number, _OF_A_TILE, listed))
            commands.end()
        if len(listed.detailed.entities):
            self._detailed += [(output, np.array(own), listed.detailed) for output, own in rows.items()]

    def _aim_at(self, number: int) -> None:
        left, top = self._corners[number]
        self._commands.set_viewport(left, top, *self._size)

    def _begin(self, ready: ReadyStep, layer: int, *, clears: bool = False) -> None:
        step, background = ready.step, self._camera.shot.background

        def described(planned: Attachment) -> dict[str, Any]:
            planned = planned._replace(clear=(0, 0, 0, 0)) if clears else planned
            return attachment(ready._texture(planned.slot).view(0, layer), planned, background)

        depth = step.depth and described(step.depth)
        if depth and not step.writes_depth and step.declared.type != "clear":
            depth = {"view": depth["view"], "depth_read_only": True}
        self._commands.begin_render(PassTarget([described(color) for color in step.colors], depth))

    def _list_of(self, ready: GeometryStep) -> _List:
        instances, batches, wanted = self._gpu_scene.instances, self._gpu_scene.batches, ready._wanted
        slots = instances.slots_with(kernels.OPAQUE | kernels.TRANSPARENT).astype(np.int64)
        numbers, entities = instances.chunks[slots // kernels.CHUNK, kernels.BATCH], instances.entities[slots]
        taken, selected = wanted.takes(batches.flags[numbers]), ready._selected(self._camera.shot)
        taken &= selected is None or selected[entities]
        keys = 2 * numbers + (np.linalg.det(instances.matrices[entities, :, :3]) < 0)
        has_levels = np.isin(numbers, [key for key, each in batches.items.items() if _has_levels(each, self._camera)])
        alone, rest = (np.flatnonzero(taken & each) for each in (has_levels, ~has_levels))
        alone, rest = (each[np.argsort(keys[each], kind="stable")] for each in (alone, rest))
        entries = np.append(slots[alone, None] | np.arange(MAX_LODS) << LOD_SHIFT, [*slots[rest], 0]).astype(np.uint32)
        self._device.write(buffer := self._buffer(entries.nbytes, "VERTEX"), entries)
        runs = zip(*np.unique(keys[rest], return_index=True, return_counts=True), strict=True)
        found = [*((key, 0, 0) for key in keys[alone]), *((key, MAX_LODS * len(alone) + at, n) for key, at, n in runs)]
        draws = [_Draw(batches.items[key // 2], bool(key % 2), int(count), int(first)) for key, first, count in found]
        indices = np.zeros((len(alone), 2, MAX_LODS), np.int64)
        for own, draw in zip(indices, draws, strict=False):
            levels = np.array(wanted.indices_of(draw.batch)[1:])[:, :MAX_LODS]
            own[:, : levels.shape[1]] = levels
        errors = np.where(indices[:, 1] > 0, batches.lod_errors[numbers[alone]], np.inf)
        return _List(
            buffer, draws, Detailed(entities[alone], batches.boxes[numbers[alone]], errors, *indices.swapaxes(0, 1))
        )

    def _draw_meshes(self, ready: Any, number: int, output: int, listed: _List) -> list[int]:
        """Returns the rows of the draws of `detailed`."""
        commands, last, rows = self._commands, Bound(), []
        commands.set_bind_group(0, self._groups[number][True], output)
        commands.set_vertex_buffer(0, listed.entries)
        for batch, is_mirrored, count, first in listed.draws:
            (bound := ready._bound_for(batch, is_mirrored)).set_after(last, commands)
            last, (_, firsts, counts) = bound, ready._wanted.indices_of(batch)
            rows.append(commands.length)
            commands.draw_indexed(counts[0], count, firsts[0], first)
        return rows[: len(listed.detailed.entities)]

    def _draw_screen(self, ready: ReadyStep, number: int, output: int) -> None:
        assert isinstance(ready, FullscreenStep)
        self._commands.set_pipeline(ready._pipeline)
        self._commands.set_bind_group(0, self._groups[number][False], output)
        self._commands.set_bind_group(1, ready._group())
        self._commands.draw(3)

    # Drawing

    def draw(self, copies: Copies) -> dict[str, Array]:
        """Each output's texels as they are stored: (copies, height, width, channels)."""
        starts = range(0, len(copies.frames), self.count)
        turns = [self._draw_turn(Copies(*(each[start : start + self.count] for each in copies))) for start in starts]
        return {name: np.concatenate([turn[name] for turn in turns]) for name in turns[0]} if turns[1:] else turns[0]

    def _draw_turn(self, copies: Copies) -> dict[str, Array]:
        count, frames = len(copies.frames), copies.frames
        frames["jitter"] = self._corners[:count] / self._size  # which a pass takes off its uv, leaving that in the tile
        outputs = self._outputs[:count, :, : OUTPUT.dtype.itemsize].view(OUTPUT.dtype)[..., 0]
        outputs["view_projection"][:, _OF_A_TILE], outputs["levels"] = frames["view_projection"], 1
        outputs["size"][:, _OF_A_TILE], outputs["size"][:, _OF_ALL_TILES] = self._size, self._extent
        if self._cascades:
            outputs["view_projection"][:, _OF_CASCADES:] = frames["cascades"][:, : self._cascades]
            outputs["size"][:, _OF_CASCADES:] = self._camera.current.seen_from["sun"].extent.size_at(0)
            outputs["layer"][:, _OF_CASCADES:] = np.arange(self._cascades)
        shot = self._camera.shot
        for output, rows, meshes in self._detailed:
            set_levels(
                self._commands.table,
                rows[:count],
                meshes,
                transforms=copies.transforms,
                eyes=frames["camera_position"],
                matrices=outputs["view_projection"][:, output],
                like=shot.view if output == _OF_A_TILE else shot.cascades[output - _OF_CASCADES],
                lod_error=shot.lod_error,
            )
        self._device.write(self._output_buffer, self._outputs)
        for buffer, stride, rows in zip(self._buffers, self._strides, copies, strict=True):
            padded = np.zeros((count, stride), np.uint8)
            padded[:, : rows[0].nbytes] = np.frombuffer(rows.tobytes(), np.uint8).reshape(count, rows[0].nbytes)
            self._device.write(buffer, padded)
        self._device.submit([self._commands, *(each.commands for each in self._readers.values())], "drawing the copies")
        return {name: reader.take(self._cut)[:count] for name, reader in self._readers.items()}

    def _cut(self, texels: Array) -> Array:
        (width, height), (across, down) = self._size, self._cell
        cells = texels[0].reshape(self._rows, down, self._columns, across, -1).swapaxes(1, 2)[:, :, :height, :width]
        return np.array(cells, order="C").reshape(-1, height, width, texels.shape[-1])

    def free(self) -> None:
        while self._owned:
            self._owned.pop().free()


def _aligned(size: int) -> int:
    return size + -size % UNIFORM_STRIDE


def _rebound(ready: ReadyStep, resources: list[Resource]) -> ReadyStep:
    """The same step, with its pipelines and its params, on other resources."""
    other = copy(ready)
    other._resources, other._groups = resources, {}
    other.forget_groups()
    return other
