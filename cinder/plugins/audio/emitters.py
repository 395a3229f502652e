"""The main thread's kernels: where each sound is, how it is heard, and what to tell the mixer.

An emitter is one playing of one sound. There may be any number; those that rank highest have one of the mixer's
voices, and the rest only keep their place in time. Constants of `dsp` are compiled in: to change one, touch this file.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from cinder.extend import INDEX, cached, fields_of, inline, numba
from cinder.plugins.audio import dsp
from cinder.plugins.audio.components import AudioSource
from cinder.plugins.audio.plan import RATE

F = TypeVar("F", bound=Callable[..., Any])

NUMBERS = ("volume", "pitch", "min_distance", "max_distance", "rolloff", "cone_inner", "cone_outer", "cone_volume")
COPIED = (*NUMBERS, "doppler", "loop", "playing", "spatial", "priority", "loop_start", "loop_end")
"""The fields of `AudioSource` that an emitter holds as they are, in the order that `copy_sources` takes them."""
EMITTER = dsp.layout(
    i8="source entity sound samples feed size frames channels rate bus priority voice ticket age "
    "file_start file_end region_start region_end",
    f8=" ".join(NUMBERS) + " loop_start loop_end doppler cursor lead fade faded step sent_volume",
    f8x3="position previous forward shifts",
    f4x4="gains",
    b1="live seen streamed loop playing spatial stopped dropped has_had_region",
)
"""`source` is the entity whose `AudioSource` it is, and `entity` the one that it follows. `cursor` is in the sound's
frames, and `lead` is the output frames by which a device has played a source beyond its cursor. It is `stopped` for
good, or `dropped` while it gives up its voice. Its voice goes round the frames of its region, or else all."""
UNWANTED = -math.inf
NO_VOICE = -1

_SILENT = -1e6
_KEEPING, _NEW = 1.25, 1.3  # so that near equals do not trade a voice to and fro, and a new sound beats its like
_SLOWEST_RAMP = 2400
_MOST_LEAD = 2400  # more than a device's periods account for
_SLEW = 0.003  # of the speed; 5 cents, which cannot be heard


def _kernel(*types: Any) -> Callable[[F], F]:
    """Like `jit.compiled`, which has no words for records. A dtype stands for an array of them."""
    signature = tuple(numba.from_dtype(each)[::1] if isinstance(each, np.dtype) else each for each in types)
    return lambda function: cached(function, signature, nogil=True, error_model="numpy")


_INTS, _DOUBLES, _MASK, _MATRICES = numba.int64[::1], numba.float64[::1], numba.boolean[::1], numba.float32[:, :, ::1]


@inline
def _wrapped(emitter: Any, cursor: float) -> float:
    start, end = emitter.region_start, emitter.region_end or emitter.frames
    return float(start + (cursor - start) % (end - start) if cursor >= end else cursor)


@inline
def _wait_at(emitter: Any, time: float) -> None:
    """Ticks count `time` and frames the cursor, so a pause stops them a little apart. That must not add up."""
    if 0 <= emitter.cursor < emitter.frames and 0 <= time < math.inf:
        half = emitter.frames / 2
        cursor = emitter.cursor + (time * emitter.rate - emitter.cursor + half) % emitter.frames - half
        if emitter.region_end:
            emitter.cursor = _wrapped(emitter, time * emitter.rate)
        elif not emitter.has_had_region:  # after which `time` no longer says where in the file it is
            emitter.cursor = cursor % emitter.frames if emitter.loop else max(cursor, 0.0)
    if emitter.streamed and emitter.voice != NO_VOICE and emitter.lead * emitter.step > dsp.HISTORY / 2:
        emitter.dropped = True  # it cannot step back so far, and is opened again
    emitter.lead = 0


@_kernel(
    EMITTER, _INTS, _MASK, numba.boolean, _DOUBLES, *(np.dtype(fields_of(AudioSource)[name].dtype) for name in COPIED)
)
def copy_sources(
    emitters: Any, slots: Any, placed: Any, held: bool, time: Any, volume: Any, pitch: Any, near: Any, far: Any,
    rolloff: Any, inner: Any, outer: Any, outside: Any, doppler: Any, loop: Any, playing: Any, spatial: Any,
    priority: Any, loop_start: Any, loop_end: Any,
) -> None:  # fmt: skip
    for row in range(len(slots)):
        emitter = emitters[slots[row]]
        emitter.volume, emitter.pitch, emitter.doppler = volume[row], pitch[row], doppler[row]
        emitter.min_distance, emitter.max_distance, emitter.rolloff = near[row], far[row], rolloff[row]
        emitter.cone_inner, emitter.cone_outer, emitter.cone_volume = inner[row], outer[row], outside[row]
        emitter.loop_start, emitter.loop_end = loop_start[row], loop_end[row]
        emitter.loop, emitter.spatial = loop[row], spatial[row] and placed[row]
        emitter.priority, emitter.seen, emitter.playing = priority[row], True, playing[row] and not held
        if not emitter.playing:
            _wait_at(emitter, time[row])


@inline
def _within(value: float, low: float, high: float) -> float:
    """A system can write anything into a column. NaN gives `low`."""
    return min(value, high) if value > low else low


@inline
def _follow_region(emitter: Any) -> None:
    """A voice keeps the region that it began with, so for another the emitter takes a new one."""
    start, end = emitter.file_start, emitter.file_end
    if emitter.loop_start > 0 or emitter.loop_end > 0:
        start = round(_within(emitter.loop_start * emitter.rate, 0.0, emitter.frames))
        end = round(_within(emitter.loop_end * emitter.rate, 0.0, emitter.frames))
    end = min(end or emitter.frames, emitter.frames)
    if not emitter.loop or start >= end or end - start == emitter.frames:
        start = end = 0
    if emitter.voice == NO_VOICE:
        emitter.region_start, emitter.region_end = start, end
        emitter.has_had_region |= end > 0
    elif start != emitter.region_start or end != emitter.region_end:
        emitter.dropped = True


@inline
def _hear(emitter: Any, ears: Any) -> tuple[float, float]:
    """The gain from distance and cone, and the pan from -1 (left) to 1. `ears` is the listener's (3, 4) matrix."""
    squared = rightward = facing = right_squared = forward_squared = 0.0
    for axis in range(3):
        offset = emitter.position[axis] - ears[axis, 3]
        squared += offset * offset
        rightward += offset * ears[axis, 0]
        facing -= offset * emitter.forward[axis]
        right_squared += ears[axis, 0] ** 2
        forward_squared += emitter.forward[axis] ** 2
    distance = math.sqrt(squared)
    reach = max(distance, emitter.min_distance, 1e-6)  # inside a source, the sound comes from all around
    gain = _within(4 * (1 - distance / emitter.max_distance), 0.0, 1.0)
    if gain > 0:
        nearness = emitter.min_distance / reach
        gain *= nearness if emitter.rolloff == 1 else nearness**emitter.rolloff
    inner = min(emitter.cone_inner, emitter.cone_outer)
    if gain > 0 and inner < 360 and squared * forward_squared > 0:
        angle = 2 * math.degrees(math.acos(_within(facing / math.sqrt(squared * forward_squared), -1.0, 1.0)))
        gain *= 1 + (emitter.cone_volume - 1) * _within((angle - inner) / (emitter.cone_outer - inner), 0.0, 1.0)
    return _within(gain, 0.0, 1.0), _within(rightward / (reach * max(math.sqrt(right_squared), 1e-20)), -1.0, 1.0)


