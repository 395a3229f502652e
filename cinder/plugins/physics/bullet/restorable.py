"""A backend whose whole state is plain data, so that it can be put back exactly.

Bullet remembers contacts and overlaps in ways that cannot be read or copied. So here one instance of it only
measures, and is never stepped. A second one solves: it starts empty after every snapshot and every restore, and is
given only the bodies that are awake and what is next to them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cinder.extend import Array, grown
from cinder.plugins.physics.backend import SLEEP_SPEED, BodySpec, Contact, Link, OneByOne
from cinder.plugins.physics.bullet.library import Library, sleep_ticks
from cinder.plugins.physics.bullet.world import BulletBackend
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.vectors import ZERO, Vector, minus, plus

BODY = np.dtype(
    [
        ("state", np.float64, 13),  # as `Backend.read` gives it
        ("still", np.int64),  # ticks
        ("dynamic", np.bool_),
        ("sleeps", np.bool_),
        ("awake", np.bool_),
    ],
    align=True,
)
_GAP = (0.05, 0.05, 0.05)  # metres; further than Bullet makes a contact
_WARMING_STEPS = 6


@dataclass
class BackendState:
    """Bodies and joints by their numbers."""

    specs: dict[int, BodySpec] = field(default_factory=dict)
    bodies: Array = field(default_factory=lambda: np.zeros(0, BODY))
    links: dict[int, Link] = field(default_factory=dict)
    vacant: list[int] = field(default_factory=list)
    """Numbers to use again, the last first."""
    gravity: Vector = ZERO

    def copy(self) -> "BackendState":
        bodies = self.bodies.view(np.uint8).copy().view(BODY)  # a copy of records goes field by field
        return replace(self, specs=self.specs.copy(), bodies=bodies, links=self.links.copy(), vacant=self.vacant.copy())


class _Instance:
    """One of a library's worlds, with the number that each of our bodies has there."""

    def __init__(self, backend: Library) -> None:
        self.backend = backend
        self.own: dict[int, int] = {}

    def add(self, body: int, spec: BodySpec, state: Array) -> None:
        (self.own[body],) = self.backend.create(spec, state[None, :3], state[None, 3:7])
        self.place(body, state)  # Bullet may round a pose differently when it makes a body

    def place(self, body: int, state: Array) -> None:
        self.backend.place(self.own[body], state[:3].tolist(), state[3:7].tolist())


