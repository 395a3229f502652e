"""What the rest of physics asks of a library: a `Backend` holds bodies, and a `Solver` does a tick's work with them.

Bodies are plain integers, and angles are radians.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from cinder.extend import Array
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.vectors import Vector

MAX_LAYERS = 28
SENSORS = 1 << MAX_LAYERS
SLEEP_SPEED, SLEEP_SECONDS = 0.04, 2.0
"""A body sleeps after it has been slower than so many metres, and radians, a second for this long."""

Pair = tuple[int, int, bool]
"""The ids of a trigger or a collider with events and of what it touches, and whether the first is a trigger."""


@dataclass(frozen=True)
class BodySpec:
    type: str
    """`dynamic`, `kinematic`, `static`, or `sensor` for one that is found by queries and stops nothing."""
    parts: tuple[Part, ...]
    """Placed about the centre of mass. With none, it touches nothing. Only a dynamic body or a sensor has several."""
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
    events: bool = False
    character: bool = False


class Solid(NamedTuple):
    """A backend's body that has a shape."""

    body: int
    id: int
    owner: int
    role: int
    layer: int
    sensor: bool


class Frame(NamedTuple):
    """One end of a joint, relative to its body, or to the world for None. The joint's axis is the frame's X."""

    body: int | None
    position: Vector
    rotation: Vector


class Link(NamedTuple):
    type: str
    ends: tuple[Frame, Frame]
    """The entity's own, and then the other's. At least one is on a dynamic body."""
    collide: bool
    limits: tuple[float, float] | None = None
    """Along or about the frames' X."""
    swing: float = 0.0
    """The half angle of a ball joint's cone, or 0 for none."""
    stiffness: float = 0.0
    damping: float = 0.0
    """These two are a ball joint's. Other springs are driven tick by tick."""


class Contact(NamedTuple):
    distance: float
    """Negative where the two overlap."""
    normal: Vector
    """Points away from the body."""
    point: Vector
    """On the body."""
    body: int


class Step(NamedTuple):
    indices: Array
    """Of the dynamic bodies that were awake before the step or after it. The table has their new state."""
    state: Array
    """(n, 13): each entity's position and rotation, and its linear and angular velocity."""


class Backend(Protocol):
    is_basic: bool
    """Whether it lacks what only Rapier has, and must know beforehand which bodies are in joints."""

    def set_gravity(self, gravity: Vector) -> None:
        """Every body must be awake."""

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        """One body for each row."""

    def destroy(self, body: int) -> None:
        """Its joints must have gone already."""

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        """A dynamic body must then be given its velocity again. Either call may wake it, or not."""

    def place_each(self, bodies: Array, positions: Array, rotations: Array) -> None: ...

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None: ...

    def set_velocities(self, bodies: Array, velocities: Array) -> None:
        """(n, 6). For copies it may be (n, 3), which leaves their spin."""

    def wake_each(self, bodies: Array) -> None: ...

    def set_asleep(self, body: int, asleep: bool) -> None:
        """For a dynamic body that can sleep. One that is awake wakes those that it touches."""

    def adjust(self, body: int, damping: Sequence[float], gravity_scale: float, free: Sequence[int]) -> None:
        """As the table's fields of those names."""

    def join(self, link: Link) -> int: ...

    def unjoin(self, joint: int) -> None: ...

    def bounds(self, body: int) -> tuple[Vector, Vector]: ...

    def near(self, low: Vector, high: Vector, beside: int = 0) -> list[int]:
        """The bodies whose bounds may reach into this box, sorted. They are of the same copy as the body `beside`."""

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        """The nearest point to a convex shape of each convex piece of the body, within `margin`."""

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        """Like `probe`, from another body."""

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        """Each ray's first accepted body (or -1), fraction and normal. It passes convex pieces that it starts in.

        `mask` only saves time: it has the bit of each layer, and of `SENSORS`, in which anything may be accepted.
        """

    def rays_from(
        self, bodies: Array, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]
    ) -> tuple[Array, Array, Array]:
        """`rays`, with as many for each of `bodies`, in its copy. Those are not accepted, which saves time to know."""

    def close(self) -> None: ...


class OneByOne:
    """The calls for many bodies, for a backend that gains nothing from them."""

    place: Callable[..., None]
    set_velocity: Callable[..., None]
    set_asleep: Callable[..., None]
    rays: Callable[..., tuple[Array, Array, Array]]

    def place_each(self, bodies: Array, positions: Array, rotations: Array) -> None:
        for body, position, rotation in zip(bodies.tolist(), positions.tolist(), rotations.tolist(), strict=True):
            self.place(body, position, rotation)

    def set_velocities(self, bodies: Array, velocities: Array) -> None:
        for body, velocity in zip(bodies.tolist(), velocities.tolist(), strict=True):
            self.set_velocity(body, velocity[:3], velocity[3:])

    def wake_each(self, bodies: Array) -> None:
        for body in bodies.tolist():
            self.set_asleep(body, False)

    def rays_from(
        self, bodies: Array, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]
    ) -> tuple[Array, Array, Array]:
        return self.rays(starts, ends, mask, accepts)


class Nearby(NamedTuple):
    """What a solver has found around the bodies that moved. In a pair of solids, the first is the one that watches."""

    staying: set[Pair]
    """Those that touched before, and are known to touch still."""
    candidates: Iterable[tuple[Solid, Solid]]
    """Others that may touch now."""
    passed: Iterable[tuple[Solid, Solid, Contact | None]]
    """Those that met during the tick, whether or not they touch now."""


class Solver(Protocol):
    """It works on a table, whose backend is of its own kind."""

    def step(self, gravity: Vector) -> Step | None:
        """None if no dynamic body is awake."""

    def move_characters(self, movers: Array) -> Array:
        """Takes them to their new places in the table and the backend. Returns the indices of what they pushed."""

    def nearby(self, moved: Array, before: set[Pair]) -> Nearby: ...

    def contact_points(self) -> tuple[Array, Array]:
        """(n, 3) each: where bodies touched in the last step, and the normals there."""

    def take_snapshot(self, gravity: Vector, *, unnoticed: bool) -> Any:
        """With `unnoticed` this run must go on as if none had been taken, even if a restored one then differs."""

    def restore_snapshot(self, saved: Any) -> None: ...
