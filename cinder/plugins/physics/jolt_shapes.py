"""Makes culverin's worlds and bodies, in the units that Jolt is run in. Importing this module imports culverin.

Jolt's tolerances cannot be set through culverin. In its own units, bodies sink 0.02 into each other, and spin at no
more than 47 radians a second. So it is given smaller units, in which these are 2.5 mm and 377 radians a second.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import culverin as culverin
import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.backend import BodySpec
from cinder.plugins.physics.geometry import PRIMITIVES, Part, Shape, hull_points
from cinder.plugins.physics.part_points import corners_of, heights_of, placed
from cinder.plugins.physics.vectors import UPRIGHT, ZERO, Vector, plus, product, scaled, turned

METRE, SECOND = 8.0, 8.0
"""In Jolt's units. As powers of two, they round nothing."""
MESH_FRICTION = 0.2
"""culverin gives every mesh this."""

_MOST_CONTACTS = 2**19  # pairs of bodies; each needs about a kilobyte of room in a step, or Jolt aborts
_THINNEST = 1e-3  # metres. A hull that is thinner than this both ways would spin wildly, so it becomes a box
_HOLE = np.finfo(np.float32).max
_BALL = Part(Shape("sphere", (1.0, 1.0, 1.0)))  # a body with no collider weighs like this
_MOTIONS = {
    "static": culverin.MOTION_STATIC,
    "kinematic": culverin.MOTION_KINEMATIC,
    "dynamic": culverin.MOTION_DYNAMIC,
}
_KINDS = {
    "box": culverin.SHAPE_BOX,
    "sphere": culverin.SHAPE_SPHERE,
    "capsule": culverin.SHAPE_CAPSULE,
    "cylinder": culverin.SHAPE_CYLINDER,
}


class Recipe(NamedTuple):
    """How a body of some parts is made."""

    method: str
    arguments: dict[str, Any]
    frame: Part | None = None
    """Where Jolt's body stands in ours, in metres."""
    center: Vector = ZERO
    """Its centre of mass in ours, in metres. Jolt takes a body's origin, and reports its centre."""

    def pose(self, position: Vector, rotation: Vector) -> tuple[Vector, Vector]:
        if self.frame:
            position = plus(position, turned(rotation, self.frame.position))
            rotation = product(np.array(rotation), np.array(self.frame.rotation)).tolist()
        return tuple(scaled(position, METRE)), tuple(rotation)

    def make(self, world: Any, spec: BodySpec, pose: tuple[Vector, Vector], **more: Any) -> int:
        """`more` is its friction, restitution and filter, and `allowed_dofs`, which only `create_body` takes."""
        if self.method == "create_mesh_body":
            del more["friction"], more["restitution"]
        elif self.method != "create_heightfield":
            more |= {"motion": _MOTIONS[spec.type], "mass": spec.mass or 1.0}
        return int(getattr(world, self.method)(*pose, **self.arguments, **more))


def new_world(capacity: int) -> Any:
    """It runs on the calling thread. What it allocates here takes no memory until it is used."""
    contacts = min(16 * capacity, _MOST_CONTACTS)
    sizes: Any = {
        "max_pairs": 2 * contacts,
        "max_contact_constraints": contacts,
        "temp_allocator_size": 1200 * contacts + 200 * capacity,
    }
    return culverin.PhysicsWorld(settings={"max_bodies": capacity, "num_threads": 0, **sizes})


