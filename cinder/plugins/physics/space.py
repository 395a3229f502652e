"""Where bodies are, and a backend's measurements between them, for a library that can only simulate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, grown
from cinder.plugins.physics import convex
from cinder.plugins.physics.backend import SENSORS, BodySpec, Contact
from cinder.plugins.physics.convex import GROUP, NODE
from cinder.plugins.physics.geometry import Part, Shape, hull_points
from cinder.plugins.physics.part_points import corners_of, placed
from cinder.plugins.physics.vectors import UPRIGHT, ZERO, Vector

_EMPTY = np.array([np.inf] * 3 + [-np.inf] * 3, np.float32)
_MOVES_PER_SORT = 64  # for each leaf. The tree of bodies is sorted anew after this many, since it loosens as they move


class _Form(NamedTuple):
    """The first columns of `links`."""

    first_piece: int
    piece_count: int
    first_node: int
    leaves: int


class _Pool:
    def __init__(self, width: int) -> None:
        self.rows, self._used = np.zeros((64, width), np.float32), 0

    def add(self, rows: Array) -> int:
        first, self._used = self._used, self._used + len(rows)
        self.rows = grown(self.rows, self._used)
        self.rows[first : self._used] = rows
        return first


class Space:
    """It gives bodies their numbers. Whoever writes poses into `state` lists those bodies in `moved`."""

    def __init__(self) -> None:
        self.state = np.zeros((0, 13))
        """By body: position, rotation, linear velocity and angular velocity."""
        self.moved: set[int] = set()
        self._links = np.zeros((0, 7), np.int64)
        self._free: list[int] = []
        self._count = 0
        self._pieces, self._points, self._nodes = _Pool(12), _Pool(3), _Pool(6)
        self._pieces.add(np.array([[convex.BOX, 0, *ZERO, *ZERO, *UPRIGHT]]))  # convex.POINT
        self._forms: dict[tuple[Part, ...], _Form] = {}
        self._probes: dict[Shape, int] = {}
        self._work, self._contacts = np.zeros((4, 6)), np.zeros((64, 7))
        self._sort()

    def add(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        bodies = [self._free.pop() for _ in range(min(len(positions), len(self._free)))]
        first, self._count = self._count, self._count + len(positions) - len(bodies)
        bodies += range(first, self._count)
        self.state, self._links = grown(self.state, self._count), grown(self._links, self._count)
        self.state[bodies] = np.concatenate([positions, rotations, np.zeros((len(bodies), 6))], axis=1)
        if spec.parts:
            form = self._forms.get(spec.parts) or self._forms.setdefault(spec.parts, self._form(spec.parts))
            self._links[bodies] = (*form, SENSORS if spec.type == "sensor" else 1 << spec.layer, spec.mask, 0)
            self._wear += _MOVES_PER_SORT * 8 * len(bodies)
            if len(bodies) > len(self._vacant):
                self._sort()
            else:
                leaves = np.array([self._vacant.pop() for _ in bodies])
                self._members[leaves], self._links[bodies, NODE] = bodies, leaves + len(self._members)
                self.moved.update(bodies)
        self._gather()
        return bodies

    def remove(self, body: int) -> None:
        if node := int(self._links[body, NODE]):
            self._vacant.append(node - len(self._members))
            self._members[self._vacant[-1]], self._tree[node] = -1, _EMPTY
        self._links[body] = 0
        self._free.append(body)

    def bounds(self, body: int) -> tuple[Vector, Vector]:
        self._refit()
        node = self._links[body, NODE]
        box = self._tree[node].tolist() if node else 2 * self.state[body, :3].tolist()
        return box[:3], box[3:]

    def near(self, low: Vector, high: Vector) -> list[int]:
        self._refit()
        count = convex.in_box(self._tree, low[0], low[1], low[2], high[0], high[1], high[2], self._leaves)
        return sorted(self._members[self._leaves[:count]].tolist())

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        if (piece := self._probes.get(shape)) is None:
            piece = self._probes[shape] = self._pieces.add(self._rows(Part(shape)))
            self._gather()
        return self._measure((piece, 1, *position, *rotation, body, margin), body)

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        own, other = self._links[first, :2].tolist(), self._links[body, :2].tolist()
        if own[1] <= other[1]:
            return self._measure((*own, *self.state[first, :7].tolist(), body, margin), body)
        return [  # only the second's pieces are searched by a tree
            Contact(
                distance,
                (-x, -y, -z),
                (point[0] + x * distance, point[1] + y * distance, point[2] + z * distance),
                body,
            )
            for distance, (x, y, z), point, _ in self.between(body, first, margin)
        ]

    def _measure(self, arguments: tuple[float, ...], body: int) -> list[Contact]:
        while (count := convex.contacts(*self._arrays, *arguments, self._contacts)) > len(self._contacts):  # type: ignore[call-arg, arg-type]
            self._contacts = grown(self._contacts, count)
        rows = self._contacts[:count].tolist() if count else ()
        return [Contact(distance, (i, j, k), (x, y, z), body) for distance, i, j, k, x, y, z in rows]

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        self._refit()
        rays, hits = np.concatenate([starts, ends], axis=1, dtype=np.float64), np.zeros((len(starts), 5))
        rows, refused = np.arange(len(rays)), np.zeros(len(self.state) + 1, bool)
        while len(rows):
            found = np.zeros((len(rows), 5))
            convex.cast_rays(*self._arrays, self._tree, self._members, rays[rows], mask, refused, found)
            hits[rows], bodies = found, found[:, 0].astype(np.int64)
            refused[[body for body in set(bodies.tolist()) if body >= 0 and not accepts(body)]] = True
            rows = rows[refused[bodies]]
        return hits[:, 0].astype(np.int64), hits[:, 1], hits[:, 2:]

    def partners(self, bodies: Array, wanted: Array, margin: float) -> Array:
        """For each body, the one within `margin` that it nears fastest, or -1. `wanted` says by body which count."""
        self._refit()
        found = np.full(len(bodies), -1, np.int64)
        convex.partners(*self._arrays, self._tree, self._members, bodies, wanted, margin, self._contacts, found)
        return found

    def _gather(self) -> None:
        self._arrays = (self._pieces.rows, self._points.rows, self._nodes.rows, self._links, self.state, self._work)

    def _refit(self) -> None:
        if self.moved:
            self._wear += len(self.moved)
            if self._wear > _MOVES_PER_SORT * max(len(self._members), 64):
                self._sort()
            else:
                convex.refit(*self._arrays[:5], np.fromiter(self.moved, np.int64, len(self.moved)), self._tree)
                self.moved.clear()

    def _sort(self) -> None:
        bodies = np.flatnonzero(self._links[:, GROUP])
        order = _halving_order(self.state[bodies, :3], len(bodies) * 5 // 4 + 2)
        self._members = np.append(bodies, np.full(len(order) - len(bodies), -1))[order]
        self._links[bodies, NODE] = np.argsort(order)[: len(bodies)] + len(order)
        self._vacant: list[int] = np.flatnonzero(self._members < 0).tolist()
        self._tree, self._leaves = np.tile(_EMPTY, (2 * len(order), 1)), np.zeros(len(order), np.int64)
        self._gather()
        convex.refit(*self._arrays[:5], bodies, self._tree)
        self._wear = 0
        self.moved.clear()

    def _form(self, parts: tuple[Part, ...]) -> _Form:
        pieces = np.concatenate([self._rows(part) for part in parts])
        boxes = np.zeros((len(pieces), 6), np.float32)
        convex.box_pieces(pieces, self._points.rows, boxes)
        leaves = len(order := _halving_order(boxes[:, :3] + boxes[:, 3:], len(pieces)))
        order = order[order < len(pieces)]  # the padding sorts last
        tree = np.tile(_EMPTY, (2 * leaves, 1))
        tree[leaves : leaves + len(order)], width = boxes[order], leaves
        while width := width // 2:
            left, right = tree[2 * width : 4 * width : 2], tree[2 * width + 1 : 4 * width : 2]
            tree[width : 2 * width, :3] = np.minimum(left[:, :3], right[:, :3])
            tree[width : 2 * width, 3:] = np.maximum(left[:, 3:], right[:, 3:])
        return _Form(self._pieces.add(pieces[order]), len(pieces), self._nodes.add(tree), leaves)

    def _rows(self, part: Part) -> Array:
        """Its rows of `pieces`."""
        kind, (x, y, z) = part.shape.kind, (side / 2 for side in part.shape.size)
        if kind in ("mesh", "heightfield"):
            corners = corners_of(part).reshape(-1, 9)
            rows = np.zeros((len(corners), 12), np.float32)
            rows[:, 0], rows[:, 2:11] = convex.TRIANGLE, corners
            return rows
        row: list[float]
        if kind == "hull":
            points = placed(part, hull_points(part.shape))
            row = [convex.HULL, 0, *divmod(self._points.add(points), convex.HULL_BASE), len(points), *[0] * 7]
        elif kind in ("sphere", "capsule"):
            row = [convex.BOX, x, 0, y - x, 0, *part.position, *part.rotation]
        else:
            row = [convex.BOX if kind == "box" else convex.CYLINDER, 0, x, y, z, *part.position, *part.rotation]
        return np.array([row], np.float32)


def _halving_order(centers: Array, least: int) -> Array:
    """An order in which each half, quarter and so on is a compact group: median splits across the longest side.

    Its length is a power of two, at least `least`. The numbers beyond those of `centers` are padding, and come last.
    """
    count = 1 << (least - 1).bit_length()
    spots, order = np.full((3, count), np.nan, np.float32), np.arange(count)
    spots[:, : len(centers)], size = centers.T, count
    while size > 1:
        groups = spots.reshape(3, -1, size)
        axes = np.nan_to_num(np.fmax.reduce(groups, axis=2) - np.fmin.reduce(groups, axis=2)).argmax(axis=0)
        rows = np.arange(len(axes))
        moves = (np.argpartition(groups[axes, rows], size // 2, axis=1) + size * rows[:, None]).ravel()
        spots, order, size = spots.take(moves, axis=1), order[moves], size // 2
    return order
