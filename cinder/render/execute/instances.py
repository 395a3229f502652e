"""Every drawn thing, in arrays on both sides of the bus. Only what changed is recomputed and uploaded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.assets.material import Look
from cinder.assets.mesh import POSITION, MeshData
from cinder.assets.model import Skin
from cinder.core.arrays import Array, Runs, grown
from cinder.gfx.device import Buffer, Device, GrowingBuffer
from cinder.render.execute import kernels
from cinder.render.execute.batches import Batches
from cinder.render.execute.inputs import Poses
from cinder.render.execute.uniforms import INSTANCE, JOINT

BATCH, ENTITY, FIRST_JOINT, JOINT_COUNT = range(4)
_FREE = (-1, 0, 0, 0)
_MOST_RUNS = 32  # uploads to one buffer in a frame


def _runs(stamps: Array, since: int) -> Array:
    runs = np.zeros((_MOST_RUNS, 2), np.int64)
    return runs[: kernels.changed_runs(stamps, since, runs)]


class _Table:
    """Records that are mirrored in a storage buffer, and handed out in runs of rows."""

    def __init__(self, device: Device, label: str, dtype: Any) -> None:
        self.rows = np.zeros(0, dtype)
        self.gpu = GrowingBuffer(device, label, "STORAGE")
        self._dirty = np.zeros(0, np.int64)
        self._any_dirty = False
        self._runs = Runs()

    @property
    def end(self) -> int:
        return self._runs.end

    def take(self, count: int, length: int = 1) -> Array:
        """The first rows of `count` runs."""
        firsts = self._runs.take(count, length)
        self.rows, self._dirty = grown(self.rows, self.end), grown(self._dirty, self.end)
        return firsts

    def release(self, firsts: Array, lengths: Array) -> None:
        self._runs.release(firsts, lengths)

    def touch(self, rows: Array) -> None:
        self._dirty[rows], self._any_dirty = 1, True

    def upload(self) -> None:
        if self._any_dirty:
            self.gpu.update(self.rows[: self.end], _runs(self._dirty[: self.end], 0))
            self._dirty[:], self._any_dirty = 0, False


class _Transforms:
    """The world matrices as they were in some frame."""

    def __init__(self, device: Device) -> None:
        self.gpu = GrowingBuffer(device, "transforms", "STORAGE")
        self._entities = self._since = 0

    def is_behind(self, poses: Poses) -> bool:
        return poses.last_changed > self._since or len(poses.matrices) != self._entities

    def catch_up(self, poses: Poses) -> None:
        runs = _runs(poses.stamps[: self._entities], self._since)
        if len(poses.matrices) > self._entities:
            runs = np.concatenate([runs, [(self._entities, len(poses.matrices))]])
        self.gpu.update(poses.matrices, runs)
        self._since, self._entities = poses.last_changed, len(poses.matrices)


class Instances:
    """An instance is one mesh on one entity, and is known by its slot. Slot 0, in no batch, is for debug lines."""

    def __init__(self, device: Device, batches: Batches) -> None:
        self._batches = batches
        self._records = _Table(device, "instances", INSTANCE.dtype)
        self._joints = _Table(device, "joints", JOINT.dtype)
        self._weights = _Table(device, "morph weights", np.float32)
        self._transforms, self._previous = _Transforms(device), _Transforms(device)
        self._links = np.zeros((0, 4), np.int64)
        self._boxes = np.zeros((0, 8), np.float32)
        self._bounds = np.zeros((0, 7), np.float32)
        self._fresh = np.zeros(0, bool)
        self._joint_entities = np.zeros(0, np.int64)
        self._joint_boxes = np.zeros((0, 7), np.float32)
        self._skin_boxes: dict[tuple[MeshData, Skin], Array] = {}
        self._since = 0
        self._any_fresh = False
        self.revision = 0
        """Rises whenever culling could come out differently."""
        self.recomputed = 0
        """How many bounds the last frame worked out."""
        self.extent = np.zeros((2, 3), np.float32)
        self.set_factors(self._take(1), {"base_color": 1})

    @property
    def links(self) -> Array:
        return self._links[: self._records.end]

    @property
    def bounds(self) -> Array:
        return self._bounds[: self._records.end]

    @property
    def boxes(self) -> Array:
        """By slot: the centre and half size of its mesh's own box, and how far morphs and `displace` may reach."""
        return self._boxes[: self._records.end]

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        tables = (self._records, self._joints, self._weights)
        return self._transforms.gpu.buffer, self._previous.gpu.buffer, *(table.gpu.buffer for table in tables)

    def add(
        self,
        entities: Array,
        mesh: MeshData,
        look: Look,
        born: Array,
        skin: Skin | None = None,
        joints: Array | None = None,
    ) -> Array:
        """One instance for each entity index. `joints` has, for each, the entity indices of the skin's joints."""
        skin = skin if mesh.skin is not None else None
        slots, targets = self._take(len(entities)), len(mesh.morph_reach)
        self._links[slots, BATCH] = self._batches.number(mesh, look, skin is not None)
        self._links[slots, ENTITY] = entities
        self._boxes[slots] = (*mesh.bounds.mean(axis=0), *np.ptp(mesh.bounds, axis=0) / 2, 0, look.max_displacement)
        records = self._records.rows
        records["entity"][slots], records["born"][slots], records["weight_count"][slots] = entities, born, targets
        if targets:
            records["first_weight"][slots] = self._weights.take(len(slots), targets)
        if skin is not None and joints is not None:
            firsts = records["first_joint"][slots] = self._joints.take(len(slots), len(skin.joints))
            self._links[slots, FIRST_JOINT], self._links[slots, JOINT_COUNT] = firsts, len(skin.joints)
            self._add_joints(firsts[:, None] + np.arange(len(skin.joints)), joints, mesh, skin)
        return slots

    def remove(self, slots: Array) -> None:
        records = self._records.rows[slots]
        self._joints.release(self._links[slots, FIRST_JOINT], self._links[slots, JOINT_COUNT])
        self._weights.release(records["first_weight"], records["weight_count"])
        self._records.release(slots, np.ones_like(slots))
        self._links[slots] = _FREE
        self._fresh[slots] = self._any_fresh = True

    def forget_meshes(self) -> None:
        """For when batches have been freed."""
        self._skin_boxes.clear()
        self.revision += 1

    def set_factors(self, slots: Array, factors: Mapping[str, Any]) -> None:
        for name, values in factors.items():
            self._records.rows[name][slots] = values
        self._records.touch(slots)

    def set_weights(self, slots: Array, weights: Array) -> None:
        """For instances of one mesh with morph targets: a row for each, of at least as many weights."""
        reach = self._batches.items[self._links[slots[0], BATCH]].data.morph_reach
        rows = self._records.rows["first_weight"][slots, None].astype(np.int64) + np.arange(len(reach))
        self._weights.rows[rows] = weights[:, : len(reach)]
        self._weights.touch(rows)
        self._boxes[slots, 6] = np.abs(weights[:, : len(reach)]) @ reach
        self._fresh[slots] = self._any_fresh = True

    def sync(self, poses: Poses, spheres: Array) -> Array:
        """Uploads what changed. Returns, for each (x, y, z, radius), whether anything inside moved, came or went."""
        disturbed = np.zeros(len(spheres), bool)
        if self._previous.is_behind(poses):  # the two take turns, so that last frame's need no copying
            self._transforms, self._previous = self._previous, self._transforms
            self._transforms.catch_up(poses)
            if not self._since:
                self._previous.catch_up(poses)
        for table in (self._records, self._joints, self._weights):
            table.upload()
        self.recomputed = 0
        if self._any_fresh or poses.last_changed > self._since or self._batches.kinds & kernels.RESTLESS:
            self.recomputed = kernels.refresh_bounds(
                *(self.links, self._boxes, self._fresh, self._batches.flags, self._joint_entities, self._joint_boxes),
                *(poses.matrices, poses.stamps),
                self._since,
                *(self._bounds, spheres, disturbed, self.extent),
            )
            self.revision += self.recomputed > 0
        self._since, self._any_fresh = poses.last_changed, False
        return disturbed

    def _take(self, count: int) -> Array:
        slots, end = self._records.take(count), self._records.end
        self._links, self._boxes = grown(self._links, end, _FREE), grown(self._boxes, end)
        self._bounds, self._fresh = grown(self._bounds, end), grown(self._fresh, end)
        self._fresh[slots] = self._any_fresh = True
        self._records.touch(slots)
        return slots

    def _add_joints(self, rows: Array, entities: Array, mesh: MeshData, skin: Skin) -> None:
        if (mesh, skin) not in self._skin_boxes:
            self._skin_boxes[mesh, skin] = _joint_boxes(mesh, skin)
        table = self._joints
        self._joint_entities, self._joint_boxes = (
            grown(self._joint_entities, table.end),
            grown(self._joint_boxes, table.end),
        )
        table.rows["entity"][rows] = self._joint_entities[rows] = entities
        table.rows["inverse_bind"][rows], self._joint_boxes[rows] = skin.inverse_binds, self._skin_boxes[mesh, skin]
        table.touch(rows)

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
