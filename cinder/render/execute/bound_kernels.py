"""World-space boxes on the CPU, for what the GPU cannot decide: which lamps' shadows to draw again, where an
orthographic camera needs the sun's, and in what order to draw blended surfaces.

A row of `bounds` is a centre and a half size, then the instance's largest scale: negative if it is mirrored, and 0 if
it has no box. A bucket is what one draw takes: (batch, level of detail, mirrored).
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import (
    Bits,
    Bits2,
    Doubles,
    Doubles2,
    Floats,
    Floats2,
    Floats3,
    Ints,
    Ints2,
    Mask,
    Smalls,
    compiled,
    inline,
)
from cinder.render.execute.kernels import (
    BATCH,
    CASTS_SHADOWS,
    CHUNK,
    CHUNK_SHIFT,
    DEFORMATION,
    ENTITY,
    FLAT,
    JOINT_BOX,
    JOINT_HALF,
    JOINT_SCALE,
    PROJECTED,
    TRANSPARENT,
    USED,
    joint_entity,
    signed_scale,
    skin_scale,
)
from cinder.render.execute.uniforms import BOX, FIRST_JOINT, FORM_COUNT, JOINT_COUNT, MORPH_REACH, WEIGHT_COUNT, WEIGHTS

BUCKETS_PER_BATCH = 8
DIGIT_BITS = 11
_SAME_DEPTH = 1e-5  # by which rounding may part the two ends of a flat box
_LEAST_ORDER = 2**25  # so that no key is negative
LOD_SHIFT, COARSER_BELOW = 30, 0.7  # as in the culling shaders


@inline
def _span(
    matrices: Floats3, index: Any, boxes: Floats2, row: int, centre: int, half: int, axis: int
) -> tuple[Any, Any]:
    """The ends, along one world axis, of a transformed box (Arvo, 1990)."""
    middle, reach = matrices[index, axis, 3], np.float32(0)
    for part in range(3):
        middle += matrices[index, axis, part] * boxes[row, centre + part]
        reach += abs(matrices[index, axis, part]) * boxes[row, half + part]
    return middle - reach, middle + reach


@inline
def _disturb(bounds: Floats2, slot: int, spheres: Floats2, disturbed: Mask) -> None:
    for sphere in range(len(spheres) if bounds[slot, 6] != 0 else 0):
        squared = 0.0
        for axis in range(3):
            squared += max(abs(spheres[sphere, axis] - bounds[slot, axis]) - bounds[slot, 3 + axis], 0.0) ** 2
        disturbed[sphere] |= squared <= spheres[sphere, 3] ** 2


@compiled
def refresh_bounds(
    chunks: Ints2,
    flags: Ints,
    words: Bits2,
    deformations: Floats,
    joints: Floats2,
    matrices: Floats3,
    boxes: Floats2,
    slots: Bits,
    only_blended: bool,
    bounds: Floats2,
    spheres: Floats2,
    disturbed: Mask,
) -> None:
    """For these slots, which may have been freed. Marks the spheres that a caster of shadows has left or is in."""
    runs = deformations.reshape((1, len(deformations)))
    for slot in slots:
        batch, is_used = chunks[slot >> CHUNK_SHIFT, BATCH], chunks[slot >> CHUNK_SHIFT, USED] >> (slot % CHUNK) & 1
        if only_blended and not (is_used and flags[batch] & TRANSPARENT):
            continue
        if len(spheres) and is_used and flags[batch] & (FLAT | PROJECTED):  # but a caster may have had the slot
            _disturb(bounds, slot, spheres, disturbed)
            bounds[slot, 6] = 0
            continue
        casts = not is_used or flags[batch] & CASTS_SHADOWS != 0
        if casts:
            _disturb(bounds, slot, spheres, disturbed)
        bounds[slot, 6] = 0
        if not is_used:
            continue
        entity, at = words[slot, ENTITY], words[slot, DEFORMATION]
        first, count = int(deformations[at + FIRST_JOINT]), int(deformations[at + JOINT_COUNT])
        scale = skin_scale(matrices, joints, first, count) if count else signed_scale(matrices, entity)
        total = 0.0
        for axis in range(3):
            low, high = _span(matrices, entity, boxes, batch, 0, 3, axis)
            if deformations[at + FORM_COUNT]:
                own = at + WEIGHTS + int(deformations[at + WEIGHT_COUNT]) + BOX
                low, high = _span(matrices, entity, runs, 0, own, own + 3, axis)
            if count:
                low, high = np.float32(np.inf), np.float32(-np.inf)
            for joint in range(first, first + count):
                if joints[joint, JOINT_SCALE] != 0:
                    ends = _span(matrices, joint_entity(joints, joint), joints, joint, JOINT_BOX, JOINT_HALF, axis)
                    low, high = min(low, ends[0]), max(high, ends[1])
            bounds[slot, axis] = (low + high) / 2
            bounds[slot, 3 + axis] = (high - low) / 2 + deformations[at + MORPH_REACH] * abs(scale) + boxes[batch, 6]
            total += bounds[slot, axis] + bounds[slot, 3 + axis]
        bounds[slot, 6] = scale if math.isfinite(total) else 0
        if casts:
            _disturb(bounds, slot, spheres, disturbed)


@inline
def _is_in_frustum(matrix: Doubles2, reach: float, bounds: Floats2, slot: int) -> bool:
    """The planes are sums of the matrix's rows (Gribb and Hartmann, 2001)."""
    for side in range(6):
        most = 0.0
        for part in range(4):
            value = matrix[3, part] + matrix[side // 2, part] * (1 if side % 2 else -1)
            if side == 5:
                value = matrix[2, part] if reach == math.inf else (reach if part == 3 else 0.0) - matrix[3, part]
            most += value if part == 3 else value * bounds[slot, part] + abs(value) * bounds[slot, 3 + part]
        if not most >= 0:
            return False
    return True


@inline
def _within_slab(inverse: Doubles2, x: Any, y: Any, z: Any, middle: Any, half: Any) -> tuple[float, float]:
    """The depths at which an orthographic picture's rectangle has a point whose product with (x, y, z) is within `half`
    of `middle`. `inverse` goes from clip space to the world."""
    rate = x * inverse[0, 2] + y * inverse[1, 2] + z * inverse[2, 2]
    if rate == 0:
        return 0.0, 1.0
    for side in range(2):
        half += abs(x * inverse[0, side] + y * inverse[1, side] + z * inverse[2, side])
    depth = (middle - x * inverse[0, 3] - y * inverse[1, 3] - z * inverse[2, 3]) / rate
    return depth - half / abs(rate), depth + half / abs(rate)


@inline
def _within_own_slab(
    inverse: Doubles2, matrices: Floats3, entity: Any, boxes: Floats2, batch: int, axis: int
) -> tuple[float, float]:
    """The same for two opposite faces of a mesh's own box, however that is turned."""
    one, other = (axis + 1) % 3, (axis + 2) % 3
    x = matrices[entity, 1, one] * matrices[entity, 2, other] - matrices[entity, 2, one] * matrices[entity, 1, other]
    y = matrices[entity, 2, one] * matrices[entity, 0, other] - matrices[entity, 0, one] * matrices[entity, 2, other]
    z = matrices[entity, 0, one] * matrices[entity, 1, other] - matrices[entity, 1, one] * matrices[entity, 0, other]
    scale = x * matrices[entity, 0, axis] + y * matrices[entity, 1, axis] + z * matrices[entity, 2, axis]
    origin = x * matrices[entity, 0, 3] + y * matrices[entity, 1, 3] + z * matrices[entity, 2, 3]
    middle, half = origin + scale * boxes[batch, axis], abs(scale) * boxes[batch, 3 + axis]
    return _within_slab(inverse, np.float64(x), np.float64(y), np.float64(z), np.float64(middle), np.float64(half))


@compiled
def depths_in_view(
    chunks: Ints2, words: Bits2, matrices: Floats3, boxes: Floats2, bounds: Floats2, matrix: Doubles2, inverse: Doubles2
) -> tuple[float, float]:
    """For an orthographic view: the least and the greatest depth of what is in it. The first is greater if nothing is.

    The picture's rectangle is slid along the view axis, and meets a box while it overlaps it on all three of its axes.
    """
    least, most = 1.0, 0.0
    for slot in range(len(bounds)):
        if bounds[slot, 6] == 0:
            continue
        middle, reach = matrix[2, 3], 0.0
        for axis in range(3):
            middle += matrix[2, axis] * bounds[slot, axis]
            reach += abs(matrix[2, axis]) * bounds[slot, 3 + axis]
        low, high = max(middle - reach, 0.0), min(middle + reach, 1.0)
        if (low >= least and high <= most) or not _is_in_frustum(matrix, math.inf, bounds, slot):
            continue
        batch = chunks[slot >> CHUNK_SHIFT, BATCH]
        for axis in range(3):
            if words[slot, DEFORMATION] == 0 and boxes[batch, 6] == 0:
                ends = _within_own_slab(inverse, matrices, words[slot, ENTITY], boxes, batch, axis)
            else:
                centre, half = np.float64(bounds[slot, axis]), np.float64(bounds[slot, 3 + axis])
                ends = _within_slab(inverse, 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2), centre, half)
            low, high = max(low, ends[0]), min(high, ends[1])
        if low <= high + _SAME_DEPTH:
            least, most = min(least, low, high), max(most, low, high)
    return least, most


