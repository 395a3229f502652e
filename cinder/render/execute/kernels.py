"""The renderer's compiled loops over instances.

Slots come in chunks of 32, each of one batch. A row of `chunks` has the batch, or -1, and masks with a bit for each
slot. `words` is the instances' records as uint32, and `joints` their joints' as float32.
The hot loops assert their shapes and use unsigned indices, which makes the compiler's address arithmetic constant.
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import Bits, Bits2, Floats, Floats2, Floats3, Ints, Ints2, compiled, inline
from cinder.ecs.kernels import BLOCK_SHIFT
from cinder.render.execute.uniforms import FIRST_JOINT, INSTANCE, JOINT, JOINT_COUNT

CHUNK, CHUNK_SHIFT, FULL = 32, 5, 2**32 - 1
BATCH, USED, MOVING, LATELY, MIRRORED = range(5)
"""A `MOVING` instance is left out of the shadows that are kept. `LATELY` ones have moved since the last `rest`."""

OPAQUE, TRANSPARENT, FLAT, PROJECTED = (1 << bit for bit in range(4))
"""Each batch has one of these flags. The last two are for forms that are put in order by their origins."""
CASTS_SHADOWS, RESTLESS, SKINNED, MASKED, HAS_MIRRORED, WAITING = (1 << bit for bit in range(4, 10))
"""Its other flags. A `RESTLESS` one may look different in any frame, and a `WAITING` one has no pipelines yet.
The alpha of a `MASKED` one decides some pass's depth."""
GLASS, LIT_BLENDED = 1 << 10, 1 << 11
"""A `TRANSPARENT` one that has transmission; one that is blended or glass, and not unlit."""
GLOSSY = 1 << 12
"""One that may mirror the scene: by its look, or since any of its instances has been smooth or metal."""

MOVED, CASTER_MOVED, STILL_CHANGED, MASKS_CHANGED, FLAGS_CHANGED = (1 << bit for bit in range(5))
"""What a kernel has found."""

