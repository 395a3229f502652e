"""A heightmap, with what is needed to choose its levels of detail.

A patch of level n has PATCH cells a side, each 2^n samples wide. Those of one level form a grid, the last of them cut
short by the heightmap's edge. The highest level is one patch.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, AssetServer, Entry, Image, read_heights

PATCH = 32


class Patches(NamedTuple):
    """Of one level, each (rows, columns), in heights from 0 to 1."""

    lows: Array
    highs: Array
    errors: Array
    """At least how far each is from the full detail."""


@dataclass(frozen=True, eq=False)
class Relief:
    name: str
    heights: Array
    """(rows along Z, columns along X) float32."""

    @property
    def cells(self) -> tuple[int, int]:
        """Along X and along Z."""
        return self.heights.shape[1] - 1, self.heights.shape[0] - 1

    @cached_property
    def image(self) -> Image:
        return Image.of_numbers(self.name, self.heights[..., None])

    @cached_property
    def levels(self) -> list[Patches]:
        samples = self._samples(0, PATCH)[0]
        lows, highs = _of_blocks(np.minimum, samples, PATCH), _of_blocks(np.maximum, samples, PATCH)
        levels = [Patches(lows, highs, np.zeros_like(lows))]
        while levels[-1].lows.size > 1:
            lows, highs, errors = levels[-1]
            own = _of_blocks(np.maximum, _deviations(*self._samples(len(levels) - 1, 2 * PATCH)), 2 * PATCH)
            levels.append(
                Patches(of_fours(np.minimum, lows), of_fours(np.maximum, highs), of_fours(np.maximum, errors) + own)
            )
        return levels

    def _samples(self, level: int, multiple: int) -> tuple[Array, Array, Array]:
        """The heights of a level, with their columns and rows. The last is repeated, to make a multiple of cells."""
        x, z = (
            np.minimum(np.arange(-(-cells // (multiple << level)) * multiple + 1) << level, cells)
            for cells in self.cells
        )
        return self.heights.take(z, axis=0).take(x, axis=1), x, z


def _deviations(fine: Array, x: Array, z: Array) -> Array:
    """How far each sample is from the triangles through every other sample."""
    along, down = (((at[1::2] - at[:-1:2]) / np.maximum(at[2::2] - at[:-1:2], 1)).astype(np.float32) for at in (x, z))
    coarse, down, between = fine[::2, ::2], down[:, None], fine.copy()
    a, b, c, d = coarse[:-1, :-1], coarse[:-1, 1:], coarse[1:, :-1], coarse[1:, 1:]
    between[::2, 1::2] = coarse[:, :-1] + along * np.diff(coarse, axis=1)
    between[1::2, ::2] = coarse[:-1] + down * np.diff(coarse, axis=0)
    between[1::2, 1::2] = a + np.where(
        down >= along, down * (c - a) + along * (d - c), along * (b - a) + down * (d - b)
    )
    return np.asarray(np.abs(np.subtract(between, fine, out=between), out=between))


def _of_blocks(pick: np.ufunc, values: Array, side: int) -> Array:
    """The least or the greatest in each block of cells. A block has the samples on all four of its edges."""
    rows = pick(pick.reduce(values[:-1].reshape(-1, side, values.shape[1]), axis=1), values[side::side])
    return np.asarray(pick(pick.reduce(rows[:, :-1].reshape(len(rows), -1, side), axis=2), rows[:, side::side]))


def of_fours(pick: np.ufunc, values: Array) -> Array:
    """From the patches of one level to those of the next."""
    rows = pick.reduceat(values, np.arange(0, len(values), 2), axis=0)
    return np.asarray(pick.reduceat(rows, np.arange(0, values.shape[1], 2), axis=1))


def relief_entry(assets: AssetServer, path: Path) -> Entry:
    """Its value is None for a name that has not been added."""
    return assets.entry("relief", path, partial(_read_relief, assets))


def _read_relief(assets: AssetServer, path: Path) -> Relief | None:
    samples, white = read_heights(assets, path, of="a terrain")
    return Relief(path.name, np.divide(samples, white, dtype=np.float32)) if samples.size else None
