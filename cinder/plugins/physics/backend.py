"""The narrow interface that a physics library is used through. Bodies are plain integers; angles are radians.

A backend simulates and measures. Damping, locked positions, tunnelling, triggers, events, sweeps and the character
controller are built on top of it, so that they behave alike on every library.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from cinder.extend import Array
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.vectors import Vector

MAX_LAYERS = 28
SENSORS = 1 << MAX_LAYERS
SLEEP_SPEED, SLEEP_TICKS = 0.04, 121
"""A body sleeps after it has been slower than so many metres, and radians, a second for this long."""


@dataclass(frozen=True)
class BodySpec:
    type: str
    """`dynamic`, `kinematic`, `static`, or `sensor` for one that is found by queries and stops nothing."""
    parts: tuple[Part, ...]
    """Placed about the centre of mass. With none, it touches nothing. Only a dynamic body has more than one."""
    friction: float = 0.0
    restitution: float = 0.0
    layer: int = 0
    mask: int = 0
    """A bit for each layer that it collides with."""
    mass: float = 0.0
    inertia: tuple[float, ...] = (0.0, 0.0, 0.0)
    """About its own axes; 0 where it cannot turn."""
    can_sleep: bool = True
    jointed: bool = False


class Frame(NamedTuple):
    """One end of a joint, relative to its body, or to the world for None. The joint's axis is the frame's X."""

    body: int | None
    position: Vector
    rotation: Vector


class Link(NamedTuple):
    """The arguments of `Backend.join`."""

    type: str
    ends: tuple[Frame, Frame]
    collide: bool


class Contact(NamedTuple):
    distance: float
    """Negative where the two overlap."""
    normal: Vector
    """Points away from the body."""
    point: Vector
    """On the body."""
    body: int


class Backend(Protocol):
    def set_gravity(self, gravity: Vector) -> None:
        """Every body must be awake."""

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        """One body for each row."""

    def destroy(self, body: int) -> None:
        """Its joints must have gone already."""

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        """Also stops it. Neither this nor `set_velocity` wakes a body."""

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None: ...

    def set_asleep(self, body: int, asleep: bool) -> None:
        """For a dynamic body that can sleep. One that is awake wakes those that it touches."""

    def join(self, type: str, first: Frame, second: Frame, collide: bool) -> int:
        """The first body is dynamic. Every body in a joint was created as `jointed`."""

    def unjoin(self, joint: int) -> None: ...

    def step(self) -> None:
        """Advances by one tick."""

    def read(self, bodies: Sequence[int]) -> Array:
        """(n, 13): position, rotation, linear velocity and angular velocity. A sleeper's velocities are exactly 0."""

    def moving(self, bodies: Sequence[int]) -> Array:
        """For each body, whether it has any velocity."""

    def bounds(self, body: int) -> tuple[Vector, Vector]: ...

    def near(self, low: Vector, high: Vector) -> list[int]:
        """The bodies whose bounds may reach into this box, sorted."""

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        """The nearest point to a box, sphere, capsule or cylinder of each convex piece of the body, within `margin`."""

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        """Like `probe`, from another body."""

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        """Each ray's first accepted body (or -1), fraction and normal. It passes convex pieces that it starts in.

        `mask` only saves time: it has the bit of each layer, and of `SENSORS`, in which anything may be accepted.
        """

    def close(self) -> None: ...


class Library(Backend, Protocol):
    def emptied(self) -> "Library":
        """One that behaves as if it had never held anything. It takes the place of this one."""
