"""Actions as columns, for a system whose rows belong to several players."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cinder.core.arrays import Array
from cinder.input.actions import Actions


class InputColumns:
    """Each answer has a row for each player's number. A player is asked once, however many rows they have."""

    def __init__(self, everyone: Actions, player: Callable[[int], Actions], numbers: ArrayLike) -> None:
        distinct, rows = np.unique(np.ravel(numbers), return_inverse=True)
        self._rows = rows
        self._players = [player(number) for number in distinct.tolist()] or [everyone]  # for the shape of no rows

    def value(self, action: str) -> Array:
        return self._ask(Actions.value, action)

    def pressed(self, action: str) -> Array:
        return self._ask(Actions.pressed, action)

    def just_pressed(self, action: str) -> Array:
        return self._ask(Actions.just_pressed, action)

    def just_released(self, action: str) -> Array:
        return self._ask(Actions.just_released, action)

    def _ask(self, question: Callable[[Actions, str], Any], action: str) -> Array:
        return np.array([question(player, action) for player in self._players])[self._rows]
