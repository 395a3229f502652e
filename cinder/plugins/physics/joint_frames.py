"""Where a joint's two ends are. `fields` are those of its `Joint`, and a holder is the entity that has a body, or 0."""

from typing import Any

import numpy as np

from cinder.extend import INDEX, Array, math3d
from cinder.plugins.physics.backend import Frame
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import UPRIGHT, inverse, product, rotated, tamed

_QUARTER_TURN = np.array([0, 0.5**0.5, 0, 0.5**0.5])  # turns X to -Z


def bound(table: Table, id: int, fields: dict[str, Any], holder: int) -> dict[str, Any]:
    """The fields that say how the two stand now."""
    own, pivot, rotation, other_position, other_rotation = _poses(table, id, fields, holder)
    if fields["type"] == "spring" and fields["other"] and not any(fields["anchor"]):
        pivot = other_position
    anchor = rotated(inverse(other_rotation), pivot - other_position).astype(np.float32)
    turn = product(inverse(other_rotation), rotation).astype(np.float32)
    found = {"bound": True, "other_anchor": anchor.tolist(), "other_rotation": turn.tolist(), "position": 0.0}
    is_given = not fields["bound"] and fields["length"] > 0
    return found | ({"length": np.linalg.norm(pivot - own)} if fields["type"] == "spring" and not is_given else {})


def frames_of(table: Table, id: int, fields: dict[str, Any], first: int, second: int) -> tuple[Frame, Frame]:
    """Its own, and the other's."""
    own, _, rotation, other_position, other_rotation = _poses(table, id, fields, first)
    axis = product(math3d.quat_from_matrix(math3d.basis_looking_along(_direction(fields["axis"]))), _QUARTER_TURN)
    held = other_position + rotated(other_rotation, tamed(np.array(fields["other_anchor"]), 1e9))
    return (
        _frame(table, first, own, product(rotation, axis)),
        _frame(table, second, held, product(product(other_rotation, _unit(fields["other_rotation"])), axis)),
    )


def _poses(table: Table, id: int, fields: dict[str, Any], holder: int) -> tuple[Array, Array, Array, Array, Array]:
    """In the world: its own end, the pivot, the entity's rotation, and the position and rotation of `other`."""
    matrices = table.world.transforms.simulated.values[[id & INDEX, fields["other"] & INDEX]]
    (position, other_position), (rotation, other_rotation), (scale, _) = math3d.decompose(np.nan_to_num(matrices))
    pivot = position + rotated(rotation, tamed(np.array(fields["anchor"])) * scale)
    if fields["type"] in ("fixed", "slider") and holder:  # any pivot would do, and the solver is surest with this
        pivot = table.centers(np.array([holder & INDEX]))[0]
    return position if fields["type"] == "spring" else pivot, pivot, rotation, other_position, other_rotation


def _frame(table: Table, holder: int, position: Array, rotation: Array) -> Frame:
    """A pose in the world, as the holder's body sees it."""
    if not holder:
        return Frame(None, position.tolist(), rotation.tolist())
    row = table.rows[holder & INDEX]
    undo = inverse(row["rotation"])
    position = rotated(undo, position - row["position"]) - row["center"]
    return Frame(int(row["body"]), position.tolist(), product(undo, rotation).tolist())


def _direction(axis: list[float]) -> Array:
    return direction if (direction := tamed(np.array(axis))).any() else np.array([0, 1.0, 0])


def _unit(rotation: list[float]) -> Array:
    return math3d.normalized(turn) if (turn := tamed(np.array(rotation))).any() else np.array(UPRIGHT)
