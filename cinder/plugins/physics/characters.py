"""One tick of the character controllers: ride, recover, walk or fly, and push."""

import math
from dataclasses import dataclass, fields as dataclass_fields

import numpy as np

from cinder.extend import INDEX, TICK, Array, Watcher, math3d
from cinder.plugins.physics.backend import Contact
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import RigidBody
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import NO_INDICES, TELEPORT, Table
from cinder.plugins.physics.vectors import (
    UP,
    ZERO,
    Vector,
    dot,
    flat,
    from_turns,
    length,
    minus,
    plus,
    product,
    scaled,
    turned,
)
from cinder.plugins.physics.walking import Walker, capsule_of

_FASTEST = 200.0  # metres a second, along any axis
_CEILING = -0.7  # a normal whose y is less ends a jump, and one that is nearer to a wall's deflects it
_WRITTEN = ("velocity", "ground_velocity", "jump", "grounded", "ground")


@dataclass
class _Character:
    """One row of `CharacterController`."""

    radius: float
    height: float
    step_height: float
    max_slope: float
    gravity_scale: float
    strength: float
    move: Vector
    velocity: Vector
    ground_velocity: Vector
    jump: float
    grounded: bool
    ground: int

    def tame(self) -> None:
        """Nothing has checked what a system wrote to the columns."""
        if not math.hypot(*self.move, *self.velocity, *self.ground_velocity, self.jump, self.gravity_scale) <= _FASTEST:
            self.move, self.velocity, self.ground_velocity, (self.jump, self.gravity_scale) = (
                [_tamed(speed, -_FASTEST, _FASTEST) for speed in vector]
                for vector in (self.move, self.velocity, self.ground_velocity, (self.jump, self.gravity_scale))
            )
        self.radius, self.height = _tamed(self.radius, 0.0, 1e4), _tamed(self.height, 0.0, 1e4)
        self.step_height, self.max_slope = _tamed(self.step_height, 0.0, _FASTEST), _tamed(self.max_slope, 0.0, 89.0)
        self.strength = _tamed(self.strength, 0.0, 1e9)


_READ = [field.name for field in dataclass_fields(_Character)]


def _tamed(value: float, low: float, high: float) -> float:
    return value if low <= value <= high else min(max(value, low), high) if math.isfinite(value) else 0.0