ENTITY, DEFORMATION = (INSTANCE.offset_of(name) // 4 for name in ("entity", "deformation"))
JOINT_BOX, JOINT_SCALE, JOINT_HALF, JOINT_ENTITY = (
    JOINT.offset_of(name) // 4 for name in ("centre", "scale", "half_size", "entity")
)


@compiled
def changed_runs(blocks: Ints, stamps: Ints, since: int, runs: Ints2) -> int:
    """Covers the rows newer than `since` with at most `len(runs)` (start, stop) pairs, and counts those."""
    gap, count = max(len(stamps) // len(runs), 1), 0
    for block in range((len(stamps) + (1 << BLOCK_SHIFT) - 1) >> BLOCK_SHIFT):
        if blocks[block] <= since:
            continue
        first, last = block << BLOCK_SHIFT, min((block + 1) << BLOCK_SHIFT, len(stamps)) - 1
        while first <= last and stamps[first] <= since:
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


@compiled
def write_runs(floats: Floats, firsts: Ints, values: Floats2) -> None:
    for row in range(len(firsts)):
        for part in range(values.shape[1]):
            floats[np.uint64(firsts[row] + part)] = values[row, part]


@compiled
def take_slots(chunks: Ints2, batch: int, slots: Ints) -> int:
    """Fills `slots` from the batch's own chunks, and then from free ones. Counts those that there was room for."""
    count = 0
    for round in range(2):
        for chunk in range(1, len(chunks)):
            if count == len(slots):
                return count
            if chunks[chunk, BATCH] == (-1 if round else batch) and chunks[chunk, USED] != FULL:
                chunks[chunk, BATCH] = batch
                for lane in range(CHUNK):
                    if count < len(slots) and not chunks[chunk, USED] >> lane & 1:
                        chunks[chunk, USED] |= 1 << lane
                        slots[count] = chunk * CHUNK + lane
                        count += 1
    return count


@compiled
def free_slots(chunks: Ints2, flags: Ints, counts: Ints, slots: Ints) -> int:
    found = MOVED | MASKS_CHANGED
    for slot in slots:
        chunk, bit = slot >> CHUNK_SHIFT, 1 << (slot & (CHUNK - 1))
        counts[chunks[chunk, BATCH]] -= 1
        if flags[chunks[chunk, BATCH]] & CASTS_SHADOWS:
            found |= CASTER_MOVED if chunks[chunk, MOVING] & bit else CASTER_MOVED | STILL_CHANGED
        for mask in range(USED, MIRRORED + 1):
            chunks[chunk, mask] &= ~bit
        if not chunks[chunk, USED]:
            chunks[chunk, BATCH] = -1
    return found


@inline
def _determinant(matrices: Floats3, index: Any) -> Any:
    a, b, c = matrices[index, 0, 0], matrices[index, 0, 1], matrices[index, 0, 2]
    d, e, f = matrices[index, 1, 0], matrices[index, 1, 1], matrices[index, 1, 2]
    g, h, i = matrices[index, 2, 0], matrices[index, 2, 1], matrices[index, 2, 2]
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)


@inline
def signed_scale(matrices: Floats3, index: Any) -> Any:
    """The largest, which is negative if the matrix mirrors."""
    largest = np.float32(0)
    for axis in range(3):
        largest = max(
            largest, matrices[index, 0, axis] ** 2 + matrices[index, 1, axis] ** 2 + matrices[index, 2, axis] ** 2
        )
    return -math.sqrt(largest) if _determinant(matrices, index) < 0 else math.sqrt(largest)


@inline
def joint_entity(joints: Floats2, joint: int) -> Any:
    return np.float32(joints[joint, JOINT_ENTITY]).view(np.uint32)


@inline
def skin_scale(matrices: Floats3, joints: Floats2, first: int, count: int) -> Any:
    scale = np.float32(0)
    for joint in range(first, first + count):
        scaled = signed_scale(matrices, joint_entity(joints, joint)) * joints[joint, JOINT_SCALE]
        scale = scaled if abs(scaled) > abs(scale) else scale
    return scale


@inline
def _note(chunks: Ints2, flags: Ints, chunk: int, bits: int, mirrored: int) -> int:
    """Some of a chunk's instances have moved, and some of those are mirrored."""
    batch, found = chunks[chunk, BATCH], MOVED
    if flags[batch] & CASTS_SHADOWS:
        found |= CASTER_MOVED | (STILL_CHANGED | MASKS_CHANGED if bits & ~chunks[chunk, MOVING] else 0)
        chunks[chunk, MOVING] |= bits
        chunks[chunk, LATELY] |= bits
    if mirrored != chunks[chunk, MIRRORED] & bits:
        chunks[chunk, MIRRORED] = chunks[chunk, MIRRORED] & ~bits | mirrored
        found |= MASKS_CHANGED if flags[batch] & HAS_MIRRORED else MASKS_CHANGED | FLAGS_CHANGED
        flags[batch] |= HAS_MIRRORED
    return found


@inline
def _note_unskinned(chunks: Ints2, flags: Ints, chunk: int, bits: int, mirrored: int) -> int:
    return _note(chunks, flags, chunk, bits, mirrored) if bits and not flags[chunks[chunk, BATCH]] & SKINNED else 0


@compiled
def note_moves(
    chunks: Ints2,
    flags: Ints,
    firsts: Bits,
    nexts: Bits,
    matrices: Floats3,
    blocks: Ints,
    stamps: Ints,
    since: int,
    has_mirrors: bool,
    moved: Bits,
) -> tuple[int, int]:
    """For the instances on entities that have moved. Counts them too, and lists them if `moved` has room."""
    assert chunks.shape[1] == 5 and matrices.shape[1] == 3 and matrices.shape[2] == 4
    found, count, end = 0, 0, min(len(stamps), len(firsts))
    chunk: Any = 0
    bits = mirrored = 0  # neighbours mostly share a chunk, so they are noted together
    for block in range((end + (1 << BLOCK_SHIFT) - 1) >> BLOCK_SHIFT):
        for index in range(block << BLOCK_SHIFT, min((block + 1) << BLOCK_SHIFT, end) if blocks[block] > since else 0):
            entity = np.uint64(index)
            slot: Any = np.int64(firsts[entity]) if stamps[entity] > since else 0
            while slot:
                if slot >> CHUNK_SHIFT != chunk:
                    found |= _note_unskinned(chunks, flags, chunk, bits, mirrored)
                    chunk, bits, mirrored = slot >> CHUNK_SHIFT, 0, 0
                bits |= 1 << (slot & (CHUNK - 1))
                if has_mirrors and _determinant(matrices, entity) < 0:
                    mirrored |= 1 << (slot & (CHUNK - 1))
                if count < len(moved):
                    moved[np.uint64(count)] = slot
                count, slot = count + 1, np.int64(nexts[np.uint64(slot)])
    return found | _note_unskinned(chunks, flags, chunk, bits, mirrored), count


@compiled
def find_restless(
    chunks: Ints2,
    flags: Ints,
    words: Bits2,
    deformations: Floats,
    joints: Floats2,
    stamps: Ints,
    since: int,
    found: Bits,
) -> int:
    """Lists and counts the restless instances, and the skinned ones whose joints have moved."""
    count = 0
    for chunk in range(len(chunks)):
        own = flags[chunks[chunk, BATCH]] if chunks[chunk, USED] else 0
        for lane in range(CHUNK if own & (RESTLESS | SKINNED) else 0):
            if chunks[chunk, USED] >> lane & 1:
                at, moved = words[chunk * CHUNK + lane, DEFORMATION], own & RESTLESS != 0
                first = int(deformations[at + FIRST_JOINT])
                for joint in range(first, first + int(deformations[at + JOINT_COUNT])):
                    moved |= stamps[joint_entity(joints, joint)] > since
                found[count] = chunk * CHUNK + lane
                count += moved
    return count


@compiled
def note_slots(
    chunks: Ints2,
    flags: Ints,
    words: Bits2,
    deformations: Floats,
    joints: Floats2,
    matrices: Floats3,
    slots: Bits,
) -> int:
    """For instances that are new, or have changed in some other way than by their entity's moving."""
    found = 0
    for slot in slots:
        if chunks[slot >> CHUNK_SHIFT, USED] >> (slot & (CHUNK - 1)) & 1:
            at, scale = words[slot, DEFORMATION], _determinant(matrices, words[slot, ENTITY])
            if deformations[at + JOINT_COUNT]:
                first, count = int(deformations[at + FIRST_JOINT]), int(deformations[at + JOINT_COUNT])
                scale = skin_scale(matrices, joints, first, count)
            bit = 1 << (slot & (CHUNK - 1))
            found |= _note(chunks, flags, slot >> CHUNK_SHIFT, bit, bit * (scale < 0))
    return found


@compiled
def list_items(chunks: Ints2, groups: Ints2, selected: Bits, starts: Ints, items: Bits2) -> tuple[int, int, int]:
    """A counting sort of the chunks by group, which `groups` has for each batch, unmirrored and mirrored, or -1.

    An item is a first slot, the masks of its used and its moving slots, and its group. `starts` has two more zeros
    than there are groups, and gets each one's first item and then their number. `selected` has a mask for each chunk,
    or is empty. Returns a number that is not 0 if any instance is still, and the span of items that have changed.
    """
    still, first, stop = 0, len(items), 0
    for round in range(2):
        for chunk in range(len(chunks)):
            used = chunks[chunk, USED] & selected[chunk] if len(selected) else chunks[chunk, USED]
            for mirrored in range(2 if used else 0):
                mask = used & (chunks[chunk, MIRRORED] if mirrored else ~chunks[chunk, MIRRORED])
                group = groups[chunks[chunk, BATCH], mirrored]
                if mask and group >= 0:
                    at = starts[group + 2 - round]
                    starts[group + 2 - round] += 1
                    still |= mask & ~chunks[chunk, MOVING]
                    item = (chunk * CHUNK, mask, chunks[chunk, MOVING], group)
                    for part in range(4 * round):
                        if items[at, part] != item[part]:
                            items[at, part], first, stop = item[part], min(first, at), max(stop, at + 1)
        for group in range(1, len(starts) * (1 - round)):
            starts[group] += starts[group - 1]
    return still, first, stop
