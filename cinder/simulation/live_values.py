"""Reads and writes the running game by the names of `project/live_names.py`."""

from collections.abc import Callable, Mapping, MutableMapping
from functools import lru_cache
from typing import Any

import numpy as np

from cinder.core.errors import CinderError, SettingError
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Resource, fields_of
from cinder.ecs.fields import Field
from cinder.input.variables import read_input
from cinder.manifest.expression import INPUT_PREFIX
from cinder.manifest.settings import SETTINGS_PREFIX, Variables
from cinder.project.effects import Effects
from cinder.project.live_names import UI_PREFIX, Path, path_of, plain
from cinder.project.messages import CATALOG, Catalog, catalog_of
from cinder.project.state_rules import TIME_SCALE
from cinder.scene.content import Content
from cinder.scene.tables.library import Tables
from cinder.scene.tables.table import Table
from cinder.simulation.context import SimulationContext

Source = tuple[Any, ...]
"""A function and its arguments. Called with the `GameValues` before those, it gives a value as it is now."""
_NO_BOUNDS: Mapping[str, "Bound"] = {}


class Absent(Exception):
    """An expression named an entity that does not exist now, or that lacks the component."""


class Bound:
    """What `it`, `index` or `self` stands for. `place` is where an array's item is: class, field, id and position."""

    def __init__(self, field: Field, value: Any, place: tuple[type[Record], str, int, int] | None = None) -> None:
        self.field, self.value, self.place = field, value, place


def bound_value(game: "GameValues", bound: Bound) -> Any:
    return bound.value


@lru_cache(4096)
def _shortest(value: float) -> float:
    return float(str(np.float32(value)))


def as_read(stored: Any) -> Any:
    """By way of the shortest decimal, so that a float32 that was set to 0.1 equals 0.1."""
    if getattr(stored, "dtype", None) != np.float32:
        return plain(stored)
    return [as_read(each) for each in stored] if stored.shape else _shortest(float(stored))


class GameValues:
    def __init__(self, ctx: SimulationContext) -> None:
        self.ctx, self.world, self.variables = ctx, ctx.world, ctx.get(Variables)
        self.content, self._tables = ctx.get(Content), ctx.get(Tables)
        self.shared: MutableMapping[str, Any] = {}
        """Those under `ui.`."""
        self._paths: dict[tuple[Any, ...], Path | None] = {}

    def forget_classes(self) -> None:
        self._paths.clear()

    def path(self, name: str, bound: Mapping[str, Bound]) -> Path | None:
        root = bound.get(name.partition(".")[0])
        if (key := (name, root and root.field, self.world.registry.revision)) not in self._paths:
            own = {name.partition(".")[0]: root.field} if root else {}
            self._paths[key] = path_of(name, self.world.registry, own, self.content)
        return self._paths[key]

    # Sources

    def variable(self, name: str) -> Any:
        value = self.variables[name]
        return list(value) if isinstance(value, list) else value  # so that a change in place shows

    def shared_value(self, name: str) -> Any:
        if name not in self.shared:
            raise Absent(f"the UI has no value `{name}`")
        return self.shared[name]

    def action(self, name: str, player: int | None) -> Any:
        controls = self.ctx.input
        return read_input(controls if player is None else controls.player(player), name, self.variables[name])

    def catalog(self) -> Catalog:
        return catalog_of(self.content, self.variables)

    def named(self, name: str) -> int:
        return self.world.names.find(name) or 0

    def name_of(self, id: int) -> str:
        """One with no name has `#` and its id."""
        return (self.world.names.of(id) or f"#{id}") if self.world.has(id)[0] else ""

    def cell(self, kind: type[Record], name: str, id: int) -> Any:
        """None if the entity lacks it. A resource's id is 0."""
        if name not in fields_of(kind):
            return None
        if issubclass(kind, Resource):
            self.world.resource(kind)
            return as_read(self.world.resource_stores[kind].columns[name][0])
        assert issubclass(kind, Component)
        return as_read(self.world.gather(id, fields_of(kind)[name])[0]) if self.world.has(id, kind)[0] else None

    def table(self, path: str) -> Table[Any]:
        return self._tables.get(path, self.ctx.log)

    def fetch(self, source: Source) -> Any:
        return source[0](self, *source[1:])

    def reading(self, bound: Mapping[str, Bound] = _NO_BOUNDS, *, player: int | None = None) -> "Reading":
        return Reading(self, self.fetch, bound, player)

    # Writing

    def entity_id(self, name: str) -> int:
        if name and not (id := self.named(name) or (name[0] == "#" and name[1:].isdecimal() and int(name[1:]))):
            raise Absent(f"no entity is called `{name}`")
        return int(id) if name else 0

    def write(self, name: str, value: Any, values: "Reading") -> None:
        """Raises `Absent`, or a `CinderError` if the value is not allowed there."""
        if name in ("state", TIME_SCALE):
            setattr(self.ctx, name, value)
        elif name.startswith((SETTINGS_PREFIX, UI_PREFIX)) and not values.path(name):
            whole = isinstance(value, float) and value.is_integer() and isinstance(values[name], int)
            table = self.ctx.settings if name.startswith(SETTINGS_PREFIX) else self.shared
            table[name.partition(".")[2]] = int(value) if whole else value
        else:
            kind, key, id, position = values.place(name)
            record: Any = self.world.resource(kind) if issubclass(kind, Resource) else self.world.entity(id)[kind]  # type: ignore[type-var]
            value = self._stored(fields.item_of(fields_of(kind)[key]), value)
            if position is not None:
                value = [value if at == position else each for at, each in enumerate(self.cell(kind, key, id))]
            setattr(record, key, value)

    def _stored(self, field: Field, value: Any) -> Any:
        if isinstance(field, fields.Entity):
            return self.entity_id(value)
        return round(value) if isinstance(field, fields.Int) else value

    def apply(
        self,
        effects: Effects,
        what: str,
        values: "Reading | None" = None,
        *,
        player: int | None = None,
        quietly: bool = False,
    ) -> bool:
        """Every value is worked out before any is written. A refusal is logged, and is no reason to end the game."""
        values = self.reading(player=player) if values is None else values
        try:
            results = {name: each(values) for name, each in effects.sets.items()}
            for name in filter(values.path, results):
                values.place(name)
            events = [
                kind(**{name: self._stored(fields_of(kind)[name], each(values)) for name, each in given.items()})
                for kind, given in effects.events
            ]
            for name, value in results.items():
                self.write(name, value, values)
            for event in events:
                self.ctx.events.send(event)
        except (Absent, CinderError, ValueError, OverflowError) as error:
            self.ctx.log.once(f"{what} could not set its value: {error}")
            return False
        if effects.sound and not quietly:
            self.ctx.audio.play(effects.sound, volume=effects.volume)  # type: ignore[attr-defined]
        return True


