"""Reads and sets a running scene by the names of `project/scene_names.py`, for all its copies in a world at once."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.core.errors import EcsError, SettingError
from cinder.ecs import fields
from cinder.ecs.component import fields_of
from cinder.ecs.fields import Field, FieldError
from cinder.ecs.transform import Transform, WorldTransform
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.settings import SETTINGS_PREFIX, Variables
from cinder.project.references import GameExpression, Reference
from cinder.project.scene_names import LOOK_AT, Target
from cinder.simulation.context import SimulationContext

Rows = slice | Array
"""Which of the copies."""
ALL = slice(None)


class SceneValues:
    """Every array has a row for each copy. `ids_of` gives an entity's id in each; without it there is one copy."""

    def __init__(
        self, ctx: SimulationContext, *, copies: int = 1, ids_of: Callable[[str], Array] | None = None
    ) -> None:
        self.ctx, self.world, self.copies = ctx, ctx.world, copies
        self.ids_of = ids_of or (lambda name: np.array([self.world.names.find(name) or 0]))
        self._variables = ctx.get(Variables)

    def evaluate(
        self, compiled: GameExpression, more: Mapping[str, Any] = MappingProxyType({}), *, rows: Rows = ALL
    ) -> Array | None:
        """None while an entity or a component that it reads is absent. The result has the axes (copy, repeat), each
        of which may have length 1 or be missing, and those of the values in `more` must fit them."""
        values = {}
        for name, reference in compiled.references.items():
            if (value := self._read(reference, rows)) is None:
                return None
            values[name] = _as_written(value) if "=" in compiled.text else value
        return np.asarray(compiled.expression(ChainMap(values, more, self._variables)))  # type: ignore[arg-type]

    def column(self, name: str, record: str, field: str, rows: Rows = ALL) -> Array | None:
        """An entity's field, or None if it is absent."""
        ids, kind = self.ids_of(name)[rows], self._class(record)
        if not self._has(ids, kind):
            return None
        if kind is WorldTransform:
            return self.world.gather(ids, fields_of(kind)[field])
        return np.asarray(self.world.read_columns(kind, ids, (field,))[field])

    def _has(self, ids: Array, kind: Any) -> bool:
        """Copies that share a world have the same entities."""
        return bool(ids[0]) and kind in self.world.place_of(ids.item(0))[0].stores

    def _class(self, name: str) -> Any:
        return self.world.registry.get(name)

    def _read(self, reference: Reference, rows: Rows) -> Any:
        world = self.world
        if reference.form == "exists":
            return bool(self.ids_of(reference.name)[0])
        kind = self._class(reference.record)
        if reference.form == "count":
            return sum(each.count for each in world.matching((kind,))) // self.copies
        if reference.name:
            column = self.column(reference.name, reference.record, reference.field, rows)
        else:
            world.resource(kind)
            column = world.resource_stores[kind].columns[reference.field][:1]
        if column is None:
            return None
        if isinstance(fields_of(kind)[reference.field], fields.Entity):  # it is the same entity in each copy
            first = self.column(reference.name, reference.record, reference.field) if reference.name else column
            return (world.names.of(int(first[0])) or "") if first is not None and world.has(first[0])[0] else ""
        return column[:, None]

    def set(self, target: Target, values: Array, *, rows: Rows = ALL) -> bool:
        """`values` has the axes (copy, repeat). False if an entity or its component is absent. Raises `ManifestError`
        for a value that the target cannot hold."""
        try:
            if target.entities:
                return self._set_entities(target, values, rows)
            self._set_shared(target, values[0, 0].tolist() if values.dtype != object else values[0, 0])
        except FieldError as error:
            raise ManifestError(Diagnostic(error.code, error.message, target.where, error.hint)) from None
        except (EcsError, SettingError) as error:
            raise ManifestError(Diagnostic(Code.RANGE, str(error), target.where)) from None
        return True

    def _set_entities(self, target: Target, values: Array, rows: Rows) -> bool:
        world, kind = self.world, self._class(target.record)
        each = [self.ids_of(name)[rows] for name in target.entities]
        ids = np.stack(each, axis=1).ravel() if each[1:] else each[0]
        if not all(self._has(own, kind) for own in each):
            return False
        values, name = values.reshape(len(ids), *values.shape[2:]), target.field
        if name == LOOK_AT:
            ahead = values - world.read_columns(Transform, ids, ("position",))["position"]
            name, values = "rotation", math3d.quat_from_matrix(math3d.basis_looking_along(ahead))
        if target.axis is not None:
            whole = world.read_columns(kind, ids, (name,))[name]
            whole[:, target.axis], values = values, whole
        world.write_columns(kind, ids, {name: _stored(fields_of(kind)[name], values)})
        return True

    def _set_shared(self, target: Target, value: Any) -> None:
        if target.text == "state":
            self.ctx.state = value
        elif not target.record:
            is_whole = type(self._variables[target.text]) is int and float(value).is_integer()
            self.ctx.settings[target.text.removeprefix(SETTINGS_PREFIX)] = int(value) if is_whole else value
        else:
            record = self.world.resource(kind := self._class(target.record))
            if target.axis is not None:
                whole = np.array(getattr(record, target.field))
                whole[target.axis], value = value, whole
            setattr(record, target.field, _stored(fields_of(kind)[target.field], np.asarray(value)))


def _stored(field: Field, values: Array) -> Array:
    if isinstance(fields.item_of(field), fields.Int) and np.isfinite(values).all():
        values = np.rint(values).astype(np.int64)
    return field.coerce(values.tolist() if values.dtype.kind == "U" else values)


def _as_written(value: Any) -> Any:
    """So that a float32 that was written as 0.1 equals 0.1."""
    if getattr(value, "dtype", None) != np.float32:
        return value
    rounded = value.astype(np.float64).round(6)
    return np.where(rounded.astype(np.float32) == value, rounded, value)
