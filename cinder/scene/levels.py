"""Makes a model a level: its nodes' custom properties and names become components, and its lights are Blender's."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.gltf_fittings import range_of
from cinder.assets.model import Fitting, ModelData, Node
from cinder.assets.shapes import shape_mesh
from cinder.core.errors import CinderError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Registry, fields_of, is_derived
from cinder.ecs.fields import Field, FieldError
from cinder.ecs.transform import Transform
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.paths import MissingFile
from cinder.scene.content import Content, EntityEntry

LIGHT_SCALES = {"blender": 1 / 683, "unitless": 1.0}
"""Blender's exporter multiplies by the lumens in a watt, unless it is told not to."""
COLLIDING = re.compile(r"(?P<convex>UCX_).*|.*-(?P<wrapped>conv)?col(?P<only>only)?(\.\d+)*")
_LIGHTS = ("DirectionalLight", "PointLight", "SpotLight")
_SHAPES = {"box": "cube", "sphere": "sphere", "capsule": "capsule", "cylinder": "cylinder"}
_THINNEST = 0.02
_EXAMPLE = 'shape = "box", trigger = true'

Given = dict[type[Record], dict[str, Any]]


class Problem(NamedTuple):
    code: Code
    message: str
    hint: str = ""


class LevelReader:
    """`model` is the level, without whatever is among its `problems`."""

    def __init__(self, plain: ModelData, path: Path, units: str, registry: Registry, content: Content) -> None:
        self.problems: list[Problem] = []
        self._path, self._scale, self._registry, self._content = path, LIGHT_SCALES[units], registry, content
        self._names = {node.name for node in plain.nodes}
        self.model = replace(plain, nodes=tuple(map(self._node, plain.nodes)))

    def _node(self, node: Node) -> Node:
        named = COLLIDING.fullmatch(node.name) if node.primitives and not node.instance else None
        if not (named or node.properties or node.fittings):
            return node
        given: Given = {self._engines(each.component): self._fitted(each) for each in node.fittings}
        if named:
            given[self._engines("Collider")] = {"shape": "hull" if named["convex"] or named["wrapped"] else "mesh"}
            given |= {self._engines("NoMesh"): {}} if named["convex"] or named["only"] else {}
        for key, value in node.properties.items():
            self._property(node, key, value, given)
        for kind, values in given.items() if node.primitives else ():
            if self._registry.full_name(kind) == f"{ENGINE_SCOPE}:Collider":
                self._fit_collider(node, values)
        self._check(node, given)
        fittings = (Fitting(kind.__name__, values, self._registry.scope_of(kind)) for kind, values in given.items())
        return replace(node, fittings=tuple(fittings))

    def _fit_collider(self, node: Node, values: dict[str, Any]) -> None:
        """A plain shape takes the size and the place of the node's mesh."""
        if (shape := values.get("shape", "box")) not in _SHAPES or "size" in values:
            return
        corners = np.concatenate([each.mesh.bounds for each in node.primitives])
        x, y, z = extent = np.maximum(np.ptp(corners, axis=0), _THINNEST)
        if shape in ("capsule", "cylinder") and max(x, z) > max(1.2 * y, 1.5 * min(x, z)):
            message = f"a {shape} stands along the object's up axis, and this mesh lies on its side"
            self._fault(
                node, "Collider.shape", Code.CONFLICT, message, "model it upright and turn the object, or use `hull`"
            )
        size = extent / np.ptp(shape_mesh(_SHAPES[shape]).bounds, axis=0)
        round_axes = {"box": [0], "sphere": [0, 1, 2]}.get(shape, [0, 2])
        size[round_axes] = size[round_axes].max()
        values["size"] = size.tolist()
        values.setdefault("offset", ((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist())

    def _engines(self, name: str) -> type[Record]:
        if (kind := self._registry.get(f"{ENGINE_SCOPE}:{name}")) is None:
            raise CinderError(f"{self._path.name} needs a {name}, which this engine lacks")
        return kind

    def _fitted(self, fitting: Fitting) -> dict[str, Any]:
        values = dict(fitting.values)
        if fitting.component in _LIGHTS:
            if values.get("range") == range_of(values["intensity"]):  # the file gave none
                values["range"] *= math.sqrt(self._scale)
            values |= {"intensity": values["intensity"] * self._scale, "shadows": True}
        return values

    def _fault(self, node: Node, key: str, code: Code, message: str, hint: str = "") -> None:
        self.problems.append(Problem(code, f"{self._path.name}: node `{node.name}`, property `{key}`: {message}", hint))

    def _property(self, node: Node, key: str, value: Any, given: Given) -> None:
        """One that names no component is the artist's own, unless it looks like a slip."""
        name, _, field = key.strip().partition(".")
        kind = self._registry.get(name) if name.rpartition(":")[2].isidentifier() else None
        if kind is None or not issubclass(kind, Component):
            hint = self._registry.hint(name, Component)
            if name[:1].isupper() and (field or isinstance(value, dict) or hint.endswith("?")):
                self._fault(node, key, Code.UNSUPPORTED, f"there is no component `{name}`, so it is ignored", hint)
        elif kind is Transform or is_derived(kind):
            self._fault(node, key, Code.CONFLICT, f"a node has its {name} from the file")
        elif (table := {field: value} if field else _as_table(value)) is None:
            hint = f"give each field a property of its own, as in `{name}.{next(iter(fields_of(kind)), 'FIELD')}`"
            self._fault(node, key, Code.TYPE, f"it must be true, or a table of fields such as `{_EXAMPLE}`", hint)
        elif table or value not in (0, False):
            given.setdefault(kind, {}).update(self._fields(node, name, kind, table))

    def _fields(self, node: Node, name: str, kind: type[Record], table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            fault, field = partial(self._fault, node, f"{name}.{key}"), fields_of(kind).get(key)
            try:
                if field is None:
                    fault(Code.UNKNOWN_FIELD, f"{name} has no field `{key}`", suggest(key, fields_of(kind)))
                elif isinstance(field, fields.FixedArray) and isinstance(value, list):
                    items = [self._value(field.item, each) for each in value]
                    field.coerce([0] * len(items) if fields.refers(field) else items)
                    yield key, items
                else:
                    yield key, self._value(field, value)
            except FieldError as error:
                fault(error.code, error.message, error.hint)
            except MissingFile as error:
                fault(Code.MISSING_FILE, str(error), error.hint)
            except CinderError as error:
                fault(Code.ASSET, str(error))

    def _value(self, field: Field, value: Any) -> Any:
        content = self._content
        if isinstance(field, fields.Entity):
            name = value.get("name") if isinstance(value, dict) else value  # Blender writes an object as a table
            if not isinstance(name, str) or name not in {"", *self._names}:
                raise FieldError(
                    field, Code.UNKNOWN_NAME, "must name a node of the level", suggest(str(name), self._names)
                )
            return name
        value = bool(value) if isinstance(field, fields.Bool) and value in (0, 1) else value
        if field.coerce(value).shape != field.shape:
            raise field.wrong_type(value)
        if isinstance(field, fields.Asset) and value not in field.keywords:
            text = re.sub("^//", "", value)  # how Blender starts a path from its own file
            content.read_field(
                field, path := content.assets.locate(text, lambda own: content.folders.find(own, self._path.parent))
            )
            content.name_file(path)
            return content.assets.reference_to(path)
        rows = content.row_names(content.assets.path_of(field.table)) if isinstance(field, fields.Row) else ()
        if isinstance(field, fields.Row) and value and value not in rows:
            raise FieldError(field, Code.UNKNOWN_NAME, f"must be a row of `{field.table}`", suggest(value, rows))
        return value

    def _check(self, node: Node, given: Given) -> None:
        def fault(field: Field, code: Code, message: str, hint: str = "") -> None:
            self._fault(node, field.label, code, message, hint)

        values = {
            kind: {
                name: own.coerce(value)
                for name, value in each.items()
                if not fields.refers(own := fields_of(kind)[name])
            }
            for kind, each in given.items()
        }
        for check in self._content.hooks.entity_checks() if node.properties else ():
            check(EntityEntry(values, self._content, fault, is_node=True))


def _as_table(value: Any) -> dict[str, Any] | None:
    """Blender's panel has no tables, so one may be typed as text, in TOML or JSON."""
    if isinstance(value, dict) or value in (0, 1, ""):
        return value if isinstance(value, dict) else {}
    for read in (
        json.loads,
        lambda text: tomllib.loads(f"it = {{{text.strip().removeprefix('{').removesuffix('}')}}}")["it"],
    ):
        with suppress(ValueError, RecursionError):
            if isinstance(value, str) and isinstance(table := read(value), dict):
                return table
    return None
