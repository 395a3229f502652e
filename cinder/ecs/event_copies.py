"""Events in snapshots. An event is any object, and a reader may change it."""

from copy import copy
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from cinder.ecs.component import Detached
from cinder.ecs.entity import Entity
from cinder.ecs.world import World


def can_change(kind: type) -> bool:
    is_frozen = is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
    return not (is_frozen or issubclass(kind, tuple | str | int | float))


def attributes_of(event: object, world: World) -> dict[str, Any]:
    """Copies of them."""
    state: Any = object.__getstate__(event)
    parts = state if isinstance(state, tuple) else (state,)  # with slots, it is the dictionary and the slots
    return {name: _copied(value, world) for part in parts if part for name, value in part.items()}


def put_back(event: object, attributes: dict[str, Any], world: World) -> None:
    for name in getattr(event, "__dict__", {}).keys() - attributes.keys():
        object.__delattr__(event, name)
    for name, value in attributes.items():
        object.__setattr__(event, name, _copied(value, world))


def copy_for(world: World, event: Any, attributes: dict[str, Any] | None) -> Any:
    """An event of another world, with this one's entities."""
    if isinstance(event, tuple | Entity):
        return _copied(event, world)
    if (made := copy(event)) is not event:
        put_back(made, attributes_of(event, world) if attributes is None else attributes, world)
    return made


def _copied(value: Any, world: World) -> Any:
    """Arrays and containers are copied. Any other object is shared, as it may be a part of the game."""
    kind = type(value)
    if kind is Entity:
        return Entity(world, value.id)
    if kind is Detached:
        return Detached(_copied(value.values(), world))
    if kind is dict:
        return {_copied(key, world): _copied(item, world) for key, item in value.items()}
    if kind in (list, set, tuple) or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return getattr(kind, "_make", kind)(_copied(item, world) for item in value)
    return value.copy() if isinstance(value, np.ndarray) else value
