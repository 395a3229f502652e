"""Turns the fields of a scene's components into column values, reporting each that does not fit."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets.gltf import split_scene
from cinder.assets.model import ModelData
from cinder.core.arrays import Array, distinct
from cinder.core.errors import AssetError, FileError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Record, Registry, fields_of
from cinder.ecs.fields import Field, FieldError
from cinder.ecs.transform import LOOK_AT, Transform
from cinder.manifest.columns import Coded, Column, as_array, items
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.expression import SEED, Expression, expression_at, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import MissingFile, OutOfReach, prefix_of
from cinder.manifest.schema import describe, type_hint
from cinder.manifest.typos import hex_of_bytes
from cinder.scene.content import Content, unreachable
from cinder.scene.migrations import Migrations, seed_of
from cinder.scene.model_components import Model

_COLOUR = re.compile(r"#.*|(?!count$|tau$)[a-zA-Z]{3,}|[0-9a-fA-F]{6,8}", re.DOTALL)  # or a wrong way to write one

Resolver = Callable[[Keys, str, int], Array | None]
"""Finds the entity that a name at some keys means, for so many referrers, or reports that there is none."""


@dataclass(frozen=True)
class Scope:
    """What a project's scenes are compiled against."""

    registry: Registry
    content: Content
    variables: Mapping[str, Any]
    migrations: Migrations
    complete: bool
    """False where the registry may lack the game's classes."""
    states: Sequence[str] = ()
    """Those that the project declares."""
    choices: Mapping[str, Sequence[Any]] = dataclasses.field(default_factory=dict)


def scene_fields(kind: type[Record]) -> Mapping[str, Field]:
    """Those that a manifest can give."""
    return fields_of(kind) | {"look_at": LOOK_AT} if kind is Transform else fields_of(kind)