@inline
def _key(order: Any, nearness: Any) -> int:
    """It rises with the order and then with the nearness, whose bits are made to sort as its value does."""
    bits = np.int64(np.float32(nearness + 0.0).view(np.int32))
    return int((np.int64(order) + _LEAST_ORDER << 32) + (bits ^ (bits >> 31 & 0x7FFFFFFF)) + 2**31)


@compiled
def flat_keys(entities: Bits, orders: Smalls, matrices: Floats3, towards: Doubles, keys: Ints) -> bool:
    """By how far each one's origin is `towards` the eye. Returns whether any key has changed."""
    assert matrices.shape[1] == 3 and matrices.shape[2] == 4
    x, y, z, changed = towards[0], towards[1], towards[2], False
    for row in range(len(entities)):
        index = np.uint64(entities[row])
        key = _key(orders[row], matrices[index, 0, 3] * x + matrices[index, 1, 3] * y + matrices[index, 2, 3] * z)
        changed |= key != keys[row]
        keys[row] = key
    return changed


@compiled
def sort_by_keys(keys: Ints, items: Ints, room: Ints2, counts: Ints) -> Ints:
    """A stable radix sort, over only the digits that differ. The result is `items` itself, or in a row of `room`."""
    differing, turn, mask, length = 0, 0, len(counts) - 1, len(keys)
    for row in range(length):
        differing |= keys[row] ^ keys[0]
    for shift in range(0, 63, DIGIT_BITS):
        if differing >> shift & mask:
            counts[:] = 0
            for row in range(length):
                counts[np.uint64(keys[row] >> shift & mask)] += 1
            total = 0
            for digit in range(len(counts)):
                counts[digit], total = total, total + counts[digit]
            next_keys, next_items = room[turn, :length], room[turn + 1, :length]
            for row in range(length):
                own = np.uint64(keys[row] >> shift & mask)
                place = np.uint64(counts[own])
                next_keys[place], next_items[place] = keys[row], items[row]
                counts[own] += 1
            keys, items, turn = next_keys, next_items, 2 - turn
    return items


