"""The compiled loops that fill `ray_scene`, as layout.py describes it.

`words` and `floats` are two views of its texels, and `changed` has a mark for each row. A box is its least corner and
then its greatest. `children` has a row for each node of a tree: two later nodes, or for leaf number n, -1 - n.
"""

import math
from typing import Any

import numpy as np

from cinder.extend import Bits2, Doubles, Doubles2, Floats2, Floats3, Ints, Ints2, Mask, compiled, helper, inline
from cinder.plugins.rays.layout import (
    FIRST_CELL,
    IN_WORLD,
    INSTANCE,
    INSTANCE_TEXELS,
    LAST_CELL,
    MOST_DEPTH,
    NODE,
    NODE_TEXELS,
    NOTHING,
    ROW_SHIFT,
    TRIANGLE,
    TRIANGLE_TEXELS,
)

BINS = 12
SEEN = 23
"""An instance is placed from its matrix, and its mesh's grid, first two boxes and address."""
_FAR = 1e30
_THINNEST = 1e-5  # a scale of 0 along one axis counts as this share of the others'


@inline
def _empty(boxes: Floats2, row: int) -> None:
    for axis in range(3):
        boxes[row, axis], boxes[row, axis + 3] = _FAR, -_FAR


@inline
def _join(boxes: Floats2, row: int, others: Floats2, other: int) -> None:
    for axis in range(3):
        boxes[row, axis] = min(boxes[row, axis], others[other, axis])
        boxes[row, axis + 3] = max(boxes[row, axis + 3], others[other, axis + 3])


@inline
def _area(boxes: Floats2, row: int) -> Any:
    x, y, z = boxes[row, 3] - boxes[row, 0], boxes[row, 4] - boxes[row, 1], boxes[row, 5] - boxes[row, 2]
    return x * y + y * z + z * x


@inline
def _mark(changed: Mask, first: int, end: int) -> None:
    for row in range(first >> ROW_SHIFT, (end - 1 >> ROW_SHIFT) + 1):
        changed[row] = True


@inline
def _bin(boxes: Floats2, leaf: int, axis: int, low: Any, scale: Any) -> int:
    return max(min(int((boxes[leaf, axis] + boxes[leaf, axis + 3] - low) * scale), BINS - 1), 0)


@helper
def _split(boxes: Floats2, order: Ints, first: int, end: int, most: int, bins: Floats2, sums: Doubles) -> int:
    """Parts the leaves by the surface area heuristic (Wald, 2007), with at most `most` on either side."""
    best, best_axis, best_bin, best_low, best_scale = np.inf, -1, 0, 0.0, 0.0
    for axis in range(3 if end - first > 2 else 0):
        low, high = np.inf, -np.inf
        for at in range(first, end):
            middle = boxes[order[at], axis] + boxes[order[at], axis + 3]
            low, high = min(low, middle), max(high, middle)
        if not high > low:
            continue
        scale = BINS / (high - low)
        for bin in range(BINS + 2):
            _empty(bins, bin)
            sums[bin] = 0
        for at in range(first, end):
            bin = _bin(boxes, order[at], axis, low, scale)
            _join(bins, bin, boxes, order[at])
            sums[bin] += 1
        count = 0.0
        for bin in range(BINS - 1, 0, -1):
            _join(bins, BINS, bins, bin)
            count += sums[bin]
            sums[BINS + bin] = count * _area(bins, BINS)
        count = 0.0
        for bin in range(1, BINS):
            _join(bins, BINS + 1, bins, bin - 1)
            count += sums[bin - 1]
            cost = count * _area(bins, BINS + 1) + sums[BINS + bin]
            if cost < best and 0 < count <= most and 0 < end - first - count <= most:
                best, best_axis, best_bin, best_low, best_scale = cost, axis, bin, low, scale
    if best_axis < 0:
        return (first + end) // 2
    for at in range(first, end):
        if _bin(boxes, order[at], best_axis, best_low, best_scale) < best_bin:
            order[at], order[first] = order[first], order[at]
            first += 1
    return first


@compiled
def build_tree(boxes: Floats2, order: Ints, spans: Ints2, bins: Floats2, sums: Doubles, children: Ints2) -> None:
    """For two or more leaves, whose numbers are in `order`. The next three are room to work in."""
    spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, len(order), 1, -1
    waiting = 1
    for node in range(len(children)):
        waiting -= 1
        first, end, depth, place = spans[waiting, 0], spans[waiting, 1], spans[waiting, 2], spans[waiting, 3]
        if place >= 0:
            children[place >> 1, place & 1] = node
        middle = _split(boxes, order, first, end, 1 << (MOST_DEPTH - depth), bins, sums)
        for side in range(2):
            start, stop = (middle, end) if side else (first, middle)
            if stop - start == 1:
                children[node, side] = -1 - order[start]
            else:
                spans[waiting, 0], spans[waiting, 1] = start, stop
                spans[waiting, 2], spans[waiting, 3] = depth + 1, 2 * node + side
                waiting += 1


