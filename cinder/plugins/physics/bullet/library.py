"""What Bullet offers beyond a `Backend`, and the solver builds on."""

from collections.abc import Sequence
from typing import Protocol

from cinder.extend import Array
from cinder.plugins.physics.backend import SLEEP_SECONDS, Backend


def sleep_ticks(dt: float) -> int:
    return round(SLEEP_SECONDS / dt) + 1


class Library(Backend, Protocol):
    def step(self) -> None:
        """Advances by one tick."""

    def read(self, bodies: Sequence[int]) -> Array:
        """(n, 13): position, rotation, linear velocity and angular velocity. A sleeper's velocities are exactly 0."""

    def moving(self, bodies: Sequence[int]) -> Array:
        """For each body, whether it has any velocity."""

    def contact_points(self) -> tuple[Array, Array]: ...
