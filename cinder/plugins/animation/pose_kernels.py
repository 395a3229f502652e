"""Sampling clips by the formulas of glTF 2.0, appendix C, blending them into poses, and writing those to entities."""

import math
from typing import Any

import numpy as np

from cinder.extend import Floats, Floats2, Ints, Ints2, Mask, compiled, inline
from cinder.plugins.animation.tables import Channels, Mask2, Numbers, Plays, Runs, Targets

_TRANSLATION, _ROTATION, _SCALE, _WEIGHTS = range(4)
_STEP, _LINEAR, _CUBIC = range(3)
_NEARLY_PARALLEL = 0.9999  # past this cosine a normalised lerp is within 2e-7 radians of a slerp


@inline
def _locate(times: Any, first: int, keys: int, time: float) -> tuple[int, int, float, float]:
    """The keys on either side of a time, how far it is from one to the other, and the seconds between them."""
    low, high = 0, keys
    while high - low > 1:
        middle = (low + high) >> 1
        if times[first + middle] <= time:
            low = middle
        else:
            high = middle
    if high == keys or time < times[first + low]:
        return low, low, 0.0, 0.0
    span = np.float64(times[first + high]) - times[first + low]
    return low, high, (np.float64(time) - times[first + low]) / span, span


@inline
def _number(values: Any, at: int, width: int, interpolation: int, between: Any) -> Any:
    """One component of a channel, whose first key is at `at`."""
    low, high, t, span = between
    if interpolation == _CUBIC:
        start, end = at + (3 * low + 1) * width, at + (3 * high + 1) * width
        ends = values[start] + (values[end] - values[start]) * t * t * (3 - 2 * t)
        return ends + span * t * (1 - t) * ((1 - t) * values[start + width] - t * values[end - width])
    earlier = values[at + low * width]
    return earlier + (values[at + high * width] - earlier) * (t if interpolation == _LINEAR else 0.0)


@inline
def _unit(x: float, y: float, z: float, w: float) -> tuple[float, float, float, float]:
    square = x * x + y * y + z * z + w * w
    if not square > 1e-24:
        return 0.0, 0.0, 0.0, 1.0
    scale = 1 / math.sqrt(square)
    return x * scale, y * scale, z * scale, w * scale


@inline
def _quaternion(row: Any, at: int) -> Any:
    return np.float64(row[at]), np.float64(row[at + 1]), np.float64(row[at + 2]), np.float64(row[at + 3])


@inline
def _dot(p: Any, q: Any) -> Any:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2] + p[3] * q[3]


@inline
def _sum(p: Any, a: float, q: Any, b: float) -> Any:
    """a p + b q, with the sign of q that is nearer p."""
    b = b if _dot(p, q) >= 0 else -b
    return a * p[0] + b * q[0], a * p[1] + b * q[1], a * p[2] + b * q[2], a * p[3] + b * q[3]


@inline
def _rotation(values: Any, at: int, interpolation: int, between: Any) -> Any:
    low, high, t, _ = between
    if interpolation == _CUBIC:
        x, y = _number(values, at, 4, _CUBIC, between), _number(values, at + 1, 4, _CUBIC, between)
        z, w = _number(values, at + 2, 4, _CUBIC, between), _number(values, at + 3, 4, _CUBIC, between)
    else:
        p, q = _quaternion(values, at + 4 * low), _quaternion(values, at + 4 * high)
        b = t if interpolation == _LINEAR else 0.0
        a, cosine = 1 - b, abs(_dot(p, q))
        if cosine < _NEARLY_PARALLEL:  # normalising stands in for the slerp's division by the sine
            angle = math.acos(cosine)
            a, b = _sine(a * angle), _sine(b * angle)
        x, y, z, w = _sum(p, a, q, b)
    return _unit(x, y, z, w)


@inline
def _sine(x: float) -> float:
    """Taylor's series, which is within 6e-8 up to a right angle, and quicker than the library's."""
    s = x * x
    return x * (1 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880 - s * (1 / 39916800))))))


@compiled
def sample(times: Floats, values: Floats, interpolation: int, is_rotation: bool, moments: Floats, out: Floats2) -> None:
    """One channel at many moments, into (moments, width)."""
    for row in range(len(moments)):
        between = _locate(times, 0, len(times), moments[row])
        if is_rotation:
            out[row, 0], out[row, 1], out[row, 2], out[row, 3] = _rotation(values, 0, interpolation, between)
        else:
            for part in range(out.shape[1]):
                out[row, part] = _number(values, part, out.shape[1], interpolation, between)