class Recipes:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._made: dict[tuple[Part, ...], Recipe] = {}
        self._bench: Any = None  # a world in which to try shapes

    def of(self, parts: tuple[Part, ...]) -> Recipe:
        if parts not in self._made:
            self._made[parts] = self._recipe(parts or (_BALL,))
        return self._made[parts]

    def _recipe(self, parts: tuple[Part, ...]) -> Recipe:
        part, kind = parts[0], parts[0].shape.kind
        if len(parts) > 1:
            if any(each.shape.kind == "hull" for each in parts):
                self._warn(
                    "with the `jolt` backend, a hull in a body of several colliders collides as its bounding box"
                )
            return self._compound(parts)
        if kind in PRIMITIVES:
            if (part.position, part.rotation) != (ZERO, UPRIGHT):
                return self._compound(parts)
            return Recipe("create_body", {"shape": _KINDS[kind], "size": _size(part.shape)})
        if kind == "heightfield":
            return _heightfield(part)
        try:
            if kind == "mesh":
                return _mesh(part)
            points = np.ascontiguousarray(placed(part, hull_points(part.shape)) * METRE, np.float32)
            if np.median(np.ptp(hull_points(part.shape), axis=0)) < _THINNEST:
                return self._compound(parts)
            return self._weighed(Recipe("create_convex_hull", {"points": points}))
        except RuntimeError:  # Jolt finds nothing to wrap
            return self._compound(parts)

    def _compound(self, parts: tuple[Part, ...]) -> Recipe:
        boxed = [part if part.shape.surface is None else _boxed(part) for part in parts]
        rows = [
            (scaled(position, METRE), rotation, _KINDS[shape.kind], _size(shape)) for shape, position, rotation in boxed
        ]
        recipe = Recipe("create_compound_body", {"parts": rows})
        return self._weighed(recipe) if len(rows) > 1 else recipe._replace(center=boxed[0].position)

    def _weighed(self, recipe: Recipe) -> Recipe:
        self._bench = self._bench or new_world(8)
        body = recipe.make(self._bench, BodySpec("dynamic", ()), (ZERO, UPRIGHT))
        self._bench.step(0)
        center = scaled(self._bench.get_position(body), 1 / METRE)
        self._bench.destroy_body(body)
        return recipe._replace(center=center)


def _size(shape: Shape) -> Vector:
    x, y, z = scaled(shape.size, METRE / 2)
    return {"box": (x, y, z), "sphere": (x,), "capsule": (y - x, x), "cylinder": (y, x)}[shape.kind]


def _boxed(part: Part) -> Part:
    points = hull_points(part.shape)
    middle = placed(part, (points.min(axis=0, keepdims=True) + points.max(axis=0, keepdims=True)) / 2)[0]
    return Part(Shape("box", tuple(np.ptp(points, axis=0).tolist())), tuple(middle.tolist()), part.rotation)


def _mesh(part: Part) -> Recipe:
    """Jolt's triangles have one side. It hides seams where they share vertices, so each side has its own."""
    corners = np.ascontiguousarray(corners_of(part) * METRE + 0.0, np.float32)
    _, firsts, indices = np.unique(corners.view("V12").ravel(), return_index=True, return_inverse=True)
    triangles = indices.reshape(-1, 3)
    sides = np.concatenate([triangles, triangles[:, ::-1] + len(firsts)]).astype(np.uint32)
    return Recipe("create_mesh_body", {"vertices": np.tile(corners[firsts], (2, 1)), "indices": sides})


def _heightfield(part: Part) -> Recipe:
    """Jolt's is square, at least four samples a side, and starts at its corner."""
    heights, (x, _, z) = heights_of(part.shape), map(abs, part.shape.size)
    (rows, columns), side = heights.shape, max(*heights.shape, 4)
    square = np.full((side, side), _HOLE, np.float32)
    square[:rows, :columns] = heights * METRE
    corner = placed(part, np.array([[-x / 2, 0, -z / 2]]))[0].tolist()
    arguments = {
        "scale": (x * METRE / (columns - 1), 1.0, z * METRE / (rows - 1)),
        "heights": square,
        "grid_size": side,
    }
    return Recipe("create_heightfield", arguments, Part(part.shape, tuple(corner), part.rotation))


def allowed_dofs(spec: BodySpec, rotation: Array) -> int:
    """Jolt's locks are about the world's axes. This is 0 for no lock, or for one that they cannot express."""
    free = np.array(spec.inertia) > 0
    if free.sum() > 1:
        return 0
    axis = np.abs(turned(rotation.tolist(), free.astype(float).tolist()))
    if free.any() and axis.max() < 1 - 1e-6:
        return 0
    return int(7 | (culverin.DOF_ROTATION_X << int(axis.argmax())) * free.any())