@inline
def _doppler(emitter: Any, listener: Any, travel: float) -> float:
    """(c + listener's speed towards) / (c + source's speed away), where sound goes `travel` metres in this frame.

    It is the median over three frames, so that a teleport, which is one frame of great speed, is not heard.
    """
    shifts = emitter.shifts
    if travel > 0 and emitter.age > 0:
        squared = approach = retreat = 0.0
        for axis in range(3):
            now, before = emitter.position[axis], emitter.previous[axis]
            offset = (now + before - listener[0, axis, 3] - listener[1, axis, 3]) / 2
            squared += offset * offset
            approach += offset * (listener[0, axis, 3] - listener[1, axis, 3])
            retreat += offset * (now - before)
        scale = emitter.doppler / (max(math.sqrt(squared), 1e-6) * travel)
        shifts[2], shifts[1] = shifts[1], shifts[0]
        shifts[0] = (1 + _within(approach * scale, -0.75, 1.0)) / (1 + _within(retreat * scale, -0.75, 1.0))
    median: float = max(min(shifts[0], shifts[1]), min(max(shifts[0], shifts[1]), shifts[2]))
    return median


@inline
def _retire(emitter: Any, voices: Any, busy: Any) -> bool:
    """Notices a source that has gone and a voice that has ended. Returns whether the emitter is no longer needed."""
    if emitter.source and not emitter.seen:
        emitter.source, emitter.entity, emitter.stopped, emitter.fade = 0, 0, True, -1 / dsp.RAMP
    emitter.seen = False
    if emitter.voice != NO_VOICE and voices[emitter.voice].ended != emitter.ticket:
        if not emitter.dropped:
            emitter.cursor = emitter.frames
        busy[emitter.voice], emitter.voice, emitter.dropped = False, NO_VOICE, False
    over = not emitter.loop and emitter.cursor >= emitter.frames
    return bool(emitter.voice == NO_VOICE and not emitter.source and (emitter.stopped or over))


