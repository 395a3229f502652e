"""Every drawn thing. The CPU follows only what comes, goes or moves; the GPU works out the rest."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.material import Look
from cinder.assets.mesh import POSITION, MeshData
from cinder.assets.model import Skin
from cinder.core.arrays import Array, grown
from cinder.core.chains import Chains
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer
from cinder.render.entity_fields import floats_in
from cinder.render.execute import bound_kernels, kernels
from cinder.render.execute.batches import Batches, are_glossy
from cinder.render.execute.inputs import Poses
from cinder.render.execute.kernels import BATCH, CHUNK, CHUNK_SHIFT, LATELY, MOVING, USED
from cinder.render.execute.mirrors import Table, Transforms
from cinder.render.execute.uniforms import (
    BOX,
    FIELD_COUNT,
    FIRST_JOINT,
    FIRST_VERTEX,
    FORM_COUNT,
    INSTANCE,
    JOINT,
    JOINT_COUNT,
    MORPH_REACH,
    ORDER,
    OWN,
    WEIGHT_COUNT,
    WEIGHT_FRAMES,
    WEIGHTS,
)

_FREE = (-1, 0, 0, 0, 0)
_REST_FRAMES = 128  # an instance that has not moved in a whole such period counts as still again
_BUFFER = attrgetter("gpu.buffer")
_COUNTS = (WEIGHT_COUNT, FORM_COUNT, FIELD_COUNT)
_UNSEEN = kernels.FLAT | kernels.PROJECTED  # by lights and by culling
_NO_SPHERES = np.zeros((0, 4), np.float32)
_NO_SLOTS = np.zeros(0, np.uint32)
_NO_MARKS = np.zeros(0, bool)


class Measures(NamedTuple):
    """Of some instances."""

    entities: Array
    boxes: Array
    """The centre and half size of each one's mesh, in its own space."""
    bounds: Array
    """The same in the world, with its skin and morphs."""
    skinned: Array


