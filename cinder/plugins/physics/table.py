"""What physics knows about each entity, and the few things that every part of it does with that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cinder import Transform
from cinder.extend import INDEX, Array, Log, grown, math3d, sorted_set
from cinder.plugins.physics.backend import Backend, BodySpec, Solid
from cinder.plugins.physics.layers import Layers
from cinder.plugins.physics.record import CHARACTER, DYNAMIC, KINEMATIC, PART, RECORD
from cinder.plugins.physics.vectors import Vector, inverse, product, rotated, undone

if TYPE_CHECKING:
    from cinder import World

NO_INDICES = np.zeros(0, np.int64)
_WAKING_GAP = 0.05
_BOUNDS_SLACK = 0.5  # metres: more than a backend pads its bounds by
_MOST_SIFTED = 2000  # comparing a body with more others than this takes longer than asking the backend

_WHOLE_ROW = np.dtype((np.void, RECORD.itemsize))  # records are copied field by field, which is slow


class SavedTable(NamedTuple):
    rows: Array
    """Those of the members."""
    lists: tuple[Array, ...]
    solids: dict[int, Solid]
    specs: dict[int, BodySpec]
    moved: list[Array]
    forces: list[tuple[Array, Array, Array]]
    holders: Array
    counts: tuple[int, int, int, bool]


class Table:
    """`rows` is by entity index, and the methods take arrays of indices."""

    def __init__(self, world: "World", backend: Backend, *, layers: Layers, log: Log, dt: float) -> None:
        from cinder.plugins.physics import kernels  # imports numba, which checking a project does without

        self.kernels = kernels
        self.world = world
        self.backend = backend
        self.layers = layers
        self.log = log
        self.dt = dt
        self.tick = 0
        self.revision = 0
        """It rises when bodies come or go."""
        self.arrivals = 0
        """Bodies made or teleported since it was last checked that they do not crowd."""
        self.restless = False
        """False only if every dynamic body sleeps."""
        self.rows = np.zeros(0, RECORD)
        self.solids: dict[int, Solid] = {}
        self.specs: dict[int, BodySpec] = {}
        self.members = self.dynamic = self.characters = self.kinematic = self.watching = NO_INDICES
        self.dynamic_bodies = self.parts = NO_INDICES
        self.kin = NO_INDICES
        """The solid ones that have a family, in order of that."""
        self.moved: list[Array] = []
        """What has been moved, made or removed since the last tick ended."""
        self.gliding = NO_INDICES
        """Those of them that push and carry things on their way."""
        self.forces: list[tuple[Array, Array, Array]] = []
        """For the coming step: ids, what the forces have added to their velocities, and the forces and torques."""
        self.vacant: list[int] = []
        """The numbers of destroyed bodies, which a backend uses again, the last first."""
        self.holders = NO_INDICES
        """By body: its entity's index."""
        self.copies = 1
        self.slots: Array | None = None
        """For copies of a scene, by index: the entity's place in the scene, times `copies`, plus its copy."""
        self._marks = np.zeros(0, bool)

    def reserve(self, end: int) -> None:
        if end > len(self.rows):
            self.rows, self._marks = grown(self.rows, end), grown(self._marks, end)

    def take_snapshot(self) -> SavedTable:
        return SavedTable(
            rows=self.rows.view(_WHOLE_ROW)[self.members],
            lists=(
                self.members,
                self.dynamic,
                self.characters,
                self.kinematic,
                self.watching,
                self.kin,
                self.dynamic_bodies,
                self.parts,
            ),
            solids=self.solids.copy(),
            specs=self.specs.copy(),
            moved=self.moved.copy(),
            forces=self.forces.copy(),
            holders=self.holders.copy(),
            counts=(self.tick, self.revision, self.arrivals, self.restless),
        )

    def restore_snapshot(self, saved: SavedTable) -> None:
        self.reserve(self.world.directory.end)
        rows = self.rows.view(_WHOLE_ROW)
        rows[self.members] = np.zeros((), _WHOLE_ROW)
        self.members, self.dynamic, self.characters, self.kinematic = saved.lists[:4]
        self.watching, self.kin, self.dynamic_bodies, self.parts = saved.lists[4:]
        rows[self.members] = saved.rows
        self.solids, self.specs, self.moved = saved.solids.copy(), saved.specs.copy(), saved.moved.copy()
        self.forces = saved.forces.copy()
        self.holders, (self.tick, self.revision, self.arrivals, self.restless) = saved.holders.copy(), saved.counts

    def measure(self, indices: Array) -> None:
        """For bodies that have just been made."""
        for name in ("body", "sensor"):
            own = indices[self.rows[name][indices] >= 0]
            if len(bodies := self.rows[name][own]):
                self.holders = grown(self.holders, bodies.max() + 1)
                self.holders[bodies] = own
                bounds = np.array(list(map(self.backend.bounds, bodies.tolist())))
                corners = np.abs(bounds - self.rows["position"][own, None]).max(axis=1)
                # A backend may bound a turned shape by turning the box round it.
                extents = np.sqrt(3) * np.linalg.norm(corners, axis=1)
                self.rows["extent"][own] = np.maximum(self.rows["extent"][own], extents)

    def among(self, indices: Array, others: Array) -> Array:
        """`np.isin`, for `others` that have rows."""
        return np.asarray(self.kernels.among(indices, others, self._marks))

    def recount(self, changed: Array) -> None:
        """After the rows at these indices have been emptied or filled. It looks at no others."""
        self.revision, self.restless, changed = self.revision + 1, True, np.unique(changed)
        present = changed[self.rows["id"][changed] != 0]
        rows = self.rows[present]
        roles, kin = rows["role"], rows["family"] * rows["solid"] != 0
        self.members = _updated(self.members, changed, present)
        self.dynamic = _updated(self.dynamic, changed, present[roles == DYNAMIC])
        self.characters = _updated(self.characters, changed, present[roles == CHARACTER])
        self.kinematic = _updated(self.kinematic, changed, present[roles == KINEMATIC])
        self.parts = _updated(self.parts, changed, present[roles == PART])
        self.watching = _updated(self.watching, changed, present[rows["events"] | (rows["sensor"] >= 0)])
        kin = _updated(np.sort(self.kin), changed, present[kin])
        self.kin = kin[np.argsort(self.rows["family"][kin], kind="stable")]
        self.dynamic_bodies = self.rows["body"][self.dynamic[self.rows["solid"][self.dynamic]]]

    def all_moved(self) -> Array:
        if len(self.moved) != 1:
            self.moved = [sorted_set(np.concatenate(self.moved)) if self.moved else NO_INDICES]
        return self.moved[0]

    def remember_poses(self, indices: Array) -> None:
        self.kernels.remember_poses(self.rows, indices)

    def bodies_of(self, indices: Array, *, sensors: bool = False) -> Array:
        """Those of their bodies that have a shape."""
        return np.asarray(self.kernels.bodies_of(self.rows, indices, True, sensors))

    def watchers_of(self, indices: Array) -> Array:
        """Their sensors, and those of their bodies that send events."""
        return np.asarray(self.kernels.bodies_of(self.rows, indices, False, True))

    def within(self, low: Vector, high: Vector, margin: float, beside: int = 0) -> list[Solid]:
        """What may reach into a box, in the same copy as the body `beside`."""
        low = (low[0] - margin, low[1] - margin, low[2] - margin)
        high = (high[0] + margin, high[1] + margin, high[2] + margin)
        return list(filter(None, map(self.solids.get, self.backend.near(low, high, beside))))

    def neighbours(
        self, first: Array, second: Array, margin: float, shift: float = 0.0
    ) -> Iterator[tuple[Solid, Solid]]:
        """The pairs of bodies, one from each list, that may be this close. It costs a call for each of the fewer.

        `shift` is how far the backend may still have any of them from where the table does.
        """
        swap = len(second) < len(first)
        few, many = (second, first) if swap else (first, second)
        few = self.sifted(few, many, margin + shift)
        if not len(few):
            return
        wanted = np.zeros(len(self.holders), bool)
        wanted[many] = True
        for body in few.tolist():
            for other in self.within(*self.backend.bounds(body), margin, body):
                if wanted[other.body] and other.body != body:
                    yield (other, self.solids[body]) if swap else (self.solids[body], other)

    def sifted(self, bodies: Array, others: Array, margin: float) -> Array:
        """Leaves out bodies that cannot be this close to any of the others, where that is quick to tell."""
        if not len(bodies) or min(len(bodies), len(others)) > _MOST_SIFTED or len(others) > 10 * _MOST_SIFTED:
            return bodies
        near = self.kernels.near_any(self.rows, self.holders, bodies, others, margin + _BOUNDS_SLACK, self.dt)
        return np.asarray(near)

    def holders_near(self, bodies: Array, others: Array, margin: float) -> Array:
        """The indices of those of `bodies` that may be this close to one of the others."""
        if self.backend.is_basic:  # its characters are slow enough to be worth a closer look
            return np.array([own.id & INDEX for own, _ in self.neighbours(bodies, others, margin)], np.int64)
        return np.asarray(self.holders[self.sifted(bodies, others, margin)])

    def wake(self, indices: Array) -> None:
        if not len(indices := indices[self.rows["sleeps"][indices]]):
            return
        self.rows["asleep"][indices], self.rows["still"][indices], self.restless = False, 0, True
        self.backend.wake_each(self.rows["body"][indices])

    def wake_around(self, indices: Array, shift: float = 0.0) -> None:
        others = self.dynamic_bodies
        if not self.backend.is_basic:  # which must also be told to count a drowsy body's time at rest anew
            others = others[self.rows["asleep"][self.holders[others]]]
        pairs = self.neighbours(self.bodies_of(indices), others, _WAKING_GAP, shift)
        if found := sorted({other.id for _, other in pairs}):
            self.wake(np.array(found) & INDEX)

    def centers(self, indices: Array, position: str = "position", rotation: str = "rotation") -> Array:
        centers: Array = self.rows[position][indices]
        if (off := self.rows["off_center"][indices]).any():
            centers[off] += rotated(self.rows[rotation][indices[off]], self.rows["center"][indices[off]])
        return centers

    def place(self, indices: Array) -> None:
        """Puts their bodies where the table says."""
        bodies, poses, dynamic = self.kernels.placements(self.rows, indices)
        self.place_each(bodies, poses[:, :3], poses[:, 3:])
        if len(dynamic):
            self.send_velocities(dynamic)

    def place_sensors(self, indices: Array) -> None:
        if len(sensing := indices[self.rows["sensor"][indices] >= 0]):
            self.place_each(*(self.rows[name][sensing] for name in ("sensor", "position", "rotation")))

    def place_each(self, bodies: Array, positions: Array, rotations: Array) -> None:
        if len(bodies):
            self.backend.place_each(bodies, positions, rotations)

    def send_velocities(self, indices: Array, velocities: Array | None = None) -> None:
        velocities = self.rows["velocity"][indices] if velocities is None else velocities
        self.backend.set_velocities(self.rows["body"][indices], velocities)

    def write_transforms(self, indices: Array, positions: Array, rotations: Array | None) -> None:
        """Gives entities these world poses. Parents go first, since a local transform depends on theirs."""
        world, parents = self.world, self.world.hierarchy.parents
        depth, ancestors = np.zeros(len(indices), np.int64), parents[indices]
        nested = np.count_nonzero(ancestors)
        while np.count_nonzero(ancestors):
            depth += ancestors != 0
            ancestors = parents[ancestors]
        for level in np.flatnonzero(np.bincount(depth)).tolist() if nested else [0]:
            rows = np.flatnonzero(depth == level) if nested else slice(None)
            values = {"position": positions[rows]} | ({} if rotations is None else {"rotation": rotations[rows]})
            if level:
                distinct, which = np.unique(parents[indices[rows]], return_inverse=True)
                above = np.nan_to_num(world.transforms.simulated.values[distinct].astype(np.float64))
                apart = values["position"] - above[which, :, 3]
                local = None if self.backend.is_basic else undone(above[which, :, :3], apart)
                if local is None:  # Bullet's recordings hold the last digits of this way
                    local = (np.linalg.pinv(above[:, :, :3])[which] @ apart[..., None])[..., 0]
                values["position"] = local
                if rotations is not None:
                    values["rotation"] = product(inverse(math3d.decompose(above)[1])[which], values["rotation"])
            world.write_columns(Transform, world.directory.ids[indices[rows]], values)
            world.transforms.update()


def _updated(indices: Array, changed: Array, wanted: Array) -> Array:
    """Sorted indices without the `changed` ones, but with those of them that are `wanted`."""
    places = indices.searchsorted(changed)
    places = places[indices.take(places, mode="clip") == changed] if len(indices) else places[:0]
    kept = np.delete(indices, places) if len(places) else indices
    return np.insert(kept, kept.searchsorted(wanted), wanted) if len(wanted) else kept
