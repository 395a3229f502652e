"""One of pybullet's worlds. Importing this module imports pybullet."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.backend import SENSORS, SLEEP_SPEED, BodySpec, Contact, Link, OneByOne
from cinder.plugins.physics.bullet.shapes import BulletShapes, heightfield_frame, pybullet
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.vectors import UPRIGHT, ZERO, Vector, plus, turned

_BOUNCE_THRESHOLD = 0.3  # metres a second; slower contacts do not bounce, so that bodies come to rest
_CONTACT_SHARE = 0.005  # of a body's size. A contact is made across this gap, which a bounce then loses
_MOST_RAYS = 16_000  # in one call; it drops those after 16,383
_BEVEL = 0.02  # metres; a box with sharp edges trips on the seams of a mesh
_STRONG = 1e12
_UNTURNING = 1e8  # the inertia of a kilogram about a locked axis; with 0, its gyroscopic term goes astray
_HINGE_SPAN = 0.5  # a hinge is two ball joints, this far each way along its axis
_SPECK = Shape("sphere", (0.001, 0.001, 0.001))
_JOINTS = {"fixed": pybullet.JOINT_FIXED, "slider": pybullet.JOINT_PRISMATIC}

# Two bodies collide if each one's group meets the other's mask. A ray is in the first group. Layers follow these bits.
_RAY, _DYNAMIC, _FIRST_LAYER = 1, 2, 2


class BulletBackend(OneByOne):
    """A body is a plain rigid body, which is fastest, unless only a multibody can do its job."""

    is_basic = True

    def __init__(self, dt: float) -> None:
        self._dt = dt
        self._client = pybullet.connect(pybullet.DIRECT)
        # Its software renderer would build a picture of every shape, which takes far longer than the shape.
        pybullet.unloadPlugin(pybullet.loadPlugin("tinyRendererPlugin", "", self._client), self._client)
        self._begin()

    def emptied(self) -> "BulletBackend":
        """It then behaves as if it had never held anything."""
        pybullet.resetSimulation(physicsClientId=self._client)
        self._begin()
        return self

    def _begin(self) -> None:
        self._shapes = BulletShapes(self._client)
        self._pieces: dict[int, list[int]] = {}  # a large mesh is several bodies, and goes by the first one's number
        self._whole: dict[int, int] = {}
        self._filters: dict[int, tuple[int, int]] = {}
        self._overridden: dict[int, set[int]] = defaultdict(set)
        self._joints: dict[int, tuple[list[int], tuple[int, int] | None]] = {}
        self._offsets: dict[int, Part] = {}
        self._dynamic: set[int] = set()
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=self._dt,
            deterministicOverlappingPairs=1,
            collisionFilterMode=0,
            restitutionVelocityThreshold=_BOUNCE_THRESHOLD,
            useSplitImpulse=1,  # so that pushing bodies apart gives them no speed
            splitImpulsePenetrationThreshold=0,
            contactBreakingThreshold=_CONTACT_SHARE,
            warmStartingFactor=1,  # with its own 0.1, a stack of eight boxes falls over
            enableFileCaching=0,
            physicsClientId=self._client,
        )

    def set_gravity(self, gravity: Vector) -> None:
        pybullet.setGravity(*gravity, self._client)

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        shapes, dynamics, bodies = (
            self._shapes.of(spec.parts or (Part(_SPECK),), spec.type == "dynamic"),
            _dynamics(spec),
            [],
        )
        for position, rotation in zip(positions.tolist(), rotations.tolist(), strict=True):
            pieces = [self._create(spec, shape, position, rotation, dynamics) for shape in shapes]
            self._pieces[pieces[0]] = pieces
            self._whole.update(dict.fromkeys(pieces, pieces[0]))
            bodies.append(pieces[0])
            if spec.parts and spec.parts[0].shape.kind == "heightfield":
                self._offsets[pieces[0]] = heightfield_frame(spec.parts[0])
                self.place(pieces[0], position, rotation)
        self._dynamic.update(bodies if spec.type == "dynamic" else ())
        return bodies

    def _create(self, spec: BodySpec, shape: int, position: Vector, rotation: Vector, dynamics: dict[str, Any]) -> int:
        # Its first step turns a body by the inertia that it was made with, whatever it has been given since.
        mass = spec.mass * (1 if all(spec.inertia) else _UNTURNING)
        body: int = pybullet.createMultiBody(
            *(mass, shape, -1, position, rotation),
            useMaximalCoordinates=not _is_multibody(spec),
            physicsClientId=self._client,
        )
        pybullet.changeDynamics(body, -1, **dynamics, physicsClientId=self._client)
        self._filters[body] = _filter(spec)
        pybullet.setCollisionFilterGroupMask(body, -1, *self._filters[body], self._client)
        for other in sorted(self._overridden.get(body, set()) & self._filters.keys()):
            self._set_pair(body, other, True)
        return body

    def _set_pair(self, first: int, second: int, collide: bool) -> None:
        """A pair's own rule cannot be taken back, and outlives its bodies, whose numbers are used again."""
        (group, mask), (other_group, other_mask) = self._filters[first], self._filters[second]
        collide = collide and bool(group & other_mask and other_group & mask)
        pybullet.setCollisionFilterPair(first, second, -1, -1, collide, self._client)
        self._overridden[first].add(second)
        self._overridden[second].add(first)

    def destroy(self, body: int) -> None:
        self._offsets.pop(body, None)
        self._dynamic.discard(body)
        for piece in self._pieces.pop(body):
            pybullet.removeBody(piece, self._client)
            del self._whole[piece], self._filters[piece]

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        if offset := self._offsets.get(body):
            position, rotation = pybullet.multiplyTransforms(position, rotation, offset.position, offset.rotation)
        for piece in self._pieces[body]:
            pybullet.resetBasePositionAndOrientation(piece, position, rotation, self._client)

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        for piece in self._pieces[body]:
            pybullet.resetBaseVelocity(piece, linear, angular, self._client)

    def set_asleep(self, body: int, asleep: bool) -> None:
        state = pybullet.ACTIVATION_STATE_SLEEP if asleep else pybullet.ACTIVATION_STATE_WAKE_UP
        pybullet.changeDynamics(body, -1, activationState=state, physicsClientId=self._client)

    def adjust(self, body: int, damping: Sequence[float], gravity_scale: float, free: Sequence[int]) -> None:
        """The solver does these itself, from the table."""

    def join(self, link: Link) -> int:
        type, collide, constraints = link.type, link.collide, []
        first, second = link.ends if link.ends[0].body in self._dynamic else link.ends[::-1]
        for along in (-_HINGE_SPAN, _HINGE_SPAN) if type == "hinge" else (0,):
            constraint = pybullet.createConstraint(
                *(first.body, -1, -1 if second.body is None else second.body, -1),
                *(_JOINTS.get(type, pybullet.JOINT_POINT2POINT), turned(first.rotation, (1, 0, 0))),
                *(plus(end.position, turned(end.rotation, (along, 0, 0))) for end in (first, second)),
                *(first.rotation, second.rotation, self._client),
            )
            pybullet.changeConstraint(constraint, maxForce=_STRONG, physicsClientId=self._client)
            constraints.append(constraint)
        apart = None if collide or first.body is None or second.body is None else (first.body, second.body)
        if apart:
            self._set_pair(*apart, False)
        self._joints[constraints[0]] = (constraints, apart)
        return int(constraints[0])

    def unjoin(self, joint: int) -> None:
        constraints, apart = self._joints.pop(joint)
        for constraint in constraints:
            pybullet.removeConstraint(constraint, self._client)
        if apart and not any(pair in (apart, apart[::-1]) for _, pair in self._joints.values()):
            self._set_pair(*apart, True)

    def step(self) -> None:
        pybullet.stepSimulation(self._client)

    def read(self, bodies: Sequence[int]) -> Array:
        poses = self._numbers(pybullet.getBasePositionAndOrientation, bodies, 7)
        return np.concatenate([poses, self._numbers(pybullet.getBaseVelocity, bodies, 6)], axis=1)

    def _numbers(self, getter: Any, bodies: Sequence[int], count: int) -> Array:
        vectors = chain.from_iterable(map(getter, bodies, repeat(self._client)))
        return np.fromiter(chain.from_iterable(vectors), np.float64, len(bodies) * count).reshape(-1, count)

    def moving(self, bodies: Sequence[int]) -> Array:
        velocities = map(pybullet.getBaseVelocity, bodies, repeat(self._client))
        return np.fromiter(map((ZERO, ZERO).__ne__, velocities), bool, len(bodies))

    def bounds(self, body: int) -> tuple[Vector, Vector]:
        boxes: list[tuple[Vector, Vector]] = [pybullet.getAABB(each, -1, self._client) for each in self._pieces[body]]
        return boxes[0] if len(boxes) == 1 else (np.min(boxes, (0, 1)).tolist(), np.max(boxes, (0, 1)).tolist())

    def near(self, low: Vector, high: Vector, beside: int = 0) -> list[int]:
        return sorted(
            {self._whole[piece] for piece, _ in pybullet.getOverlappingObjects(low, high, self._client) or ()}
        )

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        number, rotation = self._shapes.probe(shape, rotation)
        return [
            Contact(point[8], point[7], point[6], body)
            for piece in self._pieces[body]
            for point in pybullet.getClosestPoints(
                *(-1, piece, margin),
                collisionShapeA=number,
                collisionShapePositionA=position,
                collisionShapeOrientationA=rotation,
                physicsClientId=self._client,
            )
        ]

    def contact_points(self) -> tuple[Array, Array]:
        found = np.array(list(map(itemgetter(6, 7), pybullet.getContactPoints(physicsClientId=self._client) or ())))
        return found.reshape(-1, 2, 3)[:, 0], found.reshape(-1, 2, 3)[:, 1]

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        return [
            Contact(point[8], point[7], point[6], body)
            for one in self._pieces[first]
            for piece in self._pieces[body]
            for point in pybullet.getClosestPoints(one, piece, margin, physicsClientId=self._client)
        ]

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        bodies, fractions, normals, refused = self._rays(starts, ends, mask, accepts, -1)
        rows, number = np.flatnonzero(refused), 0
        bodies[rows], fractions[rows], normals[rows] = -1, 1, 0
        while len(rows):  # it lists all of a ray's hits only one at a time, and in no order
            met, reached, facing, refused = self._rays(starts[rows], ends[rows], mask, accepts, number)
            best = rows[better := (met >= 0) & ~refused & (reached < fractions[rows])]
            bodies[best], fractions[best], normals[best] = met[better], reached[better], facing[better]
            rows, number = rows[met >= 0], number + 1
        return bodies, fractions, normals

    def _rays(
        self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool], number: int
    ) -> tuple[Array, Array, Array, Array]:
        """Each ray's hit of this number, or its nearest for -1, and whether that does not count."""
        hits = []
        for first in range(0, len(starts), _MOST_RAYS):
            hits += pybullet.rayTestBatch(
                *(points[first : first + _MOST_RAYS].tolist() for points in (starts, ends)),
                reportHitNumber=number,
                collisionFilterMask=mask << _FIRST_LAYER,
                physicsClientId=self._client,
            )
        bodies = list(map(self._whole.get, map(itemgetter(0), hits), repeat(-1)))
        unwanted = {body for body in set(bodies) - {-1} if not accepts(body)}
        refused = np.fromiter(map(unwanted.__contains__, bodies), bool, len(hits))
        fractions = np.fromiter(map(itemgetter(2), hits), np.float64, len(hits))
        for row in np.flatnonzero((fractions == 0) & ~refused).tolist():  # it also hits round shapes from within
            near = self.probe(_SPECK, starts[row].tolist(), UPRIGHT, bodies[row], 0)
            refused[row] = any(contact.distance < -2 * _SPECK.size[0] for contact in near)
        normals = np.fromiter(chain.from_iterable(map(itemgetter(4), hits)), np.float64, 3 * len(hits))
        return np.array(bodies, np.int64), fractions, normals.reshape(-1, 3), refused

    def close(self) -> None:
        pybullet.disconnect(self._client)


