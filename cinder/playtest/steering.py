"""`go_to`: which controls a player would hold to head for a target."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import InputError
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.transform import WorldTransform
from cinder.ecs.world import World
from cinder.input.actions import as_pair
from cinder.input.language import Binding
from cinder.input.subsystem import Input
from cinder.platform.events import PAD_STICKS, Value
from cinder.render.components import Camera
from cinder.render.view import camera_of_player

Target = str | tuple[float, float, float]


@dataclass(frozen=True)
class Steering:
    entity: str = "player"
    action: str = "move"
    camera: str | bool = True
    device: str | None = None

    def controls(self, world: World, controls: Input, offset: Array, player: int | None) -> dict[str, Value]:
        """For moving along `offset`, by the action's bindings as they are now."""
        slots = [slot for slot in controls.input_map.bindings if slot[1] == self.action]
        slots.sort(key=lambda slot: not controls.is_enabled(slot[0]))
        bindings = usable_bindings(
            (binding for slot in slots for binding in controls.bound(slot, player or 0)), self.device
        )
        if not bindings:
            raise InputError(f"`{self.action}` no longer has a binding to steer with")
        x, z = self._right(world, player)
        return _gesture(bindings[0], np.array([offset[0] * x + offset[2] * z, offset[0] * z - offset[2] * x]))

    def camera_of(self, world: World, player: int | None) -> str | int | None:
        """None for the main one."""
        return (
            self.camera if isinstance(self.camera, str) else None if player is None else camera_of_player(world, player)
        )

    def _right(self, world: World, player: int | None) -> tuple[float, float]:
        """The camera's right over the ground. Unlike its forward, that has a direction when it looks straight down."""
        chosen = self.camera_of(world, player)
        camera = self.camera and (_active_camera(world) if chosen is None else world.entity(chosen))
        if not isinstance(camera, Entity):
            return 1.0, 0.0
        x, _, z = _matrix(world, camera.id)[:, 0].tolist()
        return x, z


def usable_bindings(bindings: Iterable[Binding], device: str | None) -> list[Binding]:
    """Sticks first, since they point in any direction."""
    plain = [binding for binding in bindings if not binding.timing]
    sticks = [each for each in plain if each.controls[0] in PAD_STICKS and device != "buttons"]
    return sticks + [each for each in plain if each.composite == "dpad" and device != "stick"]


def position_of(world: World, target: Target) -> Array | None:
    """None for an entity that is gone."""
    if not isinstance(target, str):
        return np.array(target, float)
    id = world.names.find(target)
    return None if id is None else _matrix(world, id)[:, 3]


def _matrix(world: World, id: int) -> Array:
    """As the last frame left it. `WorldTransform` would first look for changes, at the cost of a small tick."""
    return np.array(world.transforms.simulated.values[id & INDEX], float)


def _active_camera(world: World) -> Entity | None:
    """The only one, or else the first that draws to the frame."""
    ids = world.ids_with((Camera, WorldTransform))
    if len(ids) == 1:
        return Entity(world, int(ids[0]))
    cameras = world.read_columns(Camera, ids)
    rows = np.flatnonzero(cameras["active"] & ~cameras["texture_size"].all(axis=1))
    return Entity(world, int(ids[rows[np.argmin(cameras["order"][rows])]])) if len(rows) else None


def _gesture(binding: Binding, wanted: Array) -> dict[str, Value]:
    """Gestures are tried on the binding itself, so that `invert` and `scale` are allowed for."""
    chord: dict[str, Value] = dict.fromkeys(binding.held, 1.0)

    def result(gesture: dict[str, Value]) -> Array:
        return np.array(binding.value(lambda control: as_pair((chord | gesture).get(control, 0.0))))

    if binding.composite:
        gestures: list[dict[str, Value]] = [
            dict.fromkeys(buttons, 1.0) for count in (1, 2) for buttons in combinations(binding.controls, count)
        ]
        return chord | max(gestures, key=lambda gesture: float(_unit(result(gesture)) @ wanted))
    stick = binding.controls[0]
    across, up = result({stick: (1.0, 0.0)})[0], result({stick: (0.0, 1.0)})[1]
    x, y = _unit(wanted / [across or 1.0, up or 1.0]).round(4).tolist()
    return chord | {stick: (x, y)}


def _unit(vector: Array) -> Array:
    return vector / (math.hypot(*vector) or 1.0)