@compiled
def _lay(
    targets: Targets, total: Floats, covered: Floats, mask: Floats, weight: float, adds: bool, pose: Floats
) -> None:
    """Puts a layer on the pose. `total` is the weighted sum of its clips, and `covered` the sum of their weights."""
    for number in range(len(targets)):
        if covered[number] == 0:
            continue
        at, share = targets[number].offset, weight * mask[number]
        kept = 1 - share * covered[number]
        if targets[number].path != _ROTATION:
            for part in range(at, at + targets[number].width):
                pose[part] = pose[part] * (1.0 if adds else kept) + total[part] * share
            continue
        p, (x, y, z, w) = _quaternion(pose, at), _quaternion(total, at)
        under = (0.0, 0.0, 0.0, 1.0) if adds else p
        x, y, z, w = _sum(under, kept, _unit(x, y, z, w), 1 - kept)
        if adds:
            x, y, z, w = (
                p[3] * x + p[0] * w + p[1] * z - p[2] * y,
                p[3] * y - p[0] * z + p[1] * w + p[2] * x,
                p[3] * z + p[0] * y - p[1] * x + p[2] * w,
                p[3] * w - p[0] * x - p[1] * y - p[2] * z,
            )
        pose[at], pose[at + 1], pose[at + 2], pose[at + 3] = _unit(x, y, z, w)


@compiled
def blend(
    runs: Runs,
    plays: Plays,
    poses: Floats2,
    touched: Mask2,
    targets: Targets,
    rest: Floats,
    masks: Floats2,
    additive: Mask,
    clips: Ints,
    channels: Channels,
    times: Floats,
    values: Floats,
) -> None:
    """Each animator's pose from its plays, which are in the order of their layers, and the targets that those name.

    Clip c has the channels from `clips[c]` to `clips[c + 1]`. Neighbours that share their times share one search.
    """
    total, covered = np.zeros(len(rest), np.float32), np.zeros(len(targets), np.float32)
    for animator in range(len(runs)):
        for part in range(len(rest)):  # assigning an array takes numba seconds to compile
            poses[animator, part] = rest[part]
        touched[animator] = False
        for number in range(runs[animator].plays):
            play = plays[animator, number]
            layer, weight, searched, between = play.layer, play.weight, -1, (0, 0, 0.0, 0.0)
            for index in range(clips[play.clip], clips[play.clip + 1]):
                channel = channels[index]
                if masks[layer, channel.target] == 0:
                    continue
                touched[animator, channel.target] = True
                if weight * play.layer_weight == 0:
                    continue
                if searched != channel.first_time:
                    searched, between = channel.first_time, _locate(times, channel.first_time, channel.keys, play.time)
                covered[channel.target] += weight
                target = targets[channel.target]
                at = target.offset
                if target.path == _ROTATION:
                    turn = _rotation(values, channel.first_value, channel.interpolation, between)
                    total[at], total[at + 1], total[at + 2], total[at + 3] = _sum(
                        _quaternion(total, at), 1.0, turn, weight
                    )
                else:
                    for part in range(target.width):
                        value = _number(
                            values, channel.first_value + part, target.width, channel.interpolation, between
                        )
                        total[at + part] += weight * value
            if number + 1 == runs[animator].plays or plays[animator, number + 1].layer != layer:
                _lay(targets, total, covered, masks[layer], play.layer_weight, additive[layer], poses[animator])
                total[:], covered[:] = 0, 0


@compiled
def write(
    nodes: Ints2,
    poses: Floats2,
    touched: Mask2,
    targets: Targets,
    living: Ints,
    archetypes: Numbers,
    rows: Ints,
    archetype: int,
    position: Floats2,
    rotation: Floats2,
    scale: Floats2,
) -> None:
    """Copies poses to the transforms of one archetype. `nodes` has ids, and the three after `targets` are by index."""
    for animator in range(len(nodes)):
        for number in range(len(targets)):
            target = targets[number]
            id, at = nodes[animator, target.node], target.offset
            index = id & 0xFFFFFFFF
            if touched[animator, number] and archetypes[index] == archetype and living[index] == id:
                if target.path == _ROTATION:
                    for part in range(4):
                        rotation[rows[index], part] = poses[animator, at + part]
                elif target.path == _TRANSLATION:
                    for part in range(3):
                        position[rows[index], part] = poses[animator, at + part]
                elif target.path == _SCALE:
                    for part in range(3):
                        scale[rows[index], part] = poses[animator, at + part]