def _is_multibody(spec: BodySpec) -> bool:
    """Only a multibody passes a scripted velocity on to riders, takes a slider, or hides the seams of a mesh."""
    seamed = bool(spec.parts) and spec.parts[0].shape.kind in ("mesh", "heightfield")
    return spec.type == "kinematic" or spec.jointed or seamed


def _filter(spec: BodySpec) -> tuple[int, int]:
    if not spec.parts:
        return 0, 0
    if spec.type == "sensor":
        return SENSORS << _FIRST_LAYER, _RAY
    if spec.type == "dynamic":
        return 1 << spec.layer + _FIRST_LAYER | _DYNAMIC, spec.mask << _FIRST_LAYER | _RAY
    return 1 << spec.layer + _FIRST_LAYER, _DYNAMIC | _RAY


def _dynamics(spec: BodySpec) -> dict[str, Any]:
    found: dict[str, Any] = {"lateralFriction": spec.friction, "restitution": spec.restitution}
    found |= {"linearDamping": 0, "angularDamping": 0}
    if spec.type == "dynamic":
        inertia = [moment or _UNTURNING * spec.mass for moment in spec.inertia]
        found |= {"mass": spec.mass, "localInertiaDiagonal": inertia}
        if len(spec.parts) == 1 and spec.parts[0] == Part(Shape("box", spec.parts[0].shape.size)):
            found["collisionMargin"] = min(_BEVEL, min(spec.parts[0].shape.size) / 20)
    if spec.type in ("static", "sensor"):  # or else its contacts with sleepers would be worked out on every tick
        return found | {"activationState": pybullet.ACTIVATION_STATE_ENABLE_SLEEPING | pybullet.ACTIVATION_STATE_SLEEP}
    if _is_multibody(spec):
        return found | {"maxJointVelocity": 1e4}
    if spec.can_sleep:
        found |= {"activationState": pybullet.ACTIVATION_STATE_ENABLE_SLEEPING, "sleepThreshold": SLEEP_SPEED**2}
    return found
