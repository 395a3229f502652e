"""Keeps the backend's joints in step with the `Joint` components, and reports where they stand."""

import math
from typing import Any

import numpy as np

from cinder.extend import INDEX, Array, Watcher, fields_of
from cinder.plugins.physics.backend import Link
from cinder.plugins.physics.checks import beyond_bullet, refusal
from cinder.plugins.physics.components import Joint
from cinder.plugins.physics.joint_frames import bound, frames_of
from cinder.plugins.physics.joint_record import BALL, HINGE, LINK, SETTINGS, SLIDER, SPEED
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.results import PhysicsError
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import tamed

_TYPES, _MOTORS = (fields_of(Joint)[name] for name in ("type", "motor"))
_PLACING = 8  # the first numbers of `setup`, whose change binds a joint anew
_DECIMALS = 4  # of a measured position that is followed, so that its trembling lets the follower sleep
_KNOWN = np.dtype(
    [
        ("id", np.int64),
        ("holders", np.int64, 2),  # the entities whose bodies it joins, or 0 for the world
        ("setup", np.float64, 24),  # the fields whose change means a new joint
        ("enabled", np.bool_),
        ("unbound", np.bool_),
        ("edited", np.bool_),
        ("trails", np.bool_),  # it follows a joint that has no motor, so its target is measured on every tick
    ]
)
_WINDOW, _WINDOW_STEP = math.radians(160), math.radians(90)
"""The backend knows no whole turns. So of a wider range, it is told only so much each side of where the joint is."""


