"""Fields' values as a person would write them in a manifest."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from cinder import fields
from cinder.extend import PROJECT_PREFIX, Array, Field, Weights, math3d, prefix_of

_ANGLE_DIGITS = 4
_LARGEST_WHOLE = 1e9


def plain(field: Field, value: Array) -> Any:
    """A stored value as Python's numbers and lists, in the fewest digits that give it back."""
    return Field.dump(field, value[None])[0]


def spelt(field: Field, value: Array, written: Any = None, was: Array | None = None) -> Any:
    """In the style of `written`, which gave `was`. Of a list, the items that have not changed are kept as written."""
    if isinstance(field, fields.Array):
        is_given = (value != field.item.default).reshape(len(value), -1).any(axis=1)
        return [spelt(field.item, value[at, ...]) for at in range(np.flatnonzero(is_given).max(initial=-1) + 1)]
    if isinstance(field, fields.Quat):
        return spelt_triple(angles_of(value), written)
    if isinstance(field, fields.Color) and not isinstance(written, list) and (code := hex_of(value)):
        return code
    data = plain(field, value)
    if value.dtype.kind != "f":
        return data
    if not field.shape or (getattr(field, "spreads", False) and len({*data}) == 1 and not isinstance(written, list)):
        return _number(data[0] if field.shape else data, written)
    old = written if isinstance(written, list) else []
    if isinstance(field, Weights):
        data = data[: max(field.trimmed(value[None]).shape[1], len(old))]
    elif isinstance(field, fields.Color) and data[3] == 1 and len(old) != 4:
        data = data[:3]
    return [
        old[at] if at < len(old) and was is not None and was[at] == value[at] else _number(item, (old[at:] or [0])[0])
        for at, item in enumerate(data)
    ]


def spelt_triple(angles: list[float], written: Any = None) -> list[Any]:
    old = written if isinstance(written, list) and len(written) == 3 else [0] * 3
    return [_number(angle, like) for angle, like in zip(angles, old, strict=True)]


def _number(value: float, like: Any) -> float:
    whole = not isinstance(like, float) and abs(value) < _LARGEST_WHOLE and value == int(value)
    return int(value) if whole else value + 0.0


def angles_of(rotation: Array) -> list[float]:
    """[pitch, yaw, roll] in degrees, read off R = Ry(yaw) Rx(pitch) Rz(roll). Straight up or down, roll is 0."""
    matrix = math3d.quat_to_matrix(rotation.astype(np.float64))
    level = math.hypot(matrix[1, 0], matrix[1, 1])
    pitch = math.atan2(-matrix[1, 2], level)
    if level < 1e-5:
        yaw, roll = math.atan2(-matrix[2, 0], matrix[0, 0]), 0.0
    else:
        yaw, roll = math.atan2(matrix[0, 2], matrix[2, 2]), math.atan2(matrix[1, 0], matrix[1, 1])
    return [round(math.degrees(angle), _ANGLE_DIGITS) + 0.0 for angle in (pitch, yaw, roll)]


def nearest_hex(encoded: Any) -> str:
    """Of sRGB and alpha, each from 0 to 1."""
    channels = np.rint(np.nan_to_num(encoded).clip(0, 1) * 255).astype(np.uint8)
    return "#" + bytes(channels[: 3 if channels[3] == 255 else 4]).hex()


def hex_of(color: Array) -> str | None:
    """None unless a code gives exactly this colour."""
    code = nearest_hex([*math3d.linear_to_srgb(color[:3]), color[3]])
    return code if np.array_equal(np.array(math3d.color_from_text(code), np.float32), color) else None


def spelt_path(field: fields.Asset, reference: str, written: Any, folder: Path, root: Path) -> str:
    """Relative to the scene's folder, unless the path that it replaces was a `project:` one."""
    if reference in field.keywords or str(written).startswith(PROJECT_PREFIX):
        return reference
    return rerooted(reference.removeprefix(PROJECT_PREFIX), root, folder)


def rerooted(text: str, folder: Path, new_folder: Path) -> str:
    """A path that was written in one folder, for writing in another."""
    if folder == new_folder or prefix_of(text):
        return text
    return Path(os.path.relpath(folder.resolve() / text, new_folder.resolve())).as_posix()


def has_text(written: Any) -> bool:
    return isinstance(written, str) or (isinstance(written, list) and str in map(type, written))


def is_expression(field: Field, written: Any) -> bool:
    return field.computable and has_text(written) and not math3d.is_color_text(written)
