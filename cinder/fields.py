"""The field types that components, resources and events are declared with."""

from cinder.ecs.fields import (
    Asset,
    Bool,
    Color,
    Double,
    Entity,
    Enum,
    Float,
    Int,
    Quat,
    String,
    Vec2,
    Vec3,
    Vec4,
    checked,
)

__all__ = [
    "Asset",
    "Bool",
    "Color",
    "Double",
    "Entity",
    "Enum",
    "Float",
    "Int",
    "Quat",
    "String",
    "Vec2",
    "Vec3",
    "Vec4",
    "checked",
]
