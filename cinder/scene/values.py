"""Turns the fields of a scene's components into column values, reporting each that does not fit."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets.model import ModelData
from cinder.assets.server import reference_to
from cinder.core.arrays import Array
from cinder.core.errors import AssetError, EcsError, FileError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Record
from cinder.ecs.fields import Field, FieldError
from cinder.ecs.transform import LOOK_AT, Transform, rotation_towards
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.expression import SEED, expression_at, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import describe, type_hint
from cinder.scene.content import Content
from cinder.scene.table import Run

Resolver = Callable[[Keys, str, int], Run | None]
"""Finds the entity that a name at some keys means, for so many referrers, or reports that there is none."""


class ValueCompiler:
    def __init__(self, manifest: Manifest, content: Content, variables: Mapping[str, Any], resolve: Resolver) -> None:
        self._manifest = manifest
        self._content = content
        self._variables = variables
        self._kinds = kinds_of(variables) | {"i": Kind.NUMBER, "count": Kind.NUMBER}
        self._resolve = resolve
        self._in_range = not manifest.data.get("snapshot", False)
        self._literals: dict[tuple[Field, str], Array] = {}
        self._files: dict[tuple[Field, Path, str], str] = {}

    def record(self, keys: Keys, kind: type[Record], table: Any, count: int) -> dict[str, Array]:
        """The given fields, each with one value or `count`."""
        manifest = self._manifest
        if not isinstance(table, dict):
            hint = f"write `{kind.__name__} = {{}}` for its defaults"
            message = f"`{kind.__name__}` must be a table of fields, not {describe(table)}"
            manifest.fault(Code.TYPE, keys, message, type_hint(table) if table is None else hint)
            return {}
        known = kind._fields | {"look_at": LOOK_AT} if kind is Transform else kind._fields
        values = {}
        for name, given in table.items():
            if name not in known:
                message = f"{kind.__name__} has no field `{name}`"
                manifest.fault(Code.UNKNOWN_FIELD, (*keys, name), message, suggest(name, known), at_key=True)
                continue
            try:
                if (value := self._value((*keys, name), known[name], given, count)) is not None:
                    values[name] = value
            except FieldError as error:
                manifest.fault(error.code, (*keys, name), error.message, error.hint)
        if kind is Transform and "look_at" in values:
            self._aim(keys, table, values)
        return values

    def _aim(self, keys: Keys, table: dict[str, Any], values: dict[str, Array]) -> None:
        manifest, target = self._manifest, values.pop("look_at")
        if "rotation" in table:
            aimed, turned = (manifest.layers.index(manifest.origin((*keys, key))) for key in ("look_at", "rotation"))
            if aimed == turned:
                manifest.fault(Code.CONFLICT, (*keys, "look_at"), "a Transform takes `rotation` or `look_at`, not both")
            if aimed <= turned:
                return
        try:
            if "position" in values or "position" not in table:
                rotation = rotation_towards(values.get("position", np.zeros(3, np.float32)), target)
                values["rotation"] = rotation.astype(np.float32)
        except EcsError as error:
            manifest.fault(Code.RANGE, (*keys, "look_at"), str(error))

    def _value(self, keys: Keys, field: Field, given: Any, count: int) -> Array | None:
        if isinstance(field, fields.Entity | fields.Asset) and not isinstance(given, str):
            raise field.wrong_type(given)
        if isinstance(field, fields.Entity):
            run = self._resolve(keys, given, count) if given else Run(0)
            return run and (np.array(run.first) if run.length == 1 else run.numbers)
        if isinstance(field, fields.Asset) and given not in field.keywords:
            reference = self.asset(keys, field, given)
            return field.coerce(reference) if reference else None
        if field.computable and isinstance(given, str) and not (isinstance(field, fields.Color) and given[:1] == "#"):
            return self._computed(keys, field, given, count)
        if field.computable and field.shape and isinstance(given, list) and str in map(type, given):
            return self._computed_items(keys, field, given, count)
        return self._literal(field, given)

    def _literal(self, field: Field, given: Any) -> Array:
        key = (field, repr(given))
        if key not in self._literals:
            if isinstance(given, list) and any(isinstance(item, bool | list) for item in given):
                raise field.wrong_type(given)
            value = field.coerce(given, in_range=self._in_range)
            if value.shape != field.shape:
                raise field.wrong_type(given)
            self._literals[key] = value
        return self._literals[key]

    def _evaluated(self, keys: Keys, text: str, count: int, wanted: list[Kind]) -> tuple[Kind, Array] | None:
        if (hint := type_hint(text)) and text not in ("true", "false"):
            self._manifest.fault(Code.TYPE, keys, f"{describe(text)} is not a value or an expression", hint)
            return None
        expression = expression_at(self._manifest, keys, text, self._kinds, wanted)
        if expression is None:
            return None
        seed = zlib.crc32(repr(keys).encode(errors="replace"))  # so that no two fields draw the same numbers
        variables = {**self._variables, "i": np.arange(count, dtype=np.float64), "count": count, SEED: seed}
        return expression.kind, np.asarray(expression(variables))

    def _computed(self, keys: Keys, field: Field, text: str, count: int) -> Array | None:
        result = self._evaluated(keys, text, count, [])
        if result is None:
            return None
        kind, value = result
        vector = kind.width > 1
        if field.shape and not vector and value.ndim:
            value = value[:, None]
        try:
            if vector and not field.shape:
                raise field.wrong_type(value)
            return field.coerce(value, in_range=self._in_range)
        except FieldError as error:
            if error.code is not Code.TYPE or (isinstance(field, fields.Int) and kind is Kind.NUMBER):
                raise
            raise FieldError(field, Code.TYPE, f"must be {field.expected}, but this gives {kind.value}") from None

    def _computed_items(self, keys: Keys, field: Field, items: list[Any], count: int) -> Array | None:
        """A list such as `["i * 2", 0, 1]`."""
        if not all(type(item) in (str, int, float) for item in items):
            raise field.wrong_type(items)
        columns = [
            self._evaluated((*keys, index), item, count, [Kind.NUMBER]) if isinstance(item, str) else (None, item)
            for index, item in enumerate(items)
        ]
        if not all(columns):
            return None
        stacked = np.stack(np.broadcast_arrays(*(column[1] for column in columns if column)), axis=-1)
        return field.coerce(stacked, in_range=self._in_range)

    def asset(self, keys: Keys, field: Field, text: str) -> str | None:
        """`project:PATH` for a file that exists and, if it is of a kind that the engine reads, loads."""
        manifest, content = self._manifest, self._content
        key = (field, manifest.origin(keys).path, text)
        if key not in self._files:
            path = manifest.file(keys, text)
            try:
                asset = content.readers[field](path) if path and field in content.readers else None
            except ManifestError as error:
                manifest.report.add(*error.diagnostics)
                return None
            except (AssetError, FileError) as error:
                manifest.fault(Code.ASSET, keys, str(error))
                return None
            if path is None:
                return None
            for warning in asset.warnings if isinstance(asset, ModelData) else ():
                manifest.fault(Code.UNSUPPORTED, keys, f"{path.name}: {warning}")
            self._files[key] = reference_to(path, content.root)
        return self._files[key]