@_kernel(EMITTER, dsp.VOICE, _MASK, _INTS, _MATRICES, _MATRICES, numba.float64, numba.float64[:, ::1], _DOUBLES, _INTS)
def appraise(
    emitters: Any, voices: Any, busy: Any, ids: Any, matrices: Any, listener: Any, travel: float, buses: Any,
    ranks: Any, freed: Any,
) -> tuple[int, int, int]:  # fmt: skip
    """Works out each emitter's gains, step and rank. `listener` has each one's matrix in this frame and in the last.

    The listener who hears a sound best decides how it sounds.
    Returns how many want a voice, how many of those need a stream first, and how many slots it put in `freed`.
    """
    wanting = unopened = freed_count = 0
    for slot in range(len(emitters)):
        emitter, ranks[slot] = emitters[slot], UNWANTED
        if emitter.live and _retire(emitter, voices, busy):
            emitter.live, freed[freed_count] = False, slot
            freed_count += 1
        if not emitter.live or emitter.frames == 0:
            continue
        index, volume = emitter.entity & INDEX, _within(emitter.volume, 0.0, 1000.0)
        for axis in range(3):
            emitter.previous[axis] = emitter.position[axis]
            if emitter.entity and ids[index] == emitter.entity:
                emitter.position[axis], emitter.forward[axis] = matrices[index, axis, 3], -matrices[index, axis, 2]
        gain, shift, gains = 1.0, 1.0, emitter.gains
        if emitter.spatial:
            (gain, pan), best = _hear(emitter, listener[0]), 0
            for other in range(2, len(listener), 2):
                other_gain, other_pan = _hear(emitter, listener[other])
                if other_gain > gain:
                    gain, pan, best = other_gain, other_pan, other
            shift = _doppler(emitter, listener[best : best + 2], travel)
            gains[0] = gains[1] = volume * gain * math.sqrt((1 - pan) / 8)  # equal power, of the channels' mean
            gains[2] = gains[3] = volume * gain * math.sqrt((1 + pan) / 8)
        else:
            gains[0], gains[1], gains[2], gains[3] = volume, 0.0, 0.0, volume
        emitter.step = _within(emitter.pitch * shift * emitter.rate / RATE, 1e-6, dsp.MAX_STEP)
        _follow_region(emitter)
        if emitter.loop or emitter.region_end:
            emitter.cursor = _wrapped(emitter, emitter.cursor)
        voiced = emitter.voice != NO_VOICE
        if not emitter.dropped and (voiced or (gain > 0 and emitter.playing and emitter.cursor < emitter.frames)):
            loudness = volume * gain * buses[emitter.bus, 2] * emitter.playing
            loudness *= (_KEEPING - 1e-9 * emitter.age) if voiced else _NEW if emitter.age == 0 else 1.0
            ranks[slot] = emitter.priority + loudness / (1 + loudness) if loudness > 0 else _SILENT + voiced
            wanting += 1
            unopened += emitter.streamed and not voiced
    return wanting, unopened, freed_count


