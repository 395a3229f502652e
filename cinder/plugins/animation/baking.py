"""Rewrites clips once, so that playing them is only sampling: as differences from a pose, or standing in place."""

from dataclasses import replace

import numpy as np

from cinder.extend import Array, Channel, Clip, ModelData, math3d
from cinder.plugins.animation import pose_kernels
from cinder.plugins.animation.tables import INTERPOLATIONS

_PATH_RATE, _MOST_PATH_STEPS = 240, 1 << 16
_CONJUGATE = np.array([-1, -1, -1, 1])


def rest_value(model: ModelData, node: int, path: str, width: int) -> Array:
    own = model.nodes[node]
    if "." in path:
        component, field, start = path.split(".")
        given = next(each.values[field] for each in own.fittings if each.component == component)
        return np.ravel(given)[int(start) : int(start) + width]
    value = {"translation": own.position, "rotation": own.rotation, "scale": own.scale, "weights": own.weights}[path]
    return np.concatenate([value, np.zeros(width)])[:width]


def product(p: Array, q: Array) -> Array:
    """The quaternions that turn by q and then by p."""
    u, a, v, b = p[..., :3], p[..., 3:], q[..., :3], q[..., 3:]
    return np.concatenate([a * v + b * u + np.cross(u, v), a * b - (u * v).sum(axis=-1, keepdims=True)], axis=-1)


def about_y(radians: Array) -> Array:
    return np.stack([0 * radians, np.sin(radians / 2), 0 * radians, np.cos(radians / 2)], axis=-1)


def sampled(model: ModelData, clip: Clip, node: int, path: str, width: int, times: Array) -> Array:
    """(times, width), at rest where the clip has no such channel."""
    channel = next((each for each in clip.channels if (each.node, each.path) == (node, path)), None)
    if channel is None or channel.values.shape[2] != width:
        return np.tile(rest_value(model, node, path, width), (len(times), 1))
    return _values_at(channel, times)


def _values_at(channel: Channel, times: Array) -> Array:
    out = np.zeros((len(times), channel.values.shape[2]), np.float32)
    keys = channel.times.copy(), unit_keys(channel).flatten(), INTERPOLATIONS.index(channel.interpolation)
    pose_kernels.sample(*keys, channel.path == "rotation", times.astype(np.float32), out)
    return out.astype(np.float64)


def stills(model: ModelData, clip: Clip, count: int) -> list[ModelData]:
    """The model with its nodes at rest where the clip has them, at so many moments from its start to its end."""
    poses = [list(model.nodes) for _ in range(count)]
    for channel in clip.channels:
        if name := {"translation": "position", "rotation": "rotation", "scale": "scale"}.get(channel.path):
            for nodes, value in zip(poses, _values_at(channel, np.linspace(0, clip.duration, count)), strict=True):
                nodes[channel.node] = replace(nodes[channel.node], **{name: value})
    return [replace(model, nodes=tuple(nodes)) for nodes in poses]


def unit_keys(channel: Channel) -> Array:
    """Quantised rotations are not quite of unit length, which a slerp needs."""
    spherical = channel.path == "rotation" and channel.interpolation != "CUBICSPLINE"
    return math3d.normalized(channel.values) if spherical else channel.values


def as_difference(model: ModelData, clip: Clip, reference: Clip) -> Clip:
    """What must be added to the first frame of `reference` to give the clip. Rotations are applied on the right."""
    channels = []
    for channel in clip.channels:
        values = channel.values.astype(np.float64)
        base = sampled(model, reference, channel.node, channel.path, values.shape[2], np.zeros(1))[0]
        if channel.path == "rotation":  # a product is linear, so tangents turn as values do
            values = product(base * _CONJUGATE, values)
        else:
            values[:, values.shape[1] // 2] -= base
        channels.append(channel._replace(values=values.astype(np.float32)))
    return replace(clip, channels=tuple(channels))


def in_place(model: ModelData, clip: Clip, root: str, *, turns_too: bool) -> tuple[Clip, Array]:
    """The clip with its root held over its first spot and heading, and the path that the model must take instead.

    The path's rows are phase, x, z and yaw. The held clip, carried along the path, is the clip as it was.
    """
    joint = [node.name for node in model.nodes].index(root)
    moved = [each for each in clip.channels if each.node == joint and each.path in ("translation", "rotation")]
    if not moved or clip.duration <= 0:
        return clip, np.zeros((0, 4))
    even = np.linspace(0, clip.duration, min(int(clip.duration * _PATH_RATE), _MOST_PATH_STEPS) + 2, dtype=np.float32)
    times = np.unique(np.concatenate([even, *(each.times.clip(0) for each in moved)]))
    parent = model.rest_matrices()[above] if (above := model.nodes[joint].parent) >= 0 else np.eye(4)
    frame = math3d.decompose(parent)[1]
    positions = sampled(model, clip, joint, "translation", 3, times) @ parent[:3, :3].T + parent[:3, 3]
    rotations = product(frame, sampled(model, clip, joint, "rotation", 4, times))
    turns = product(rotations, rotations[0] * _CONJUGATE)
    yaw = np.unwrap(2 * np.arctan2(turns[:, 1], turns[:, 3])) * turns_too  # the twist of each turn about Y
    held = np.where([True, False, True], positions[0], positions)
    origins = positions - (math3d.quat_to_matrix(about_y(yaw)) @ held[:, :, None])[:, :, 0]
    local = {
        "translation": (held - parent[:3, 3]) @ np.linalg.pinv(parent[:3, :3]).T,
        "rotation": product(frame * _CONJUGATE, product(about_y(-yaw), rotations)),
    }
    channels = [each for each in clip.channels if each.node != joint or each.path not in local]
    channels += [Channel(joint, each.path, "LINEAR", times, local[each.path][:, None].astype("f4")) for each in moved]
    path = np.column_stack([times.astype(np.float64) / clip.duration, origins[:, 0], origins[:, 2], yaw])
    return replace(clip, channels=tuple(channels)), path