class ValueCompiler:
    def __init__(self, manifest: Manifest, scope: Scope, resolve: Resolver, singles: Mapping[str, int]) -> None:
        self.model_key = scope.registry.name_of(Model)
        self._manifest, manifest.choices = manifest, scope.choices
        self._scope = scope
        self._content = scope.content
        self._variables = scope.variables
        self._kinds = kinds_of(scope.variables) | {"i": Kind.NUMBER, "count": Kind.NUMBER}
        self._resolve = resolve
        self._singles = singles
        self._saved = manifest.data.get("snapshot", False)
        self._in_range = not self._saved
        self._literals: dict[tuple[Field, str], Array] = {}
        self._expressions: dict[tuple[str, bool], Expression] = {}
        self._files: dict[tuple[Field, Path, str], str] = {}
        self._nodes: dict[str, dict[str, int]] = {"": {}}

    def record(self, keys: Keys, kind: type[Record], table: Mapping[str, Any], count: int) -> dict[str, Array]:
        """The fields of one entry that fit, each with one value or `count`."""
        known, values = scene_fields(kind), {}
        for name, given in table.items():
            if name not in known:
                self._unknown_field(keys, kind, name, table)
            elif (value := self.value((*keys, name), known[name], given, count)) is not None:
                values[name] = value
        return values

    def _unknown_field(self, keys: Keys, kind: type[Record], name: str, table: Mapping[str, Any]) -> None:
        registry = self._scope.registry
        hint, component = suggest(name, scene_fields(kind)), registry.name_of(kind)
        shadowed = [each for each in registry.shadowed_by(kind) if name in scene_fields(registry.get(each) or Record)]
        if shadowed and not hint.endswith("?"):
            hint = f'`{component}` shadows `{shadowed[0]}`, which has that field; write `"{shadowed[0]}"` to mean that'
        elif registry.scope_of(kind) != ENGINE_SCOPE:
            absent = [field for field in fields_of(kind) if field not in table]
            rename = {
                "component": component,
                "from": name,
                "to": (re.findall("`(.*?)`", suggest(name, absent)) or [""])[0],
            }
            step = ("rename_field", rename) if absent else ("remove_field", {"component": component, "field": name})
            hint += self._scope.migrations.hint(*step)
        self._manifest.fault(Code.UNKNOWN_FIELD, (*keys, name), f"{component} has no field `{name}`", hint, at_key=True)

    def column(self, names: Sequence[str], keys: Keys, field: Field, given: Column) -> Array | None:
        """One field of many entries at once: one value, or one each. None if any has a fault, reported or not."""
        if isinstance(field, fields.FixedArray):
            return self._arrays(names, keys, field, given)
        if isinstance(given, list) and set(map(type, given)) == {str} and not self._differs_by_entry(field, given):
            given = Coded(*distinct(np.array(given, object)))
        if isinstance(given, Coded):
            return self._coded(names, keys, field, given)
        array = as_array(given, mixed=not isinstance(field, fields.Int)) if isinstance(given, list) else given
        if isinstance(field, fields.Double) and array is not None and array.dtype == np.float32:
            array = array.astype(str).astype(float)  # the number as it was written, as a text file has it
        if array is not None and isinstance(field, fields.Color) and array.ndim == 2 and array.dtype.kind in "iuf":
            suspects = np.unique(array[(array.max(axis=1, initial=0) > 1) & (array % 1 == 0).all(axis=1)], axis=0)
            if any(self._byte_hint(field, each) for each in suspects.tolist()):
                return None
        if array is not None and field.computable and array.ndim == len(field.shape) + 1 and array.shape[1:] != (1,):
            try:
                return field.coerce(array if array.strides[0] else array[0], in_range=self._in_range)
            except FieldError:
                return None
        return self._each(names, keys, field, items(given))

    def _arrays(self, names: Sequence[str], keys: Keys, field: fields.FixedArray, given: Column) -> Array | None:
        """Numbers that fill every place are taken at once."""
        plain = given if isinstance(given, np.ndarray) else items(given)
        with suppress(FieldError, ValueError):
            numbers = np.asarray(plain) if field.item.computable and self._saved else np.zeros(0)
            if numbers.shape[1:] == field.shape and numbers.dtype.kind in "biuf":
                return field.coerce(numbers, in_range=self._in_range)
        return self._each(names, keys, field, items(plain))

    def _differs_by_entry(self, field: Field, texts: list[str]) -> bool:
        """Whether the same text can mean different things: a path in another file, or another random number."""
        if isinstance(field, fields.Asset):
            return len(self._manifest.layers) > 1
        return field.computable and "random" in "".join(texts)

    def _coded(self, names: Sequence[str], keys: Keys, field: Field, given: Coded) -> Array | None:
        values = self._known_entities(given.values) if isinstance(field, fields.Entity) else None
        if values is None:
            first = np.zeros(len(given.values), np.int64)
            first[given.codes[::-1]] = np.arange(len(names))[::-1]
            values = self._each([names[row] for row in first.tolist()], keys, field, given.values)
        return None if values is None else values[0, ...] if len(values) == 1 else values[given.codes]

    def _known_entities(self, names: list[Any]) -> Array | None:
        """None unless each name is an entry's own, or ""."""
        if set(map(type, names)) != {str}:
            return None
        numbers = np.fromiter(map(self._singles.get, names, repeat(0)), np.int64, len(names))
        return numbers if np.count_nonzero(numbers) == len(names) - names.count("") else None

    def _each(self, names: Sequence[str], keys: Keys, field: Field, given: list[Any]) -> Array | None:
        column = np.empty((len(names), *field.shape), field.dtype)
        for row, (name, item) in enumerate(zip(names, given, strict=True)):
            value = self.value(("entities", name, *keys), field, item, 1)
            if value is None:
                return None
            column[row : row + 1] = value
        return column

    def value(self, keys: Keys, field: Field, given: Any, count: int) -> Array | None:
        try:
            return self._value(keys, field, given, count)
        except FieldError as error:
            self._manifest.fault(error.code, keys, error.message, error.hint)
            return None

    def _value(self, keys: Keys, field: Field, given: Any, count: int) -> Array | None:
        if isinstance(field, fields.FixedArray):
            return self._array(keys, field, given, count)
        if isinstance(field, fields.Entity | fields.Asset | fields.Row) and not isinstance(given, str):
            raise field.wrong_type(given)
        if isinstance(field, fields.Message) and isinstance(given, str) and not self._saved:
            self._content.note_message(given, self._manifest, keys)
        if isinstance(field, fields.Row) and given:
            return self._row(keys, field, given)
        if isinstance(field, fields.Entity):
            return self._resolve(keys, given, count) if given else np.array(0)
        if isinstance(field, fields.Asset) and given not in field.keywords:
            reference = self.asset(keys, field, given)
            return field.coerce(reference) if reference else None
        if isinstance(field, fields.Color) and isinstance(given, str) and _COLOUR.fullmatch(given):
            return self._literal(field, given)
        if field.computable and isinstance(given, str):
            return self._computed(keys, field, given, count)
        if field.computable and field.shape and isinstance(given, list) and str in map(type, given):
            return self._computed_items(keys, field, given, count)
        return self._literal(field, given)

    def _array(self, keys: Keys, field: fields.FixedArray, given: Any, count: int) -> Array | None:
        if not isinstance(given, list):
            raise field.wrong_type(given)
        if len(given) > field.shape[0]:
            raise FieldError(field, Code.TYPE, f"holds {field.shape[0]} items, not {len(given)}")
        found = [self.value((*keys, at), field.item, each, count) for at, each in enumerate(given)]
        if len(parts := [each for each in found if each is not None]) < len(found):
            return None
        if not parts:
            return field.coerce([])
        return field.padded(np.stack(np.broadcast_arrays(*parts), axis=-1 - len(field.item.shape)))

    def _row(self, keys: Keys, field: fields.Row, name: str) -> Array | None:
        """A save keeps the name of a row that has gone."""
        try:
            names = self._content.row_names(self._content.assets.path_of(field.table))
        except ManifestError as error:
            self._manifest.report.add(*error.diagnostics)
            return None
        except (AssetError, FileError) as error:
            raise FieldError(field, Code.ASSET, f"names a row of a table that cannot be read: {error}") from None
        if name not in names:
            message, hint = f"`{field.table}` has no row `{name}`", suggest(name, names)
            self._manifest.fault(Code.LOST if self._saved else Code.UNKNOWN_NAME, keys, message, hint)
        return field.coerce(name) if name in names or self._saved else None

    def _literal(self, field: Field, given: Any) -> Array:
        key = (field, repr(given))
        if key not in self._literals:
            if isinstance(given, list) and any(isinstance(item, bool | list) for item in given):
                raise field.wrong_type(given)
            if isinstance(given, list) and (hint := self._byte_hint(field, given)):
                raise FieldError(field, Code.RANGE, "has numbers from 0 to 1, not to 255", hint)
            value = field.coerce(given, in_range=self._in_range)
            if value.shape != field.shape:
                raise field.wrong_type(given)
            self._literals[key] = value
        return self._literals[key]

    def _byte_hint(self, field: Field, given: list[Any]) -> str:
        is_colour = isinstance(field, fields.Color) and not self._saved
        return hex_of_bytes(given, may_be_bright=field.name != "base_color") if is_colour else ""

    def _evaluated(self, keys: Keys, text: str, count: int, wanted: list[Kind]) -> tuple[Kind, Array] | None:
        if (hint := type_hint(text)) and text not in ("true", "false"):
            self._manifest.fault(Code.TYPE, keys, f"{describe(text)} is not a value or an expression", hint)
            return None
        expression = self._expressions.get((text, bool(wanted)))
        expression = expression or expression_at(self._manifest, keys, text, self._kinds, wanted)
        if expression is None:
            return None
        self._expressions[text, bool(wanted)] = expression
        seed = seed_of(keys, self._scope.migrations.steps)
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
        """`project:PATH` for a file that exists and, if it is of a kind that the engine reads, loads.

        A save keeps any other path too, since the game that wrote it could play without the file.
        """
        key = (field, self._manifest.origin(keys).path, text)
        if key not in self._files:
            if (reference := self._checked_asset(keys, field, text)) is None:
                return None
            self._files[key] = reference
        return self._files[key]

    def _checked_asset(self, keys: Keys, field: Field, text: str) -> str | None:
        manifest, content = self._manifest, self._content
        try:
            path = content.assets.locate(text, partial(manifest.find, keys))
            asset = content.read_field(field, path)
        except OutOfReach as error:
            return self._lost(keys, str(error), unreachable(text))
        except (MissingFile, ManifestError, AssetError, FileError) as error:
            if self._saved:
                return self._lost(keys, str(error).partition("\n")[0], self._as_written(keys, text))
            if isinstance(error, ManifestError):
                named_at = f"it is named at {manifest.locate(keys)}"
                for each in error.diagnostics:
                    manifest.report.add(
                        replace(each, hint=named_at) if each.code is Code.KIND and not each.hint else each
                    )
            elif isinstance(error, MissingFile):
                manifest.fault(Code.MISSING_FILE, keys, str(error), error.hint)
            elif content.hooks.complete or content.hooks.importers.ending_of(split_scene(Path(text))[0]):
                manifest.fault(Code.ASSET, keys, str(error))
            return None
        for warning in asset.warnings if isinstance(asset, ModelData) else ():
            manifest.fault(Code.UNSUPPORTED, keys, f"{path.name}: {warning}")
        return content.assets.reference_to(path)

    def _lost(self, keys: Keys, problem: str, reference: str) -> str:
        self._manifest.fault(Code.LOST, keys, problem, "the save loads without it")
        if keys[-2:] == (self.model_key, "source"):
            self._nodes[reference] = {}
        return reference

    def _as_written(self, keys: Keys, text: str) -> str:
        if prefix_of(text):
            return text
        folders = self._content.folders
        return folders.reference_to(folders.join(text, self._manifest.folder_of(keys)))

    def nodes(self, reference: str) -> dict[str, int]:
        """The nodes of a model that `asset` accepted, by name."""
        if reference not in self._nodes:
            model = self._content.assets.model(self._content.assets.path_of(reference))
            self._nodes[reference] = {node.name: number for number, node in enumerate(model.nodes)}
        return self._nodes[reference]
