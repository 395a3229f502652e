"""Starts tweens, runs them, and keeps them in saves and snapshots."""

import math
from collections.abc import Mapping
from copy import deepcopy
from numbers import Integral, Real
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from cinder import Component, EcsError, Resource, SubsystemContext, World, WorldTransform, fields
from cinder.extend import (
    EASES,
    INDEX,
    Array,
    Entities,
    Field,
    Record,
    Service,
    Simulation,
    SimulationContext,
    TickRate,
    as_ids,
    field_of_today,
    fields_of,
    suggest,
)
from cinder.plugins.tweens.events import TweenFinished
from cinder.plugins.tweens.lanes import HAS_START, IS_BY, NEVER, YOYO, Lane

Tweened: TypeAlias = Entities | type[Resource]
"""The type of what a tween moves: one entity, many, or a resource's class."""
_LONGEST = 1e9  # seconds


class TweenOptions(TypedDict, total=False):
    """The keywords of `ctx.tween`. `to`, `by`, `start`, `seconds` and `delay` take one value, or one per entity."""

    to: Any
    """The value at the end."""
    by: Any
    """In place of `to`: a change. For a rotation it is degrees about X, Y and Z, and may be many turns."""
    start: Any
    """The value at the start. The default is the field's value when the tween begins."""
    seconds: Any
    """How long it takes, rounded to whole ticks."""
    ease: str
    """The easing, such as "in_out" or "out_back". The default is "linear"."""
    delay: Any
    """Seconds to wait before it begins."""
    repeat: float
    """How many times it runs in all; `math.inf` for ever."""
    yoyo: bool
    """Whether every other run goes back."""
    name: str
    """A word that its `TweenFinished` event carries."""


class Tween:
    """A change that is under way, as `ctx.tween` returns it."""

    def __init__(self, owner: "Tweens", id: int, entities: Tweened, field: Field, ends: Array, first: int) -> None:
        self.id = id
        """As in its `TweenFinished`."""
        self._owner, self._entities, self._field, self._ends, self._first = owner, entities, field, ends, first

    def then(self, entities: Tweened | None = None, field: Field | None = None, **how: Unpack[TweenOptions]) -> "Tween":
        """Adds a tween that begins when this one ends. By default it has the same entities and the same field."""
        if (self._ends >= NEVER).any():
            raise EcsError("nothing can follow a tween that repeats for ever")
        after = self._ends if entities is None else self._ends.max(initial=0)
        entities, field = self._entities if entities is None else entities, field or self._field
        return self._owner.start(entities, field, how, after=after, first=self._first)

    @property
    def running(self) -> bool:
        """Whether any step of its sequence has yet to finish."""
        return any(self._rows(lane).any() for lane in self._owner.lanes.values())

    def cancel(self) -> None:
        """Stops the tween where it is, and drops the rest of its sequence."""
        for lane in self._owner.lanes.values():
            lane.keep(~self._rows(lane))

    def _rows(self, lane: Lane) -> Array:
        return np.asarray(lane.columns["first"] == self._first)


def advance(ctx: SimulationContext) -> None:
    ctx.get(Tweens).advance(ctx)


