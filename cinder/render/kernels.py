"""The renderer's compiled loops over instances.

A row of `bounds` is a world-space box as centre and half size, then the instance's largest scale, negative if mirrored
and 0 if it has no box. A bucket is what one draw takes: (batch, level of detail, mirrored).
"""

import math

from cinder.core.jit import Bits, Floats, Floats2, Floats3, Ints, Ints2, Mask, compiled, inline

OPAQUE, TRANSPARENT, CASTS_SHADOWS, RESTLESS = 1, 2, 4, 8
BUCKETS_PER_BATCH = 8
LOD_SHIFT = 30  # a draw list's entry is an instance's slot, with its level of detail in the top bits
_COARSER_BELOW = 0.7  # the share of the allowed error under which a coarser level is taken up


@compiled
def changed_runs(stamps: Ints, since: int, runs: Ints2) -> int:
    """Covers the rows newer than `since` with at most `len(runs)` (start, stop) pairs, and counts those."""
    gap, count = max(len(stamps) // len(runs), 1), 0
    for row in range(len(stamps)):
        if stamps[row] > since:
            if count == 0 or (row - runs[count - 1, 1] >= gap and count < len(runs)):
                runs[count, 0] = row
                count += 1
            runs[count - 1, 1] = row + 1
    return count


@inline
def _signed_scale(matrices: Floats3, index: int) -> float:
    a, b, c = matrices[index, 0, 0], matrices[index, 0, 1], matrices[index, 0, 2]
    d, e, f = matrices[index, 1, 0], matrices[index, 1, 1], matrices[index, 1, 2]
    g, h, i = matrices[index, 2, 0], matrices[index, 2, 1], matrices[index, 2, 2]
    largest = math.sqrt(max(a * a + d * d + g * g, b * b + e * e + h * h, c * c + f * f + i * i))
    return -largest if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0 else largest


@inline
def _span(matrices: Floats3, index: int, boxes: Floats2, row: int, axis: int) -> tuple[float, float]:
    """The centre and half size, along one world axis, of a transformed box (Arvo, 1990)."""
    x, y, z = matrices[index, axis, 0], matrices[index, axis, 1], matrices[index, axis, 2]
    centre = x * boxes[row, 0] + y * boxes[row, 1] + z * boxes[row, 2] + matrices[index, axis, 3]
    return centre, abs(x) * boxes[row, 3] + abs(y) * boxes[row, 4] + abs(z) * boxes[row, 5]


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
    changed = 0
    for slot in range(len(links)):
        batch, entity, first, count = links[slot, 0], links[slot, 1], links[slot, 2], links[slot, 3]
        moved = fresh[slot] or (batch >= 0 and (stamps[entity] > since or batch_flags[batch] & RESTLESS != 0))
        for joint in range(first, first + count):
            moved |= stamps[joint_entities[joint]] > since
        if moved:
            changed += 1
            casts = fresh[slot] or batch_flags[batch] & CASTS_SHADOWS != 0
            fresh[slot] = False
            if casts:
                _disturb(bounds, slot, spheres, disturbed)
            scale = _signed_scale(matrices, entity) if count == 0 else 0.0
            for joint in range(first, first + count):
                scaled = _signed_scale(matrices, joint_entities[joint]) * joint_boxes[joint, 6]
                scale = scaled if abs(scaled) > abs(scale) else scale
            total = 0.0
            for axis in range(3):
                centre, half = _span(matrices, entity, boxes, slot, axis)
                low, high = (centre - half, centre + half) if count == 0 else (math.inf, -math.inf)
                for joint in range(first, first + count):
                    if joint_boxes[joint, 6] != 0:
                        centre, half = _span(matrices, joint_entities[joint], joint_boxes, joint, axis)
                        low, high = min(low, centre - half), max(high, centre + half)
                bounds[slot, axis] = (low + high) / 2
                bounds[slot, 3 + axis] = (high - low) / 2 + boxes[slot, 6] * abs(scale) + boxes[slot, 7]
                total += bounds[slot, axis] + bounds[slot, 3 + axis]
            bounds[slot, 6] = scale if batch >= 0 and math.isfinite(total + scale) else 0.0
            if casts:
                _disturb(bounds, slot, spheres, disturbed)
        for axis in range(3 if bounds[slot, 6] != 0 else 0):
            extent[0, axis] = min(extent[0, axis], bounds[slot, axis] - bounds[slot, 3 + axis])
            extent[1, axis] = max(extent[1, axis], bounds[slot, axis] + bounds[slot, 3 + axis])
    return changed


@compiled
def cull(
    links: Ints2,
    bounds: Floats2,
    wanted: Mask,
    selected: Mask,
    planes: Floats2,
    eye: Floats,
    detail: float,
    perspective: bool,
    lod_errors: Floats2,
    lods: Ints,
    entries: Bits,
    buckets: Ints,
    counts: Ints,
) -> int:
    """Lists the instances of `wanted` batches and `selected` entities that are inside `planes`, and counts them.

    `detail` is how many allowed errors a metre is worth, one metre from the eye. `lods` holds each instance's last
    level, from which it moves only when clearly past the threshold; it may be empty, as may `selected`.
    """
    found = 0
    for slot in range(len(links)):
        batch, scale = links[slot, 0], bounds[slot, 6]
        if scale == 0 or not wanted[batch] or (len(selected) and not selected[links[slot, 1]]):
            continue
        x, y, z = bounds[slot, 0], bounds[slot, 1], bounds[slot, 2]
        dx, dy, dz = bounds[slot, 3], bounds[slot, 4], bounds[slot, 5]
        inside = True
        for plane in range(len(planes)):
            a, b, c = planes[plane, 0], planes[plane, 1], planes[plane, 2]
            inside &= a * x + b * y + c * z + planes[plane, 3] + abs(a) * dx + abs(b) * dy + abs(c) * dz >= 0
        if not inside:
            continue
        lod = 0
        if math.isfinite(lod_errors[batch, 1]):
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
        entries[found] = slot | lod << LOD_SHIFT
        buckets[found] = batch * BUCKETS_PER_BATCH + lod * 2 + (scale < 0)
        counts[buckets[found]] += 1
        found += 1
    return found


@compiled
def group_by_bucket(entries: Bits, buckets: Ints, starts: Ints, grouped: Bits) -> None:
    """A counting sort. `starts` is where each bucket begins, and is used up."""
    for position in range(len(entries)):
        grouped[starts[buckets[position]]] = entries[position]
        starts[buckets[position]] += 1
