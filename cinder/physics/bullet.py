"""The pybullet backend. Importing this module imports pybullet."""

import math
from collections.abc import Sequence

import numpy as np

from cinder.core.arrays import Array
from cinder.core.clock import TICK
from cinder.physics.backend import BodySpec, Vector
from cinder.platform.machine import native_stderr_muted

with native_stderr_muted():
    import pybullet

_Z_TO_Y = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))  # pybullet's capsules and cylinders stand along Z
_SMALLEST = 1e-4
_BOUNCE_THRESHOLD = 0.3  # metres a second; slower contacts do not bounce, so that bodies come to rest


class BulletBackend:
    def __init__(self) -> None:
        self._client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
        self._shapes: dict[tuple[str | None, tuple[float, ...]], int] = {}
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=TICK,
            deterministicOverlappingPairs=1,
            collisionFilterMode=0,
            restitutionVelocityThreshold=_BOUNCE_THRESHOLD,
            **self._client,
        )

    def set_gravity(self, gravity: Vector) -> None:
        pybullet.setGravity(*gravity, **self._client)

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        key = (spec.shape, spec.size)
        if key not in self._shapes:
            self._shapes[key] = self._shape(spec.shape, *(max(length, _SMALLEST) for length in spec.size))
        bodies = []
        for position, rotation in zip(positions.tolist(), rotations.tolist(), strict=True):
            body = pybullet.createMultiBody(
                spec.mass if spec.type == "dynamic" else 0,
                self._shapes[key],
                basePosition=position,
                baseOrientation=rotation,
                useMaximalCoordinates=spec.type != "kinematic",  # only a multibody passes its velocity on to riders
                **self._client,
            )
            pybullet.changeDynamics(
                *(body, -1),
                lateralFriction=spec.friction,
                restitution=spec.restitution,
                linearDamping=0,
                angularDamping=0,
                **self._client,
            )
            if spec.shape is None:
                pybullet.setCollisionFilterGroupMask(body, -1, 0, 0, **self._client)
            bodies.append(body)
        return bodies

    def _shape(self, shape: str | None, x: float, y: float, z: float) -> int:
        radius = max(x, z) / 2
        if shape == "box":
            kind, sizes = pybullet.GEOM_BOX, {"halfExtents": (x / 2, y / 2, z / 2)}
        elif shape in ("capsule", "cylinder"):
            kind = pybullet.GEOM_CAPSULE if shape == "capsule" else pybullet.GEOM_CYLINDER
            height = max(2 * (y - radius), _SMALLEST) if shape == "capsule" else y
            sizes = {"radius": radius, "height": height, "collisionFrameOrientation": _Z_TO_Y}  # type: ignore[dict-item]
        else:
            kind, sizes = pybullet.GEOM_SPHERE, {"radius": max(x, y, z) / 2}  # type: ignore[dict-item]
        return int(pybullet.createCollisionShape(kind, **sizes, **self._client))

    def destroy(self, body: int) -> None:
        pybullet.removeBody(body, **self._client)

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        pybullet.resetBasePositionAndOrientation(body, position, rotation, **self._client)

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        pybullet.resetBaseVelocity(body, linear, angular, **self._client)

    def step(self) -> None:
        pybullet.stepSimulation(**self._client)

    def read(self, bodies: Sequence[int]) -> Array:
        client = self._client["physicsClientId"]
        numbers: list[float] = []
        for body in bodies:
            position, rotation = pybullet.getBasePositionAndOrientation(body, client)
            linear, angular = pybullet.getBaseVelocity(body, client)
            numbers += position + rotation + linear + angular
        return np.array(numbers).reshape(-1, 13)

    def close(self) -> None:
        pybullet.disconnect(**self._client)
