"""Keeps the backend's joints in step with the `Joint` components."""

from typing import Any, NamedTuple

import numpy as np

from cinder.extend import INDEX, Array, Watcher, math3d
from cinder.plugins.physics.backend import Frame, Link
from cinder.plugins.physics.components import Joint
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import UPRIGHT, inverse, product, rotated, tamed

_QUARTER_TURN = np.array([0, 0.5**0.5, 0, 0.5**0.5])  # turns X to -Z


class _Wanted(NamedTuple):
    """A joint's fields, and the entities whose bodies it joins (0 for the world)."""

    fields: dict[str, Any]
    first: int
    second: int


class Joints:
    def __init__(self, table: Table) -> None:
        self.members = NO_INDICES
        """The ids of the entities whose bodies are in a joint."""
        self._table = table
        self._watcher = Watcher(table.world, Joint)
        self._wanted: dict[int, _Wanted] = {}
        self._made: dict[int, tuple[int, Link]] = {}  # by entity, with the backend's number
        self._unbound: set[int] = set()
        self._pending = False

    @property
    def links(self) -> dict[int, Link]:
        """By the backend's number."""
        return dict(self._made.values())

    def take_snapshot(self) -> tuple[Any, ...]:
        copies = self._wanted.copy(), self._made.copy(), self._unbound.copy()
        return self.members, self._pending, self._watcher.mark(), copies

    def restore_snapshot(self, saved: tuple[Any, ...]) -> None:
        self.members, self._pending, mark, copies = saved
        self._wanted, self._made, self._unbound = (each.copy() for each in copies)
        self._watcher.rewind(mark)

    def review(self, rebuilt: bool) -> Array:
        """Drops the joints that have changed. Returns the ids of the bodies that must be built anew for the others."""
        world, rows = self._table.world, self._table.rows
        touched = self._watcher.poll()
        if not len(touched) and not (rebuilt and self._wanted):
            return NO_INDICES
        self._pending = True
        ids = np.sort(world.ids_with((Joint,)))
        values = world.read_columns(Joint, ids)
        firsts, seconds = self._holders(ids), self._holders(values["other"])
        known = np.array([(id, *wanted[1:]) for id, wanted in self._wanted.items()], np.int64).reshape(-1, 3)
        known = known[np.isin(known[:, 0], ids)]
        at = np.searchsorted(ids, known[:, 0])
        shifted = known[(firsts[at] != known[:, 1]) | (seconds[at] != known[:, 2]), 0]
        for id in np.union1d(touched, shifted).tolist():
            self._unjoin(id)
            was, number = self._wanted.pop(id, None), np.searchsorted(ids, id)
            if number < len(ids) and ids[number] == id:
                fields = {name: column[number].tolist() for name, column in values.items()}
                self._wanted[id] = _Wanted(fields, int(firsts[number]), int(seconds[number]))
                if was and any(was.fields[name] != fields[name] for name in ("type", "other", "anchor", "axis")):
                    self._unbound.add(id)
        self.members = np.setdiff1d(np.concatenate([firsts, seconds])[np.tile(values["enabled"], 2)], [0])
        members = self._table.members
        return np.asarray(rows["id"][members[np.isin(rows["id"][members], self.members) != rows["jointed"][members]]])

    def _holders(self, ids: Array) -> Array:
        """The nearest entity at or above each that has a body, or 0."""
        world, rows = self._table.world, self._table.rows
        at = np.where(world.directory.alive(ids), ids & INDEX, 0)
        while (lacking := (at != 0) & ((rows["id"][at] == 0) | (rows["body"][at] < 0))).any():
            at[lacking] = world.hierarchy.parents[at[lacking]]
        return np.asarray(rows["id"][at])

    def release(self, bodies: Array) -> None:
        """Called before these bodies are destroyed."""
        going = set(bodies.tolist())
        for id in [id for id, (_, link) in self._made.items() if going & {end.body for end in link.ends}]:
            self._unjoin(id)
            self._pending = True

    def _unjoin(self, id: int) -> None:
        if made := self._made.pop(id, None):
            self._table.backend.unjoin(made[0])

    def connect(self) -> None:
        """Makes the joints that are missing. Only a tick does this, since it writes their fields."""
        if not self._pending:
            return
        world, rows = self._table.world, self._table.rows
        for id, (fields, first, second) in sorted(self._wanted.items()):
            if id in self._made or not fields["enabled"]:
                continue
            if fields["other"] and not world.directory.alive(np.array([fields["other"]]))[0]:
                self._write(id, enabled=False, bound=False)
            elif first == second or DYNAMIC not in rows["role"][[first & INDEX, second & INDEX]]:
                self._table.log.once(f"the Joint of {world.entity(id)} does nothing: it needs two bodies, one dynamic")
            else:
                self._join(id, fields, first, second)
        self._pending = False
        self._unbound.clear()
        self._watcher.poll()

    def _write(self, id: int, **values: Any) -> None:
        self._table.world.write_columns(
            Joint, np.array([id]), {name: np.array([value]) for name, value in values.items()}
        )
        self._wanted[id] = self._wanted[id]._replace(fields=self._wanted[id].fields | values)

    def _join(self, id: int, fields: dict[str, Any], first: int, second: int) -> None:
        matrices = self._table.world.transforms.simulated.values[[id & INDEX, fields["other"] & INDEX]]
        (position, other_position), (rotation, other_rotation), (scale, _) = math3d.decompose(np.nan_to_num(matrices))
        pivot = position + rotated(rotation, tamed(np.array(fields["anchor"])) * scale)
        if fields["type"] in ("fixed", "slider") and first:  # any pivot would do, and the solver is surest with this
            pivot = self._table.centers(np.array([first & INDEX]))[0]
        if not fields["bound"] or id in self._unbound:
            anchor = rotated(inverse(other_rotation), pivot - other_position).astype(np.float32)
            turn = product(inverse(other_rotation), rotation).astype(np.float32)
            self._write(id, bound=True, other_anchor=anchor.tolist(), other_rotation=turn.tolist())
            fields = self._wanted[id].fields
        axis = product(math3d.quat_from_matrix(math3d.basis_looking_along(_direction(fields["axis"]))), _QUARTER_TURN)
        held = other_position + rotated(other_rotation, tamed(np.array(fields["other_anchor"]), 1e9))
        ends = [
            self._frame(first, pivot, product(rotation, axis)),
            self._frame(second, held, product(product(other_rotation, _unit(fields["other_rotation"])), axis)),
        ]
        if self._table.rows["role"][first & INDEX] != DYNAMIC:
            ends.reverse()
        joint = self._table.backend.join(fields["type"], ends[0], ends[1], fields["collide"])
        self._made[id] = joint, Link(fields["type"], (ends[0], ends[1]), fields["collide"])

    def _frame(self, holder: int, position: Array, rotation: Array) -> Frame:
        """A pose in the world, as the holder's body sees it."""
        if not holder:
            return Frame(None, position.tolist(), rotation.tolist())
        row = self._table.rows[holder & INDEX]
        undo = inverse(row["rotation"])
        position = rotated(undo, position - row["position"]) - row["center"]
        return Frame(int(row["body"]), position.tolist(), product(undo, rotation).tolist())


def _direction(axis: list[float]) -> Array:
    return direction if (direction := tamed(np.array(axis))).any() else np.array([0, 1.0, 0])


def _unit(rotation: list[float]) -> Array:
    return math3d.normalized(turn) if (turn := tamed(np.array(rotation))).any() else np.array(UPRIGHT)
