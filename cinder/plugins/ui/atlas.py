"""One picture that holds every line of text and every image on screen, each at the size that it is shown."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from cinder.extend import Array

FIRST_SIDE, LARGEST_SIDE = 1024, 4096

Picture = tuple[Array, tuple[int, int]]
"""(height, width) of coverage or (height, width, 4) of sRGB, as bytes, and where it is drawn from its origin."""


class Sprite(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    offset: tuple[int, int]


class Atlas:
    """Sprites go on shelves, and are never moved. When it is full, `make_room` keeps only those in use."""

    def __init__(self) -> None:
        self.pixels = np.zeros((FIRST_SIDE, FIRST_SIDE, 4), np.uint8)
        self.stamps = np.zeros(FIRST_SIDE, np.int64)
        self.full = False
        self._sprites: dict[Hashable, tuple[Sprite | None, Picture]] = {}
        self._spare: dict[Hashable, Picture] = {}  # from before `make_room`, so that they are not made again
        self._shelves: list[list[int]] = []  # top, height, and how far it is filled
        self._clock = 0

    def sprite(self, key: Hashable, make: Callable[[], Picture]) -> Sprite | None:
        """None, and `full` is set, if there is no room for it."""
        if key not in self._sprites:
            picture = self._spare.get(key) or make()
            self._sprites[key] = (self._add(*picture), picture)
        return self._sprites[key][0]

    def make_room(self, *, grow: bool) -> bool:
        """Forgets every sprite's place. Returns False if it was asked to grow, and cannot."""
        side = len(self.pixels)
        if grow and side == LARGEST_SIDE:
            self.full = False
            return False
        if grow:
            self.pixels, self.stamps = np.zeros((2 * side, 2 * side, 4), np.uint8), np.zeros(2 * side, np.int64)
        self._spare = {key: picture for key, (_, picture) in self._sprites.items()}
        self._sprites, self._shelves, self.full = {}, [], False
        return True

    def settle(self) -> None:
        self._spare = {}

    def _add(self, pixels: Array, offset: tuple[int, int]) -> Sprite | None:
        (height, width), side = pixels.shape[:2], len(self.pixels)
        shelf = next((s for s in self._shelves if height <= s[1] <= 1.5 * height + 4 and s[2] + width <= side), None)
        if shelf is None:
            top = sum(self._shelves[-1][:2]) if self._shelves else 0
            if top + height > side or width > side:
                self.full = True
                return None
            self._shelves.append(shelf := [top, height, 0])
        x, y = shelf[2], shelf[0]
        shelf[2] += width
        target = self.pixels[y : y + height, x : x + width]
        if pixels.ndim == 2:
            target[..., :3], target[..., 3] = 255, pixels
        else:
            target[:] = pixels
        self._clock += 1
        self.stamps[y : y + height] = self._clock
        return Sprite(x, y, width, height, offset)
