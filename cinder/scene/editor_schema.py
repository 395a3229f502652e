"""JSON Schemas for editors, which also say what the engine checks in its own words, such as a scene's components."""

from collections.abc import Iterable
from copy import deepcopy
from inspect import cleandoc
from typing import Any

from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Registry, Resource, is_derived
from cinder.manifest.schema import schema_of
from cinder.scene.values import scene_fields


def project_schema(schema: dict[str, Any], provided: Iterable[str]) -> dict[str, Any]:
    """A subsystem that no plug-in provides names its class, unless a base may have."""
    builtin = dict.fromkeys([*schema["properties"]["subsystems"]["properties"], *provided], True)
    subsystems = {"properties": builtin, "additionalProperties": {"required": ["run"]}}
    return schema | {"if": {"required": ["extends"]}, "else": {"properties": {"subsystems": subsystems}}}


def scene_schema(registry: Registry) -> dict[str, Any]:
    schema = deepcopy(schema_of("scene"))
    entity, resources = schema["properties"]["entities"]["additionalProperties"], schema["properties"]["resources"]
    resources |= {"properties": {}, "additionalProperties": False}
    entity["additionalProperties"] = False
    for kind in registry:
        names = dict.fromkeys([registry.name_of(kind), registry.full_name(kind)])
        for name in names if kind.__name__ in registry.contested else [kind.__name__]:
            if issubclass(kind, Resource):
                resources["properties"][name] = _record(kind)
            elif issubclass(kind, Component) and not is_derived(kind):  # `false` takes it away
                entity["properties"][name] = _record(kind) | {"type": ["object", "boolean"], "not": {"const": True}}
    for table in (entity, resources):  # a scope can stand before any name
        table["patternProperties"] = {r"^[\w.]+:\w+$": {"type": ["object", "boolean"]}}
    return schema


def _record(kind: type[Record]) -> dict[str, Any]:
    properties = {name: _described(field) | _accepted(field) for name, field in scene_fields(kind).items()}
    described = {"description": cleandoc(kind.__doc__)} if kind.__doc__ else {}
    return described | {"type": "object", "properties": properties, "additionalProperties": False}


def _described(field: fields.Field) -> dict[str, Any]:
    form = f"Takes {field.expected}{', or an expression' if field.computable else ''}."
    default = "" if isinstance(field, fields.Entity) else field.dump(field.default[None])[0]
    default = [] if isinstance(field, fields.FixedArray) and fields.refers(field) else default
    return {"description": f"{field.doc} {form}".strip(), "default": default}


def _accepted(field: fields.Field) -> dict[str, Any]:
    if isinstance(field, fields.FixedArray):
        return {"type": "array", "items": _accepted(field.item), "maxItems": field.shape[0]}
    if isinstance(field, fields.Enum):
        return {"enum": list(field.choices)}
    if not field.computable:
        return {"type": ["string", "object"] if "table" in field.expected else "string"}
    if isinstance(field, fields.Bool):
        return {"type": ["boolean", "string"]}
    limits = {"minimum": getattr(field, "min", None), "maximum": getattr(field, "max", None)}
    number: dict[str, Any] = {"type": ["integer" if isinstance(field, fields.Int) else "number", "string"]}
    number |= {rule: limit for rule, limit in limits.items() if limit is not None}
    if not field.shape:
        return number
    lengths = [length for length in range(field.shape[0] + 1) if _takes(field, [1] * length)]
    types = ["array", "string", *(["number"] if _takes(field, 1) else [])]
    return number | {"type": types, "items": number, "minItems": lengths[0], "maxItems": lengths[-1]}


def _takes(field: fields.Field, value: Any) -> bool:
    try:
        return field.coerce(value, in_range=False).shape == field.shape
    except fields.FieldError:
        return False