class RestorableBackend(OneByOne):
    is_basic = True

    def __init__(self, measurer: Library, state: BackendState, dt: float) -> None:
        """`measurer` already has the state's bodies and joints, under the same numbers."""
        self._state, self._dt, self._sleep_ticks = state, dt, sleep_ticks(dt)
        self._measurer = _Instance(measurer)
        self._measurer.own = {body: body for body in state.specs}
        self._ours = dict(self._measurer.own)  # by the measurer's number
        self._boxes: dict[int, tuple[Vector, Vector]] = {}
        self._spare: BulletBackend | None = None
        self._solver: _Instance | None = None
        self._joined: dict[int, int] = {}  # by joint: its number in the solver
        for joint in state.links:
            measurer.unjoin(joint)
        for body in state.specs:
            self._measurer.place(body, state.bodies["state"][body])

    def take(self) -> BackendState:
        """What follows is the same as after `restore`."""
        self._solver, self._joined = None, {}
        return self._state.copy()

    def restore(self, saved: BackendState) -> None:
        now, self._state, self._solver, self._joined = self._state, saved.copy(), None, {}
        if now.specs != saved.specs:
            for body in [body for body, spec in now.specs.items() if saved.specs.get(body) != spec]:
                self._unmeasure(body)
            for body in saved.specs.keys() - self._measurer.own.keys():
                self._measure(body)
        count = min(len(now.bodies), len(saved.bodies))
        differing = now.bodies["state"][:count, :7] != saved.bodies["state"][:count, :7]
        self._moved(body for body in np.flatnonzero(differing.any(axis=1)).tolist() if body in saved.specs)

    def close(self) -> None:
        self._measurer.backend.close()
        if self._spare is not None:
            self._spare.close()

    # Changes

    def set_gravity(self, gravity: Vector) -> None:
        self._state.gravity = gravity
        if self._solver:
            self._solver.backend.set_gravity(gravity)

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        state, made, dynamic = self._state, [], spec.type == "dynamic"
        for pose in np.concatenate([positions, rotations, np.zeros((len(positions), 6))], axis=1):
            made.append(body := state.vacant.pop() if state.vacant else len(state.specs))
            state.specs[body], state.bodies = spec, grown(state.bodies, body + 1)
            state.bodies[body] = pose, 0, dynamic, dynamic and spec.can_sleep, dynamic
            self._measure(body)
        return made

    def destroy(self, body: int) -> None:
        self._unmeasure(body)
        if self._solver and body in self._solver.own:
            self._solver.backend.destroy(self._solver.own.pop(body))
        del self._state.specs[body]
        self._state.bodies[body] = np.zeros((), BODY)
        self._state.vacant.append(body)

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        self._state.bodies["state"][body] = (*position, *rotation, *ZERO, *ZERO)
        self._boxes.pop(body, None)
        self._measurer.backend.place(self._measurer.own[body], position, rotation)
        if self._solver and body in self._solver.own:
            self._solver.backend.place(self._solver.own[body], position, rotation)

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        self._state.bodies["state"][body, 7:] = (*linear, *angular)
        if self._solver and body in self._solver.own:
            self._solver.backend.set_velocity(self._solver.own[body], linear, angular)

    def set_asleep(self, body: int, asleep: bool) -> None:
        self._state.bodies["awake"][body], self._state.bodies["still"][body] = not asleep, self._sleep_ticks * asleep
        if self._solver and body in self._solver.own:
            self._solver.backend.set_asleep(self._solver.own[body], asleep)

    def adjust(self, body: int, damping: Sequence[float], gravity_scale: float, free: Sequence[int]) -> None:
        """The solver does these itself, from the table."""

    def join(self, link: Link) -> int:
        joint = max(self._state.links, default=0) + 1
        self._state.links[joint] = link
        return joint

    def unjoin(self, joint: int) -> None:
        del self._state.links[joint]
        if self._solver and joint in self._joined:
            self._solver.backend.unjoin(self._joined.pop(joint))

    def _measure(self, body: int) -> None:
        self._measurer.add(body, self._state.specs[body], self._state.bodies["state"][body])
        self._ours[self._measurer.own[body]] = body

    def _unmeasure(self, body: int) -> None:
        self._boxes.pop(body, None)
        self._measurer.backend.destroy(own := self._measurer.own.pop(body))
        del self._ours[own]

    def _moved(self, bodies: Iterable[int]) -> None:
        states = self._state.bodies["state"]
        for body in bodies:
            self._boxes.pop(body, None)
            self._measurer.place(body, states[body])

    # Solving

    def step(self) -> None:
        self._put_to_sleep()
        solver, rows = self._solver_with_the_awake(), self._state.bodies
        solver.backend.step()
        bodies = np.fromiter(solver.own, np.int64, len(solver.own))
        bodies = bodies[rows["dynamic"][bodies]]
        states = solver.backend.read([solver.own[body] for body in bodies.tolist()])
        awake = rows["awake"][bodies] | states[:, 7:].any(axis=1)
        bodies, states = bodies[awake], states[awake]
        slow = (np.linalg.norm(states[:, 7:].reshape(-1, 2, 3), axis=2) < SLEEP_SPEED).all(axis=1)
        rows["state"][bodies], rows["awake"][bodies] = states, True
        rows["still"][bodies] = (rows["still"][bodies] + 1) * slow
        self._moved(bodies.tolist())

    def _put_to_sleep(self) -> None:
        """A new solver would count each body's time at rest from nothing. Those that touch sleep together."""
        rows = self._state.bodies
        drowsy = rows["awake"] & rows["sleeps"] & (rows["still"] >= self._sleep_ticks)
        if not drowsy.any():
            return
        around = {body: self._around(body) for body in np.flatnonzero(drowsy).tolist()}
        restless = set(np.flatnonzero(rows["awake"] & ~drowsy).tolist())
        restless |= set(np.flatnonzero(~rows["dynamic"] & rows["state"][:, 7:].any(axis=1)).tolist())
        while restless := {body for body, others in around.items() if not restless.isdisjoint(others)}:
            around = {body: others for body, others in around.items() if body not in restless}
        for body in around:
            if np.abs(rows["state"][body, 7:]).max() < SLEEP_SPEED:  # or else it has just been pushed
                self.set_velocity(body, ZERO, ZERO)
                self.set_asleep(body, True)

    def _solver_with_the_awake(self) -> _Instance:
        state, is_new = self._state, self._solver is None
        if self._solver is None:
            self._spare = (self._spare or BulletBackend(self._dt)).emptied()
            self._spare.set_gravity(state.gravity)
            self._solver = _Instance(self._spare)
        solver, links = self._solver, {joint: link for joint, link in state.links.items() if joint not in self._joined}
        added = sorted(self._wanted(solver, links.values()))
        for body in added:
            solver.add(body, state.specs[body], state.bodies["state"][body])
        for joint, link in sorted(links.items()):
            first, second = (end if end.body is None else end._replace(body=solver.own[end.body]) for end in link.ends)
            self._joined[joint] = solver.backend.join(link._replace(ends=(first, second)))
        moving = [body for body in added if state.specs[body].type != "static"]
        if is_new:
            self._warm_up(solver, moving)
        self._send_motion(solver, moving)
        return solver

    def _wanted(self, solver: _Instance, links: Iterable[Link]) -> set[int]:
        """What the solver lacks of the bodies that are awake, and of all that they could push or be stopped by."""
        rows, found = self._state.bodies, {end.body for link in links for end in link.ends if end.body is not None}
        found.update(pending := np.flatnonzero(rows["awake"]).tolist())
        while pending and len(solver.own) < len(self._state.specs):
            others = set(self._around(pending.pop())) - found
            found |= others
            pending += [other for other in others if rows["dynamic"][other]]
        return found - solver.own.keys()

    def _around(self, body: int) -> list[int]:
        low, high = self.bounds(body)
        return [
            each for each in self.near(minus(low, _GAP), plus(high, _GAP)) if self._state.specs[each].type != "sensor"
        ]

    def _warm_up(self, solver: _Instance, moving: list[int]) -> None:
        """Steps that are then undone, in which the solver learns what rests on what. Or else a stack would sway."""
        self._send_motion(solver, moving, all_awake=True)
        for _ in range(_WARMING_STEPS):
            solver.backend.step()
        for body in moving:
            solver.place(body, self._state.bodies["state"][body])

    def _send_motion(self, solver: _Instance, bodies: list[int], *, all_awake: bool = False) -> None:
        rows = self._state.bodies[bodies]
        columns = (rows[name].tolist() for name in ("state", "sleeps", "awake"))
        for body, state, sleeps, awake in zip(bodies, *columns, strict=True):
            solver.backend.set_velocity(solver.own[body], state[7:10], state[10:])
            if sleeps:
                solver.backend.set_asleep(solver.own[body], not (awake or all_awake))

    # Measuring

    def read(self, bodies: Sequence[int]) -> Array:
        return np.asarray(self._state.bodies["state"][bodies])

    def moving(self, bodies: Sequence[int]) -> Array:
        return np.asarray(self.read(bodies)[:, 7:].any(axis=1))

    def bounds(self, body: int) -> tuple[Vector, Vector]:
        if body not in self._boxes:
            self._boxes[body] = self._measurer.backend.bounds(self._measurer.own[body])
        return self._boxes[body]

    def near(self, low: Vector, high: Vector, beside: int = 0) -> list[int]:
        """Exactly those. How many more the library gives depends on how they came to be where they are."""
        found = []
        for body in map(self._ours.__getitem__, self._measurer.backend.near(low, high)):
            (a, b, c), (x, y, z) = self.bounds(body)
            if a <= high[0] and b <= high[1] and c <= high[2] and x >= low[0] and y >= low[1] and z >= low[2]:
                found.append(body)
        return sorted(found)

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        found = self._measurer.backend.probe(shape, position, rotation, self._measurer.own[body], margin)
        return [Contact(*contact[:3], body) for contact in found]

    def contact_points(self) -> tuple[Array, Array]:
        return (self._solver or self._measurer).backend.contact_points()

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        found = self._measurer.backend.between(self._measurer.own[first], self._measurer.own[body], margin)
        return [Contact(*contact[:3], body) for contact in found]

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        met, fractions, normals = self._measurer.backend.rays(starts, ends, mask, lambda own: accepts(self._ours[own]))
        distinct, which = np.unique(met, return_inverse=True)
        return np.array([self._ours.get(own, -1) for own in distinct.tolist()], np.int64)[which], fractions, normals