@compiled
def find_in_view(
    chunks: Ints2,
    slots: Bits,
    bounds: Floats2,
    matrix: Doubles2,
    reach: float,
    tests: bool,
    eye: Doubles,
    detail: float,
    perspective: bool,
    lod_errors: Floats2,
    lods: Bits,
    found: Bits2,
    keys: Ints,
) -> int:
    """Counts the slots in view, and gives each a row of `found`, with its entry and bucket, and a key to sort by.

    `detail` is how many allowed errors a metre is worth, one metre from the eye. `lods` holds each slot's last level.
    """
    count = 0
    for slot in slots:
        is_in_view, last, lods[slot] = _is_in_frustum(matrix, reach, bounds, slot), lods[slot], 0
        if bounds[slot, 6] == 0 or (tests and not is_in_view):
            continue
        batch, squared, along = chunks[slot >> CHUNK_SHIFT, BATCH], 0.0, 0.0
        for axis in range(3):
            squared += max(abs(bounds[slot, axis] - eye[axis]) - bounds[slot, 3 + axis], 0.0) ** 2
            along += bounds[slot, axis] * (-matrix[3, axis] if perspective else matrix[2, axis])
        worth, lod = detail * abs(bounds[slot, 6]) / (max(math.sqrt(squared), 1e-6) if perspective else 1.0), 0
        for level in range(1, lod_errors.shape[1] if detail > 0 else 0):
            error = lod_errors[batch, level] * worth
            lod = level if error < COARSER_BELOW or (level <= last and error <= 1) else lod
        lods[slot], keys[count] = lod * is_in_view, _key(0, along)
        found[count, 0], found[count, 1] = slot | lod << LOD_SHIFT, batch * BUCKETS_PER_BATCH + lod * 2
        found[count, 1] += bounds[slot, 6] < 0
        count += 1
    return count


@compiled
def list_runs(found: Bits2, entries: Bits, draws: Ints2) -> int:
    """Copies the entries. Counts the runs of one bucket, and writes as many as fit: bucket, first and length."""
    assert found.shape[1] == 2
    count = first = 0
    for at in range(len(found)):
        entries[at] = found[at, 0]
        if at + 1 == len(found) or found[at + 1, 1] != found[at, 1]:
            if count < len(draws):
                draws[count, 0], draws[count, 1], draws[count, 2] = found[at, 1], first, at + 1 - first
            count, first = count + 1, at + 1
    return count
