"""The few colours that everything is painted with, as linear RGB, and the lights that surfaces can give off."""

from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def linear(code: str) -> Array:
    """From sRGB, written as RRGGBB."""
    shares = np.array(list(bytes.fromhex(code))) / 255
    return np.asarray(np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4))


def mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> Array:
    return np.asarray(np.add(first, np.subtract(second, first) * np.clip(share, 0, 1)))


STONE, PALE, SLATE = linear("aaa196"), linear("cfc3ae"), linear("85858f")
ROCK, DEEP_ROCK, EARTH = linear("988a88"), linear("63607e"), linear("3d4036")
MOSS, GRASS, PINE = linear("5f7c45"), linear("a3ad5c"), linear("35605a")
AMBER, RUST = linear("e8a23c"), linear("b9502e")
WOOD, BARK, ROPE = linear("c08e58"), linear("82634f"), linear("c2a878")
IRON, BRONZE, GOLD, SOOT = linear("464a58"), linear("8a6238"), linear("e6b450"), linear("16131a")
CRIMSON, CREAM, TEAL, LEATHER = linear("c23a32"), linear("f2e2bd"), linear("2f6672"), linear("6b4630")
CLOUD = linear("d9c3d6")


class Glow(Enum):
    """A material, by its emissive colour and strength."""

    MATTE = ("000000", 1.0)
    FIRE = ("ff5410", 2.6)
    HEART = ("ff9a28", 3.6)
    SPIRIT = ("08b4ff", 1.8)
    MENACE = ("ff0810", 2.0)
    LEAF = ("3c1606", 1.0)  # stands in for the light that comes through a crown
    HAZE = ("585484", 1.0)