class Reading(dict[Any, Any]):
    """What an expression is given. It fetches each value when that is first asked for, or raises `Absent`."""

    def __init__(
        self, game: GameValues, fetch: Callable[[Source], Any], bound: Mapping[str, Bound], player: int | None
    ) -> None:
        self._game, self.fetch, self._bound, self.player = game, fetch, bound, player

    def holds(self, condition: Any) -> bool:
        try:
            return bool(condition(self) if callable(condition) else condition)
        except Absent:
            return False

    def path(self, name: str) -> Path | None:
        is_variable = name in self._game.variables and name.partition(".")[0] not in self._bound
        return None if is_variable else self._game.path(name, self._bound)

    def __missing__(self, name: Any) -> Any:
        self[name] = value = self.read(name)
        return value

    def read(self, name: Any) -> Any:
        if name == CATALOG:
            return self.fetch((GameValues.catalog,))
        if path := self.path(name):
            value = self.follow(path, len(path.steps))
            return self.fetch((GameValues.name_of, value)) if isinstance(path.field, fields.Entity) else value
        if name in self._game.variables:
            is_action = name.startswith(INPUT_PREFIX)
            return self.fetch((GameValues.action, name, self.player) if is_action else (GameValues.variable, name))
        if name.startswith(UI_PREFIX) and name.removeprefix(UI_PREFIX) in self._game.shared:
            return self.fetch((GameValues.shared_value, name.removeprefix(UI_PREFIX)))
        raise Absent(f"there is no `{name}`")

    def follow(self, path: Path, count: int) -> Any:
        """The value after so many of its steps. An entity is its id."""
        root = self._bound.get(path.root)
        value = self.fetch((bound_value, root)) if root else path.root and self.entity(path.root)
        for number, (kind, field, table) in enumerate(path.steps[:count]):
            if table:
                if value not in (rows := self.fetch((GameValues.table, table))):
                    raise Absent(f"{table} has no row `{value}`")
                value = as_read(getattr(rows.columns, field.name)[rows.number_of(value)])
            elif (value := self.fetch((GameValues.cell, kind, field.name, value or 0))) is None:
                owner = f"`{path.root}`" if root or number else f"entity called `{path.root}`"
                raise Absent(f"no {owner} has a {kind.__name__}")
        return value

    def entity(self, name: str) -> int:
        """A part of `self` comes first, and then one beside it in the same prefab."""
        if (own := self._bound.get("self")) is not None:
            return int(self._game.world.names.find_near(name, np.array([own.value]))[0])
        return int(self.fetch((GameValues.named, name)))

    def place(self, name: str) -> tuple[type[Record], str, int, int | None]:
        """Where a field is: its class, its name, its entity, and for an array's item the position."""
        if (key := ("place", name)) in self:
            return self[key]  # type: ignore[no-any-return]
        if (path := self.path(name)) is None:
            raise Absent(f"there is no `{name}`")
        self.follow(path, len(path.steps))
        if path.steps:
            self[key] = path.steps[-1].kind, path.field.name, self.follow(path, len(path.steps) - 1) or 0, None
        elif (place := self._bound[path.root].place) is None:
            raise SettingError(f"`{name}` can only be read")
        else:
            self[key] = place
        return self[key]  # type: ignore[no-any-return]
