"""How many lights can shine, and cast shadows, at once."""

import numpy as np

from cinder.core.arrays import Array

MAX_SUNS = 64
MAX_SHADOWED_SUNS = 16
MAX_TILES = 1600
CUBE_FACES = 6
_WIDEST_TILE = 70  # degrees from a spot's axis, past which a cube's faces give it the finer shadow


def spot_tiles(outer_angles: Array) -> Array:
    """How many tiles of the atlas each one's shadow takes."""
    return np.where(outer_angles > _WIDEST_TILE, CUBE_FACES, 1)


def fault_of_suns(shadows: Array) -> str:
    """Takes whether each casts shadows. Returns what is wrong, or ""."""
    if len(shadows) > MAX_SUNS:
        return f"{len(shadows):,} directional lights shine; the limit is {MAX_SUNS}"
    if (count := int(shadows.sum())) > MAX_SHADOWED_SUNS:
        return f"{count} directional lights cast shadows; the limit is {MAX_SHADOWED_SUNS}"
    return ""


def fault_of_lamps(tiles: int) -> str:
    if tiles <= MAX_TILES:
        return ""
    return (
        f"the shadows of spot and point lights need {tiles:,} tiles; the limit is {MAX_TILES:,}, of which a point light"
        f" takes {CUBE_FACES}"
    )
