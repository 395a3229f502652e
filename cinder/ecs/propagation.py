"""World matrices for the simulation, and interpolated ones for display. Both are arrays by entity index."""

from copy import deepcopy
from functools import partial
from itertools import compress
from operator import attrgetter, lt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array, grown
from cinder.ecs import kernels
from cinder.ecs.archetype import Store
from cinder.ecs.hierarchy import Worklist
from cinder.ecs.transform import Transform
from cinder.ecs.values import fill

if TYPE_CHECKING:
    from cinder.ecs.world import World

_LAST_CHANGED = attrgetter("last_changed")
_IDENTITY_LOCAL = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1], np.float32)
_TICK_PERIOD = 2**24  # which a float32 still counts to
_IDENTITY = np.eye(3, 4, dtype=np.float32)


def _grown(array: Array, end: int, identity: Array) -> Array:
    larger = grown(array, end)
    fill(larger[len(array) :], identity)
    return larger


def _refill(array: Array, rows: Array, identity: Array) -> None:
    array[: len(rows)] = rows
    fill(array[len(rows) :], identity)


class _MatricesSnapshot(NamedTuple):
    values: Array
    stamps: Array
    last_changed: int
    stale: Array


class PropagationSnapshot(NamedTuple):
    """Without interpolation, `shown` is `simulated` and `previous` is `local`."""

    simulated: _MatricesSnapshot
    shown: _MatricesSnapshot
    local: Array
    previous: Array
    moving: Array
    alpha: float
    since: int
    strides: Array
    ticks: int


class Matrices:
    """(n, 3, 4) matrices, the change tick of each, and the entities whose trees are out of date."""

    def __init__(self) -> None:
        self.values = np.zeros((0, 3, 4), np.float32)
        self.stamps = np.zeros(0, np.int64)
        self.blocks = np.zeros(0, np.int64)
        self.last_changed = 0
        self.stale = Worklist()

    def reserve(self, end: int) -> None:
        self.values, self.stamps = _grown(self.values, end, _IDENTITY), grown(self.stamps, end)
        self.blocks = grown(self.blocks, (len(self.stamps) >> kernels.BLOCK_SHIFT) + 1)
        self.stale.reserve(end)

    def any_moved(self, indices: Array, since: int) -> bool:
        return self.last_changed > since and kernels.any_newer(self.stamps, indices, since)

    def newer_than(self, since: int) -> Array:
        """The indices of those that have moved, in order."""
        found = np.empty(np.count_nonzero(self.blocks > since) << kernels.BLOCK_SHIFT, np.int64)
        return found[: kernels.list_newer(self.blocks, self.stamps, since, found)]

    def take_snapshot(self, end: int) -> _MatricesSnapshot:
        values, stamps = self.values[:end].copy(), self.stamps[:end].copy()
        return _MatricesSnapshot(values, stamps, self.last_changed, self.stale.items.copy())

    def restore_snapshot(self, saved: _MatricesSnapshot, offset: int, first_tick: int) -> None:
        """A matrix that was never stamped counts as changed too, since another entity may have had its place."""
        _refill(self.values, saved.values, _IDENTITY)
        self.stamps[len(saved.stamps) :] = first_tick
        np.maximum(saved.stamps + offset, first_tick, out=self.stamps[: len(saved.stamps)])
        self.blocks[:] = self.last_changed = max(saved.last_changed + offset, first_tick)
        self.stale.replace(saved.stale)