class Instances:
    """An instance is one mesh on one entity, and is known by its slot. Slot 0, in no batch, is for debug lines."""

    def __init__(self, device: Device, batches: Batches) -> None:
        self._batches = batches
        self._records = Table(device, "instances", INSTANCE.dtype)
        self._joints = Table(device, "joints", JOINT.dtype)
        self._deformations = Table(device, "deformations", np.float32)
        self._tables = (self._records, self._joints, self._deformations)
        self._transforms = (Transforms(device), Transforms(device))
        self.turn = 0
        """Which buffer of transforms is this frame's. The two take turns, so that last frame's need no copying."""
        self._chunks = np.array([_FREE], np.int64)
        self.chunks = self._chunks
        self._on_entities = Chains()
        self._skin_boxes: dict[tuple[MeshData, Skin], Array] = {}
        self._arrays: tuple[Array, Array, Array, Array, Array] | None = None  # as kernels take them
        self._new: list[Array] = []
        self._altered: list[Array] = []
        self._moved = self._restless = _NO_SLOTS
        self._poses: Poses | None = None
        self._found = self._since = self._frames = 0
        self._measuring = ""  # which instances have `bounds`
        self.bounds = np.zeros((0, 7), np.float32)
        """By slot. They are kept for blended instances, or for all while a lamp or an orthographic view has shadows."""
        self.revision = self.caster_revision = self.still_revision = self.masks_revision = 0
        """They rise when any instance, any caster of shadows or any still caster changes, and when `chunks` does."""
        self.order_revision = 0
        """It rises when a flat instance's order changes."""
        self.factors_revision = 0
        """It rises when an instance's colours, or the fields that its material reads, change."""
        self.recomputed = 0
        """How many instances the last frame looked at."""
        self._records.reserve(CHUNK)
        self._deformations.touched.append(self._deformations.take(1, WEIGHTS) + np.arange(WEIGHTS))  # for none
        self._joints.take(1, 1)
        self.set_factors(np.zeros(1, np.int64), {"base_color": 1, "roughness": 1})

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return tuple(map(_BUFFER, (*self._transforms, *self._tables)))

    @property
    def entities(self) -> Array:
        """By slot, the index of its entity."""
        return self._records.rows["entity"][: self._records.end]

    @property
    def records(self) -> Array:
        """By slot, as `INSTANCE`."""
        return self._records.rows[: self._records.end]

    @property
    def matrices(self) -> Array:
        """By entity index, as they are drawn."""
        assert self._poses is not None
        return self._poses.matrices

    def slots_on(self, entities: Array) -> Array:
        """Those of the entities with these indices."""
        return self._on_entities.rows_of(entities)

    def slots_with(self, flags: int, without: int = 0) -> Array:
        """Those of the batches that have any of some flags, and none of others."""
        used = np.flatnonzero(self.chunks[:, USED])
        own = self._batches.flags[self.chunks[used, BATCH]]
        return self._slots_in(used[(own & flags != 0) & (own & without == 0)])

    def _slots_in(self, used: Array) -> Array:
        bits = np.unpackbits(self.chunks[used, USED].astype("<u4").view(np.uint8), bitorder="little")
        slots: Array = (used[:, None] * CHUNK + np.arange(CHUNK)).ravel()[bits != 0].astype(np.uint32)
        return slots

    def surfaces(self) -> tuple[Array, Array]:
        """The slots of the opaque, the blended and the projected meshes, and the batch of each."""
        slots = self.slots_with(kernels.OPAQUE | kernels.TRANSPARENT | kernels.PROJECTED).astype(np.int64)
        return slots, self.chunks[slots >> CHUNK_SHIFT, BATCH]

    def factors(self, slots: Array) -> Array:
        """Nine floats for each: the base colour, the emissive colour, metallic and roughness."""
        floats = self._records.rows.view(np.float32).reshape(len(self._records.rows), -1)
        return np.asarray(floats[slots, : INSTANCE.offset_of("entity") // 4])

    def weights(self, slots: Array, count: int) -> Array:
        """For instances with so many morph targets."""
        starts = self._records.rows["deformation"][slots].astype(np.int64)
        return np.asarray(self._deformations.rows[starts[:, None] + WEIGHTS + np.arange(count)])

    def joint_matrices(self, slots: Array) -> Array:
        """For instances of one skinned batch: (instances, joints, 3, 4), from the mesh to the world. Those with fewer
        joints than the rest repeat their last."""
        starts, runs = self._records.rows["deformation"][slots].astype(np.int64), self._deformations.rows
        firsts, counts = (runs[starts + part].astype(np.int64)[:, None] for part in (FIRST_JOINT, JOINT_COUNT))
        joints = self._joints.rows[firsts + np.minimum(np.arange(counts.max()), counts - 1)]
        placed = self.matrices[joints["entity"]]
        matrices: Array = placed[..., :3] @ joints["inverse_bind"]
        matrices[..., 3] += placed[..., 3]
        return matrices

    def born(self, slots: Array) -> Array:
        born: Array = self._records.rows["born"][slots]
        return born

    def add(
        self,
        entities: Array,
        mesh: MeshData,
        look: Look,
        born: Array | int,
        skin: Skin | None = None,
        joints: Array | None = None,
    ) -> Array:
        """One instance for each entity index. `joints` has, for each, the entity indices of the skin's joints."""
        skin = skin if mesh.skin is not None else None
        batch = self._batches.number(mesh, look, skin is not None)
        slots, targets = self._take(batch, len(entities)), len(mesh.morph_reach)
        of_weights = targets and 2 * targets + 1
        self._on_entities.add(entities, slots)
        records = self._records.rows
        records["entity"][slots], records["born"][slots], records["deformation"][slots] = entities, born, 0
        of_form = OWN + sum(width for _, width in look.form.values) if look.form else 0
        of_fields = sum(floats_in(each.type) for each in look.instance)
        if targets or of_form or of_fields or skin is not None:
            runs = np.zeros((len(slots), WEIGHTS + of_weights + of_form + of_fields), np.float32)
            starts = records["deformation"][slots] = self._deformations.take(*runs.shape)
            runs[:, FORM_COUNT], runs[:, FIELD_COUNT] = of_form, of_fields
            runs[:, FIRST_VERTEX], runs[:, WEIGHT_COUNT] = self._batches.items[batch].mesh.first_vertex, of_weights
            if skin is not None and joints is not None:
                runs[:, FIRST_JOINT], runs[:, JOINT_COUNT] = self._add_joints(joints, mesh, skin), len(skin.joints)
            self._deformations.write(starts, runs)
        self._records.touched.append(slots)
        self._new.append(slots)
        self._arrays = None
        return slots

    def remove(self, slots: Array) -> None:
        records, runs = self._records.rows, self._deformations.rows
        if (starts := records["deformation"][slots]).any():
            starts = starts[starts != 0]
            self._joints.release(runs[starts + FIRST_JOINT], runs[starts + JOINT_COUNT])
            self._deformations.release(starts, WEIGHTS + runs[starts[:, None] + _COUNTS].sum(axis=1, dtype=runs.dtype))
        self._on_entities.remove(records["entity"][slots].astype(np.int64), slots)
        self._found |= kernels.free_slots(self.chunks, self._batches.flags, self._batches.counts, slots)
        if self._measuring == "all":
            self._altered.append(slots)

    def forget_meshes(self) -> None:
        """For when batches have been freed."""
        self._skin_boxes.clear()

    def set_factors(self, slots: Array, factors: Mapping[str, Any]) -> None:
        for name, values in factors.items():
            self._records.rows[name][slots] = values
        self.factors_revision += 1
        self._records.touched.append(slots)
        rows, flags = self._records.rows, self._batches.flags
        glossy = slots[are_glossy(rows["roughness"][slots], rows["metallic"][slots])]
        if len(glossy) and not (flags[batches := self.chunks[glossy >> CHUNK_SHIFT, BATCH]] & kernels.GLOSSY).all():
            flags[batches] |= kernels.GLOSSY
            self._batches.note_flags()

    def recolor(self, slots: Array, factors: Mapping[str, Any]) -> None:
        """`set_factors` for instances that have been drawn. Their alpha may decide what a mask cuts."""
        self.set_factors(slots, factors)
        if self._batches.kinds & kernels.MASKED:
            flags = self._batches.flags[self.chunks[slots >> CHUNK_SHIFT, BATCH]]
            self._altered.append(slots[flags & kernels.MASKED != 0])

    def set_weights(self, slots: Array, weights: Array, frame: int) -> None:
        """For instances of one mesh with morph targets: a row for each, of at least as many weights."""
        reach = self._batches.items[self.chunks[slots[0] >> CHUNK_SHIFT, BATCH]].data.morph_reach
        starts, weights = self._records.rows["deformation"][slots].astype(np.int64), weights[:, : len(reach)]
        rows = starts[:, None] + WEIGHTS + np.arange(len(reach))
        runs, stamps, stamp = self._deformations.rows, starts + WEIGHTS + 2 * len(reach), frame % WEIGHT_FRAMES
        changing = rows[runs[stamps] != stamp]
        runs[changing + len(reach)], runs[stamps] = runs[changing], stamp
        runs[rows], runs[starts + MORPH_REACH] = weights, np.abs(weights) @ reach
        self._deformations.touched += [rows, rows + len(reach), stamps, starts + MORPH_REACH]
        self._altered.append(slots)

    def _form_starts(self, slots: Array) -> Array:
        starts = self._records.rows["deformation"][slots].astype(np.int64)
        return np.asarray(starts + WEIGHTS + self._deformations.rows[starts + WEIGHT_COUNT].astype(np.int64))

    def form_numbers(self, slots: Array, count: int) -> Array:
        """The first so many of each."""
        return np.asarray(
            self._deformations.rows.take(self._form_starts(slots)[:, None] + np.arange(count), mode="clip")
        )

    def orders(self, slots: Array) -> Array:
        return np.asarray(self._deformations.rows[self._form_starts(slots) + ORDER], np.int32)

    def set_form_numbers(self, slots: Array, numbers: Array) -> None:
        """A row for each, of as many as their form has."""
        starts = self._form_starts(slots)
        self.order_revision += not np.array_equal(self._deformations.rows[starts + ORDER], numbers[:, ORDER])
        self._deformations.write(starts, numbers)
        self._altered.append(slots[self._batches.flags[self.chunks[slots >> CHUNK_SHIFT, BATCH]] & _UNSEEN == 0])

    def set_fields(self, slots: Array, floats: Array) -> None:
        """For instances of one look. If that can change their depth, it is restless."""
        counts = self._deformations.rows[self._records.rows["deformation"][slots].astype(np.int64) + FORM_COUNT]
        self._deformations.write(self._form_starts(slots) + counts.astype(np.int64), floats)
        self.factors_revision += 1

    def replace_mesh(self, old: MeshData, new: MeshData) -> None:
        """For all that have it. Neither mesh has a skin or morph targets."""
        for batch in self._batches.replace_mesh(old, new):
            self._altered.append(self._slots_in(np.flatnonzero(self.chunks[:, BATCH] == batch)))
            self._found |= kernels.MASKS_CHANGED

    def sync(self, poses: Poses, spheres: Array, *, measures_all: bool) -> Array:
        """Uploads what changed. Returns, for each (x, y, z, radius), whether any caster inside moved, came or went."""
        self._poses = poses
        if self._transforms[1 - self.turn].is_behind(poses):
            self.turn = 1 - self.turn
            for transforms in self._transforms if not self._since else (self._transforms[self.turn],):
                transforms.catch_up(poses)
        for table in self._tables:
            if table.touched:
                table.upload()
        measuring = (
            "all" if measures_all or len(spheres) else "blended" * bool(self._batches.kinds & kernels.TRANSPARENT)
        )
        changed = self._changed(poses, lists=bool(measuring))
        disturbed = np.zeros(len(spheres), bool) if len(spheres) else _NO_MARKS
        if measuring and measuring != self._measuring:
            self.bounds[:], disturbed[:] = 0, True
            changed = [self.slots_with(kernels.TRANSPARENT | kernels.OPAQUE * (measuring == "all"))]
        for slots in changed if measuring else ():
            self.bounds = grown(self.bounds, self._records.end)
            self._measure(slots, self.bounds, measuring == "blended", spheres, disturbed)
        self._since, self._measuring, self._frames = poses.last_changed, measuring, self._frames + 1
        if not self._frames % _REST_FRAMES:
            self._rest()
        if self._found:
            self._count_revisions()
        return disturbed

    def measures(self, slots: Array) -> Measures:
        """As the last frame drew them."""
        bounds, batches = np.zeros((self._records.end, 7), np.float32), self.chunks[slots >> CHUNK_SHIFT, BATCH]
        if len(slots):
            self._measure(slots.astype(np.uint32), bounds, False, _NO_SPHERES, _NO_MARKS)
        skinned = self._batches.flags[batches] & kernels.SKINNED != 0
        boxes, starts = self._batches.boxes[batches, :6], self._records.rows["deformation"][slots].astype(np.int64)
        formed = self._deformations.rows[starts + FORM_COUNT] > 0
        boxes[formed] = self.form_numbers(slots[formed], ORDER)[:, BOX:]
        return Measures(self.entities[slots], boxes, bounds[slots, :6], skinned)

    def depths_in(self, matrix: Array) -> tuple[float, float]:
        """The least and the greatest of what an orthographic view sees. All instances must have `bounds`."""
        chunks, _, words, _, _ = self._kernel_arrays()
        return bound_kernels.depths_in_view(
            chunks, words, self.matrices, self._batches.boxes, self.bounds, matrix, np.linalg.inv(matrix)
        )

    def _kernel_arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        if not self._arrays:
            words = self._records.rows.view(np.uint32).reshape(len(self._records.rows), -1)
            joints = self._joints.rows.view(np.float32).reshape(len(self._joints.rows), -1)
            self._arrays = (self.chunks, self._batches.flags, words, self._deformations.rows, joints)
        return self._arrays

    def _measure(self, slots: Array, bounds: Array, only_blended: bool, spheres: Array, disturbed: Array) -> None:
        assert self._poses is not None
        bound_kernels.refresh_bounds(
            *self._kernel_arrays(),
            self._poses.matrices,
            self._batches.boxes,
            slots,
            only_blended,
            bounds,
            spheres,
            disturbed,
        )

    def _changed(self, poses: Poses, *, lists: bool) -> list[Array]:
        """Notes what has changed in `chunks`. Only with `lists` does the result have all of it."""
        batches, changed, self.recomputed = self._batches, [], 0
        has_moved, moving = poses.last_changed > self._since, []
        new = self._take_new() if self._new else _NO_SLOTS
        if has_moved and batches.kinds:
            self._moved = grown(self._moved, self._records.end) if lists else _NO_SLOTS
            chains, news = (
                self._on_entities,
                (poses.matrices, poses.blocks, poses.stamps, self._since, poses.has_mirrors),
            )
            found, self.recomputed = kernels.note_moves(
                self.chunks, batches.flags, chains.firsts, chains.nexts, *news, self._moved
            )
            self._found |= found
            changed.append(self._moved[: self.recomputed])
        if batches.kinds & (kernels.RESTLESS | kernels.SKINNED * has_moved):
            self._restless = grown(self._restless, self._records.end + 1)
            moving.append(
                self._restless[
                    : kernels.find_restless(*self._kernel_arrays(), poses.stamps, self._since, self._restless)
                ]
            )
        if self._altered:
            moving.append(np.concatenate(self._altered).astype(np.uint32))
            self._altered.clear()
        for slots in (*moving, new) if len(new) else moving:
            self._found |= kernels.note_slots(*self._kernel_arrays(), poses.matrices, slots)
            self.recomputed += len(slots)
            changed.append(slots)
        if len(new) and 2 * len(new) > batches.counts.sum():  # a level has been loaded
            self.chunks[new >> CHUNK_SHIFT, MOVING] = self.chunks[new >> CHUNK_SHIFT, LATELY] = 0
            self._found |= kernels.STILL_CHANGED
        return changed

    def _take_new(self) -> Array:
        """They start as moving, so that a shot which is fired leaves the shadows that are kept as they are."""
        new = np.concatenate(self._new)
        self._new.clear()
        touched = np.unique(new >> CHUNK_SHIFT)
        np.bitwise_or.at(self.chunks[:, MOVING], new >> CHUNK_SHIFT, 1 << (new & (CHUNK - 1)))
        self.chunks[touched, MOVING] &= self.chunks[touched, USED]
        self._found |= kernels.MASKS_CHANGED
        return new.astype(np.uint32)

    def _rest(self) -> None:
        if (self.chunks[:, MOVING] & ~self.chunks[:, LATELY]).any():
            self.chunks[:, MOVING] &= self.chunks[:, LATELY]
            self._found |= kernels.STILL_CHANGED | kernels.MASKS_CHANGED
        self.chunks[:, LATELY] = 0

    def _count_revisions(self) -> None:
        found, self._found = self._found, 0
        self.revision += 1
        self.caster_revision += bool(found & kernels.CASTER_MOVED)
        self.still_revision += bool(found & kernels.STILL_CHANGED)
        self.masks_revision += bool(found & kernels.MASKS_CHANGED)
        if found & kernels.FLAGS_CHANGED:
            self._batches.unprepared += np.flatnonzero(self._batches.flags & kernels.HAS_MIRRORED).tolist()
            self._batches.note_flags()

    def _take(self, batch: int, count: int) -> Array:
        slots = np.empty(count, np.int64)
        if (taken := kernels.take_slots(self.chunks, batch, slots)) < count:
            end = len(self.chunks) - (taken - count) // CHUNK
            self._chunks = grown(self._chunks, end, _FREE)
            self.chunks = self._chunks[:end]
            self._records.reserve(end * CHUNK)
            kernels.take_slots(self.chunks, batch, slots[taken:])
        self._batches.counts[batch] += count
        return slots

    def _add_joints(self, entities: Array, mesh: MeshData, skin: Skin) -> Array:
        """Returns the first row of each instance's."""
        if (mesh, skin) not in self._skin_boxes:
            self._skin_boxes[mesh, skin] = _joint_boxes(mesh, skin)
        firsts, boxes = self._joints.take(len(entities), len(skin.joints)), self._skin_boxes[mesh, skin]
        rows, table = firsts[:, None] + np.arange(len(skin.joints)), self._joints.rows
        table["entity"][rows], table["inverse_bind"][rows] = entities, skin.inverse_binds
        table["centre"][rows], table["half_size"][rows], table["scale"][rows] = boxes[:, :3], boxes[:, 3:6], boxes[:, 6]
        self._joints.touched.append(rows)
        return firsts

    def close(self) -> None:
        for buffer in self.buffers:
            buffer.free()


def _joint_boxes(mesh: MeshData, skin: Skin) -> Array:
    """A skinned vertex is a blend of points in its joints' boxes, so it lies in any box round all of those."""
    assert mesh.skin is not None
    vertex, influence = np.nonzero(mesh.skin[:, 4:])
    joint = mesh.skin[vertex, influence].astype(np.int64)
    binds = skin.inverse_binds[joint]
    points = (binds[:, :, :3] @ mesh.vertices[vertex, POSITION, None])[..., 0] + binds[:, :, 3]
    low, high = np.full((len(skin.joints), 3), np.inf), np.full((len(skin.joints), 3), -np.inf)
    np.minimum.at(low, joint, points)
    np.maximum.at(high, joint, points)
    used, linear = np.unique(joint), skin.inverse_binds[:, :, :3]
    scale = np.linalg.norm(linear, axis=1).max(axis=1) * np.where(np.linalg.det(linear) < 0, -1, 1)
    boxes = np.zeros((len(skin.joints), 7), np.float32)
    boxes[used] = np.column_stack([(low[used] + high[used]) / 2, (high[used] - low[used]) / 2, scale[used]])
    return boxes
