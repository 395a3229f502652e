"""Moves each camera that has a rig. There are few, so this is plain Python."""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from cinder import Camera, Component, InputError, Transform
from cinder.extend import INDEX, Array, Level, SimulationContext, math3d, runs_with
from cinder.plugins.cameras.components import (
    AXES,
    RIGS,
    FirstPersonCamera,
    FlyCamera,
    FollowCamera,
    OrbitCamera,
    TopDownCamera,
)

_RETURN_SPEED = 7.0  # metres a second, once a wall is out of the way
_ZOOM_STEP = 0.9
_BOOST = 4


@runs_with(*RIGS)
def move_cameras(ctx: SimulationContext) -> None:
    for kind, move in _MOVES.items():
        for archetype in ctx.world.matching((kind, Transform)):
            columns = archetype.stores[kind].columns
            for row, id in enumerate(archetype.ids[: archetype.count].tolist()):
                before = {name: column[row : row + 1].tolist()[0] for name, column in columns.items()}
                move(_Rig(ctx, id, own := SimpleNamespace(**before)))
                if changed := {name: np.array([now]) for name, now in vars(own).items() if now != before[name]}:
                    ctx.world.write_columns(kind, np.array([id]), changed)


class _Rig:
    """One camera in one frame. `own` has its rig's fields, and what is changed there is kept."""

    def __init__(self, ctx: SimulationContext, id: int, own: Any) -> None:
        self.ctx, self.id, self.own = ctx, id, own
        camera = ctx.world.read_columns(Camera, np.array([id]), ("active", "player"))
        self._is_active, self._player = bool(camera["active"][0]), int(camera["player"][0])
        target = getattr(own, "target", 0)
        self.target: Array | None = self._matrix_of(target) if target and ctx.world.has(target, Transform)[0] else None

    def _matrix_of(self, id: int) -> Array:
        return np.asarray(self.ctx.world.transforms.current().values[id & INDEX])

    def read(self, name: str) -> Any:
        """A pause leaves the controls to its menus, and a camera that is not active has none."""
        rest, controls, text = (0.0, 0.0) if AXES[name] == 2 else 0.0, self.ctx.input, getattr(self.own, name)
        player = self._player if self.own.player < 0 else self.own.player
        try:
            if not text or self.ctx.paused or not self._is_active:
                return rest
            value = (controls if player < 0 else controls.player(player)).value(text)
            if type(value) is not type(rest):
                raise InputError(f"`{text}` has the wrong number of axes")
        except InputError as error:
            self.ctx.log.once(f"in `{name}` of the camera {self.ctx.world.entity(self.id)}: {error}", Level.ERROR)
            return rest
        return value

    def turned(self, pitch: float, yaw: float, low: float, high: float) -> tuple[float, float]:
        (look_x, look_y), (turn_x, turn_y), dt = self.read("look"), self.read("turn"), self.ctx.real_dt
        right, up = (look_x + turn_x * dt) * self.own.sensitivity[0], (look_y + turn_y * dt) * self.own.sensitivity[1]
        return min(max(pitch + up, low), high) if up else pitch, math.remainder(yaw - right, 360) if right else yaw

    def zoom(self) -> None:
        if notches := self.read("zoom"):
            own = self.own
            own.distance = min(max(own.distance * _ZOOM_STEP ** max(notches, -99), own.min_distance), own.max_distance)

    @property
    def focus(self) -> list[float]:
        origin = (0, 0, 0) if self.target is None else self.target[:, 3].tolist()
        return [start + offset for start, offset in zip(origin, self.own.offset, strict=True)]

    def look_from_behind(self) -> None:
        """From `distance` behind the trailing aim, or as near to that as a ball gets from the focus."""
        own, focus, dt = self.own, self.focus, self.ctx.dt
        if own.target and self.target is None:  # it has gone, so the camera stays by where it was
            focus = own.aim if own.reach else focus
        trails = [
            (aim - at) * math.exp(-dt / lag) if lag > 0 and own.reach else 0.0
            for aim, at, lag in zip(own.aim, focus, own.lag, strict=True)
        ]
        share = min(own.slack / (math.hypot(*trails) or 1), 1)
        own.aim = [at + trail * share for at, trail in zip(focus, trails, strict=True)]
        pitch, yaw = math.radians(own.pitch), math.radians(own.yaw)
        back = math.cos(pitch) * math.sin(yaw), -math.sin(pitch), math.cos(pitch) * math.cos(yaw)
        way = [trail * share + own.distance * part for trail, part in zip(trails, back, strict=True)]
        reach = wanted = math.hypot(*way) or 1e-9
        if getattr(own, "radius", 0) > 0:
            reach = min(self._room(focus, way, wanted), (own.reach or math.inf) + _RETURN_SPEED * self.ctx.real_dt)
        own.reach = max(reach, 1e-6)
        self.place([at + part * reach / wanted for at, part in zip(focus, way, strict=True)], own.pitch, own.yaw)

    def _room(self, start: Sequence[float], way: Sequence[float], most: float) -> float:
        world, own, ctx = self.ctx.world, self.own, self.ctx
        if "physics" not in ctx.subsystems.running:
            return most
        ignored = None if self.target is None else world.with_descendants(own.target)
        layers = [name.strip() for name in own.layers.split(",")] if own.layers else None
        hit = ctx.physics.shape_cast("sphere", start, way, most, size=2 * own.radius, layers=layers, ignore=ignored)  # type: ignore[attr-defined]
        return float(hit.distance) if hit else most

    def place(self, position: Sequence[float] | None, pitch: float, yaw: float) -> None:
        """In the world, whatever its parent."""
        world, rotation = self.ctx.world, np.array([math3d.one_quat_from_euler(pitch, yaw, 0)])
        values = {"rotation": rotation} | ({} if position is None else {"position": np.array([position])})
        if (parent := int(world.parents(self.id)[0])) and world.has(parent, Transform)[0]:
            matrix = self._matrix_of(parent)
            values["rotation"] = math3d.quat_product(math3d.decompose(matrix[None])[1] * (-1, -1, -1, 1), rotation)
            if position is not None:
                values["position"] = (np.linalg.pinv(matrix[:, :3]) @ (position - matrix[:, 3]))[None]
        if all(np.isfinite(each).all() for each in values.values()):
            world.write_columns(Transform, np.array([self.id]), values)


