"""The keepers' hall: a nave along Z, 12 m wide, whose walls and vault let light in only by its windows."""

from itertools import pairwise

import numpy as np

from sample_game.art.masonry import facing, hue, spans, voussoirs
from sample_game.art.palette import CREAM, CRIMSON, GOLD, IRON, PALE, SLATE, TEAL, Array, mix
from sample_game.art.shapes import Random, Shape, box, gem, join, lathe, slab

HALF_WIDTH, EAVES, RISE, THICKNESS = 6.0, 6.0, 3.2, 0.5
_HALF_WINDOW, _SILL, _SPRING = 0.9, 1.5, 4.5


def _ashlar(random: Random, left: float, right: float, low: float, high: float) -> Shape:
    """A piece of wall that is seen from +Z, with its face at z = 0."""
    width, middle = right - left, (left + right) / 2
    parts = [box(width, high - low, THICKNESS, SLATE * 0.7).at(middle, (low + high) / 2, -0.05 - THICKNESS / 2)]
    for y in np.arange(low, high - 0.01, 0.5):
        for x, wide in spans(random, width, max(1, round(width / 1.2)) + round(2 * y) % 2):
            parts.append(facing(random, wide, 0.5, mix(hue(random), CREAM, 0.35)).at(middle + x, y + 0.25))
    return join(parts)


def _window_wall(random: Random) -> Shape:
    half = _HALF_WINDOW
    parts = [_ashlar(random, -2, -half, 0, EAVES), _ashlar(random, half, 2, 0, EAVES)]
    parts += [_ashlar(random, -half, half, 0, _SILL), _ashlar(random, -half, half, _SPRING + 1, EAVES)]
    for left, right in pairwise(np.linspace(-half, half, 13)):
        low = _SPRING + np.sqrt(half**2 - min(abs(left), abs(right)) ** 2) + 0.02
        strip = box(right - left, _SPRING + 1 - low, THICKNESS, PALE)
        parts.append(strip.at((left + right) / 2, (low + _SPRING + 1) / 2, -0.02 - THICKNESS / 2))
    parts += [voussoirs(random, half, half + 0.4, 0.7, 9).at(0, _SPRING, -0.22)]
    parts += [
        slab(random, 2 * half + 0.4, 0.16, 0.9, PALE).at(0, _SILL, -0.2),
        box(0.1, 3.9, 0.14, PALE).at(0, 3.45, -0.4),
    ]
    return join(parts + [box(2 * half, 0.05, 0.05, IRON).at(0, y, -0.4) for y in (2.5, 3.5, _SPRING)])


def _arc(inset: float, depth: float, thickness: float, colors: list[Array]) -> Shape:
    """A strip of the vault's curve, in as many straight pieces as it has colours."""
    angles = np.linspace(0, np.pi, len(colors) + 1)
    points = np.column_stack([(HALF_WIDTH - inset) * np.cos(angles), EAVES + (RISE - inset) * np.sin(angles)])
    parts = []
    for (start, end), color in zip(pairwise(points), colors, strict=True):
        along, (x, y) = end - start, (start + end) / 2
        piece = box(float(np.hypot(*along)) + 0.3 * thickness, thickness, depth, color).at(0, -thickness / 2)
        parts.append(piece.turned(z=float(np.degrees(np.arctan2(along[1], along[0])))).at(x, y))
    return join(parts)


def hall_bay(random: Random) -> Shape:
    """Four metres of it, with a window towards -X and a rib at +Z."""
    trim = box(4, 0.45, 0.24, SLATE).at(0, 0.225) + box(4, 0.3, 0.5, PALE).at(0, EAVES - 0.05)
    walls = (_window_wall(random) + trim).turned(y=90).at(-HALF_WIDTH)
    walls += (_ashlar(random, -2, 2, 0, EAVES) + trim).turned(y=-90).at(HALF_WIDTH)
    vault = _arc(0, 4, THICKNESS, [CREAM * random.uniform(0.85, 0.95) for _ in range(14)])
    rib = _arc(0.4, 0.6, 0.5, [PALE * random.uniform(0.8, 1) for _ in range(15)]).at(z=2)
    ridge = box(0.3, 0.2, 4, TEAL).at(0, EAVES + RISE - 0.1) + gem(0.3, 0.7, GOLD).at(0, EAVES + RISE - 0.45, 2)
    return walls + vault + rib + ridge


def hall_end(random: Random) -> Shape:
    """The wall across it, which is seen from +Z, with a doorway for a gate."""
    edge = HALF_WIDTH + THICKNESS
    return _ashlar(random, -edge, -2, 0, 5) + _ashlar(random, 2, edge, 0, 5) + _ashlar(random, -edge, edge, 5, 10)


def carpet(random: Random) -> Shape:
    """Four metres of it, along Z."""
    border = box(0.12, 0.024, 4, GOLD).at(0.85, 0.012).mirrored()
    marks = join(gem(0.3, 0.012, GOLD).scaled(1, 1, 1.5).at(0, 0.02, z) for z in (-1, 1))
    return box(2.1, 0.02, 4, CRIMSON).at(0, 0.01) + border + marks


def pedestal(random: Random) -> Shape:
    profile = [(0.75, 0), (0.75, 0.15), (0.5, 0.25), (0.36, 0.4), (0.3, 0.85), (0.55, 1.05), (0.55, 1.15), (0.3, 1.1)]
    return lathe(profile, 8, [SLATE, PALE, PALE, PALE, GOLD, GOLD, SLATE])
