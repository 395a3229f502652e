"""The ECS's compiled loops. `links` has a row for each entity index, and index 0 means none.

A local transform is 10 floats (position, quaternion, scale). A world matrix is the top three rows of a 4x4.
The hot loops assert their shapes and use unsigned indices, which makes the compiler's address arithmetic constant.
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import Bits2, Floats2, Floats3, Ints, Ints2, Mask, Smalls, compiled, inline
from cinder.ecs.lanes import lanes, load, parts, store

PARENT, FIRST_CHILD, LAST_CHILD, NEXT, PREVIOUS = range(5)
CHANGED, NOT_FINITE = 1, 1 << 31
JUMP = 2.0
"""Metres in one tick."""
BLOCK_SHIFT = 8
"""Entities come in blocks of 256, each with the newest of their stamps, so that a reader can pass over the still."""


@inline
def _stamp_row(column: Bits2, shadow: Bits2, row: Any, width: int, changed: Ints, tick: int) -> int:
    difference, found = np.uint32(0), CHANGED
    for word in range(width):
        difference |= column[row, word] ^ shadow[row, word]
    if not difference:
        return 0
    for word in range(width):
        shadow[row, word] = bits = column[row, word]
        found |= (bits & 0x7F800000) + 0x00800000  # only an exponent of all ones carries into the sign
    changed[row] = tick
    return found


@inline
def _stamp_first(column: Bits2, shadow: Bits2, count: int, width: int, changed: Ints, tick: int) -> int:
    found = 0
    for row in range(count):
        found |= _stamp_row(column, shadow, np.uint64(row), width, changed, tick)
    return found


@compiled
def stamp_differences(column: Bits2, shadow: Bits2, count: int, changed: Ints, tick: int) -> int:
    """Stamps those of the first `count` rows whose bits differ from the shadow copy, and brings that up to date.

    The result has the bit `CHANGED` if any did, and `NOT_FINITE` if one of those has a NaN or an infinity.
    """
    if column.shape[1] == 3:  # a width that the compiler knows is unrolled
        return _stamp_first(column, shadow, count, 3, changed, tick)
    if column.shape[1] == 4:
        return _stamp_first(column, shadow, count, 4, changed, tick)
    return _stamp_first(column, shadow, count, column.shape[1], changed, tick)


@compiled
def stamp_rows(column: Bits2, shadow: Bits2, rows: Ints, changed: Ints, tick: int) -> int:
    """`stamp_differences` for some rows."""
    found = 0
    for row in rows:
        found |= _stamp_row(column, shadow, row, column.shape[1], changed, tick)
    return found


@compiled
def rows_if_alike(indices: Ints, archetypes: Smalls, directory_rows: Ints, rows: Ints) -> int:
    """Fills in each entity's row. Returns the archetype that they all have, or -1."""
    number = archetypes[indices[0]] if len(indices) and indices[0] < len(archetypes) else -1
    for at in range(len(indices)):
        if indices[at] >= len(archetypes):
            return -1
        rows[at], number = directory_rows[indices[at]], number if archetypes[indices[at]] == number else -1
    return int(number)


@compiled
def any_newer(stamps: Ints, indices: Ints, since: int) -> bool:
    found = False
    for index in indices:
        found |= stamps[index] > since
    return found


@compiled
def list_newer(blocks: Ints, stamps: Ints, since: int, found: Ints) -> int:
    count = 0
    for block in range(len(blocks)):
        for index in range(
            block << BLOCK_SHIFT, min((block + 1) << BLOCK_SHIFT, len(stamps)) * (blocks[block] > since)
        ):
            if stamps[index] > since:
                found[count], count = index, count + 1
    return count


@compiled
def relink(links: Ints2, children: Ints, parents: Ints) -> None:
    """Makes each child the last child of its parent."""
    for position in range(len(children)):
        child, parent = children[position], parents[position]
        old, before, after = links[child, PARENT], links[child, PREVIOUS], links[child, NEXT]
        if before:
            links[before, NEXT] = after
        elif old:
            links[old, FIRST_CHILD] = after
        if after:
            links[after, PREVIOUS] = before
        elif old:
            links[old, LAST_CHILD] = before
        last = links[parent, LAST_CHILD]
        links[child, PARENT], links[child, PREVIOUS], links[child, NEXT] = parent, last, 0
        if last:
            links[last, NEXT] = child
        elif parent:
            links[parent, FIRST_CHILD] = child
        if parent:
            links[parent, LAST_CHILD] = child


