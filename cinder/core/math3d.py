"""Quaternions (x, y, z, w), matrices and colour. Right-handed, Y up, -Z forward; matrices act on column vectors.

Every function takes any number of leading batch axes unless it says otherwise.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cinder.core.arrays import Array


def normalized(vectors: Array) -> Array:
    """Unit vectors; a zero vector stays zero."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    unit: Array = vectors / np.where(lengths > 0, lengths, 1)
    return unit


def quat_from_euler(degrees: ArrayLike) -> Array:
    """[pitch, yaw, roll] in degrees to the quaternion of R = Ry(yaw) Rx(pitch) Rz(roll)."""
    half = np.moveaxis(np.radians(np.asarray(degrees, np.float64)) / 2, -1, 0)
    return np.stack(_euler_terms(*np.sin(half), *np.cos(half)), axis=-1)


def one_quat_from_euler(pitch: float, yaw: float, roll: float) -> tuple[float, ...]:
    """`quat_from_euler` for one rotation, at a tenth of its cost."""
    half = math.radians(pitch) / 2, math.radians(yaw) / 2, math.radians(roll) / 2
    return _euler_terms(*map(math.sin, half), *map(math.cos, half))


def _euler_terms(*sines_and_cosines: Any) -> tuple[Any, ...]:
    sx, sy, sz, cx, cy, cz = sines_and_cosines
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    z, w = cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz
    return x, y, z, w


def euler_from_quat(quaternions: Array) -> Array:
    """The inverse of `quat_from_euler`, with the pitch from -90 to 90. Straight up or down, the roll is 0."""
    (a, _, c), (d, e, f), (g, _, i) = np.moveaxis(quat_to_matrix(quaternions), (-2, -1), (0, 1))
    is_vertical = np.hypot(d, e) < 1e-6
    yaw = np.where(is_vertical, np.arctan2(-g, a), np.arctan2(c, i))
    angles = [np.arctan2(-f, np.hypot(d, e)), yaw, np.where(is_vertical, 0, np.arctan2(d, e))]
    return np.asarray(np.degrees(np.stack(angles, axis=-1)) + 0.0)


def quat_product(first: Array, second: Array) -> Array:
    """Hamilton's: the rotation `second`, and then `first`."""
    (u, a), (v, b) = ((each[..., :3], each[..., 3:]) for each in (first, second))
    return np.concatenate([a * v + b * u + np.cross(u, v), a * b - (u * v).sum(axis=-1, keepdims=True)], axis=-1)


def quat_from_turn(radians: Array) -> Array:
    """From a rotation vector: the axis, times the angle."""
    half = np.linalg.norm(radians, axis=-1, keepdims=True) / 2
    return np.concatenate([radians * np.sinc(half / np.pi) / 2, np.cos(half)], axis=-1)


def turn_between(start: Array, end: Array) -> Array:
    """The rotation vector of the shortest way from one unit quaternion to another."""
    turn = quat_product(end, start * (-1, -1, -1, 1))
    turn = np.where(turn[..., 3:] < 0, -turn, turn)
    half = np.arctan2(np.linalg.norm(turn[..., :3], axis=-1, keepdims=True), turn[..., 3:])
    return np.asarray(2 * turn[..., :3] / np.sinc(half / np.pi))


def quat_slerp(start: Array, end: Array, share: Any) -> Array:
    return quat_product(quat_from_turn(turn_between(start, end) * np.asarray(share)[..., None]), start)


def quat_to_matrix(quaternions: Array) -> Array:
    """(..., 4) to (..., 3, 3)."""
    x, y, z, w = np.moveaxis(normalized(quaternions), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def quat_from_matrix(rotations: Array) -> Array:
    """(..., 3, 3) to (..., 4) with w >= 0. Each row of 4 q q^T is a multiple of q; the largest is the most exact."""
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(rotations, (-2, -1), (0, 1))
    products = [
        [1 + a - e - i, b + d, c + g, h - f],
        [b + d, 1 - a + e - i, f + h, c - g],
        [c + g, f + h, 1 - a - e + i, d - b],
        [h - f, c - g, d - b, 1 + a + e + i],
    ]
    outer = np.moveaxis(np.array(products), (0, 1), (-2, -1))
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(axis=-1)
    quaternions = normalized(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])
    return np.where(quaternions[..., 3:] < 0, -quaternions, quaternions)


def basis_looking_along(directions: ArrayLike) -> Array:
    """The (..., 3, 3) rotation that turns -Z to `directions` with no roll. Straight down, the top is towards -Z."""
    back = -normalized(np.asarray(directions, np.float64))
    x, y, z = np.moveaxis(back, -1, 0)
    flat = np.hypot(x, z)
    upright = flat < 1e-9
    right_x = np.where(upright, 1, z / np.where(upright, 1, flat))
    right_z = np.where(upright, 0, -x / np.where(upright, 1, flat))
    rows = [[right_x, y * right_z, x], [0 * x, z * right_x - x * right_z, y], [right_z, -y * right_x, z]]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def compose(position: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Array:
    """The (..., 4, 4) matrix T R S."""
    linear = quat_to_matrix(np.asarray(rotation, np.float64)) * np.asarray(scale)[..., None, :]
    matrices = np.zeros((*linear.shape[:-2], 4, 4))
    matrices[..., :3, :3] = linear
    matrices[..., :3, 3] = position
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrices: Array) -> tuple[Array, Array, Array]:
    """Position, rotation and scale of (..., 3 or 4, 4) matrices. A mirror becomes a negative x scale."""
    linear = matrices[..., :3, :3].astype(np.float64)
    scale = np.linalg.norm(linear, axis=-2)
    scale[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    axes = linear / np.where(scale == 0, 1, scale)[..., None, :]
    if (flat := (scale == 0).any(axis=-1) & np.isfinite(scale).all(axis=-1)).any():  # the lost axes follow the others
        left, _, right = np.linalg.svd(axes[flat])
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        axes[flat] = left @ right
    return matrices[..., :3, 3], quat_from_matrix(axes), scale


def perspective(fov_degrees: float, aspect: float, near: float) -> Array:
    """One reverse-Z projection with an infinite far plane: depth is near / distance."""
    focal = 1 / math.tan(math.radians(fov_degrees) / 2)
    return np.array([[focal / aspect, 0, 0, 0], [0, focal, 0, 0], [0, 0, 0, near], [0, 0, -1, 0]])


def srgb_to_linear(encoded: Array) -> Array:
    """The sRGB transfer function of IEC 61966-2-1, on 0 to 1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: Array) -> Array:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def color_from_text(text: str) -> list[float] | None:
    """Linear RGBA of `#rrggbb`, `#rrggbbaa` or one of CSS's names, or None if the text is none of those."""
    if text.isalpha():
        text = color_names().get(text.lower(), "")
    if len(text) not in (7, 9) or text[0] != "#" or text[1:].strip("0123456789abcdefABCDEF"):
        return None
    channels = np.array([*bytes.fromhex(text[1:]), 255][:4]) / 255
    return [*srgb_to_linear(channels[:3]).tolist(), float(channels[3])]


@cache
def color_names() -> dict[str, str]:
    from PIL import ImageColor  # slow to import

    codes = {name: "#" + bytes(ImageColor.getrgb(name)).hex() for name in [*ImageColor.colormap]}
    return codes | {"transparent": "#00000000"}


def is_color_text(value: object) -> bool:
    """Whether a string that could be an expression is meant as a colour."""
    return isinstance(value, str) and (value.startswith("#") or (value.isalpha() and value.lower() in color_names()))
