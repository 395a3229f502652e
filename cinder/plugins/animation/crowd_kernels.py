"""Carries a crowd's values between its animators' columns and the records of a tick."""

import numpy as np

from cinder.extend import Doubles2, Floats, Floats2, Mask, compiled
from cinder.plugins.animation.tables import Layers, Parameters, Runs

_ARRIVED = np.float32(1e-4)  # a smoothed value this near jumps the rest, so that `speed == 0` comes true
_LARGEST = 1e30


@compiled
def read(runs: Runs, layers: Layers, speed: Floats, fade: Floats, time: Floats) -> bool:
    """Returns whether any animator has yet to be given a pose."""
    new = False
    for run in runs:
        run.speed, run.fade, run.time = speed[run.row], fade[run.row], time[run.row]
        new |= layers[run.row, 0].key[0] == 0
    return new


@compiled
def advance_parameters(runs: Runs, table: Parameters, kept: Floats, values: Floats2) -> int:
    """Moves each parameter towards what the game last set, until only the `kept` share of the gap is left.

    `values` is (parameters, runs). Returns a bit for each parameter whose row of it has changed.
    """
    changed = 0
    for number, run in enumerate(runs):
        for position in range(len(kept)):
            own = table[run.row, position]
            value = own.wanted + (own.value - own.wanted) * kept[position]
            own.value = value if abs(value - own.wanted) > _ARRIVED else own.wanted
            if own.value != values[position, number]:
                values[position, number] = own.value
                changed |= 1 << position
    return changed


@compiled
def limit_inputs(evaluated: Doubles2, inputs: Floats2) -> None:
    for row in range(inputs.shape[0]):
        for column in range(inputs.shape[1]):
            value = evaluated[row, column]
            inputs[row, column] = min(max(value, -_LARGEST), _LARGEST) if value == value else 0


@compiled
def write(runs: Runs, layers: Layers, time: Floats, finished: Mask, table: Parameters, triggers: int) -> None:
    """Also clears the parameters that have a bit in `triggers`, except where a transition may still want them."""
    for run in runs:
        time[run.row], finished[run.row] = run.time, layers[run.row, 0].finished != 0
        for position in range(table.shape[1] if triggers and not run.waiting else 0):
            if triggers >> position & 1:
                table[run.row, position].wanted = table[run.row, position].value = 0