@compiled
def find_cycle(links: Ints2, children: Ints, parents: Ints, visits: Smalls) -> int:
    """An index that would be its own ancestor if the children had these parents, or 0.

    `visits` is all zero, and is left so. It looks only at the children's ancestors, and overwrites `parents`.
    """
    found = 0
    for at in range(len(children)):
        links[children[at], PARENT], parents[at] = parents[at], links[children[at], PARENT]
    for walk in range(len(children)):
        index = children[walk]
        while index and not visits[index]:
            visits[index] = walk + 1
            index = links[index, PARENT]
        if index and visits[index] == walk + 1 and not found:
            found = index
    for index in children:
        while visits[index]:
            visits[index] = 0
            index = links[index, PARENT]
    for at in range(len(children) - 1, -1, -1):
        links[children[at], PARENT] = parents[at]
    return int(found)


@inline
def _next_in_tree(links: Ints2, index: int, top: int, descend: bool) -> int:
    """The entity after `index` in a parent-first walk of the tree under `top`, or 0."""
    if descend and links[index, FIRST_CHILD]:
        return int(links[index, FIRST_CHILD])
    while index != top and not links[index, NEXT]:
        index = links[index, PARENT]
    return 0 if index == top else int(links[index, NEXT])


@compiled
def enqueue(indices: Ints, queued: Mask, queue: Ints, count: int) -> int:
    for index in indices:
        if not queued[np.uint64(index)]:
            queued[np.uint64(index)], queue[np.uint64(count)] = True, index
            count += 1
    return count


@compiled
def enqueue_trees(links: Ints2, tops: Ints, queued: Mask, queue: Ints, count: int) -> int:
    """Queues each of `tops` with all its descendants, once each."""
    for top in tops:
        index = 0 if queued[top] else top
        while index:
            if not queued[index]:
                queued[index] = True
                queue[count] = index
                count += 1
            index = _next_in_tree(links, index, top, True)
    return count


@inline
def _take_part(source: Floats2, row: Any, local: Floats2, index: Any, at: int) -> bool:
    """Returns whether it differs."""
    differs = False
    for axis in range(4 if at == 3 else 3):
        differs |= local[index, at + axis] != source[row, axis]
        local[index, at + axis] = source[row, axis]
    return differs


@compiled
def take_locals(
    ids: Ints,
    changed: Ints,
    added: Ints,
    position: Floats2,
    rotation: Floats2,
    scale: Floats2,
    since: int,
    local: Floats2,
    previous: Floats2,
    blend: bool,
    taken: Ints,
    count: int,
) -> int:
    """Copies an archetype's changed transforms into `local`, and adds their indices to the `count` in `taken`.

    Unless `blend`, the parts that changed also go into `previous`, so that they are shown at once. That may be empty.
    """
    assert local.shape[1] == 10 and previous.shape[1] == 10
    assert position.shape[1] == 3 and rotation.shape[1] == 4 and scale.shape[1] == 3
    for row in range(len(ids)):
        if changed[row] > since:
            index = np.uint64(ids[row] & 0xFFFFFFFF)
            moved = _take_part(position, row, local, index, 0)
            turned = _take_part(rotation, row, local, index, 3)
            scaled = _take_part(scale, row, local, index, 7)
            if len(previous) and (not blend or added[row] > since):
                for column in range(10):
                    if moved if column < 3 else turned if column < 7 else scaled:
                        previous[index, column] = local[index, column]
            taken[np.uint64(count)] = index
            count += 1
    return count


@compiled
def copy_locals(indices: Ints, source: Floats2, target: Floats2) -> None:
    assert source.shape[1] == 10 and target.shape[1] == 10
    for index in indices:
        for column in range(10):
            target[np.uint64(index), column] = source[np.uint64(index), column]


@compiled
def take_jumps(
    moving: Ints, links: Ints2, world: Floats3, local: Floats2, previous: Floats2, strides: Floats2, tick: int
) -> None:
    """What has moved by `JUMP` in this tick, and did not move much the same in the last, is not blended."""
    assert local.shape[1] == 10 and previous.shape[1] == 10 and links.shape[1] == 5
    for index in moving:
        own = np.uint64(index)
        x, y, z = local[own, 0] - previous[own, 0], local[own, 1] - previous[own, 1], local[own, 2] - previous[own, 2]
        squared = metres = x * x + y * y + z * z
        parent = links[own, PARENT]
        if parent:
            metres = np.float32(0)
            for row in range(3):
                metres += (world[parent, row, 0] * x + world[parent, row, 1] * y + world[parent, row, 2] * z) ** 2
        if metres >= JUMP * JUMP / 4:
            change = (x - strides[own, 0]) ** 2 + (y - strides[own, 1]) ** 2 + (z - strides[own, 2]) ** 2
            if metres >= JUMP * JUMP and not (strides[own, 3] == tick - 1 and 4 * change <= squared):
                for column in range(10):
                    previous[own, column] = local[own, column]
            strides[own, 0], strides[own, 1], strides[own, 2], strides[own, 3] = x, y, z, tick


