"""The static colliders' triangles, and which have changed."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cinder import World
from cinder.extend import INDEX, POSITION, Array, shape_mesh
from cinder.plugins.navigation.components import NavAgent
from cinder.plugins.physics.geometry import Part, Surface
from cinder.plugins.physics.part_points import corners_of, placed
from cinder.plugins.physics.record import STATIC
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import rotated

_STATE = np.dtype([("index", "i8"), ("form", "i8"), ("position", "f8", 3), ("rotation", "f8", 4)])


class Solid(NamedTuple):
    triangles: Array
    """(n, 9) float32, in the world."""
    is_convex: bool
    bounds: Array
    """The least and the greatest X and Z, as (2, 2)."""


class Solids:
    def __init__(self, world: World) -> None:
        self.by_index: dict[int, list[Solid]] = {}
        self.is_stale = True
        self._world = world
        self._states = np.zeros(0, _STATE)
        self._indices = np.zeros(0, np.int64)
        self._seen: object = None
        self._since = 0

    def follow(self, table: Table | None) -> list[Solid]:
        """Returns those that have come or gone. One that has moved is there twice."""
        world, matrices = self._world, self._world.transforms.simulated
        seen = (table, table and table.revision, world.changes_of(NavAgent).layout, world.hierarchy.revision)
        if not self.is_stale and seen == self._seen and not matrices.any_moved(self._indices, self._since):
            return []
        self._seen, self._since, self.is_stale = seen, matrices.last_changed, False
        before, self._states = self._states, self._read(table) if table else self._states[:0]
        self._indices = self._states["index"].copy()
        if before.tobytes() == self._states.tobytes():
            return []
        old, new = (each.view(f"V{_STATE.itemsize}") for each in (before, self._states))
        changed = [each for index in before["index"][~np.isin(old, new)].tolist() for each in self.by_index.pop(index)]
        for index, _, position, rotation in self._states[~np.isin(new, old)]:
            assert table is not None
            parts = table.specs[int(table.rows["body"][index])].parts
            self.by_index[int(index)] = [_solid(part, position, rotation) for part in parts]
            changed += self.by_index[int(index)]
        return changed

    def _read(self, table: Table) -> Array:
        """An agent's own colliders are not in its way."""
        world, rows, indices = self._world, table.rows, table.members
        indices = indices[(rows["role"][indices] == STATIC) & rows["solid"][indices]]
        indices = np.setdiff1d(indices, world.hierarchy.with_descendants(world.ids_with((NavAgent,)) & INDEX))
        states = np.zeros(len(indices), _STATE)
        states["index"], states["form"] = indices, rows["form"][indices]
        states["position"], states["rotation"] = rows["position"][indices], rows["rotation"][indices]
        return states


def _solid(part: Part, position: Array, rotation: Array) -> Solid:
    is_convex = part.shape.kind not in ("mesh", "heightfield")
    corners = placed(part, _convex_corners(part)) if is_convex else corners_of(part)
    corners = (rotated(rotation[None], corners) + position).astype(np.float32)
    return Solid(
        corners.reshape(-1, 9), is_convex, np.array([corners[:, ::2].min(axis=0), corners[:, ::2].max(axis=0)])
    )


def _convex_corners(part: Part) -> Array:
    kind, size, surface = part.shape
    if surface is not None:
        return np.asarray(_hull(surface) * size)
    if kind != "capsule":
        return np.asarray(_corners("cube" if kind == "box" else kind) * size)
    ball = _corners("sphere")
    return np.asarray(ball * size[0] + np.sign(ball) * (0, (size[1] - size[0]) / 2, 0))


@lru_cache(4)
def _corners(shape: str) -> Array:
    mesh = shape_mesh(shape)
    return np.asarray(mesh.vertices[mesh.lods[min(1, len(mesh.lods) - 1)].indices, POSITION], np.float64)


@lru_cache(256)
def _hull(surface: Surface) -> Array:
    """The corners of its triangles, by adding a point at a time. A slight shake keeps any four out of one plane."""
    given = np.resize(surface.hull, (max(len(surface.hull), 4), 3))
    points = given + np.random.default_rng(0).normal(size=given.shape) * 1e-7 * max(np.ptp(given), 1e-6)
    faces = np.array([(0, 1, 2), (0, 2, 1)])
    for number, point in enumerate(points[3:], 3):
        a, b, c = points[faces].transpose(1, 0, 2)
        is_seen = (np.cross(b - a, c - a) * (point - a)).sum(axis=1) > 0
        edges = {(own[at - 1], own[at]) for own in faces[is_seen].tolist() for at in range(3)}
        new = sorted((start, end, number) for start, end in edges if (end, start) not in edges)
        faces = np.concatenate([faces[~is_seen], np.array(new, np.int64).reshape(-1, 3)])
    return np.asarray(given[faces.ravel()])
