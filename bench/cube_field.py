"""The scene that every engine draws: cubes in 8 colours over a slab, under a sun with one shadow map or under lamps."""

import math
from dataclasses import dataclass

import numpy as np

SIZE = (640, 360)
SHADOW_SIZE = 1024
FIELD_OF_VIEW = 50
SPACING = 1.5
AMBIENT = 0.2
SUN = 3.0
TOWARDS_SUN = np.array([0.4, 1.0, 0.7]) / np.linalg.norm([0.4, 1.0, 0.7])
BACKGROUND = (0.014, 0.021, 0.03)
GROUND = (0.5, 0.5, 0.5)
COLORS = [tuple(0.1 + 0.7 * (number >> bit & 1) for bit in range(3)) for number in range(8)]


@dataclass(frozen=True)
class CubeField:
    """Cube `i` is at the height 1.5 + sin(2 t + 0.37 i). With lamps there is no sun."""

    count: int
    moving: bool = True
    lamps: int = 0
    camera_moves: bool = False

    @property
    def side(self) -> int:
        return math.isqrt(self.count - 1) + 1

    @property
    def width(self) -> float:
        return self.side * SPACING + 10

    @property
    def eye(self) -> tuple[float, float, float]:
        return 0.0, 0.6875 * self.width, 0.9375 * self.width

    @property
    def places(self) -> np.ndarray:
        return _grid(self.count, self.side, SPACING, 1.5)

    @property
    def lamp_spacing(self) -> float:
        return self.side * SPACING / math.isqrt(self.lamps)

    @property
    def lamp_range(self) -> float:
        """Height and range follow the spacing, so that as many lamps reach each point however many there are."""
        return 2 * self.lamp_spacing

    @property
    def lamp_places(self) -> np.ndarray:
        return _grid(self.lamps, math.isqrt(self.lamps), self.lamp_spacing, self.lamp_spacing)

    @property
    def lamp_intensity(self) -> float:
        return self.lamp_spacing**2


def _grid(count: int, side: int, spacing: float, height: float) -> np.ndarray:
    row, column = np.divmod(np.arange(count), side)
    return np.column_stack([(column - (side - 1) / 2) * spacing, [height] * count, (row - (side - 1) / 2) * spacing])
