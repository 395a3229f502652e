"""Copies of one scene in one world. They stand at the same place, and each moves as if the others were not there."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cinder import Transform, World
from cinder.extend import INDEX, Array, fields_of
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.layers import Layers
from cinder.plugins.physics.vehicle_components import Vehicle, Wheel

WRITTEN: dict[type, Sequence[str]] = {
    Transform: ("position", "rotation"),
    RigidBody: ("velocity", "angular_velocity", "sleeping"),
    Collider: ("touching",),
    **{kind: tuple(fields_of(kind)) for kind in (Joint, CharacterController, Vehicle, Wheel)},
}
"""The fields that physics may write."""
_MOST_CHARACTERS = 2  # more can lie in a heap, which they leave by ways that depend on their number in the world


class Copies(NamedTuple):
    ids: Array
    """(copies, entities), with the same entity of the scene in each column."""
    has_still_scenery: bool
    """Whether only physics moves anything during an episode, and the copies' bodies are of the same kinds."""

    def slots(self) -> Array:
        """As `Table.slots`."""
        slots = np.zeros((self.ids & INDEX).max() + 1, np.int64)
        slots[self.ids.T.ravel() & INDEX] = np.arange(self.ids.size)
        return slots

    def rooms(self, world: World, layers: Layers) -> dict[str, Any]:
        """The arguments of `Rooms`. A lone dynamic body among static ones needs nothing of its own but groups."""
        own = self.ids[0]
        types = world.read_columns(RigidBody, own[world.having(RigidBody, own)], ("type",))["type"]
        is_plain = not any(world.matching((kind,)) for kind in (Joint, CharacterController, Wheel))
        shares = self.has_still_scenery and is_plain and types[types != "static"].tolist() == ["dynamic"]
        watches = any(map(np.any, world.read_columns(Collider, own, ("trigger", "events")).values()))
        return {"copies": len(self.ids), "layers": layers.all.bit_length(), "shares": shares, "has_watchers": watches}


def obstacle_to_copies(world: World, config: Mapping[str, Any]) -> str:
    """Why copies of what a world holds could not share one, or ""."""
    if config.get("backend") == "bullet":
        return "its physics backend is `bullet`"
    if world.read_columns(RigidBody, world.ids_with((RigidBody,)), ("sleeping",))["sleeping"].any():
        return "a body starts asleep"
    if len(world.ids_with((CharacterController,))) > _MOST_CHARACTERS:
        return f"it has more than {_MOST_CHARACTERS} characters"
    return ""
