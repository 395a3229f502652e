"""Kernels that measure between convex pieces, and that search trees of boxes for them.

`pieces` is (n, 12): a kind, the radius by which it is rounded, and then
    BOX, CYLINDER: half its size, its position and its rotation. A rounded box with no width is a capsule or a ball.
    HULL: its first row of `points`, as two digits to the base `HULL_BASE`, and how many it has.
    TRIANGLE: its corners.
A tree is (2 * leaves, 6) boxes, low and high: node 1 is the root, and node i has the children 2i and 2i + 1.
`links` is (bodies, 7), with the columns below. `state` is (bodies, 13): position, rotation, velocity and spin.
`work` is (4, 6), for a simplex.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from cinder.extend import Array, Doubles2, Floats2, Ints, Ints2, Mask, compiled, numba

BOX, CYLINDER, HULL, TRIANGLE = range(4)
HULL_BASE = 2**20  # a float32 counts only to 2^24
FIRST_PIECE, PIECE_COUNT, FIRST_NODE, LEAVES, GROUP, MASK, NODE = range(7)
"""A body's pieces and their tree; its layer's bit and those that it collides with; its leaf in the tree of bodies."""
POINT = 0
"""The piece that is a point at the origin."""

_FLUSH = 1e-7  # metres; what is nearer than this overlaps
_INSIDE = 1e-3  # a ray that starts deeper than this in a piece passes it
_MOST_ROUNDS = 64
_ZERO, _UPRIGHT = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Pose = tuple[Vec, Quat]
F = TypeVar("F", bound=Callable[..., Any])
_plain = cast(Callable[[int], int], np.int64)  # given a bare constant, numba would compile a helper once more for it


def _helper(function: F) -> F:
    """Like `inline`, but LLVM chooses. Inlining all of these everywhere would take far longer to compile."""
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", **bare)(function))


@_helper
def _plus(a: Vec, b: Vec, times: float) -> Vec:
    return a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times


@_helper
def _dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_helper
def _cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_helper
def _turned(rotation: Quat, a: Vec, sense: float) -> Vec:
    """Turned by the rotation, or back again for a sense of -1."""
    axis = (rotation[0], rotation[1], rotation[2])
    return _plus(a, _cross(axis, _plus(_cross(axis, a), a, sense * rotation[3])), 2.0)


@_helper
def _vec(rows: Array, row: int, at: int) -> Vec:
    return np.float64(rows[row, at]), np.float64(rows[row, at + 1]), np.float64(rows[row, at + 2])


@_helper
def _pose(rows: Array, row: int, at: int) -> Pose:
    x, y, z = _vec(rows, row, at + 3)
    return _vec(rows, row, at), (x, y, z, np.float64(rows[row, at + 6]))


@_helper
def _put(rows: Array, row: int, at: int, a: Vec) -> None:
    rows[row, at], rows[row, at + 1], rows[row, at + 2] = a


@_helper
def _relative(pose: Pose, frame: Pose) -> Pose:
    (place, own), (origin, turn) = pose, frame
    a, b = (-turn[0], -turn[1], -turn[2]), (own[0], own[1], own[2])
    x, y, z = _plus(_plus(_cross(a, b), b, turn[3]), a, own[3])
    return _turned(turn, _plus(place, origin, -1.0), -1.0), (x, y, z, turn[3] * own[3] - _dot(a, b))


@_helper
def _furthest(pieces: Array, points: Array, piece: int, pose: Pose, way: Vec) -> Vec:
    """The support function: the piece's furthest point along `way`, without its rounding."""
    way, kind = _turned(pose[1], way, -1.0), pieces[piece, 0]
    best = _vec(pieces, piece, 2)
    if kind == TRIANGLE:
        for at in range(5, 11, 3):
            corner = _vec(pieces, piece, at)
            best = corner if _dot(corner, way) > _dot(best, way) else best
    elif kind == HULL:
        first, count, reach = int(best[0] * HULL_BASE + best[1]), int(best[2]), -math.inf
        for row in range(first, first + count):
            point = _vec(points, row, 0)
            if _dot(point, way) > reach:
                best, reach = point, _dot(point, way)
    else:
        place, turn = _pose(pieces, piece, 5)
        x, y, z = _turned(turn, way, -1.0)
        if kind == CYLINDER:
            scale = best[0] / max(math.sqrt(x * x + z * z), 1e-100)
            best = (x * scale, math.copysign(best[1], y), z * scale)
        else:
            best = (math.copysign(best[0], x), math.copysign(best[1], y), math.copysign(best[2], z))
        best = _plus(place, _turned(turn, best, 1.0), 1.0)
    return _plus(pose[0], _turned(pose[1], best, 1.0), 1.0)