def _orbit(rig: _Rig) -> None:
    own = rig.own
    own.pitch, own.yaw = rig.turned(own.pitch, own.yaw, own.min_pitch, own.max_pitch)
    if own.spin:
        own.yaw = math.remainder(own.yaw + own.spin * rig.ctx.dt, 360)
    rig.zoom()
    rig.look_from_behind()


def _follow(rig: _Rig) -> None:
    own = rig.own
    if rig.target is not None and math.hypot(x := rig.target[0, 2], z := rig.target[2, 2]) > 1e-6:
        share = 1 - math.exp(-rig.ctx.dt / own.turn_lag) if own.turn_lag > 0 and own.reach else 1.0
        own.yaw = math.remainder(own.yaw + math.remainder(math.degrees(math.atan2(x, z)) - own.yaw, 360) * share, 360)
    rig.look_from_behind()


def _first_person(rig: _Rig) -> None:
    own, world = rig.own, rig.ctx.world
    if not (own.has_begun or own.pitch or own.yaw or world.parents(rig.id)[0]):
        own.pitch, own.yaw, _ = world.entity(rig.id)[Transform].euler.tolist()
    own.has_begun = True
    own.pitch, own.yaw = rig.turned(own.pitch, own.yaw, own.min_pitch, own.max_pitch)
    rig.place(None if rig.target is None else rig.focus, own.pitch, own.yaw)


def _top_down(rig: _Rig) -> None:
    own = rig.own
    if not own.target and any(move := rig.read("move")):
        (x, y, z), yaw = own.offset, math.radians(own.yaw)
        right, ahead = (part * own.speed * own.distance * rig.ctx.real_dt for part in move)
        own.offset = [
            x + right * math.cos(yaw) - ahead * math.sin(yaw),
            y,
            z - right * math.sin(yaw) - ahead * math.cos(yaw),
        ]
    rig.zoom()
    rig.look_from_behind()


def _fly(rig: _Rig) -> None:
    transform = rig.ctx.world.entity(rig.id)[Transform]
    pitch, yaw, _ = transform.euler.tolist()
    if (now := rig.turned(pitch, yaw, -89.0, 89.0)) != (pitch, yaw):
        transform.rotation = (*now, 0)
    (right, ahead), up = rig.read("move"), rig.read("rise")
    if right or ahead or up:
        metres = rig.own.speed * (1 + (_BOOST - 1) * rig.read("boost")) * rig.ctx.real_dt
        transform.position += (right * transform.right + ahead * transform.forward + (0, up, 0)) * metres


_MOVES: dict[type[Component], Any] = {
    OrbitCamera: _orbit,
    FollowCamera: _follow,
    FirstPersonCamera: _first_person,
    TopDownCamera: _top_down,
    FlyCamera: _fly,
}
