"""Components' fields as shaders see them: their names in manifests, their types in WGSL, and their values."""

import re
from collections.abc import Sequence

import numpy as np

from cinder.assets.material import EntityField
from cinder.core.arrays import Array
from cinder.core.errors import suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Registry, fields_of, imported_class
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import WorldTransform
from cinder.ecs.world import World
from cinder.gfx.specs import float_type
from cinder.gfx.wgsl import RESERVED_WORDS
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.manifest import Manifest, as_list

_NAMED = re.compile(r"\s*([\w.:]+)\.(\w+)(?:\s+as\s+(\w+))?\s*")
_MEMBER = re.compile(r"[^\W\d_]\w*")


def type_in_wgsl(field: fields.Field) -> str | None:
    """A truth value is 0 or 1, a choice is its position, and an entity is what `entity_id` holds for it."""
    if isinstance(field, fields.Bool | fields.Enum | fields.Entity):
        return "u32"
    if isinstance(field, fields.String | fields.FixedArray) or (
        field.shape and field.shape != (4, 4) and field.shape[0] > 4
    ):
        return None
    if field.shape == (4, 4):
        return "mat4x4f"
    return "i32" if isinstance(field, fields.Int) else float_type(field.shape[0] if field.shape else 1)


def fields_at(manifest: Manifest, keys: Keys, given: str | list[str], registry: Registry) -> tuple[EntityField, ...]:
    """Each is written `Blob.radius`, or `Blob.radius as size`. One with a fault is reported and left out."""
    found: dict[str, EntityField] = {}
    for number, text in enumerate(as_list(given)):
        place = (*keys, number) if isinstance(given, list) else keys
        if not (named := _NAMED.fullmatch(text)):
            manifest.fault(Code.TYPE, place, f"`{text}` does not name a field", "write it as `Component.field`")
            continue
        component, name, member = named[1], named[2], named[3] or named[2]
        kind = registry.get(component, manifest.origin(place).scope) or imported_class(component, registry)
        renaming = f'give it another, as in "{component}.{name} as my_{name}"'
        if kind is None or not issubclass(kind, Component):
            hint = registry.hint(component, Component)
            manifest.fault(Code.UNKNOWN_COMPONENT, place, f"unknown component `{component}`", hint)
        elif name not in fields_of(kind):
            hint = suggest(name, fields_of(kind))
            manifest.fault(Code.UNKNOWN_FIELD, place, f"{component} has no field `{name}`", hint)
        elif (type := type_in_wgsl(fields_of(kind)[name])) is None:
            message = f"`{component}.{name}` is {fields_of(kind)[name].expected}, which a shader cannot read"
            manifest.fault(Code.TYPE, place, message)
        elif member in found:
            manifest.fault(Code.DUPLICATE, place, f"two fields have the name `{member}`", renaming)
        elif member in RESERVED_WORDS or not _MEMBER.fullmatch(member):
            manifest.fault(Code.CONFLICT, place, f"WGSL does not allow the name `{member}`", renaming)
        else:
            found[member] = EntityField(kind, name, member, type)
    return tuple(found.values())


def read_field(world: World, field: EntityField, ids: Array) -> Array:
    """As numbers, with the default for an entity that lacks the component. `WorldTransform` is as it is drawn."""
    if field.kind is WorldTransform:
        values = world.transforms.column(field.name, ids & INDEX, shown=True)
        return values.transpose(0, 2, 1) if field.name == "matrix" else values
    own = fields_of(field.kind).get(field.name)
    if own is None or type_in_wgsl(own) != field.type:  # its class has been edited, and its manifest not yet
        return np.zeros((len(ids), *[1] * field.type.startswith("vec")), np.int64)
    column: Array = world.read_columns(field.kind, ids, [field.name])[field.name]
    if isinstance(own, fields.Entity):
        return np.where(world.directory.alive(column), column & INDEX, 0)
    if isinstance(own, fields.Int):
        return column.clip(-(2**31), 2**31 - 1)
    return own.codes(column) if isinstance(own, fields.Enum) else column


def floats_in(type: str) -> int:
    """How many a value of an instance takes. A whole number takes two, so that none of its bits is lost."""
    return {"f32": 1, "u32": 2, "i32": 2, "mat4x4f": 16}.get(type) or int(type[3])


def as_floats(world: World, wanted: Sequence[EntityField], ids: Sequence[Array]) -> Array:
    """A row for each entity. `ids` has, for each field, whose value to take."""
    rows, at = np.empty((len(ids[0]), sum(floats_in(each.type) for each in wanted)), np.float32), 0
    for field, own in zip(wanted, ids, strict=True):
        values, width = read_field(world, field, own), floats_in(field.type)
        if field.type in ("u32", "i32"):
            values = np.column_stack(np.divmod(values.astype(np.int64) & 0xFFFFFFFF, 2**16))
        rows[:, at : at + width], at = values.reshape(len(rows), -1), at + width
    return rows
