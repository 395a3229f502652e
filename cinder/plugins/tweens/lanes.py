"""All the tweens of one field, as columns."""

from typing import Any

import numpy as np

from cinder import Component, Resource, World, fields
from cinder.extend import Array, Field, Record, each_eased, fields_of, in_range, math3d

NEVER = 2**62
_WHOLE = ("id", "tween", "first", "begin", "length", "runs", "ease", "how")
"""`first` is the tween that leads its sequence."""
HAS_START, IS_BY, YOYO, HAS_BEGUN = 1, 2, 4, 8
"""The bits of `how`."""


class Lane:
    """A row begins in the tick after `begin`, and makes `runs` of `length` ticks. Until then `end` may be relative.

    `way` is from `start` to `end`: their difference, or for a rotation its axis times its angle.
    """

    def __init__(self, kind: type[Record], field: Field) -> None:
        self.kind, self.name, self.shape = kind, field.name, field.shape
        self.is_rotation = isinstance(field, fields.Quat)
        self._number = np.float32 if field.dtype is np.float32 and not self.is_rotation else np.float64
        self._columns: dict[str, Array] = {name: np.zeros(0, np.int64) for name in _WHOLE} | {
            "name": np.zeros(0, object)
        }
        self._columns |= {name: np.zeros((0, *self.shape), self._number) for name in ("start", "end", "way")}
        self._waiting: list[dict[str, Array]] = []
        self._layout: object = None

    @property
    def columns(self) -> dict[str, Array]:
        if self._waiting:
            parts, self._waiting = [self._columns, *self._waiting], []
            self._columns = {name: np.concatenate([part[name] for part in parts]) for name in self._columns}
        return self._columns

    def add(self, count: int, **values: Any) -> None:
        """Each value is one for all the rows, or one for each."""
        part = {name: np.empty((count, *each.shape[1:]), each.dtype) for name, each in self._columns.items()}
        for name, column in part.items():
            column[:] = values.get(name, 0)
        self._waiting.append(part)

    def keep(self, kept: Array) -> None:
        if not kept.all():
            self._columns = {name: column[kept] for name, column in self.columns.items()}

    def fits(self) -> bool:
        """False once an edit to its class has removed the field, or changed its shape."""
        field = fields_of(self.kind).get(self.name)
        return field is not None and field.computable and field.shape == self.shape

    def advance(self, world: World, now: int) -> dict[str, Array] | None:
        """Writes the values for the end of tick `now`. Returns the rows that have finished, if any have."""
        self._begin(world, now)
        own = self.columns
        is_running = own["begin"] < now
        if not is_running.all():
            own = {name: column[is_running] for name, column in own.items()}
        passed, lengths = now - own["begin"], own["length"]
        shares, ended = passed / lengths, np.zeros(0, np.int64)
        if len(later := np.flatnonzero(passed >= lengths)):
            run = np.minimum((passed[later] - 1) // lengths[later], own["runs"][later] - 1)
            share = np.minimum(shares[later] - run, 1)
            shares[later] = np.where((own["how"][later] & YOYO > 0) & (run % 2 == 1), 1 - share, share)
            ended = later[(share == 1) & (run == own["runs"][later] - 1)]
        values = self._between(own, each_eased(own["ease"], shares))
        exact = later[shares[later] == 1]
        values[exact] = own["end"][exact]
        self._write(world, own["id"], values)
        if not len(ended):
            return None
        kept = np.ones(len(is_running), bool)
        kept[np.flatnonzero(is_running)[ended]] = False
        self.keep(kept)
        return {name: own[name][ended] for name in ("id", "tween", "name")}

    def _begin(self, world: World, now: int) -> None:
        """Drops the rows whose entities have gone. One that begins takes the place of any that is running."""
        is_component = issubclass(self.kind, Component)
        layout = world.changes_of(self.kind).layout if is_component else 0
        if is_component and (self._waiting or layout != self._layout):
            self.keep(world.having(self.kind, self.columns["id"]))  # type: ignore[arg-type]
        self._layout, own = layout, self.columns
        if not len(rows := np.flatnonzero((own["how"] < HAS_BEGUN) & (own["begin"] < now))):
            return
        ids, how = own["id"][rows], own["how"][rows]
        own["start"][rows[how & HAS_START == 0]] = self._read(world, ids[how & HAS_START == 0])
        start, end, is_by = own["start"][rows], own["end"][rows], how & IS_BY > 0
        if self.is_rotation:
            way = np.where(is_by[:, None], end[:, :3], math3d.turn_between(start, end))
            end[is_by] = math3d.quat_product(math3d.quat_from_turn(way), start)[is_by]
            own["way"][rows, :3] = way
        else:
            end[is_by] += start[is_by]
            own["way"][rows] = end - start
        own["end"][rows] = end
        kept = ~((own["how"] >= HAS_BEGUN) & np.isin(own["id"], ids))
        own["how"][rows] |= HAS_BEGUN
        kept &= ~self._are_orphaned(rows)
        kept[rows] = False
        kept[rows[::-1][np.unique(ids[::-1], return_index=True)[1]]] = True  # the latest, of several for one entity
        self.keep(kept)

    def _are_orphaned(self, begun: Array) -> Array:
        """The waiting steps of sequences under way, on entities that a later sequence has just taken over."""
        own, orphaned = self._columns, np.zeros(len(self._columns["id"]), bool)
        is_waiting, is_head = own["how"] < HAS_BEGUN, own["tween"] == own["first"]
        steps = np.flatnonzero(is_waiting & ~is_head & ~np.isin(own["first"], own["first"][is_waiting & is_head]))
        if len(steps):
            begun = begun[np.lexsort((own["first"][begun], own["id"][begun]))]
            latest = begun[np.searchsorted(own["id"][begun], own["id"][steps], "right") - 1]
            orphaned[steps] = (own["id"][latest] == own["id"][steps]) & (own["first"][latest] > own["first"][steps])
        return orphaned

    def _between(self, own: dict[str, Array], shares: Array) -> Array:
        shares = shares.astype(self._number, copy=False)[:, *[None] * len(self.shape)]
        if self.is_rotation:
            return math3d.quat_product(math3d.quat_from_turn(own["way"][:, :3] * shares), own["start"])
        return np.asarray(own["start"] + own["way"] * shares)

    def _read(self, world: World, ids: Array) -> Array:
        if issubclass(self.kind, Resource):
            return np.asarray(getattr(world.resource(self.kind), self.name))
        values: Array = world.read_columns(self.kind, ids, [self.name])[self.name]
        return values

    def _write(self, world: World, ids: Array, values: Array) -> None:
        field: Any = fields_of(self.kind)[self.name]
        values = values.round() if isinstance(field, fields.Int) else values
        if field.min is not None or field.max is not None:  # an easing may overshoot
            values = in_range(field, values)
        if not issubclass(self.kind, Resource):
            world.write_columns(self.kind, ids, {self.name: values})
        elif len(values):
            setattr(world.resource(self.kind), self.name, values[-1].astype(field.dtype))