@_helper
def _extent(pieces: Array, points: Array, piece: int, pose: Pose, margin: float) -> tuple[Vec, Vec]:
    x = _furthest(pieces, points, piece, pose, (-1.0, 0.0, 0.0))[0]
    y = _furthest(pieces, points, piece, pose, (0.0, -1.0, 0.0))[1]
    low = (x, y, _furthest(pieces, points, piece, pose, (0.0, 0.0, -1.0))[2])
    x = _furthest(pieces, points, piece, pose, (1.0, 0.0, 0.0))[0]
    y = _furthest(pieces, points, piece, pose, (0.0, 1.0, 0.0))[1]
    high = (x, y, _furthest(pieces, points, piece, pose, (0.0, 0.0, 1.0))[2])
    margin += pieces[piece, 1]
    return _plus(low, (1.0, 1.0, 1.0), -margin), _plus(high, (1.0, 1.0, 1.0), margin)


@_helper
def _shrink(work: Array, count: int, new: Vec, on: Vec) -> tuple[int, Vec, Vec]:
    """Adds a corner to the simplex, and keeps the face nearest to the origin, which includes that corner.

    A row of `work` is a corner, and the second piece's point that made it. Returns the face's size, which is 4 around
    the origin, and both of those for its nearest point.
    """
    best, spot, kept, inside = new, on, 0, 0
    for one in range(count):
        a = _plus(_vec(work, one, 0), new, -1.0)
        share = -_dot(new, a) / _dot(a, a)
        near = _plus(new, a, share)
        if 0 < share < 1 and _dot(near, near) < _dot(best, best):
            best, spot, kept = near, _plus(on, _plus(_vec(work, one, 3), on, -1.0), share), 1 << one
        for two in range(one):
            b = _plus(_vec(work, two, 0), new, -1.0)
            normal = _cross(a, b)
            area, height = _dot(normal, normal), _dot(normal, new)
            if count == 3:
                inside += height * _dot(normal, _plus(_vec(work, 3 - one - two, 0), new, -1.0)) < -1e-12 * area
            s, t = _dot(_cross(b, new), normal) / area, _dot(_cross(new, a), normal) / area
            if s >= 0 and t >= 0 and s + t <= 1 and height * height / area < _dot(best, best):
                best, kept = _plus(_ZERO, normal, height / area), 1 << one | 1 << two
                spot = _plus(_plus(_plus(on, on, -s - t), _vec(work, one, 3), s), _vec(work, two, 3), t)
    if inside == 3:
        return 4, _ZERO, spot
    size = 0
    for row in range(count):
        if kept >> row & 1:
            for column in range(6):
                work[size, column] = work[row, column]
            size += 1
    _put(work, size, 0, new)
    _put(work, size, 3, on)
    return size + 1, best, spot


@_helper
def _apart(pieces: Array, points: Array, work: Array, first: int, pose: Pose, second: int) -> tuple[float, Vec, Vec]:
    """The distance of Gilbert, Johnson and Keerthi, without rounding. Also the way from the second, and its point."""
    gap, spot, square, count = (0.3, 0.8, 0.5), _ZERO, math.inf, _plain(0)
    for _ in range(_MOST_ROUNDS):
        on = _furthest(pieces, points, second, (_ZERO, _UPRIGHT), gap)
        new = _plus(_furthest(pieces, points, first, pose, _plus(_ZERO, gap, -1.0)), on, -1.0)
        if count and square - _dot(gap, new) <= 1e-9 * square:
            break
        count, nearer, on = _shrink(work, count, new, on)
        if _dot(nearer, nearer) >= square:
            break
        gap, spot, square = nearer, on, _dot(nearer, nearer)
        if square < _FLUSH**2:
            return 0.0, _ZERO, spot
    return math.sqrt(square), _plus(_ZERO, gap, 1 / math.sqrt(square)), spot