class Propagation:
    """An entity without a `Transform` counts as having the identity.

    A change made during a tick is blended in over the frames until the next tick. Any other change shows at once, and
    so does a jump.
    """

    def __init__(self, world: "World", interpolate: bool) -> None:
        self.simulated = Matrices()
        self.shown = Matrices() if interpolate else self.simulated
        self.has_mirrors = False
        """False only if no matrix mirrors."""
        self._world, self._interpolating = world, interpolate
        self._changes = world._changes[Transform]
        self._all = [self.simulated, self.shown] if interpolate else [self.simulated]
        self._local = np.zeros((0, 10), np.float32)
        self._previous = np.zeros((0, 10), np.float32)
        self._taken = np.zeros(0, np.int64)
        self._moving = Worklist()
        self._strides = np.zeros((0, 4), np.float32)  # of those that moved far in a tick: how, and `_ticks` then
        self._ticks = 0
        self._jumping: list[Array] = []
        self._blending = False
        self._alpha = 1.0
        self._since = 0
        self._stores: list[Store] = []
        self._columns: list[tuple[Array, Array, Array, Array, Array, Array]] = []  # of each, as the kernel takes them
        self._layout = -1

    def start_interpolating(self) -> None:
        """For a world whose frames have so far been one tick each."""
        if not self._interpolating:
            self.update()
            self._part_shown()

    def _part_shown(self) -> None:
        self.shown, self._previous, self._interpolating = deepcopy(self.simulated), self._local.copy(), True
        self._all.append(self.shown)

    def current(self) -> Matrices:
        """Up to date: the simulation's during a tick, whose results must not follow the frame rate, and else as
        drawn."""
        self.update() if self._blending else self.show()
        return self.simulated if self._blending else self.shown

    def reserve(self, end: int) -> None:
        self._local = _grown(self._local, end, _IDENTITY_LOCAL)
        self._previous = _grown(self._previous, end, _IDENTITY_LOCAL) if self._interpolating else self._local
        self._taken = grown(self._taken, end)
        self._moving.reserve(end)
        for matrices in self._all:
            matrices.reserve(end)

    def invalidate(self, indices: Array) -> None:
        for matrices in self._all:
            matrices.stale.add(indices)

    def reset(self, indices: Array) -> None:
        """For entities that lose their `Transform`, or are despawned."""
        self._local[indices] = self._previous[indices] = _IDENTITY_LOCAL
        self.invalidate(indices)

    def begin_tick(self) -> None:
        self._take_locals()
        self._blending = self._interpolating
        if self._moving.count:
            kernels.copy_locals(self._moving.items, self._local, self._previous)
            self.shown.stale.add(self._moving.items)
            self._moving.clear()

    def end_tick(self) -> None:
        self._take_locals()
        self._blending = False
        self._ticks = self._ticks % _TICK_PERIOD + 1
        if self._moving.count:
            self._strides = grown(self._strides, len(self._local))  # untouched, it takes no memory
            kernels.take_jumps(
                *(self._moving.items, self._world.hierarchy.links, self.shown.values, self._local, self._previous),
                *(self._strides, self._ticks),
            )
        while self._jumping:
            kernels.copy_locals(self._jumping.pop(), self._local, self._previous)

    def jump(self, indices: Array) -> None:
        if self._blending:
            self._jumping.append(indices)
        elif self._interpolating:
            self._take_locals()
            kernels.copy_locals(indices, self._local, self._previous)
            self.shown.stale.add(indices)

    def interpolate(self, alpha: float) -> None:
        self._alpha = alpha
        if self._moving.count:
            self.shown.stale.add(self._moving.items)
        self.show()

    def update(self) -> None:
        """Brings the simulation's matrices up to date."""
        self._take_locals()
        if self.simulated.stale.count:
            self._propagate(self.simulated, 1.0)

    def update_shown(self) -> None:
        """Brings both sets of matrices up to date."""
        self.update()
        self.show()

    def show(self) -> None:
        """Brings the matrices for display up to date. The simulation's wait until something reads them."""
        self._take_locals()
        if self.shown.stale.count:
            self._propagate(self.shown, self._alpha if self._interpolating else 1.0)

    def column(self, name: str, indices: Array, *, shown: bool = False) -> Array:
        """A field of `WorldTransform`; with `shown`, as it is drawn."""
        matrices = (self.shown if shown or name == "shown_position" else self.simulated).values.take(indices, 0)
        if name == "matrix":
            last_row = np.broadcast_to(np.float32([0, 0, 0, 1]), (len(indices), 1, 4))  # type: ignore[arg-type]
            return np.concatenate([matrices, last_row], axis=1)
        if name in ("rotation", "scale"):
            return np.ascontiguousarray(math3d.decompose(matrices)[1 if name == "rotation" else 2], np.float32)
        return np.ascontiguousarray(matrices[:, :, 3])

    def take_snapshot(self) -> PropagationSnapshot:
        end = self._world.directory.end
        simulated, local = self.simulated.take_snapshot(end), self._local[:end].copy()
        return PropagationSnapshot(
            simulated=simulated,
            shown=self.shown.take_snapshot(end) if self._interpolating else simulated,
            local=local,
            previous=self._previous[:end].copy() if self._interpolating else local,
            moving=self._moving.items.copy(),
            alpha=self._alpha,
            since=self._since,
            strides=self._strides[:end].copy(),
            ticks=self._ticks,
        )

    def restore_snapshot(self, saved: PropagationSnapshot) -> None:
        """After the world's ticks have been moved on."""
        world = self._world
        if saved.previous is not saved.local and not self._interpolating:
            self._part_shown()
        for matrices, own in zip(self._all, (saved.simulated, saved.shown), strict=False):
            matrices.restore_snapshot(own, world.tick_offset, world.first_tick)
        _refill(self._local, saved.local, _IDENTITY_LOCAL)
        self.has_mirrors |= bool((saved.local[:, 7:] < 0).any() or (saved.previous[:, 7:] < 0).any())
        if self._interpolating:
            _refill(self._previous, saved.previous, _IDENTITY_LOCAL)
            self._moving.replace(saved.moving)
        self._strides, self._ticks, self._jumping = saved.strides.copy(), saved.ticks, []
        self._blending, self._alpha, self._since = False, saved.alpha, world.restored_tick(saved.since)

    def _take_locals(self) -> None:
        if (self._changes.lent or self._changes.last > self._since) and self._changes.latest() > self._since:
            self._take_changed()

    def _take_changed(self) -> None:
        since, count, world = self._since, 0, self._world
        if self._layout != world.layout_revision:
            self._layout, archetypes = world.layout_revision, world.matching((Transform,))
            self._stores = [each.stores[Transform] for each in archetypes]
            self._columns = [
                (
                    each.ids,
                    store.changed,
                    store.added,
                    store.columns["position"],
                    store.columns["rotation"],
                    store.columns["scale"],
                )
                for each, store in zip(archetypes, self._stores, strict=True)
            ]
        previous = self._previous if self._interpolating else self._local[:0]
        for columns in compress(self._columns, map(partial(lt, since), map(_LAST_CHANGED, self._stores))):
            count = kernels.take_locals(*columns, since, self._local, previous, self._blending, self._taken, count)
        if self._changes.last_unchecked > since:
            self._world.finite.transforms(self._taken[:count], self._local)
        if max(self._changes.last_unchecked, self._changes.last_by_field.get("scale", 0)) > since:
            self.has_mirrors = self.has_mirrors or bool((self._local[self._taken[:count], 7:] < 0).any())
        self.invalidate(self._taken[:count])
        if self._blending:
            self._moving.add(self._taken[:count])
        self._since = self._world.advance_change_tick()

    def _propagate(self, matrices: Matrices, alpha: float) -> None:
        stale, matrices.last_changed = matrices.stale, self._world.advance_change_tick()
        kernels.propagate(
            *(stale.items, stale.queued, self._world.hierarchy.links, self._previous, self._local, alpha),
            *(matrices.values, matrices.stamps, matrices.blocks, matrices.last_changed),
        )
        stale.count = 0