class Tweens(Service):
    id = "cinder_tweens"

    def init(self, context: SubsystemContext) -> None:
        self._world, self._rate, self._context = context.get(World), context.get(TickRate).per_second, context
        self.lanes: dict[tuple[type[Record], str], Lane] = {}
        self._now = self._count = 0

    def start(
        self, entities: Tweened, field: Field, how: Mapping[str, Any], *, after: Any = 0, first: int = 0
    ) -> Tween:
        _check_keys(how)
        kind, ids = self._owners(entities, field)
        runs = NEVER if (runs := how.get("repeat", 2 if how.get("yoyo") else 1)) == math.inf else int(runs)
        begin = np.maximum(after, self._now) + self._ticks("delay", how.get("delay", 0), len(ids))
        length = np.maximum(self._ticks("seconds", how["seconds"], len(ids)), 1)
        values = {name: _values(field, name, how[name], len(ids)) for name in ("to", "by", "start") if name in how}
        if (lane := self.lanes.get((kind, field.name))) is None or not lane.fits():
            lane = self.lanes[kind, field.name] = Lane(kind, field)
        self._count += 1
        lane.add(
            len(ids),
            id=ids,
            tween=self._count,
            first=first or self._count,
            begin=begin,
            length=length,
            runs=runs,
            ease=EASES.index(how.get("ease", "linear")),
            how=HAS_START * ("start" in how) | IS_BY * ("by" in how) | YOYO * bool(how.get("yoyo")),
            name=str(how.get("name", "")),
            start=values.get("start", 0),
            end=values.get("to", values.get("by")),
        )
        ends = np.minimum(begin + length * float(runs), NEVER).astype(np.int64)
        return Tween(self, self._count, kind if issubclass(kind, Resource) else ids, field, ends, first or self._count)

    def _owners(self, entities: Any, field: Field) -> tuple[type[Record], Array]:
        if not isinstance(field, Field):
            raise EcsError(
                f"`tween` takes a field, such as `Transform.position` with no quotes, not {str(field)[:60]!r}"
            )
        if not field.computable or isinstance(field, fields.Bool) or len(field.shape) > 1:
            raise EcsError(
                f"`{field.label}` is {field.expected}; a tween moves numbers, vectors, colours and rotations"
            )
        world, entities = self._world, type(entities) if isinstance(entities, Resource) else entities
        if isinstance(entities, type) and issubclass(entities, Resource):
            if fields_of(entities).get(field.name) is not field:
                raise EcsError(f"the resource {entities.__name__} has no `{field.label}`")
            return entities, np.zeros(1, np.int64)
        ids = as_ids(world.entity(entities) if isinstance(entities, str) else entities).copy()
        kinds: list[Any] = [kind for kind in world.registry if fields_of(kind).get(field.name) is field]
        kinds = [kind for kind in kinds or [field.owner] if issubclass(kind, Component)]
        if not kinds or kinds[0] is WorldTransform:
            hint = "tween `Transform`" if kinds else "for a resource, give its class in place of the entities"
            raise EcsError(f"`{field.label}` cannot be tweened on an entity; {hint}")
        kind = max(kinds, key=lambda each: world.has(ids, each).sum()) if kinds[1:] else kinds[0]
        if world.running_system is None and not world.has(ids, kind).all():  # a system may have just asked for them
            lacking = world.entity(ids[~world.has(ids, kind)][0])
            raise EcsError(f"{lacking} has no `{field.label}` to tween")
        return kind, ids

    def _ticks(self, name: str, seconds: Any, count: int) -> Array:
        given = np.asarray(seconds)
        if (
            given.dtype.kind not in "iuf"
            or given.shape not in ((), (count,))
            or not ((given >= 0) & (given < _LONGEST)).all()
        ):
            raise EcsError(f"`{name}` is a number from 0, or one for each entity, not {str(seconds)[:60]!r}")
        return np.asarray(np.rint(given * self._rate), np.int64)

    def advance(self, ctx: SimulationContext) -> None:
        self._now += 1
        for key, lane in list(self.lanes.items()):
            if lane.fits() and (ended := lane.advance(self._world, self._now)):
                label = f"{lane.kind.__name__}.{lane.name}"
                columns = {"entity": ended["id"], "name": ended["name"], "tween": ended["tween"]}
                ctx.events.send(TweenFinished(field=label, **columns))
            if not (lane.fits() and len(lane.columns["id"])):
                del self.lanes[key]

    def take_snapshot(self) -> Any:
        return deepcopy((self.lanes, self._now, self._count))

    def restore_snapshot(self, snapshot: Any) -> None:
        self.lanes, self._now, self._count = deepcopy(snapshot) if snapshot else ({}, 0, 0)

    def saved_state(self) -> dict[str, Any]:
        lanes, world = [], self._world
        for lane in filter(Lane.fits, self.lanes.values()):
            own = lane.columns
            if issubclass(lane.kind, Component):
                own = {name: column[world.having(lane.kind, own["id"])] for name, column in own.items()}
            own = own | {
                "id": own["id"] & INDEX,
                "begin": own["begin"] - self._now,
                "ease": np.take(EASES, own["ease"]),
            }
            lanes.append({"class": world.registry.name_of(lane.kind), "field": lane.name, "columns": own})
        version = self._context.get(Simulation).project.migrations.version
        state = {"format": 1, "version": version, "tick_rate": self._rate, "count": self._count, "lanes": lanes}
        return state if self._count else {}

    def load_saved_state(self, state: Mapping[str, Any], ids: Array) -> None:
        self.lanes, self._count = {}, state.get("count", 0)
        migrations = self._context.get(Simulation).project.migrations
        for saved in state.get("lanes", ()):
            place = field_of_today(saved["class"], saved["field"], migrations, state["version"])
            kind = place and self._world.registry.get(place[0])
            field, own = fields_of(kind).get(place[1]) if kind and place else None, saved["columns"]
            if not (kind and field and np.shape(own["end"])[1:] == field.shape):
                if own["id"]:
                    self._context.log.warning(f"the save's tweens of `{saved['class']}.{saved['field']}` are dropped")
                continue
            scale, indices = self._rate / state["tick_rate"], np.array(own["id"], np.int64)
            lane = self.lanes[kind, field.name] = Lane(kind, field)
            columns = own | {
                "id": np.append(ids, 0)[np.minimum(indices, len(ids))],
                "begin": np.rint(np.multiply(own["begin"], scale)) + self._now,
                "length": np.rint(np.multiply(own["length"], scale)).clip(1),
                "ease": [*map(EASES.index, own["ease"])],
            }
            lane.add(len(indices), **columns)


def _check_keys(how: Mapping[str, Any]) -> None:
    for key in how.keys() - TweenOptions.__annotations__.keys():
        raise EcsError(f"`tween` has no argument `{key}`; {suggest(key, TweenOptions.__annotations__)}")
    if ("to" in how) == ("by" in how) or "seconds" not in how:
        raise EcsError("`tween` takes `seconds`, and either `to` or `by`")
    if (ease := how.get("ease", "linear")) not in EASES:
        raise EcsError(f"there is no easing `{ease}`; {suggest(str(ease), EASES)}")
    if not (
        isinstance(runs := how.get("repeat", 1), Real)
        and (runs == math.inf or (isinstance(runs, Integral) and not isinstance(runs, bool) and 1 <= int(runs) < NEVER))
    ):
        raise EcsError(f"`repeat` is how many times it runs, from 1, or `math.inf`, not {runs!r}")


def _values(field: Field, name: str, given: Any, count: int) -> Array:
    if name != "by":
        values = field.coerce(given)
    elif isinstance(field, fields.Quat):
        turn = np.radians(_TURN.coerce(given).astype(float))
        values = np.concatenate([turn, np.ones_like(turn[..., :1])], axis=-1)
    elif not np.isfinite(values := field.coerce(given, in_range=False)).all():
        raise EcsError("`by` must be finite")
    elif isinstance(field, fields.Color) and np.shape(given)[-1:] == (3,):
        values[..., 3] = 0
    if values.shape not in (field.shape, (count, *field.shape)):
        raise EcsError(f"`{name}` has {len(values)} values for {count} entities")
    return values


_TURN = fields.Vec3()
_TURN.label = "by"