@inline
def _span(words: Bits2, node: int, axis: int) -> tuple[Any, Any]:
    """The first and the last cell of a node that has been written."""
    one, other = np.int64(words[node, axis]), np.int64(words[node + 1, axis])
    return min(one & 0xFFFF, other & 0xFFFF), max(one >> 16, other >> 16)


@helper
def _write_tree(
    words: Bits2, floats: Floats2, start: int, children: Ints2, boxes: Floats2, leaves: Ints, kind: int, base: int
) -> None:
    """A leaf's address is `base` plus its entry in `leaves`."""
    side = 1e-30
    for axis in range(3):
        low, high = _FAR, -_FAR
        for leaf in range(len(leaves)):
            low, high = min(low, boxes[leaf, axis]), max(high, boxes[leaf, axis + 3])
        floats[start, axis], side = low, max(side, high - low, 1e-4 * abs(low))
    floats[start, 3] = (LAST_CELL - 2 * FIRST_CELL) / side
    for axis in range(3):
        floats[start, axis] -= FIRST_CELL / floats[start, 3]
    for node in range(len(children) - 1, -1, -1):
        at = start + 1 + NODE_TEXELS * node
        for part in range(2):
            child = children[node, part]
            target = start + 1 + NODE_TEXELS * child if child >= 0 else base + leaves[-1 - child]
            words[at + part, 3] = ((target - at) * 4 + (NODE if child >= 0 else kind)) & 0xFFFFFFFF
            for axis in range(3):
                if child >= 0:
                    least, most = _span(words, target, axis)
                else:
                    origin, scale = np.float64(floats[start, axis]), floats[start, 3]
                    least = max(int((boxes[-1 - child, axis] - origin) * scale - 0.1), 0)
                    most = min(int((boxes[-1 - child, axis + 3] - origin) * scale + 1.1), 0xFFFF)
                words[at + part, axis] = least | most << 16


@compiled
def write_world_tree(
    words: Bits2, floats: Floats2, changed: Mask, start: int, children: Ints2, boxes: Floats2, addresses: Ints
) -> None:
    _write_tree(words, floats, start, children, boxes, addresses, INSTANCE, 0)
    _mark(changed, start, start + 1 + NODE_TEXELS * len(children))


@helper
def _triangle_boxes(triangles: Ints2, vertices: Floats3, copy: int, boxes: Floats2) -> None:
    for triangle in range(len(triangles)):
        _empty(boxes, triangle)
        for corner in range(3):
            for axis in range(3):
                value = vertices[copy, triangles[triangle, corner], axis]
                value = value if abs(value) < _FAR else np.float32(0)
                boxes[triangle, axis] = min(boxes[triangle, axis], value)
                boxes[triangle, axis + 3] = max(boxes[triangle, axis + 3], value)


@compiled
def triangle_boxes(triangles: Ints2, vertices: Floats3, boxes: Floats2) -> None:
    _triangle_boxes(triangles, vertices, 0, boxes)


@compiled
def write_meshes(
    words: Bits2,
    floats: Floats2,
    changed: Mask,
    starts: Ints,
    children: Ints2,
    triangles: Ints2,
    vertices: Floats3,
    details: Bits2,
    places: Ints,
    boxes: Floats2,
) -> None:
    """Copies of one mesh. `vertices` starts with the position and the normal. `details` has the second uv, u, v and the
    colour of each vertex, for one copy or for all. `places` has each triangle's distance from the first."""
    for copy in range(len(starts)):
        start, first = starts[copy], starts[copy] + 1 + NODE_TEXELS * len(children)
        own = copy * vertices.shape[1] if len(details) > vertices.shape[1] else 0
        _triangle_boxes(triangles, vertices, copy, boxes)
        _write_tree(words, floats, start, children, boxes, places, TRIANGLE, first)
        for triangle in range(len(triangles)):
            for corner in range(3):
                at, vertex, normal = first + places[triangle] + corner, triangles[triangle, corner], 0
                x, y, z = vertices[copy, vertex, 3], vertices[copy, vertex, 4], vertices[copy, vertex, 5]
                scale = 511 / math.sqrt(x * x + y * y + z * z + 1e-30)
                for axis in range(3):
                    cells = (vertices[copy, vertex, axis] - np.float64(floats[start, axis])) * floats[start, 3]
                    floats[at, axis] = cells
                    normal |= (int(vertices[copy, vertex, 3 + axis] * scale + 511.5) & 1023) << 10 * axis
                    words[at + 3, 1 + axis] = details[own + vertex, 1 + axis]
                words[at, 3], words[at + 3, 0] = details[own + vertex, 0], normal
        _mark(changed, start, first + TRIANGLE_TEXELS * len(triangles))