@_helper
def _axis(pieces: Array, piece: int, number: int) -> Vec:
    """One of 26 directions about the piece, among which are its faces' normals unless it is a hull."""
    number += number >= 13
    way = (number % 3 - 1.0, number // 3 % 3 - 1.0, number // 9 - 1.0)
    if pieces[piece, 0] == TRIANGLE and number % 26 == 0:
        corner = _vec(pieces, piece, 2)
        normal = _cross(_plus(_vec(pieces, piece, 5), corner, -1.0), _plus(_vec(pieces, piece, 8), corner, -1.0))
        way = _plus(_ZERO, normal, way[0])
    elif pieces[piece, 0] <= CYLINDER:
        way = _turned(_pose(pieces, piece, 5)[1], way, 1.0)
    return _plus(_ZERO, way, 1 / math.sqrt(_dot(way, way)))


@_helper
def _measure(pieces: Array, points: Array, work: Array, first: int, pose: Pose, second: int) -> tuple[float, Vec, Vec]:
    """A `Contact`'s distance, normal and point, in the second piece's space.

    Where the two overlap, it tries ways out. It then moves the first just clear along the best, and measures from
    there, which can only find a shorter way.
    """
    distance, normal, spot = _apart(pieces, points, work, first, pose, second)
    if distance == 0:
        distance, normal = -math.inf, (0.0, 1.0, 0.0)
        for number in range(52):
            way = _axis(pieces, second, number) if number < 26 else _axis(pieces, first, number - 26)
            way = way if number < 26 else _turned(pose[1], way, 1.0)
            on = _furthest(pieces, points, second, (_ZERO, _UPRIGHT), way)
            gap = _dot(_plus(_furthest(pieces, points, first, pose, _plus(_ZERO, way, -1.0)), on, -1.0), way)
            if gap > distance:
                distance, normal = gap, way
        for _ in range(8):
            clear = _INSIDE - distance
            gap, way, spot = _apart(pieces, points, work, first, (_plus(pose[0], normal, clear), pose[1]), second)
            gap -= clear * _dot(way, normal)
            if gap < distance + _FLUSH or _dot(way, way) == 0:
                break
            distance, normal = gap, way
    return distance - pieces[first, 1] - pieces[second, 1], normal, _plus(spot, normal, np.float64(pieces[second, 1]))


@_helper
def _after(node: int) -> int:
    """The next node that is not below this one, or 0."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@_helper
def _next_in_box(tree: Array, base: int, leaves: int, last: int, low: Vec, high: Vec) -> int:
    """The first leaf after `last` that reaches into a box, or -1. The search starts with a `last` of -1."""
    node = 1 if last < 0 else _after(leaves + last)
    while node:
        within = True
        for axis in range(3):
            within &= tree[base + node, axis] <= high[axis] and tree[base + node, axis + 3] >= low[axis]
        if within and node >= leaves:
            return node - leaves
        node = 2 * node if within else _after(node)
    return -1


@_helper
def _next_on_ray(tree: Array, base: int, leaves: int, last: int, start: Vec, way: Vec, limit: float) -> int:
    """The same for a ray, by the slab method."""
    node = 1 if last < 0 else _after(leaves + last)
    while node:
        enters, exits = 0.0, limit
        for axis in range(3):
            low, high, speed = tree[base + node, axis], tree[base + node, axis + 3], way[axis] or 1e-100
            enters = max(enters, ((low if speed > 0 else high) - start[axis]) / speed)
            exits = min(exits, ((high if speed > 0 else low) - start[axis]) / speed)
        if enters <= exits and node >= leaves:
            return node - leaves
        node = 2 * node if enters <= exits else _after(node)
    return -1


@_helper
def _contacts(
    pieces: Array, points: Array, nodes: Array, links: Array, state: Array, work: Array,
    first: int, count: int, pose: Pose, body: int, margin: float, out: Array,
) -> int:  # fmt: skip
    """From `count` pieces at a pose to a body. Returns how many; `out` gets those that fit, the nearest in row 0."""
    frame, found = _pose(state, body, 0), 0
    pose = _relative(pose, frame)
    for piece in range(first, first + count):
        (low, high), leaf = _extent(pieces, points, piece, pose, margin), _plain(-1)
        while True:
            leaf = _next_in_box(nodes, links[body, FIRST_NODE], links[body, LEAVES], leaf, low, high)
            if leaf < 0:
                break
            distance, normal, spot = _measure(pieces, points, work, piece, pose, links[body, FIRST_PIECE] + leaf)
            if distance <= margin:
                row = min(found, len(out) - 1)
                if found and distance < out[0, 0]:
                    for column in range(7):
                        out[row, column] = out[0, column]
                    row = 0
                out[row, 0], found = distance, found + 1
                _put(out, row, 1, _turned(frame[1], normal, 1.0))
                _put(out, row, 4, _plus(frame[0], _turned(frame[1], spot, 1.0), 1.0))
    return found


@_helper
def _ray(
    pieces: Array, points: Array, work: Array, piece: int, start: Vec, way: Vec, limit: float
) -> tuple[float, Vec]:
    """How far along the unit vector `way` a piece is met, and its normal. A miss is further than `limit`."""
    if pieces[piece, 0] == TRIANGLE:  # Möller and Trumbore's test, a little generous so that seams are shut
        corner = _vec(pieces, piece, 2)
        a, b = _plus(_vec(pieces, piece, 5), corner, -1.0), _plus(_vec(pieces, piece, 8), corner, -1.0)
        normal, offset = _cross(a, b), _plus(start, corner, -1.0)
        facing, side = -_dot(way, normal), _cross(offset, way)
        s, t, reach = _dot(b, side) / facing, -_dot(a, side) / facing, _dot(offset, normal) / facing
        if s >= -1e-9 and t >= -1e-9 and s + t <= 1 + 1e-9 and reach >= 0:
            return reach, _plus(_ZERO, normal, math.copysign(1 / math.sqrt(_dot(normal, normal)), facing))
        return math.inf, _ZERO
    reach = 0.0
    for _ in range(_MOST_ROUNDS):  # the piece lies wholly behind the plane at its nearest point
        distance, normal, _spot = _measure(
            pieces, points, work, _plain(POINT), (_plus(start, way, reach), _UPRIGHT), piece
        )
        approach = -_dot(normal, way)
        if approach <= 0 or distance < -_INSIDE:
            break
        if distance < 100 * _FLUSH:
            return reach + (distance / approach if approach > 0.01 and reach + distance > 0 else 0.0), normal
        reach += (distance - 10 * _FLUSH) / approach  # short of the surface, where measuring is quick
        if reach > limit:
            break
    return math.inf, _ZERO


@_helper
def _set_box(tree: Array, row: int, low: Vec, high: Vec) -> None:
    """Rounds outwards."""
    for axis in range(3):
        tree[row, axis] = low[axis] - 2e-7 * (abs(low[axis]) + 1)
        tree[row, axis + 3] = high[axis] + 2e-7 * (abs(high[axis]) + 1)


@compiled
def box_pieces(pieces: Floats2, points: Floats2, out: Floats2) -> None:
    for piece in range(len(pieces)):
        low, high = _extent(pieces, points, piece, (_ZERO, _UPRIGHT), 0.0)
        _set_box(out, piece, low, high)


@compiled
def refit(
    pieces: Floats2, points: Floats2, nodes: Floats2, links: Ints2, state: Doubles2, bodies: Ints, tree: Floats2
) -> None:
    """Brings the tree of bodies up to date with these bodies' poses."""
    for body in bodies:
        pose, node = _pose(state, body, 0), links[body, NODE]
        if not node:
            continue
        low, high = _extent(pieces, points, links[body, FIRST_PIECE], pose, 0.0)
        if links[body, PIECE_COUNT] > 1:
            box = _vec(nodes, links[body, FIRST_NODE] + 1, 0), _vec(nodes, links[body, FIRST_NODE] + 1, 3)
            for number in range(8):  # the corners of the box round all its pieces
                corner = (box[number & 1][0], box[number >> 1 & 1][1], box[number >> 2][2])
                x, y, z = _plus(pose[0], _turned(pose[1], corner, 1.0), 1.0)
                low = (min(low[0], x), min(low[1], y), min(low[2], z))
                high = (max(high[0], x), max(high[1], y), max(high[2], z))
        _set_box(tree, node, low, high)
        while node > 1:
            node >>= 1
            for axis in range(3):
                tree[node, axis] = min(tree[2 * node, axis], tree[2 * node + 1, axis])
                tree[node, axis + 3] = max(tree[2 * node, axis + 3], tree[2 * node + 1, axis + 3])


@compiled
def in_box(tree: Floats2, x: float, y: float, z: float, to_x: float, to_y: float, to_z: float, out: Ints) -> int:
    """Lists the leaves that reach into a box, and returns how many."""
    found, leaf = 0, _plain(-1)
    while True:
        leaf = _next_in_box(tree, _plain(0), len(tree) // 2, leaf, (x, y, z), (to_x, to_y, to_z))
        if leaf < 0:
            break
        out[found], found = leaf, found + 1
    return found


@compiled
def contacts(
    pieces: Floats2, points: Floats2, nodes: Floats2, links: Ints2, state: Doubles2, work: Doubles2,
    first: int, count: int, x: float, y: float, z: float, i: float, j: float, k: float, w: float,
    body: int, margin: float, out: Doubles2,
) -> int:  # fmt: skip
    """A row of `out` is a distance, a normal and a point."""
    pose = ((x, y, z), (i, j, k, w))
    return _contacts(pieces, points, nodes, links, state, work, first, count, pose, body, margin, out)


@compiled
def partners(
    pieces: Floats2, points: Floats2, nodes: Floats2, links: Ints2, state: Doubles2, work: Doubles2,
    tree: Floats2, members: Ints, bodies: Ints, wanted: Mask, margin: float, scratch: Doubles2, out: Ints,
) -> None:  # fmt: skip
    """For each body, the wanted one within `margin` that it collides with and nears fastest. `members` is by leaf."""
    for row in range(len(bodies)):
        body, leaf, fastest = bodies[row], _plain(-1), -math.inf
        first, count, pose = links[body, FIRST_PIECE], links[body, PIECE_COUNT], _pose(state, body, 0)
        low = _plus(_vec(tree, links[body, NODE], 0), (1.0, 1.0, 1.0), -margin)
        high = _plus(_vec(tree, links[body, NODE], 3), (1.0, 1.0, 1.0), margin)
        while True:
            leaf = _next_in_box(tree, _plain(0), len(members), leaf, low, high)
            if leaf < 0:
                break
            other = members[leaf]
            if other < 0 or other == body or not wanted[other] or not links[body, MASK] & links[other, GROUP]:
                continue
            if _contacts(pieces, points, nodes, links, state, work, first, count, pose, other, margin, scratch):
                speed = _dot(_plus(_vec(state, other, 7), _vec(state, body, 7), -1.0), _vec(scratch, _plain(0), 1))
                if speed > fastest or (speed == fastest and other < out[row]):
                    out[row], fastest = other, speed


@compiled
def cast_rays(
    pieces: Floats2, points: Floats2, nodes: Floats2, links: Ints2, state: Doubles2, work: Doubles2,
    tree: Floats2, members: Ints, rays: Doubles2, mask: int, refused: Mask, out: Doubles2,
) -> None:  # fmt: skip
    """A ray is a start and an end. A row of `out` is the body or -1, the fraction and the normal."""
    for row in range(len(rays)):
        start, met, normal, leaf = _vec(rays, row, 0), -1, _ZERO, _plain(-1)
        way = _plus(_vec(rays, row, 3), start, -1.0)
        whole = limit = math.sqrt(_dot(way, way))
        way = _plus(_ZERO, way, 1 / whole)
        while whole:
            leaf = _next_on_ray(tree, _plain(0), len(members), leaf, start, way, limit)
            if leaf < 0:
                break
            body, part = members[leaf], _plain(-1)
            if body < 0 or refused[body] or not links[body, GROUP] & mask:
                continue
            origin, turn = _pose(state, body, 0)
            here, along = _turned(turn, _plus(start, origin, -1.0), -1.0), _turned(turn, way, -1.0)
            base, leaves = links[body, FIRST_NODE], links[body, LEAVES]
            while True:
                part = _next_on_ray(nodes, base, leaves, part, here, along, limit)
                if part < 0:
                    break
                reach, facing = _ray(pieces, points, work, links[body, FIRST_PIECE] + part, here, along, limit)
                # A tie goes by number, so that the order of the tree does not matter.
                if reach < limit or (reach == limit and (met < 0 or body < met)):
                    met, limit, normal = body, reach, _turned(turn, facing, 1.0)
        out[row, 0], out[row, 1] = met, limit / whole if met >= 0 else 1.0
        _put(out, row, 2, normal)
