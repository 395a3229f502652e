"""The colliders that have been measured against, as plain arrays for a kernel."""

import weakref

import numpy as np

from cinder.extend import Array, grown
from cinder.plugins.physics.geometry import Part, Shape, Surface, hull_points
from cinder.plugins.physics.part_points import corners_of
from cinder.plugins.physics.rapier.distances import BOX, CYLINDER, HULL, TRIANGLE

PROP = np.dtype(
    [
        ("body", np.int64),  # 0 while it is not known
        ("kind", np.int64),  # as for a piece; TRIANGLE stands for a whole mesh
        ("rounding", np.float64),
        ("size", np.float64, 3),
        ("position", np.float64, 3),  # in its body's space
        ("rotation", np.float64, 4),
        ("radius", np.float64),  # of a ball about `position` that holds a hull
        ("first", np.int64),  # in `numbers`: a hull's points, or a mesh's tree and then its triangles
        ("count", np.int64),  # of those points, or of the tree's leaves
    ],
    align=True,
)
_EMPTY = np.array([np.inf] * 3 + [-np.inf] * 3, np.float32)


class Scenery:
    """`props` is by the backend's number for a collider. The last row is for the shape of a query.

    A tree is (2 * leaves, 6) boxes, low and high. Node 1 is the root, and node i has the children 2i and 2i + 1.
    """

    def __init__(self) -> None:
        self.props = np.zeros(1, PROP)
        self.numbers = np.zeros(0, np.float32)
        self._used = 0
        self._probe: Shape | None = None
        self._stored: weakref.WeakKeyDictionary[Surface, dict[object, tuple[int, int, int]]]
        self._stored = weakref.WeakKeyDictionary()

    def forget(self, colliders: Array) -> None:
        self.props["body"][colliders[colliders < len(self.props)]] = 0

    def unknown(self, colliders: Array) -> Array:
        """Those that must be described. Once most of what is stored is for surfaces that have gone, that is all."""
        if (end := colliders.max(initial=0) + 2) > len(self.props):
            self.props, self._probe = grown(self.props[:-1], 2 * end), None
        if len(missing := colliders[self.props["body"][colliders] == 0]):
            live = sum(size for forms in self._stored.values() for _, _, size in forms.values())
            if self._used > 2 * live:
                self.props["body"], self._used, missing = 0, 0, colliders
                self._stored.clear()
                self._probe = None
            missing = np.unique(missing)
        return np.asarray(missing)

    def probe(self, shape: Shape) -> int:
        """The row that has this shape, until the next call."""
        if shape != self._probe:
            self._probe = shape
            self.describe(-1, Part(shape), body=0)
        return len(self.props) - 1

    def describe(self, collider: int, part: Part, *, body: int) -> None:
        shape, first, count, radius, rounding = part.shape, 0, 0, 0.0, 0.0
        x, y, z = size = np.abs(shape.size) / (1 if shape.surface else 2)
        if shape.surface:
            kind, (first, count) = HULL if shape.kind == "hull" else TRIANGLE, self._store(shape, shape.surface)
            radius = np.linalg.norm(hull_points(shape), axis=1).max() if kind == HULL else 0.0
        elif shape.kind in ("sphere", "capsule"):
            kind, rounding, size = BOX, x, np.array([0, y - z, 0])
        else:
            kind = BOX if shape.kind == "box" else CYLINDER
        self.props[collider] = body, kind, rounding, size, part.position, part.rotation, radius, first, count

    def _store(self, shape: Shape, surface: Surface) -> tuple[int, int]:
        """At a scale of one, so that every size shares it."""
        unit, forms = shape._replace(size=tuple(np.sign(shape.size).tolist())), self._stored.setdefault(surface, {})
        if (key := (unit.kind, unit.size)) not in forms:
            if shape.kind == "hull":
                numbers, count = hull_points(unit).ravel(), len(surface.hull)
            else:
                numbers, count = _with_tree(corners_of(Part(unit)).reshape(-1, 3, 3).astype(np.float32))
            forms[key], self._used = (self._used, count, len(numbers)), self._used + len(numbers)
            self.numbers = grown(self.numbers, self._used)
            self.numbers[self._used - len(numbers) : self._used] = numbers
        return forms[key][:2]


def _with_tree(triangles: Array) -> tuple[Array, int]:
    """The tree and then the triangles in the order of its leaves, and the number of leaves."""
    boxes = np.concatenate([triangles.min(axis=1), triangles.max(axis=1)], axis=1)
    leaves = len(order := _halving_order(boxes[:, :3] + boxes[:, 3:]))
    order = order[order < len(triangles)]
    tree = np.tile(_EMPTY, (2 * leaves, 1))
    tree[leaves : leaves + len(order)], width = boxes[order], leaves
    while width := width // 2:
        left, right = tree[2 * width : 4 * width : 2], tree[2 * width + 1 : 4 * width : 2]
        tree[width : 2 * width, :3] = np.minimum(left[:, :3], right[:, :3])
        tree[width : 2 * width, 3:] = np.maximum(left[:, 3:], right[:, 3:])
    return np.concatenate([tree.ravel(), triangles[order].ravel()]), leaves


def _halving_order(centers: Array) -> Array:
    """An order in which each half, quarter and so on is a compact group: median splits across the longest side.

    Its length is a power of two. The numbers beyond those of `centers` are padding, and come last.
    """
    count = 1 << (len(centers) - 1).bit_length()
    spots, order = np.full((3, count), np.nan, np.float32), np.arange(count)
    spots[:, : len(centers)], size = centers.T, count
    while size > 1:
        groups = spots.reshape(3, -1, size)
        axes = np.nan_to_num(np.fmax.reduce(groups, axis=2) - np.fmin.reduce(groups, axis=2)).argmax(axis=0)
        rows = np.arange(len(axes))
        moves = (np.argpartition(groups[axes, rows], size // 2, axis=1) + size * rows[:, None]).ravel()
        spots, order, size = spots.take(moves, axis=1), order[moves], size // 2
    return order
