"""Makes pybullet's collision shapes, each once: it cannot free one that a body has used."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from cinder.extend import Array, native_stderr_muted
from cinder.plugins.physics.geometry import Part, Shape, hull_points
from cinder.plugins.physics.part_points import corners_of, grid_of, placed
from cinder.plugins.physics.vectors import UPRIGHT, ZERO, Vector, product

with native_stderr_muted():
    import pybullet as pybullet

_Z_TO_Y = (-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))  # its capsules, cylinders and heightfields stand along Z
_MOST_TRIANGLES = 40_000  # in one shape, whose limit is 131,072 vertices
_MOST_CHILDREN = 16
_KINDS = {
    "box": pybullet.GEOM_BOX,
    "sphere": pybullet.GEOM_SPHERE,
    "capsule": pybullet.GEOM_CAPSULE,
    "cylinder": pybullet.GEOM_CYLINDER,
}


class BulletShapes:
    def __init__(self, client: int) -> None:
        self._client = client
        self._made: dict[tuple[tuple[Part, ...], bool], list[int]] = {}
        self._probes: dict[Shape, int] = {}

    def of(self, parts: tuple[Part, ...], dynamic: bool) -> list[int]:
        """One shape or, for a large mesh, several. Dynamic bodies have their own, since they change the margin."""
        if (parts, dynamic) not in self._made:
            self._made[parts, dynamic] = [self._compound(parts)] if len(parts) > 1 else self._single(parts[0])
        return self._made[parts, dynamic]

    def probe(self, shape: Shape, rotation: Vector) -> tuple[int, Vector]:
        """A bare convex shape, with the rotation that stands it along Y."""
        if shape.surface is not None:
            return self.of((Part(shape),), False)[0], rotation
        if shape not in self._probes:
            self._probes[shape] = self._create(_KINDS[shape.kind], **_dimensions(shape))
        return self._probes[shape], _standing(shape, rotation)

    def _create(self, kind: int, **arguments: Any) -> int:
        return int(pybullet.createCollisionShape(kind, **arguments, physicsClientId=self._client))

    def _single(self, part: Part) -> list[int]:
        shape = part.shape
        if shape.surface is None:
            frame = {"collisionFramePosition": part.position}
            frame |= {"collisionFrameOrientation": tuple(_standing(shape, part.rotation))}
            return [self._create(_KINDS[shape.kind], **_dimensions(shape), **frame)]
        if shape.kind == "hull":
            return [self._create(pybullet.GEOM_MESH, vertices=placed(part, hull_points(shape)).tolist())]
        if shape.kind == "heightfield":
            return [self._heightfield(shape)]
        points = corners_of(part)
        return [
            self._create(
                pybullet.GEOM_MESH,
                vertices=piece.tolist(),
                indices=list(range(len(piece))),
                flags=pybullet.GEOM_CONCAVE_INTERNAL_EDGE,
            )
            for piece in np.split(points, range(3 * _MOST_TRIANGLES, len(points), 3 * _MOST_TRIANGLES))
        ]

    def _heightfield(self, shape: Shape) -> int:
        heights, (x, z), _ = grid_of(shape)
        heights = heights[::-1]  # its own Y becomes the world's -Z
        rows, columns = heights.shape
        return self._create(
            pybullet.GEOM_HEIGHTFIELD,
            heightfieldData=heights.ravel().tolist(),
            numHeightfieldRows=columns,
            numHeightfieldColumns=rows,
            meshScale=(x / (columns - 1), z / (rows - 1), 1),
            flags=pybullet.GEOM_CONCAVE_INTERNAL_EDGE,
        )

    def _compound(self, parts: tuple[Part, ...]) -> int:
        """It takes 16 children, and hulls only from a file. One file holds every hull, and any further primitives."""
        exact = sorted((part for part in parts if part.shape.surface is None), key=lambda p: p.shape.kind == "box")
        hulls = [part for part in parts if part.shape.surface is not None] + exact[_MOST_CHILDREN - 1 :]
        rows = [
            (_KINDS[shape.kind], *_dimensions(shape).values(), position, _standing(shape, rotation))
            for shape, position, rotation in exact[: _MOST_CHILDREN - 1]
        ]
        rows += [(pybullet.GEOM_MESH, 0, ZERO, 0, ZERO, UPRIGHT)] if hulls else []
        kinds, radii, halves, lengths, positions, rotations = map(list, zip(*rows, strict=True))
        with tempfile.TemporaryDirectory() as folder:
            name = f"cinder-hulls-{len(self._made)}.obj"
            Path(folder, name).write_text(_wavefront([placed(part, hull_points(part.shape)) for part in hulls]))
            pybullet.setAdditionalSearchPath(folder, self._client)  # a name that is not ASCII would crash it
            made = pybullet.createCollisionShapeArray(
                *(kinds, radii, halves, lengths, [name] * len(rows)),
                collisionFramePositions=positions,
                collisionFrameOrientations=rotations,
                physicsClientId=self._client,
            )
        return int(made)


def heightfield_frame(part: Part) -> Part:
    """Where a heightfield's body must be put: the shape takes no frame, and is centred on its middle height."""
    assert part.shape.surface is not None
    samples = part.shape.surface.values
    middle = (samples.min() + samples.max()) / 2 * part.shape.size[1]
    position = placed(part, np.array([[0, middle, 0]]))[0].tolist()
    rotation = tuple(product(np.array(part.rotation), np.array(grid_of(part.shape).turn)).tolist())
    return Part(part.shape, tuple(position), tuple(_standing(part.shape, rotation)))


def _dimensions(shape: Shape) -> dict[str, Any]:
    x, y, z = shape.size
    height = max(y - x, 1e-6) if shape.kind == "capsule" else y
    return {"radius": x / 2, "halfExtents": (x / 2, y / 2, z / 2), "height": height}


def _standing(shape: Shape, rotation: Vector) -> Vector:
    if shape.kind in ("box", "sphere"):
        return rotation
    return _Z_TO_Y if rotation == UPRIGHT else tuple(product(np.array(rotation), np.array(_Z_TO_Y)).tolist())


def _wavefront(hulls: list[Array]) -> str:
    """Each hull as an object, with faces that serve only to mention every point."""
    lines = []
    for number, points in enumerate(hulls):
        count = len(points)
        lines += [f"o hull{number}", *(f"v {x:.7f} {y:.7f} {z:.7f}" for x, y, z in points.tolist())]
        lines += ["f " + " ".join(str((at + step) % count - count) for step in range(3)) for at in range(0, count, 3)]
    return "\n".join(lines) + "\n"