@inline
def _slew(emitter: Any) -> float:
    """A device's clock is not the game's, and it plays on through a stall. This leads a source back to its `time`."""
    return -math.copysign(_SLEW, emitter.lead) if abs(emitter.lead) > _MOST_LEAD else 0.0


@inline
def _move_on(emitter: Any, frames: int, heard: int) -> None:
    """A sound with no source has no `time` to keep to, so its cursor follows the device."""
    if emitter.voice != NO_VOICE and emitter.age > 0:
        if emitter.source:
            emitter.lead += heard * (1 + _slew(emitter)) - frames
        else:
            frames = heard
    emitter.cursor += emitter.step * frames
    emitter.age += 1


@inline
def _describe(emitter: Any, command: Any, frames: int) -> None:
    command.target, command.bus, command.position = emitter.voice, emitter.bus, emitter.cursor
    command.samples, command.feed, command.size = emitter.samples, emitter.feed, emitter.size
    command.frames, command.channels = emitter.frames, emitter.channels
    command.region_start, command.region_end = emitter.region_start, emitter.region_end
    command.step = min(emitter.step * (1 + _slew(emitter)), dsp.MAX_STEP)
    command.loop, command.held, command.faded = emitter.loop, not emitter.playing, emitter.faded
    command.fade = -1 / dsp.RAMP if emitter.dropped else emitter.fade
    # Movement is spread over the whole frame, so that it is one smooth line and not a stair.
    command.ramp = min(max(frames, dsp.RAMP), _SLOWEST_RAMP) if emitter.volume == emitter.sent_volume else dsp.RAMP
    emitter.sent_volume = emitter.volume
    for each in range(4):
        command.gains[each] = emitter.gains[each]


@_kernel(EMITTER, _DOUBLES, dsp.VOICE, _MASK, numba.float64[:, ::1], numba.int64, numba.int64, dsp.COMMAND, numba.int64)
def send(
    emitters: Any, ranks: Any, voices: Any, busy: Any, buses: Any, frames: int, heard: int, ring: Any, head: int
) -> int:
    """Writes a command for each bus and voice, moves every emitter on by `frames`, and returns the ring's new head.

    The device has played `heard` frames since the last time.
    """
    for number in range(len(buses)):
        command, head = ring[head % dsp.RING], head + 1
        command.op, command.target = dsp.SET_BUS, number
        command.gains[0], command.cutoff = buses[number, 0], buses[number, 1] / RATE
    free = 0
    for slot in range(len(emitters)):
        emitter, op = emitters[slot], dsp.UPDATE
        if not emitter.live:
            continue
        while free < len(busy) and busy[free]:
            free += 1
        if ranks[slot] == UNWANTED:
            emitter.dropped = emitter.voice != NO_VOICE
        elif emitter.voice == NO_VOICE and free < len(busy):
            emitter.voice, emitter.ticket, busy[free], op = free, voices[free].ended, True, dsp.START
            emitter.lead = 0
            if emitter.age > 0 or emitter.cursor > 0:  # coming in midway, it has no attack to keep sharp
                emitter.fade = min(emitter.fade, 1 / dsp.RAMP)
        if emitter.voice != NO_VOICE:
            command, head = ring[head % dsp.RING], head + 1
            command.op = op
            _describe(emitter, command, frames)
        if emitter.playing:
            _move_on(emitter, frames, heard)
    return head