class Joints:
    def __init__(self, table: Table) -> None:
        self.members = NO_INDICES
        """The ids of the entities whose bodies are in a joint."""
        self.made = np.zeros(0, LINK)
        """In order of id."""
        self.links: dict[int, Link] = {}
        """By the backend's number."""
        self.revision = 0
        self._table = table
        self._watcher = Watcher(table.world, Joint)
        self._known = np.zeros(0, _KNOWN)  # every joint, in order of id
        self._pending = False

    def take_snapshot(self) -> tuple[Any, ...]:
        copies = self.made.copy(), self.links.copy(), self._known.copy()
        return self.members, self.revision, self._pending, self._watcher.mark(), copies

    def restore_snapshot(self, saved: tuple[Any, ...]) -> None:
        self.members, self.revision, self._pending, mark, copies = saved
        self.made, self.links, self._known = (each.copy() for each in copies)
        self._watcher.rewind(mark)

    def review(self, rebuilt: bool) -> Array:
        """Drops the joints that have changed. Returns the ids of the bodies that must be built anew for the others."""
        table, world, old = self._table, self._table.world, self._known
        if not len(self._watcher.poll()) and not (rebuilt and len(old)):
            return NO_INDICES
        ids = np.sort(world.ids_with((Joint,)))
        values, now = world.read_columns(Joint, ids), np.zeros(len(ids), _KNOWN)
        now["id"], now["enabled"], now["setup"] = ids, values["enabled"], self._setup(values)
        now["holders"] = self._holders(np.concatenate([ids, values["other"]])).reshape(2, -1).T
        _, rows, was = np.intersect1d(ids, old["id"], assume_unique=True, return_indices=True)
        differs = now["setup"][rows] != old["setup"][was]
        now["unbound"][rows] = old["unbound"][was] | differs[:, :_PLACING].any(axis=1)
        now["edited"][rows] = old["edited"][was] | differs.any(axis=1)
        same = ids[rows[~differs.any(axis=1) & (now["holders"][rows] == old["holders"][was]).all(axis=1)]]
        self._known = now
        if table.backend.is_basic and (lack := beyond_bullet(values)):
            self._known, self._watcher = old, Watcher(world, Joint)  # so that it is refused until it is mended
            raise PhysicsError(f"{world.entity(ids[lack[1]])}: {refusal(f'Joint.{lack[0]}')}")
        if len(same) == len(ids) == len(old) and not rebuilt:
            self._take_settings(values)
            return NO_INDICES
        self._unjoin(~np.isin(self.made["id"], same))
        self._take_settings(values)
        self._pending, self.members = True, np.setdiff1d(now["holders"][now["enabled"]], [0])
        jointed = np.isin(table.rows["id"][table.members], self.members)
        changed = table.members[jointed != table.rows["jointed"][table.members]]
        if table.backend.is_basic:
            return np.asarray(table.rows["id"][changed])
        table.rows["jointed"][changed] ^= True
        self.revision += bool(len(changed))
        return NO_INDICES

    def _setup(self, values: dict[str, Array]) -> Array:
        types, other = _TYPES.codes(values["type"]), values["other"]  # type: ignore[attr-defined]
        own = [
            values[name]
            for name in ("collide", "enabled", "bound", "other_anchor", "other_rotation", "limits", "swing")
        ]
        own += [values[name] * (types == BALL) for name in ("stiffness", "damping")]
        columns = [types, other, values["anchor"], values["axis"], *own, self._table.world.directory.alive(other)]
        return np.nan_to_num(np.column_stack(columns).astype(np.float64))

    def _take_settings(self, values: dict[str, Array]) -> None:
        """`values` has a row for each known joint. A change wakes the bodies."""
        made, rows = self.made, np.searchsorted(self._known["id"], self.made["id"])
        if values["follows"].any():
            values = values | self._followed(values)
        drives = np.isin(made["type"], (HINGE, SLIDER))
        new = {name: tamed(values[name][rows], 1e30) for name in SETTINGS}
        new = {name: column if name == "target" else column.clip(0) for name, column in new.items()}
        new["motor"] = _MOTORS.codes(values["motor"][rows]).clip(0) * drives  # type: ignore[attr-defined]
        for name in ("target", "max_speed"):
            new[name] = np.where(made["type"] == HINGE, np.radians(new[name]), new[name])
        changed, is_new = np.zeros(len(made), bool), np.isnan(made["target"])
        for name, column in new.items():
            changed |= made[name] != column
            made[name] = column
        made["settled"] &= ~changed
        self._wake(changed & (~is_new | (made["motor"] == SPEED) & (made["target"] != 0)))

    def _followed(self, values: dict[str, Array]) -> dict[str, Array]:
        """The motors' settings, with a follower given its leader's orders, or else sent after it."""
        ids, ratio = self._known["id"], tamed(values["ratio"])
        leader = np.searchsorted(ids, values["follows"]).clip(max=len(ids) - 1)
        follows, motor = (ids[leader] == values["follows"]) & values["enabled"][leader], values["motor"][leader]
        driven = (motor != "off") & (values["follows"][leader] == 0)
        self._known["trails"] = follows & ~driven
        motor = np.where(driven, motor, "position")
        goal = np.where(driven, values["target"][leader], values["position"][leader].round(_DECIMALS))
        taken = {
            "motor": motor,
            "target": ratio * tamed(goal) + values["offset"] * (motor == "position"),
            "max_speed": np.where(driven, abs(ratio) * tamed(values["max_speed"][leader]), values["max_speed"]),
        }
        return {name: np.where(follows, column, values[name]) for name, column in taken.items()}

    def _wake(self, chosen: Array) -> None:
        if len(ends := self.made["ends"][chosen].ravel()):
            self._table.wake(np.unique(ends[self._table.rows["asleep"][ends] | (self._table.rows["still"][ends] > 0)]))

    def _holders(self, ids: Array) -> Array:
        """The nearest entity at or above each that has a body, or 0."""
        world, rows = self._table.world, self._table.rows
        at = np.where(world.directory.alive(ids), ids & INDEX, 0)
        while (lacking := (at != 0) & ((rows["id"][at] == 0) | (rows["body"][at] < 0))).any():
            at[lacking] = world.hierarchy.parents[at[lacking]]
        return np.asarray(rows["id"][at])

    def release(self, indices: Array) -> None:
        """Called before these entities' bodies are destroyed."""
        if len(self.made) and len(indices):
            self._unjoin(np.asarray(np.isin(self.made["ends"], indices).any(axis=1)))

    def _unjoin(self, going: Array) -> None:
        if not going.any():
            return
        self._wake(going)
        for number in self.made["number"][going].tolist():
            self._table.backend.unjoin(number)
            del self.links[number]
        self.made, self._pending = self.made[~going], True

    def snap(self, broken: Array) -> None:
        """Breaks these rows of `made`."""
        self._table.world.write_columns(Joint, self.made["id"][broken], {"enabled": np.zeros(len(broken), bool)})
        self._known["enabled"][np.searchsorted(self._known["id"], self.made["id"][broken])] = False
        self._unjoin(np.isin(np.arange(len(self.made)), broken))
        self.review(rebuilt=False)

    def wake_hanging(self) -> None:
        """What is joined to a thing that the game has moved cannot sleep."""
        if len(self.made):
            rows, ends = self._table.rows, self.made["ends"]
            moved = [
                (rows[name][ends] != rows[f"last_{name}"][ends]).any(axis=(1, 2)) for name in ("position", "rotation")
            ]
            self._wake(moved[0] | moved[1])

    def connect(self) -> None:
        """Makes the joints that are missing. Only a tick does this, since it writes their fields."""
        table, world = self._table, self._table.world
        if not self._pending:
            return
        known = self._known[self._known["enabled"] & ~np.isin(self._known["id"], self.made["id"])]
        values, new = world.read_columns(Joint, known["id"]), []
        for number, (id, (first, second), _, _, unbound, edited, _) in enumerate(known.tolist()):
            fields = {name: column[number].tolist() for name, column in values.items()}
            if fields["other"] and not world.directory.alive(np.array([fields["other"]]))[0]:
                self._write(id, enabled=False, bound=False)
            elif first == second or DYNAMIC not in table.rows["role"][[first & INDEX, second & INDEX]]:
                table.log.once(f"the Joint of {world.entity(id)} does nothing: it needs two bodies, one dynamic")
            else:
                if unbound or not fields["bound"]:
                    fields |= self._write(id, **bound(table, id, fields, first))
                if edited:
                    table.wake(np.array([first, second]) & INDEX)
                new.append(self._join(id, fields, first, second))
        self._add(np.array(new, LINK))

    def _add(self, new: Array) -> None:
        """Ends `connect`. What that has written is no change."""
        made = np.concatenate([self.made, new])
        made = self.made = made[np.argsort(made["id"])]
        self.revision += 1
        if len(made):
            order = np.argsort(made["ends"][:, 0], kind="stable")
            above = order[np.searchsorted(made["ends"][order, 0], made["ends"][:, 1]).clip(max=len(made) - 1)]
            made["above"] = np.where(
                (made["ends"][above, 0] == made["ends"][:, 1]) & (made["ends"][:, 1] != 0), above, -1
            )
        values = self._table.world.read_columns(Joint, self._known["id"])
        self._known["setup"], self._known["enabled"] = self._setup(values), values["enabled"]
        self._known["unbound"] = self._known["edited"] = self._pending = False
        self._take_settings(values)
        self._watcher.skip()

    def _write(self, id: int, **values: Any) -> dict[str, Any]:
        self._table.world.write_columns(
            Joint, np.array([id]), {name: np.array([each]) for name, each in values.items()}
        )
        return values

    def _join(self, id: int, fields: dict[str, Any], first: int, second: int) -> Array:
        record, type = np.zeros((), LINK), max(int(_TYPES.codes(np.array(fields["type"]))), 0)  # type: ignore[attr-defined]
        unit, ends = (
            math.radians(1) if type in (HINGE, BALL) else 1.0,
            frames_of(self._table, id, fields, first, second),
        )
        low, high, position, swing = (
            tamed(np.array([*fields["limits"], fields["position"], fields["swing"]]), 1e9) * unit
        )
        link, window = Link(_TYPES.choices[type], ends, fields["collide"]), math.nan  # type: ignore[attr-defined]
        if low > high:
            self._table.log.once(f"the `limits` of {self._table.world.entity(id)} are the wrong way round, and ignored")
        elif low < high and type in (HINGE, BALL, SLIDER):
            if type != SLIDER and high - low > 2 * _WINDOW:
                window = _WINDOW_STEP * round(min(max(position, low), high) / _WINDOW_STEP)
                low, high = max(low, window - _WINDOW), min(high, window + _WINDOW)
            link = link._replace(limits=(low, high))
        if type == BALL:
            stiffness, damping = tamed(np.array([fields["stiffness"], fields["damping"]]), 1e30).clip(0)
            link = link._replace(swing=min(max(swing, 0), 3.13), stiffness=stiffness, damping=damping)
        self.links[number := self._table.backend.join(link)] = link
        record["target"] = (
            np.nan
        )  # so that taking its settings is no change, which would wake a body that was saved asleep
        record["id"], record["number"], record["type"], record["position"] = id, number, type, position
        record["ends"], record["window"] = (first & INDEX, second & INDEX), window
        record["frames"] = [(*end.position, *end.rotation) for end in ends]
        return record

    def report(self) -> None:
        """After a step: writes `position` and `speed`."""
        from cinder.plugins.physics.joint_kernels import measure  # compiles kernels

        made = self.made
        if not len(changed := measure(made, self._table.rows, self._table.dt)):
            return
        own = made[changed]
        unit = np.where((own["type"] == HINGE) | (own["type"] == BALL), 180 / math.pi, 1.0)
        self._table.world.write_columns(Joint, own["id"], {name: own[name] * unit for name in ("position", "speed")})
        self._watcher.skip()
        if self._known["trails"].any():
            self._take_settings(self._table.world.read_columns(Joint, self._known["id"]))
        self._unjoin(np.abs(made["position"] - made["window"]) > 0.75 * _WINDOW_STEP)
