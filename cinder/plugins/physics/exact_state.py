"""What a save needs of physics besides the components, which are float32 and know nothing of the last tick."""

import numpy as np

from cinder.extend import INDEX, Array
from cinder.plugins.physics.record import DYNAMIC, PART, STATIC
from cinder.plugins.physics.table import Table

_STATE = np.dtype(
    [
        ("index", np.int64),
        ("position", np.float64, 3),
        ("rotation", np.float64, 4),
        ("velocity", np.float64, 6),
        ("last_position", np.float64, 3),
        ("last_rotation", np.float64, 4),
    ]
)
_WORDS = _STATE.itemsize // 8
_POSES = ("position", "rotation", "last_position", "last_rotation")


def exact_state(table: Table) -> Array:
    """As whole numbers, for each body that can move."""
    indices = table.members[~np.isin(table.rows["role"][table.members], (STATIC, PART))]
    state = np.zeros(len(indices), _STATE)
    state["index"] = indices
    for name in (*_POSES, "velocity"):
        state[name] = table.rows[name][indices]
    return state.view(np.int64)


def restore_exact_state(table: Table, words: Array, ids: Array) -> None:
    """`ids` has the new id for each saved index. A body whose components have been edited since keeps those."""
    state = words[: len(words) // _WORDS * _WORDS].view(_STATE)
    state = state[(state["index"] > 0) & (state["index"] < len(ids))]
    found = ids[state["index"]]
    indices, rows = found & INDEX, table.rows
    same = (found != 0) & (rows["id"][indices] == found)
    same &= _close(state["position"], rows["position"][indices])
    same &= _close(state["rotation"], rows["rotation"][indices]) | _close(-state["rotation"], rows["rotation"][indices])
    same &= (rows["role"][indices] != DYNAMIC) | _close(state["velocity"], rows["velocity"][indices])
    same &= np.isfinite(state["last_position"]).all(axis=1) & np.isfinite(state["last_rotation"]).all(axis=1)
    state, indices = state[same], indices[same]
    for name in (*_POSES, "velocity"):
        rows[name][indices] = state[name]
    table.place(indices[~rows["asleep"][indices]])


def _close(first: Array, second: Array) -> Array:
    """As far as float32 can tell."""
    size = np.maximum(np.abs(second).max(axis=1, keepdims=True), 1)
    return np.asarray((np.abs(first - second) <= 2e-6 * size).all(axis=1))
