"""The mixer's kernel: a native function that miniaudio calls on its own thread, and the memory that it works on.

It never takes the GIL, locks, allocates or raises; it is compiled without numba's runtime, so an allocation would not
compile. Each shared word has one writer, who writes the data, then a fence, then the word that announces it.
Times are in output frames.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]

from cinder.extend import cached, cached_callback, numba

F = TypeVar("F", bound=Callable[..., Any])

BLOCK = 160  # a multiple of `TAPS`
RAMP = 384  # 8 ms, for a stop or a change of gain
EDGE = 96  # 2 ms, at the two ends of a sound, so that an attack stays sharp
TAPS, PHASES = 16, 512
FILTER_STEPS = (1.0, 1.5, 2.0, 4.0)
"""The step, in source frames an output frame, for which each resampling filter is made."""
MAX_STEP = 64
WINDOW = BLOCK * MAX_STEP + 2 * TAPS
LOOKAHEAD = 64
RING = 4096
HISTORY = 16_384
"""The frames that a stream keeps behind the furthest that has been played, so that a paused voice can step back."""
USER_DATA = 6
"""Which word of an `ma_device` is `pUserData`."""
NEVER = 2**60
START, UPDATE, SET_BUS = range(3)
WRITTEN, LENGTH, CONSUMED = range(3)
"""The words of a stream's feed. The decoder writes the first two, and the kernel the last."""

_HOLD = 2400  # longer than a cycle of the lowest note, so that neither ducking nor the limiter follows the wave
_GLIDE = 960


def layout(**fields: str) -> np.dtype[Any]:
    """A record type, from each kind's names. `f4x2` is two float32s."""
    kinds = [(name, *kind.split("x")) for kind, names in fields.items() for name in names.split()]
    return np.dtype([(name, kind, tuple(map(int, shape))) for name, kind, *shape in kinds], align=True)


COMMAND = layout(
    i8="op target samples feed size frames channels bus loop held ramp region_start region_end",
    f8="position step fade faded cutoff",
    f4x4="gains",
)
"""All that a voice or a bus should be doing. `samples` is the address of `channels` rows of `size`, which repeat.
`gains` is the matrix from (left, right) to (left, right). `fade` is a rate; a voice ends when it has faded out.
`faded` is how far it has faded in when it starts. With a `region_end`, it goes round from there to `region_start`."""
_COMMAND_WORDS = COMMAND.itemsize // 8
VOICE = layout(i8="live ended bus ramp", f8="position step fade gate", f4x4="gains")
BUS = layout(
    i8="parent ducked_by ramp",
    f8="volume gain wanted_cutoff cutoff wet duck duck_volume threshold attack release level level_age",
    f8x2x2="filter",
)
STATE = layout(
    i8="head tail mixed starved voice_count bus_count ring orders voices buses blocks scratch filters hold at",
    f8="ceiling release limit total",
    **{f"f8x{LOOKAHEAD}x3": "delayed"},
)
"""`head` and `tail` count the commands written and read. `ring` to `filters` are addresses."""