@inline
def _all(number: float) -> Any:
    return lanes(number, number, number, number)


@inline
def _mixed(before: Any, now: Any, alpha: float) -> Any:
    return before + (now - before) * _all(alpha)


@inline
def _row(identity: Any, turn: Any, scale: Any, shift: float) -> Any:
    a, b, c, _ = parts((identity + turn) * scale)
    return lanes(a, b, c, shift)


@inline
def _place(index: int, parent: int, previous: Floats2, local: Floats2, alpha: float, world: Floats3) -> None:
    """world[index] = world[parent] T R S, with the rotation blended by normalised lerp along the shorter arc.

    Adding -0.0 leaves any number as it is, where adding 0.0 would change -0.0.
    """
    at = 10 * index
    position, rotation, scale = load(local, at), load(local, at + 3), load(local, at + 6)
    if alpha != 1.0:
        before = load(previous, at + 3)
        x, y, z, w = parts(before * rotation)
        rotation = _mixed(before * _all(math.copysign(1.0, 0.0 + x + y + z + w)), rotation, alpha)
        position, scale = _mixed(load(previous, at), position, alpha), _mixed(load(previous, at + 6), scale, alpha)
    (tx, ty, tz, _), (_, sx, sy, sz), (x, y, z, w) = parts(position), parts(scale), parts(rotation)
    xx, yy, zz, ww = parts(rotation * rotation)
    two, scale = _all(2.0 / max(xx + yy + zz + ww, 1e-30)), lanes(sx, sy, sz, sz)
    first = lanes(y, x, x, x) * lanes(-y, y, z, z) + lanes(z, z, y, y) * lanes(-z, -w, w, w)
    second = lanes(x, x, y, y) * lanes(y, -x, z, z) + lanes(z, z, x, x) * lanes(w, -z, -w, w)
    third = lanes(x, y, x, x) * lanes(z, z, -x, x) + lanes(y, x, y, y) * lanes(-w, w, -y, y)
    first = _row(lanes(1.0, -0.0, -0.0, 0.0), two * first, scale, tx)
    second = _row(lanes(-0.0, 1.0, -0.0, 0.0), two * second, scale, ty)
    third = _row(lanes(-0.0, -0.0, 1.0, 0.0), two * third, scale, tz)
    if not parent:
        store(world, 12 * index, first)
        store(world, 12 * index + 4, second)
        store(world, 12 * index + 8, third)
        return
    for row in range(3):
        p, q, r, shift = parts(load(world, 12 * parent + 4 * row))
        product = _all(p) * first + _all(q) * second + _all(r) * third
        store(world, 12 * index + 4 * row, product + lanes(-0.0, -0.0, -0.0, shift))


@compiled
def propagate(
    queue: Ints,
    queued: Mask,
    links: Ints2,
    previous: Floats2,
    local: Floats2,
    alpha: float,
    world: Floats3,
    stamps: Ints,
    blocks: Ints,
    stamp: int,
) -> None:
    """Recomputes the tree under each queued entity, from its highest queued ancestor, and empties `queued`.

    Where parents are queued before their children, each waits for its own turn, which keeps to the order of memory.
    """
    assert links.shape[1] == 5
    for start in queue:
        own = np.uint64(start)
        if not queued[own]:
            continue
        if not (links[own, PARENT] | links[own, FIRST_CHILD]):  # most are in no tree
            _place(start, 0, previous, local, alpha, world)
            queued[own], stamps[own], blocks[own >> np.uint64(BLOCK_SHIFT)] = False, stamp, stamp
            continue
        top, ancestor = start, links[start, PARENT]
        while ancestor and stamps[ancestor] != stamp:
            if queued[ancestor]:
                top = ancestor
            ancestor = links[ancestor, PARENT]
        index = top
        while index:
            own = np.uint64(index)
            due = index == top or top != start or not queued[own]
            if due:
                _place(index, links[own, PARENT], previous, local, alpha, world)
                queued[own], stamps[own], blocks[np.uint64(index >> BLOCK_SHIFT)] = False, stamp, stamp
            index = _next_in_tree(links, index, top, due)
