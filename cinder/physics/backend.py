"""The narrow interface that a physics library is used through. Bodies are plain integers; angles are radians."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from cinder.core.arrays import Array

Vector = Sequence[float]


@dataclass(frozen=True)
class BodySpec:
    type: str
    mass: float
    shape: str | None
    """None for a body that touches nothing."""
    size: tuple[float, ...]
    """The scale of the shape of one metre across."""
    friction: float
    restitution: float


class Backend(Protocol):
    def set_gravity(self, gravity: Vector) -> None: ...

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        """One body for each row."""

    def destroy(self, body: int) -> None: ...

    def place(self, body: int, position: Vector, rotation: Vector) -> None: ...

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None: ...

    def step(self) -> None:
        """Advances by one tick."""

    def read(self, bodies: Sequence[int]) -> Array:
        """(n, 13): position, rotation, linear velocity and angular velocity."""

    def close(self) -> None: ...