@compiled
def pose(
    rest: Floats2,
    skin: Floats2,
    starts: Ints,
    targets: Ints,
    offsets: Floats2,
    states: Floats2,
    joints: int,
    posed: Floats3,
) -> None:
    """The position and normal of each vertex. A state is so many joints' 3x4 matrices, and then the morph weights."""
    for copy in range(len(states)):
        for vertex in range(len(rest)):
            for part in range(6):
                posed[copy, vertex, part] = rest[vertex, part]
            for move in range(starts[vertex], starts[vertex + 1]):
                for part in range(6):
                    posed[copy, vertex, part] += offsets[move, part] * states[copy, 12 * joints + targets[move]]
            for half in range(0, 6 if joints else 0, 3):
                x, y, z = posed[copy, vertex, half], posed[copy, vertex, half + 1], posed[copy, vertex, half + 2]
                for axis in range(3):
                    total = 0.0
                    for influence in range(4):
                        at = 12 * min(int(skin[vertex, influence]), joints - 1) + 4 * axis
                        moved = states[copy, at] * x + states[copy, at + 1] * y + states[copy, at + 2] * z
                        total += skin[vertex, 4 + influence] * (moved + (0 if half else states[copy, at + 3]))
                    posed[copy, vertex, half + axis] = total


@inline
def _cofactor(matrix: Doubles, row: int, column: int) -> Any:
    a, b, c, d = 4 * ((row + 1) % 3), 4 * ((row + 2) % 3), (column + 1) % 3, (column + 2) % 3
    return matrix[a + c] * matrix[b + d] - matrix[a + d] * matrix[b + c]


@helper
def _determinant(matrix: Doubles) -> Any:
    """A matrix that flattens what it places is first given some depth, since rays need its inverse."""
    for column in range(3):
        x, y, z = _cofactor(matrix, 0, column), _cofactor(matrix, 1, column), _cofactor(matrix, 2, column)
        determinant, area = matrix[column] * x + matrix[4 + column] * y + matrix[8 + column] * z, x * x + y * y + z * z
        if area > 0 and abs(determinant) < 0.5 * _THINNEST * area**0.75:
            scale = _THINNEST / area**0.25
            matrix[column] += x * scale
            matrix[4 + column] += y * scale
            matrix[8 + column] += z * scale
            determinant += area * scale
    return determinant


@helper
def _place(words: Bits2, floats: Floats2, at: int, mesh: int, matrix: Doubles, boxes: Floats2, slot: int) -> bool:
    """Writes the matrix from the world to the mesh's cells, and the box in the world. False if it has no size."""
    determinant, scale, total = _determinant(matrix), floats[mesh, 3], 0.0
    for row in range(3):
        shift, middle, reach = np.float64(floats[mesh, row]), matrix[4 * row + 3], 0.0
        for column in range(3):
            inverse = _cofactor(matrix, column, row) / determinant
            floats[at + row, column] = inverse * scale
            shift += inverse * matrix[4 * column + 3]
            least, most = _span(words, mesh + 1, column)
            middle += matrix[4 * row + column] * (floats[mesh, column] + (least + most) / 2 / scale)
            reach += abs(matrix[4 * row + column]) * (most - least) / 2 / scale
        floats[at + row, 3] = -shift * scale
        reach += 1e-6 * abs(middle)
        boxes[slot, row], boxes[slot, row + 3] = middle - reach, middle + reach
        total += abs(middle) + reach + abs(floats[at + row, 3]) * 1e-20
    return bool(total < 1e15)


@compiled
def write_instances(
    words: Bits2,
    floats: Floats2,
    changed: Mask,
    first: int,
    index: int,
    listed: Ints2,
    factors: Floats2,
    matrices: Floats3,
    matrix: Doubles,
    seen: Doubles2,
    boxes: Floats2,
    moved: Mask,
    is_placed: Mask,
) -> bool:
    """Writes those that differ from what is there, and says whether any did. `listed` has the slot, mesh, material,
    flags and entity of each. The last four are by slot: what it was placed from, its box, whether that has changed,
    and whether it has one. `index` is the frame's, and `matrix` is room to work in."""
    found = False
    for row in range(len(listed)):
        slot, mesh, entity = listed[row, 0], listed[row, 1], listed[row, 4]
        at, has_moved, differs = first + INSTANCE_TEXELS * slot, False, False
        for part in range(SEEN):
            if part >= 16:
                value = float(mesh if part == SEEN - 1 else words[mesh + 1 + (part - 16) // 3, (part - 16) % 3])
            elif part >= 12:
                value = floats[mesh, part - 12]
            else:
                value = 1.0 * (part % 5 == 0) if listed[row, 3] & IN_WORLD else matrices[entity, part >> 2, part & 3]
            value = value if abs(value) < _FAR else _FAR
            has_moved |= value != seen[slot, part]
            seen[slot, part] = matrix[part] = value
        if has_moved:
            words[at + 6, 1] = index if is_placed[slot] else 0
            is_placed[slot], moved[slot], differs = _place(words, floats, at, mesh, matrix, boxes, slot), True, True
            words[at + 3, 0] = (mesh + 1) * 4 + NODE if is_placed[slot] else NOTHING
        for part in range(1, 4):
            differs |= words[at + 3, part] != listed[row, 1 + part]
            words[at + 3, part] = listed[row, 1 + part]
        for part in range(9):
            differs |= floats[at + 4 + (part >> 2), part & 3] != factors[row, part]
            floats[at + 4 + (part >> 2), part & 3] = factors[row, part]
        if differs:
            _mark(changed, at, at + INSTANCE_TEXELS)
            found = True
    return found
