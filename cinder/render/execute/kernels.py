"""The renderer's compiled loops over instances.

A row of `bounds` is a world-space box as centre and half size, then the instance's largest scale, negative if mirrored
and 0 if it has no box. A bucket is what one draw takes: (batch, level of detail, mirrored).
The hot loops assert their shapes and use unsigned indices, which makes the compiler's address arithmetic constant.
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import Bits, Bits2, Doubles, Doubles2, Floats2, Floats3, Ints, Ints2, Mask, compiled, inline

OPAQUE, TRANSPARENT, CASTS_SHADOWS, RESTLESS = 1, 2, 4, 8
BUCKETS_PER_BATCH = 8
LOD_SHIFT = 30  # a draw list's entry is an instance's slot, with its level of detail in the top bits
_COARSER_BELOW = 0.7  # the share of the allowed error under which a coarser level is taken up
# Opaque instances are drawn roughly from front to back, by the top bits of their distances as float32: 64 slices for
# each doubling, from a quarter of a metre.
_SLICE_SHIFT, _FIRST_SLICE, _SLICE_BITS = 17, 125 << 6, 10


@compiled
def changed_runs(stamps: Ints, since: int, runs: Ints2) -> int:
    """Covers the rows newer than `since` with at most `len(runs)` (start, stop) pairs, and counts those."""
    gap, count = max(len(stamps) // len(runs), 1), 0
    for start in range(0, len(stamps), gap):
        first, last = start, min(start + gap, len(stamps)) - 1
        while first <= last and stamps[np.uint64(first)] <= since:
            first += 1
        if first > last:
            continue
        while stamps[last] <= since:
            last -= 1
        if count == 0 or (first - runs[count - 1, 1] >= gap and count < len(runs)):
            runs[count, 0] = first
            count += 1
        runs[count - 1, 1] = last + 1
    return count


@inline
def _signed_scale(matrices: Floats3, index: Any) -> Any:
    a, b, c = matrices[index, 0, 0], matrices[index, 0, 1], matrices[index, 0, 2]
    d, e, f = matrices[index, 1, 0], matrices[index, 1, 1], matrices[index, 1, 2]
    g, h, i = matrices[index, 2, 0], matrices[index, 2, 1], matrices[index, 2, 2]
    largest = math.sqrt(max(a * a + d * d + g * g, b * b + e * e + h * h, c * c + f * f + i * i))
    return -largest if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0 else largest


@inline
def _span(matrices: Floats3, index: Any, boxes: Floats2, row: int, axis: int) -> tuple[Any, Any]:
    """The centre and half size, along one world axis, of a transformed box (Arvo, 1990)."""
    x, y, z = matrices[index, axis, 0], matrices[index, axis, 1], matrices[index, axis, 2]
    centre = x * boxes[row, 0] + y * boxes[row, 1] + z * boxes[row, 2] + matrices[index, axis, 3]
    return centre, abs(x) * boxes[row, 3] + abs(y) * boxes[row, 4] + abs(z) * boxes[row, 5]


@inline
def _skin_scale(matrices: Floats3, entities: Ints, boxes: Floats2, first: int, count: int) -> Any:
    scale = np.float32(0)
    for joint in range(first, first + count):
        scaled = _signed_scale(matrices, entities[joint]) * boxes[joint, 6]
        scale = scaled if abs(scaled) > abs(scale) else scale
    return scale


@inline
def _skin_span(matrices: Floats3, entities: Ints, boxes: Floats2, first: int, count: int, axis: int) -> tuple[Any, Any]:
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for joint in range(first, first + count):
        if boxes[joint, 6] != 0:
            centre, half = _span(matrices, entities[joint], boxes, joint, axis)
            low, high = min(low, centre - half), max(high, centre + half)
    return np.float32((low + high) / 2), np.float32((high - low) / 2)


@inline
def _end_of_run(values: Bits, start: int) -> int:
    stop, value = start + 1, values[start]
    while stop < len(values) and values[np.uint64(stop)] == value:
        stop += 1
    return stop


@inline
def _disturb(bounds: Floats2, slot: int, spheres: Floats2, disturbed: Mask) -> None:
    for sphere in range(len(spheres) if bounds[slot, 6] != 0 else 0):
        squared = 0.0
        for axis in range(3):
            squared += max(abs(spheres[sphere, axis] - bounds[slot, axis]) - bounds[slot, 3 + axis], 0.0) ** 2
        disturbed[sphere] |= squared <= spheres[sphere, 3] ** 2


@compiled
def refresh_bounds(
    links: Ints2,
    boxes: Floats2,
    fresh: Mask,
    batch_flags: Ints,
    joint_entities: Ints,
    joint_boxes: Floats2,
    matrices: Floats3,
    stamps: Ints,
    since: int,
    bounds: Floats2,
    spheres: Floats2,
    disturbed: Mask,
    extent: Floats2,
) -> int:
    """Recomputes and counts the instances that are fresh or have moved, and marks the spheres that they touch.

    `links` has batch, entity, first joint and joint count. `boxes` has a local box, the padding that morphs need and
    the padding in metres. `joint_boxes` has the box of a joint's vertices in its space, and its inverse bind's scale.
    `extent` gets the corners of a box round everything.
    """
    assert links.shape[1] == 4 and boxes.shape[1] == 8 and bounds.shape[1] == 7
    assert matrices.shape[1] == 3 and matrices.shape[2] == 4
    changed = 0
    low_x = low_y = low_z = np.float32(np.inf)
    high_x = high_y = high_z = np.float32(-np.inf)
    for slot in range(len(links)):
        batch, entity, first, count = links[slot, 0], np.uint64(links[slot, 1]), links[slot, 2], links[slot, 3]
        moved = fresh[slot] or (batch >= 0 and (stamps[entity] > since or batch_flags[batch] & RESTLESS != 0))
        for joint in range(first, first + count):
            moved |= stamps[joint_entities[joint]] > since
        if moved:
            changed += 1
            casts = len(spheres) > 0 and (fresh[slot] or batch_flags[batch] & CASTS_SHADOWS != 0)
            fresh[slot] = False
            if casts:
                _disturb(bounds, slot, spheres, disturbed)
            if count == 0:
                scale = _signed_scale(matrices, entity)
                x, half_x = _span(matrices, entity, boxes, slot, 0)
                y, half_y = _span(matrices, entity, boxes, slot, 1)
                z, half_z = _span(matrices, entity, boxes, slot, 2)
            else:
                scale = _skin_scale(matrices, joint_entities, joint_boxes, first, count)
                x, half_x = _skin_span(matrices, joint_entities, joint_boxes, first, count, 0)
                y, half_y = _skin_span(matrices, joint_entities, joint_boxes, first, count, 1)
                z, half_z = _skin_span(matrices, joint_entities, joint_boxes, first, count, 2)
            padding = boxes[slot, 6] * abs(scale) + boxes[slot, 7]
            bounds[slot, 0], bounds[slot, 1], bounds[slot, 2] = x, y, z
            bounds[slot, 3], bounds[slot, 4], bounds[slot, 5] = half_x + padding, half_y + padding, half_z + padding
            is_finite = math.isfinite(x + y + z + half_x + half_y + half_z + padding)
            bounds[slot, 6] = scale if batch >= 0 and is_finite else 0
            if casts:
                _disturb(bounds, slot, spheres, disturbed)
        if bounds[slot, 6] != 0:
            x, y, z = bounds[slot, 0], bounds[slot, 1], bounds[slot, 2]
            half_x, half_y, half_z = bounds[slot, 3], bounds[slot, 4], bounds[slot, 5]
            low_x, low_y, low_z = min(low_x, x - half_x), min(low_y, y - half_y), min(low_z, z - half_z)
            high_x, high_y, high_z = max(high_x, x + half_x), max(high_y, y + half_y), max(high_z, z + half_z)
    extent[:] = 0
    if low_x <= high_x:
        extent[0, 0], extent[0, 1], extent[0, 2] = low_x, low_y, low_z
        extent[1, 0], extent[1, 1], extent[1, 2] = high_x, high_y, high_z
    return changed


@compiled
def cutting_planes(matrix: Doubles2, reach: float, extent: Floats2, planes: Floats2) -> int:
    """Counts and writes those planes of a view's frustum (Gribb and Hartmann, 2001) that any of a box lies outside.

    A row (a, b, c, d) has a x + b y + c z + d >= 0 inside. `reach`, if finite, is the far plane of a perspective view.
    """
    count = 0
    for side in range(6):
        least = 0.0
        for part in range(4):
            value = matrix[3, part] + matrix[side // 2, part] * (1 if side % 2 else -1)
            if side == 5:
                value = matrix[2, part] if reach == math.inf else (reach if part == 3 else 0.0) - matrix[3, part]
            planes[count, part] = value
            least += value if part == 3 else min(value * extent[0, part], value * extent[1, part])
        count += not least > 0
    return count


@compiled
def cull(
    links: Ints2,
    bounds: Floats2,
    batch_flags: Ints,
    kinds: int,
    selected: Mask,
    planes: Floats2,
    eye: Doubles,
    detail: float,
    perspective: bool,
    lod_errors: Floats2,
    lods: Ints,
    entries: Bits,
    buckets: Bits,
) -> int:
    """Lists the instances of `selected` entities that are inside `planes`, and counts them.

    Their batches have any of OPAQUE and TRANSPARENT that is in `kinds`, and CASTS_SHADOWS if that is.
    `detail` is how many allowed errors a metre is worth, one metre from the eye. `lods` holds each instance's last
    level, from which it moves only when clearly past the threshold; it may be empty, as may `selected`.
    """
    assert links.shape[1] == 4 and bounds.shape[1] == 7 and planes.shape[1] == 4
    found, needed, either = 0, kinds & CASTS_SHADOWS, kinds & (OPAQUE | TRANSPARENT)
    for slot in range(len(links)):
        batch, scale = np.uint64(links[slot, 0]), bounds[slot, 6]
        if scale == 0 or not batch_flags[batch] & either or batch_flags[batch] & needed != needed:
            continue
        if len(selected) and not selected[links[slot, 1]]:
            continue
        x, y, z = bounds[slot, 0], bounds[slot, 1], bounds[slot, 2]
        dx, dy, dz = bounds[slot, 3], bounds[slot, 4], bounds[slot, 5]
        plane = 0
        while plane < len(planes):
            a, b, c = planes[plane, 0], planes[plane, 1], planes[plane, 2]
            if not a * x + b * y + c * z + planes[plane, 3] + abs(a) * dx + abs(b) * dy + abs(c) * dz >= 0:
                break
            plane += 1
        if plane < len(planes):
            continue
        lod = 0
        if lod_errors[batch, 1] < math.inf:
            worth = detail * abs(scale)
            if perspective:
                gaps = max(abs(x - eye[0]) - dx, 0.0), max(abs(y - eye[1]) - dy, 0.0), max(abs(z - eye[2]) - dz, 0.0)
                worth /= max(math.sqrt(gaps[0] ** 2 + gaps[1] ** 2 + gaps[2] ** 2), 1e-6)
            lod = lods[slot] if len(lods) else 0
            while lod > 0 and not lod_errors[batch, lod] * worth <= 1:
                lod -= 1
            while lod + 1 < lod_errors.shape[1] and lod_errors[batch, lod + 1] * worth < _COARSER_BELOW:
                lod += 1
            if len(lods):
                lods[slot] = lod
        entries[np.uint64(found)] = slot | lod << LOD_SHIFT
        buckets[np.uint64(found)] = links[slot, 0] * BUCKETS_PER_BATCH + lod * 2 + (scale < 0)
        found += 1
    return found


@compiled
def order_by_depth(entries: Bits, buckets: Bits, bounds: Floats2, depth: Doubles, ordered: Bits2) -> None:
    """A counting sort by each box's far side, so that backdrops come last, into the two first rows of `ordered`.

    `depth` is (a, b, c, d), where a x + b y + c z + d is metres along the view. The third row is scratch.
    """
    assert bounds.shape[1] == 7
    a, b, c, d = np.float32(depth[0]), np.float32(depth[1]), np.float32(depth[2]), np.float32(depth[3])
    starts, slices = np.zeros((1 << _SLICE_BITS) + 1, np.uint32), ordered[2]
    for position in range(len(entries)):
        box = bounds[entries[position] & ((1 << LOD_SHIFT) - 1)]
        far = np.float32(a * box[0] + b * box[1] + c * box[2] + d + abs(a) * box[3] + abs(b) * box[4] + abs(c) * box[5])
        slices[position] = min(max((far.view(np.int32) >> _SLICE_SHIFT) - _FIRST_SLICE, 0), (1 << _SLICE_BITS) - 1)
        starts[slices[position] + 1] += 1
    for number in range(1 << _SLICE_BITS):
        starts[number + 1] += starts[number]
    for position in range(len(entries)):
        place = starts[slices[position]]
        ordered[0, place], ordered[1, place], starts[slices[position]] = entries[position], buckets[position], place + 1


@compiled
def group_by_bucket(entries: Bits, buckets: Bits, grouped: Bits, draws: Ints2) -> int:
    """A stable counting sort. Counts the rows that it gives `draws`: bucket, first entry and number of entries.

    `draws` has a row for each bucket that there could be. It takes a run of one bucket at a time.
    """
    starts, start = np.zeros(len(draws), np.int64), 0
    while start < len(entries):
        stop = _end_of_run(buckets, start)
        starts[buckets[start]] += stop - start
        start = stop
    count = first = start = 0
    for bucket in range(len(draws)):
        length = starts[bucket]
        if length:
            draws[count, 0], draws[count, 1], draws[count, 2] = bucket, first, length
            starts[bucket] = first
            count += 1
            first += length
    while start < len(entries):
        stop, place = _end_of_run(buckets, start), starts[buckets[start]]
        for offset in range(stop - start):
            grouped[np.uint64(place + offset)] = entries[np.uint64(start + offset)]
        starts[buckets[start]] += stop - start
        start = stop
    return count