def _access(kind: Any, size: int) -> Any:
    """A function from an address and an index to a pointer or a record, which numba also holds by address."""

    def at(_: Any, address: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            offset = builder.mul(arguments[1], context.get_constant(numba.int64, size))
            return builder.inttoptr(builder.add(arguments[0], offset), context.get_value_type(kind))

        return kind(numba.int64, numba.int64), generate

    return numba.extending.intrinsic(at)


_floats, _words = _access(numba.types.CPointer(numba.float32), 4), _access(numba.types.CPointer(numba.int64), 8)
_command, _voice, _bus, _state = (
    _access(numba.from_dtype(each), each.itemsize) for each in (COMMAND, VOICE, BUS, STATE)
)


def _emit_fence(_: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.fence("acq_rel")
        return context.get_dummy_value()

    return numba.void(), generate


def _emit_convolve(_: Any, window: Any, table: Any, place: Any, stride: Any, output: Any) -> Any:
    """Writes `TAPS` frames, each the dot product of the samples at its place and the filter for that place's phase.

    Places have 32 bits after the point. numba would unroll such short loops, so this is written as LLVM vectors.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        window, table, place, stride, output = arguments
        word, pointer = ir.IntType(64), ir.VectorType(ir.FloatType(), TAPS).as_pointer()

        def load(start: Any, index: Any, size: int) -> Any:
            return builder.load(builder.inttoptr(builder.add(start, builder.mul(index, word(size))), pointer), align=4)

        rows = []
        for _ in range(TAPS):
            phase = builder.udiv(builder.and_(place, word(2**32 - 1)), word(2**32 // PHASES))
            rows.append(builder.fmul(load(window, builder.lshr(place, word(32)), 4), load(table, phase, 4 * TAPS)))
            place = builder.add(place, stride)
        evens, odds = (ir.VectorType(ir.IntType(32), TAPS)(list(range(first, 2 * TAPS, 2))) for first in (0, 1))
        while len(rows) > 1:  # adding neighbours halves each row, until one vector holds every row's sum
            pairs = zip(rows[::2], rows[1::2], strict=True)
            rows = [builder.fadd(*(builder.shuffle_vector(*pair, lanes) for lanes in (evens, odds))) for pair in pairs]
        builder.store(rows[0], builder.inttoptr(output, pointer), align=4)
        return context.get_dummy_value()

    return numba.void(*[numba.int64] * 5), generate


_fence, _convolve = numba.extending.intrinsic(_emit_fence), numba.extending.intrinsic(_emit_convolve)


def _native(function: F) -> F:
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(F, numba.njit(**options)(function))


def _full_fence() -> None:
    _fence()


fence: Callable[[], None] = cached(_full_fence, "()")


@_native
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@_native
def _obey(state: Any) -> None:
    head = state.head
    _fence()
    for index in range(state.tail, head):
        command = _command(state.ring, index % RING)
        if command.op == SET_BUS:
            bus = _bus(state.buses, command.target)
            if bus.volume != command.gains[0]:
                bus.volume, bus.ramp = command.gains[0], RAMP
            bus.wanted_cutoff = command.cutoff
            continue
        voice, order = _voice(state.voices, command.target), _command(state.orders, command.target)
        changed = command.step != order.step
        for each in range(4):
            changed |= command.gains[each] != order.gains[each]
            if command.op == START:
                voice.gains[each] = command.gains[each]
        if command.op == START:
            voice.live, voice.bus, voice.position, voice.step = 1, command.bus, command.position, command.step
            voice.fade, voice.gate, voice.ramp = command.faded, 0.0 if command.faded else 1.0, 0
        elif changed:
            voice.ramp = command.ramp
        source = _words(state.ring, index % RING * _COMMAND_WORDS)
        for word in range(_COMMAND_WORDS):
            _words(state.orders, command.target * _COMMAND_WORDS)[word] = source[word]
    _fence()
    state.tail = head


@_native
def _gather(samples: int, size: int, back: int, first: int, count: int, end: int, edge: int, window: int) -> None:
    """Lays frames of a row that repeats from `back` out in a line, with silence before 0 and from `end`, and a fade
    into that."""
    done = 0
    while done < count:
        index, target = first + done, _floats(window, done)
        if 0 <= index < end:
            own = index if index < back else back + (index - back) % (size - back)
            source, run = _floats(samples, own), min(count - done, size - own, end - index)
            for frame in range(run):
                target[frame] = source[frame]
        else:
            target[0], run = 0.0, 1
        done += run
    for frame in range(max(end - edge - first, 0), min(count, end - first)):
        _floats(window, 0)[frame] *= (end - first - frame) / edge


@_native
def _resample(window: int, offset: float, step: float, filters: int, count: int, output: int) -> None:
    """Windowed-sinc interpolation by the nearest of `PHASES` filters. It may write on to the end of the block."""
    table = filters + 4 * TAPS * PHASES * ((step > 1.25) + (step > 1.75) + (step > 2.8))
    place, stride = int((offset + 0.5 / PHASES) * 2**32), int(step * 2**32)
    for frame in range(0, count, TAPS):
        _convolve(window, table, place + stride * frame, stride, output + 4 * frame)


@_native
def _envelop(samples: int, count: int, start: float, rate: float) -> None:
    """Multiplies by sin(x pi / 2) as x moves from `start`, so that a fade in and a fade out keep the power even."""
    if start < 1 or rate < 0:
        values = _floats(samples, 0)
        for frame in range(count):
            x = _unit(start + rate * (frame + 1))
            values[frame] *= x * (1.5706 - x * x * (0.6433 - 0.0727 * x * x))


@_native
def _add(left: int, right: int, gains: Any, wanted: Any, ramp: int, count: int, block: int) -> None:
    """Adds to a bus, through a matrix that goes from `gains` to `wanted` in `ramp` frames."""
    lefts, rights, rate = _floats(left, 0), _floats(right, 0), np.float32(1 / max(ramp, 1))
    for side in range(2):
        target, from_left, from_right = _floats(block, BLOCK * side), gains[2 * side], gains[2 * side + 1]
        left_change, right_change = wanted[2 * side] - from_left, wanted[2 * side + 1] - from_right
        for frame in range(count):
            share = min(np.float32(np.int32(frame + 1)) * rate, np.float32(1))
            left_gain, right_gain = from_left + left_change * share, from_right + right_change * share
            target[frame] += lefts[frame] * left_gain + rights[frame] * right_gain


@_native
def _return_to_cursor(order: Any, voice: Any, frames: int) -> None:
    """A paused voice has played on while it faded out. Now that it is silent, it goes to where it should resume."""
    position = voice.position - voice.position % order.frames + order.position
    if order.region_end:
        length = order.region_end - order.region_start
        position = order.position + length * max(math.floor((voice.position - order.position) / length + 0.5), 0)
    elif order.loop:
        position += order.frames * math.floor((voice.position - position) / order.frames + 0.5)
    if order.feed:  # its header's length may be wrong, and what it has decoded only goes so far back
        position = position if order.region_end or frames in (order.frames, NEVER) else voice.position
        position = max(position, _words(order.feed, 0)[CONSUMED] - HISTORY)
    voice.position = max(position, 0.0)


@_native
def _mix_voice(state: Any, order: Any, voice: Any, count: int) -> None:
    share = _unit(count / max(voice.ramp, 1))
    voice.step += (order.step - voice.step) * share
    frames, starved = order.frames, False
    if order.feed:
        feed = _words(order.feed, 0)
        starved = feed[WRITTEN] < voice.position + max(voice.step, order.step) * (RAMP + 2 * BLOCK) + TAPS
        _fence()
        frames = feed[LENGTH]
        state.starved += starved
    if voice.gate == 0:
        voice.bus = order.bus
        if order.held:
            _return_to_cursor(order, voice, frames)
    gate_rate = (-1 if order.held or starved or voice.bus != order.bus else 1) / RAMP
    moving, whole = voice.gate > 0 or gate_rate > 0, int(voice.position)
    end = NEVER if order.loop or order.region_end else (whole // frames + 1) * frames
    loudness = 0.0
    for each in range(4):
        loudness += voice.gains[each] + order.gains[each]
    if moving and loudness > 0:
        first, span, edge = whole + 1 - TAPS // 2, int(count * voice.step) + TAPS + 2, int(EDGE * voice.step) + 1
        left, size, back = state.scratch + 4 * WINDOW, order.size, 0
        if order.region_end and not order.feed:
            size, back = order.region_end, order.region_start
        for channel in range(order.channels):
            right = left + 4 * BLOCK * channel
            _gather(order.samples + 4 * order.size * channel, size, back, first, span, end, edge, state.scratch)
            _resample(state.scratch, voice.position - whole, voice.step, state.filters, count, right)
            _envelop(right, count, voice.fade, order.fade)
            _envelop(right, count, voice.gate, gate_rate)
        _add(left, right, voice.gains, order.gains, voice.ramp, count, state.blocks + 8 * BLOCK * voice.bus)
    for each in range(4):
        voice.gains[each] = order.gains[each] + (voice.gains[each] - order.gains[each]) * (1 - share)
    voice.ramp = max(voice.ramp - count, 0)
    voice.fade, voice.gate = _unit(voice.fade + order.fade * count), _unit(voice.gate + gate_rate * count)
    voice.position += voice.step * count * moving
    _fence()
    if order.feed:
        feed[CONSUMED] = max(feed[CONSUMED], whole)
    if voice.position >= end or (voice.fade == 0 and order.fade < 0):
        _fence()  # its samples may be freed as soon as this is seen
        voice.live, voice.ended = 0, voice.ended + 1


@_native
def _low_pass(bus: Any, block: int, count: int) -> None:
    """A two-pole Butterworth filter in state-variable form, which stays stable while its cut-off moves."""
    if bus.wanted_cutoff > 0:
        glided = bus.cutoff * (bus.wanted_cutoff / bus.cutoff) ** (count / _GLIDE)
        bus.cutoff = glided if bus.wet > 0 else bus.wanted_cutoff
    slope, wet_rate = math.tan(math.pi * bus.cutoff), (1 if bus.wanted_cutoff > 0 else -1) / RAMP
    scale = 1 / (1 + slope * (slope + math.sqrt(2)))
    for side in range(2):
        values = _floats(block, BLOCK * side)
        band_state, low_state = (bus.filter[side, 0], bus.filter[side, 1]) if bus.wet > 0 else (0.0, 0.0)
        for frame in range(count):
            band = scale * (band_state + slope * (values[frame] - low_state))
            low = low_state + slope * band
            band_state, low_state = 2 * band - band_state, 2 * low - low_state
            values[frame] += (low - values[frame]) * _unit(bus.wet + wet_rate * (frame + 1))
        alive = abs(band_state) + abs(low_state) > 1e-12  # denormal numbers are very slow
        bus.filter[side, 0], bus.filter[side, 1] = band_state * alive, low_state * alive
    bus.wet = _unit(bus.wet + wet_rate * count)


@_native
def _ducking(state: Any, bus: Any, count: int) -> float:
    """Moves the ducking on by a block, and returns its gain."""
    rate = -1 / bus.release
    for number in range(state.bus_count):
        if bus.ducked_by >> number & 1:
            other = _bus(state.buses, number)
            level = other.level
            while other.parent:  # a sound that a parent mutes ducks nothing
                other = _bus(state.buses, other.parent)
                level *= other.gain
            if level > bus.threshold:
                rate = 1 / bus.attack
    bus.duck = _unit(bus.duck + rate * count)
    gain: float = 1 + (bus.duck_volume - 1) * bus.duck
    return gain


@_native
def _mix_bus(state: Any, number: int, count: int) -> None:
    """Processes a bus's block in place, and adds it to its parent's."""
    bus, block = _bus(state.buses, number), state.blocks + 8 * BLOCK * number
    if bus.wanted_cutoff > 0 or bus.wet > 0:
        _low_pass(bus, block, count)
    start = bus.gain * (1 + (bus.duck_volume - 1) * bus.duck)
    bus.gain += (bus.volume - bus.gain) * _unit(count / max(bus.ramp, 1))
    bus.ramp = max(bus.ramp - count, 0)
    rate, peak = (bus.gain * _ducking(state, bus, count) - start) / count, 0.0
    for side in range(2):
        values, target = _floats(block, BLOCK * side), _floats(state.blocks, BLOCK * (2 * bus.parent + side))
        for frame in range(count):
            value = values[frame] * (start + rate * (frame + 1))
            target[frame] = value + target[frame] * (number > 0)
            peak = max(peak, abs(value))
    bus.level_age += count
    if peak >= bus.level or bus.level_age > _HOLD:
        bus.level, bus.level_age = peak, 0


@_native
def _limit(state: Any, count: int, output: int) -> None:
    """Delays the master bus, and turns it down ahead of each peak: the gain is a moving average of what peaks need."""
    block, target, delayed, ceiling = _floats(state.blocks, 0), _floats(output, 0), state.delayed, state.ceiling
    for frame in range(count):
        left, right = block[frame], block[BLOCK + frame]
        needed = ceiling / max(abs(left), abs(right), 1e-9)
        if needed <= state.limit * 1.02:
            state.limit, state.hold = min(state.limit, needed), _HOLD
        elif state.hold > 0:
            state.hold -= 1
        else:
            state.limit += (1 - state.limit) / state.release
        at = state.at = (state.at + 1) % LOOKAHEAD
        gain = state.total / LOOKAHEAD
        for side in range(2):
            target[2 * frame + side] = min(max(delayed[at, side] * gain, -ceiling), ceiling)
        state.total += state.limit - delayed[at, 2]
        delayed[at, 0], delayed[at, 1], delayed[at, 2] = left, right, state.limit


def _render(device: int, output: int, _: int, frames: int) -> None:
    """An `ma_device_data_proc`, for interleaved stereo float32."""
    state = _state(_words(device, 0)[USER_DATA], 0)
    _obey(state)
    for start in range(0, frames, BLOCK):
        count, blocks = min(BLOCK, frames - start), _floats(state.blocks, 0)
        for index in range(2 * BLOCK * state.bus_count):
            blocks[index] = 0.0
        for number in range(state.voice_count):
            if _voice(state.voices, number).live:
                _mix_voice(state, _command(state.orders, number), _voice(state.voices, number), count)
        for number in range(state.bus_count - 1, -1, -1):
            _mix_bus(state, number, count)
        _limit(state, count, output + 8 * start)
    state.mixed += frames


render = cached_callback(_render, "void(int64, int64, int64, uint32)", error_model="numpy", _nrt=False)