class Characters:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.watcher = Watcher(table.world, CharacterController, removals=False)

    def step(self, gravity: float) -> Array:
        """Returns the indices of those that moved."""
        table, rows = self._table, self._table.rows
        indices, values = self._restless()
        if not len(indices):
            return NO_INDICES
        characters = [_Character(*row) for row in zip(*(column.tolist() for column in values.values()), strict=True)]
        moved, yaws = [], []
        for index, character in zip(indices.tolist(), characters, strict=True):
            character.tame()
            if (yaw := self._move(index, character, gravity)) is not None:
                moved.append(index)
                yaws.append(yaw)
        written = {name: np.array([getattr(character, name) for character in characters]) for name in _WRITTEN}
        table.world.write_columns(CharacterController, rows["id"][indices], written)
        self.watcher.skip()
        if moved:
            self._write_poses(np.array(moved), yaws)
        return np.array(moved, np.int64)

    def _restless(self) -> tuple[Array, dict[str, Array]]:
        """Those with something to do, and their fields. One that stands still where nothing moves costs nothing."""
        table, indices = self._table, self._table.characters
        values = table.world.read_columns(CharacterController, table.rows["id"][indices], _READ)
        busy = table.kernels.restless(*map(values.get, ("move", "velocity", "ground_velocity", "jump", "grounded")))
        if np.count_nonzero(busy) == len(busy):
            return indices, values
        moved, edited = table.all_moved(), self.watcher.poll()
        pairs = table.neighbours(table.rows["body"][indices[~busy]], table.bodies_of(moved), 0.05)
        disturbed = np.array([own.id for own, _ in pairs], np.int64)
        busy |= table.among(indices, np.concatenate([moved, disturbed & INDEX, edited & INDEX]))
        busy |= table.among(values["ground"] & INDEX, moved)
        rows = busy.nonzero()[0]
        return indices[rows], {name: column.take(rows, 0) for name, column in values.items() if len(rows)}

    def _write_poses(self, indices: Array, yaws: list[float]) -> None:
        table = self._table
        rotations = None
        if any(yaws):
            facing = math3d.decompose(table.world.transforms.simulated.values[indices])[1]
            rotations = product(from_turns(np.outer(yaws, UP)), facing)
        table.write_transforms(indices, table.rows["position"][indices], rotations)
        table.moved.append(indices)

    def _move(self, index: int, character: _Character, gravity: float) -> float | None:
        """Returns how far the ground has turned it, or None if it has neither moved nor turned."""
        table, row = self._table, self._table.rows[index]
        start, pull = tuple(row["position"].tolist()), gravity * character.gravity_scale * TICK
        carry, yaw, carrier = self._ride(index, character, start)
        speeds = (character.move, character.velocity, character.ground_velocity, (character.jump, pull))
        walker = self._walker(index, character, start, length(carry) + 2 * TICK * sum(map(length, speeds)))
        feet = walker.slide(start, carry, ignoring=carrier) if length(carry) > 1e-9 else start
        if walker.depth(feet) > 1e-3:
            walker = self._walker(index, character, feet, 2 * character.height + 2 * TICK * sum(map(length, speeds)))
            feet = _recovered(walker, feet, character.radius)
        end, ground = _travel(walker, character, feet, pull)
        character.grounded, character.ground = ground is not None, walker.solids[ground.body].id if ground else 0
        self._push(walker, character, end)
        if length(minus(end, start)) > 1e-6:
            own = np.array([index])
            table.wake_around(own)
            row["position"] = end
            table.backend.place(int(row["body"]), plus(end, row["center"].tolist()), (0, 0, 0, 1))
            return yaw
        return yaw or None

    def _walker(self, index: int, character: _Character, feet: Vector, travel: float) -> Walker:
        table = self._table
        own = table.solids[table.rows["body"][index]]
        mask, margin = table.layers.masks[own.layer], 2 * character.radius + character.step_height + travel + 0.05
        near = table.within(feet, plus(feet, UP, character.height), margin)
        solids = [each for each in near if not each.sensor and each.owner != own.id and mask >> each.layer & 1]
        capsule = capsule_of(character.radius, character.height)
        return Walker(table.backend, capsule, character.step_height, character.max_slope, solids, mask)

    def _ride(self, index: int, character: _Character, feet: Vector) -> tuple[Vector, float, int]:
        """How the ground has moved and turned the spot under its feet since the last tick, and the ground's owner."""
        rows, parents = self._table.rows, self._table.world.hierarchy.parents
        if not character.grounded:
            return ZERO, 0.0, 0
        character.ground_velocity, ground = ZERO, rows[min(character.ground & INDEX, len(rows) - 1)]
        position, rotation = ground["position"].tolist(), ground["rotation"].tolist()
        last_position, last = ground["last_position"].tolist(), ground["last_rotation"].tolist()
        if ground["id"] != character.ground or (position, rotation) == (last_position, last):
            return ZERO, 0.0, 0
        was, undo = rows["last_position"][index].tolist(), (-last[0], -last[1], -last[2], last[3])
        carry = minus(plus(position, turned(rotation, turned(undo, minus(was, last_position)))), was)
        if max(length(carry), length(minus(feet, was))) > TELEPORT:
            return ZERO, 0.0, 0
        character.ground_velocity = scaled(carry, 1 / TICK)
        while index := int(parents[index]):
            if index in (ground["owner"] & INDEX, character.ground & INDEX):  # its parent has carried it already
                return ZERO, 0.0, 0
        ahead = turned(rotation, turned(undo, (0, 0, 1)))
        return carry, math.atan2(ahead[0], ahead[2]), int(ground["owner"])

    def _push(self, walker: Walker, character: _Character, feet: Vector) -> None:
        """Brings each dynamic body that it walks into up to its own speed, as far as its strength allows."""
        table, rows, pushed = self._table, self._table.rows, {character.ground}
        for contact in walker.touching(feet) if any(character.move) else ():
            solid, width = walker.solids[contact.body], length(flat(contact.normal))
            if solid.role != DYNAMIC or solid.id in pushed or width < 0.3:
                continue
            pushed.add(solid.id)
            row, way = rows[solid.id & INDEX], scaled(flat(contact.normal), -1 / width)
            lack = dot(plus(character.move, character.ground_velocity), way) - dot(row["velocity"], way)
            if (gain := min(lack, character.strength * TICK / row["mass"])) > 0:
                row["velocity"][:3] += scaled(way, gain)
                table.world.write_columns(RigidBody, np.array([solid.id]), {"velocity": row["velocity"][None, :3]})


def _recovered(walker: Walker, feet: Vector, radius: float) -> Vector:
    out = walker.pushed_out(feet)
    if walker.depth(out) < radius / 2:
        return out
    return next((place for place in walker.escapes(feet) if walker.depth(place) < 1e-3), out)


def _travel(walker: Walker, character: _Character, start: Vector, pull: float) -> tuple[Vector, Contact | None]:
    """Its own movement in this tick. Returns where it ends, and what it then stands on."""
    drifted: Vector
    rise, drift = character.velocity[1], character.ground_velocity
    if not character.grounded and rise == 0:  # it may just have been put down
        character.grounded = walker.support(start) is not None
    if character.grounded and character.jump > 0:
        rise, character.jump = character.jump, 0.0
    if character.grounded and rise <= 0:
        feet, ground = walker.walk(start, scaled(flat(character.move), TICK))
        rise, drifted = 0.0 if ground else max(drift[1], 0.0), ZERO
    else:
        rise += max(drift[1], 0.0) * character.grounded
        drifted = ZERO if character.grounded else scaled(flat(drift), TICK)  # this tick's ride has been made
        feet = walker.across(start, plus(drifted, flat(character.move), TICK))
        feet, ground, rise = _fly(walker, feet, rise, pull)
    x, _, z = (round(speed, 4) + 0.0 for speed in scaled(minus(minus(feet, start), drifted), 1 / TICK))
    character.velocity = (x, rise, z)
    return feet, ground


def _fly(walker: Walker, feet: Vector, rise: float, pull: float) -> tuple[Vector, Contact | None, float]:
    height = (rise + pull / 2) * TICK  # the trapezoid rule is exact here, so a jump peaks at v^2 / 2g
    if height <= 0:
        feet, ground = walker.fall(feet, -height)
        return feet, ground, 0.0 if ground else rise + pull
    top = walker.vertically(feet, height)
    if (left := height - (top[1] - feet[1])) > 1e-6:
        if any(contact.normal[1] < _CEILING for contact in walker.touching(top)):
            return top, None, 0.0
        top = walker.slide(top, (0, left, 0))
        rise = min(rise, (top[1] - feet[1]) / TICK)
    return top, None, rise + pull
