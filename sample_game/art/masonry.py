"""The ruins: floors, with their origin on top, and what is built on them, with its origin underneath."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from sample_game.art.nature import crag, islet, tuft, vine
from sample_game.art.palette import (
    BARK,
    BRONZE,
    EARTH,
    GOLD,
    IRON,
    MOSS,
    PALE,
    ROPE,
    SLATE,
    STONE,
    TEAL,
    WOOD,
    Array,
    Glow,
    mix,
)
from sample_game.art.shapes import Random, Shape, box, circle, fan, gem, join, lathe, loft, rectangle, slab, tube


def spans(random: Random, length: float, count: int) -> Iterator[tuple[float, float]]:
    """The middles and widths of so many uneven stones in a row."""
    cuts = np.linspace(-length / 2, length / 2, count + 1)
    cuts[1:-1] += random.uniform(-0.2, 0.2, count - 1) * length / count
    return (((start + end) / 2, end - start) for start, end in pairwise(cuts))


def hue(random: Random) -> Array:
    return mix(STONE, (PALE, SLATE)[random.randint(2)], random.uniform(0, 0.7))


def _brick(random: Random, width: float, height: float, depth: float, color: Array) -> Shape:
    """A stone whose chamfered faces look along Z."""
    return slab(random, width, depth, height, color, 0.045).turned(x=90)


def facing(random: Random, width: float, height: float, color: Array) -> Shape:
    """A stone that is seen only from +Z, at a third of a brick's triangles. Its face is at z = 0."""
    face = rectangle(width - 0.09, 0, height - 0.09) + random.uniform(-0.025, 0.025, (4, 3))
    return loft([rectangle(width, -0.06, height), face], color * random.uniform(0.82, 1.1), base=False).turned(x=90)


def _flagstone(random: Random, width: float, depth: float) -> Shape:
    outline = rectangle(width - 0.03, -0.06, depth - 0.03)
    if random.rand() < 0.4:  # a corner has broken off
        first, *others = np.roll(outline, random.randint(4), axis=0)
        cuts = [mix(first, other, random.uniform(0.14, 0.36)) for other in (others[-1], others[0])]
        outline = np.array(cuts + others)
    top = outline * (1 - 0.1 / width, 0, 1 - 0.1 / depth) + random.uniform(-1, 1, outline.shape) * (0.02, 0.006, 0.02)
    return loft([outline, top], hue(random) * random.uniform(0.8, 1.05), base=False)


def paving(random: Random, width: float, depth: float) -> Shape:
    parts, growth = [], [fan(rectangle(width - 0.05, -0.05, depth - 0.05), mix(EARTH, MOSS, 0.3))]
    for row, (z, deep) in enumerate(spans(random, depth, round(depth))):
        for x, wide in spans(random, width, round(width / 1.3) + row % 2):
            if width > 3 and random.rand() < 0.05:
                mound = lathe([(0.72, -0.055), (0.45, 0), (0, 0.02)], 7, MOSS).scaled(wide * 0.7, 1, deep * 0.7)
                growth.append((mound.speckled(random) + tuft(random, 6, 0.25)).at(x, 0, z))
                continue
            parts.append(_flagstone(random, wide, deep).at(x, 0, z))
            if random.rand() < 0.13:
                growth.append(tuft(random, 4, 0.22).at(x + wide / 2 - 0.03, -0.04, z + deep / 2 - 0.03))
    return join(parts).mossy(random, -0.06, 1.4) + join(growth)


def platform(random: Random, width: float, depth: float) -> Shape:
    parts = [paving(random, width, depth), box(width - 0.06, 0.55, depth - 0.06, EARTH).at(0, -0.335)]
    for side, (length, out) in enumerate([(depth, width / 2), (width, depth / 2)] * 2):
        for x, wide in spans(random, length - 0.06, max(2, round(length / 1.4))):
            face = facing(random, wide, 0.55, mix(hue(random), SLATE, 0.6))
            if random.rand() < 0.4:
                face += vine(random, random.uniform(0.7, 1.9)).at(0, 0.26, 0.02)
            parts.append(face.at(x, -0.335, out + 0.03).turned(y=90 + 90 * side))
    return join([*parts, crag(random, _rim(width, -0.6, depth), 0.6 + 0.35 * (width + depth))])


def bridge(random: Random) -> Shape:
    parts = []
    for z, deep in spans(random, 4, 10):
        plank = box(random.uniform(1.85, 2.05), 0.09, deep - 0.04, WOOD * random.uniform(0.6, 1.1))
        parts.append(plank.turned(y=random.uniform(-1.5, 1.5)).at(0, -0.045, z))
    rope = tube([(0.97, 0.52 + 0.07 * z * z, z, 0.028) for z in np.linspace(-1.85, 1.85, 6)], 4, ROPE)
    post = lathe([(0.09, -0.35), (0.075, 0.7), (0.1, 0.72), (0.1, 0.8), (0.06, 0.92)], 5, [BARK, ROPE, ROPE, BARK])
    side = box(0.16, 0.2, 4, BARK).at(0.75, -0.19) + rope + post.at(0.97, 0, 1.85) + post.at(0.97, 0, -1.85)
    return join(parts) + side.mirrored()


def lift(random: Random) -> Shape:
    body = slab(random, 3, 0.48, 3, SLATE, 0.1).at(0, -0.26) + lathe([(1.25, -0.03), (1.2, 0)], 8, PALE)
    keel = lathe([(0.35, -1.1), (0.9, -0.75), (1.5, -0.5)], 4, SLATE * 0.6)
    corners = slab(random, 0.5, 0.54, 0.5, BRONZE).at(1.27, -0.25, 1.27).around(4)
    marks = box(0.05, 0.02, 0.5, PALE).at(0.85).around(8) + box(0.04, 0.07, 1.3, PALE).at(1.49, -0.26).around(4)
    marks += gem(0.28, 0.04, PALE) + gem(0.24, 0.9, PALE).at(0, -1.2)
    return body + keel + corners + marks.glowing(Glow.SPIRIT)


def courses(
    random: Random, width: float, rows: int, depth: float, top: Callable[[float], float] | None = None
) -> Shape:
    """Half-metre rows of stones, without those above the height that `top` gives for their x."""
    stones = []
    for row in range(rows):
        for x, wide in spans(random, width, max(1, round(width / 1.2)) + row % 2):
            if top is None or (row + 1) / 2 <= top(x):
                stone = _brick(random, wide, 0.5, depth + random.uniform(-0.06, 0.02), hue(random))
                stones.append(stone.at(x, row / 2 + 0.25))
    return join(stones).graded(mix(EARTH, MOSS, 0.5), 0.8, -0.9).mossy(random, 0.1)


def _rim(width: float, y: float, depth: float) -> Array:
    """Points round a rectangle, for a crag to hang from."""
    corners = rectangle(width - 0.1, y, depth - 0.1)
    sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    return np.vstack([np.linspace(*side, 2 + int(math.dist(*side) / 3), endpoint=False) for side in sides])


def _footing(random: Random, clearance: float) -> Shape:
    """What carries a slope: stones on four sides, cut off so far below it, over a crag."""
    parts = [box(3.86, 3, 3.86, EARTH).at(0, 0.5)]
    for side, row in np.ndindex(4, 6):
        for x, wide in spans(random, 3.86, 3 + row % 2):
            stone = facing(random, wide, 0.5, hue(random)).at(x, row / 2 - 0.75, 1.98).turned(y=90 * side)
            if (stone.points[..., 1] < 0.9 - stone.points[..., 2] / 2).any():
                parts.append(stone)
    stones = join(parts).mossy(random)
    slope = 1 - clearance - stones.points[..., 2] / 2
    stones.points[..., 1] -= 0.98 * np.maximum(
        stones.points[..., 1] - slope, 0
    )  # not quite flat, so faces keep an area
    return stones + crag(random, _rim(4, -0.98, 4), 2.4)


def stairs(random: Random) -> Shape:
    steps = [
        slab(random, wide, 0.3, 0.56, mix(hue(random), PALE, 0.5), 0.035)
        .graded(EARTH, 0.12, -0.2)
        .at(x, 0.25 * step + 0.1, 1.75 - 0.5 * step)
        for step in range(8)
        for x, wide in spans(random, 4.04, 2 + step % 2)
    ]
    return join(steps).mossy(random, -0.08) + _footing(random, 0.06)


def ramp(random: Random) -> Shape:
    floor = paving(random, 4, 4)
    floor.points[..., 1] += 1 - floor.points[..., 2] / 2
    return floor + _footing(random, 0.12)


def _coping(random: Random, y: float) -> Shape:
    stones = (slab(random, wide, 0.2, 0.72, PALE).at(x, y - 0.1) for x, wide in spans(random, 4, 4))
    return join(stones).mossy(random, 0.05)


def _ivy(random: Random, y: float, z: float, *places: float) -> Shape:
    return join(vine(random, y * random.uniform(0.3, 0.65)).at(x, y, z) for x in places).around(2)


def wall(random: Random) -> Shape:
    stones = courses(random, 4, 6, 0.6).scaled(1, 2.8 / 3, 1)
    return stones + _coping(random, 3) + _ivy(random, 2.8, 0.31, -1.3, -1, 0.9)


def wall_broken(random: Random) -> Shape:
    stones = courses(random, 4, 6, 0.6, lambda x: 2.2 - 0.65 * x)
    return stones + _ivy(random, 1.5, 0.31, -0.6) + tuft(random).at(1.2, 0, 0.36)


def parapet(random: Random) -> Shape:
    return courses(random, 4, 2, 0.56).scaled(1, 0.8, 1) + _coping(random, 1)


def block(random: Random) -> Shape:
    sides = courses(random, 2, 2, 1.96).scaled(0.98, 0.94, 1)
    return sides + paving(random, 2, 2).at(0, 1)


def rubble(random: Random) -> Shape:
    parts = [tuft(random).at(0.2, 0, 0.3)]
    for index in range(6):
        size = 0.55 - 0.07 * index
        stone = slab(random, size, size * 0.55, size * 0.7, hue(random), 0.03).turned(*random.uniform(-22, 22, 3))
        parts.append(stone.at(0.12 * index + 0.1, size * 0.2).turned(y=137 * index))
    return join(parts).mossy(random, 0, 0.5)


def _shaft(random: Random, height: float, *, snapped: bool = False) -> Shape:
    """Fluted drums, each a little out of true."""
    drums, flutes = [], np.tile([0.39, 0.335], 7)
    for low, high in pairwise(np.linspace(0, height, round(height) + 1)):
        levels = [(0.9, low), (1, low + 0.04), (0.98, high)]
        rings = np.array([circle(flutes * width * (1 - 0.025 * y), y, 14) for width, y in levels])
        if snapped and high == height:
            rings[2, :, 1] += 0.5 * rings[2, :, 0] + random.uniform(-0.25, -0.1, 14)
        drum = loft(rings, PALE * random.uniform(0.8, 1), base=not low)
        drums.append(drum.turned(y=random.uniform(-5, 5)).at(random.uniform(-0.015, 0.015)))
    return join(drums)


def _plinth(random: Random) -> Shape:
    return slab(random, 1, 0.26, 1, STONE).at(0, 0.13) + lathe([(0.48, 0.26), (0.48, 0.33), (0.36, 0.42)], 8, PALE)


def column(random: Random) -> Shape:
    stone = _plinth(random) + _shaft(random, 3.25).at(0, 0.38) + _plinth(random).scaled(1, -1, 1).at(0, 4)
    return stone.graded(MOSS, 1, -1).mossy(random) + vine(random, 1.3).at(0.15, 3.95, 0.5)


def column_broken(random: Random) -> Shape:
    stone = _plinth(random) + _shaft(random, 1.51, snapped=True).at(0, 0.3)
    return stone.graded(MOSS, 1, -1).mossy(random) + tuft(random).at(0.45, 0, 0.5)


def column_fallen(random: Random) -> Shape:
    return _shaft(random, 3, snapped=True).turned(z=90).at(1.5, 0.36).mossy(random, 0.1) + tuft(random).at(0.4, 0, 0.4)


def voussoirs(random: Random, inner: float, outer: float, depth: float, count: int) -> Shape:
    """A half circle of wedges over the origin. The keystone stands proud."""
    stones = []
    for index in range(count):
        proud = 0.2 * (index == count // 2)
        stone = _brick(random, 1, outer - inner + proud, depth + proud, PALE).at(0, (inner + outer + proud) / 2)
        stone.points[..., 0] *= 2 * np.tan(np.pi / count / 2) * stone.points[..., 1]
        stones.append(stone.turned(z=180 * (index + 0.5) / count - 90))
    return join(stones).mossy(random, 0.05)


def arch(random: Random) -> Shape:
    piers = (courses(random, 0.94, 5, 0.94) + slab(random, 1.1, 0.2, 1.1, PALE).at(0, 2.45) for _ in range(2))
    stone = join(pier.at(x) for pier, x in zip(piers, (-2, 2), strict=True))
    return stone + voussoirs(random, 1.5, 2.3, 0.9, 9).at(0, 2.5) + _ivy(random, 4.2, 0.46, 1.2, 1.45)


def flame_sign(size: float) -> Shape:
    """The keepers' emblem, facing both ways along Z."""
    wing = gem(0.13, 0.62, GOLD).turned(z=-28).at(0.33, -0.08).mirrored()
    return (gem(0.24, 1, GOLD).at(0, 0.08) + wing).scaled(size, size, 0.3)


def gate_frame(random: Random) -> Shape:
    pier = courses(random, 1.9, 6, 1.5).scaled(1, 5 / 3, 1) + slab(random, 2.1, 0.5, 1.75, SLATE, 0.09).at(0, 0.25)
    pier += slab(random, 2.2, 0.3, 1.8, PALE, 0.08).at(0, 4.85)
    horn = loft(
        [rectangle(0.9, 6.1, 1.1), rectangle(0.7, 6.6, 0.8), rectangle(0, 7.1, 0) + np.array([0.4, 0, 0])], PALE
    )
    lintel = [_brick(random, wide, 0.8, 1.5, STONE).at(x, 5.4) for x, wide in [(-3, 1.8), (0, 4.2), (3, 1.8)]]
    lintel += [slab(random, wide, 0.3, 1.9, PALE, 0.08).at(x, 5.95) for x, wide in spans(random, 8.3, 5)]
    crest = lathe([(0.95, -0.98), (1.15, -0.85), (1.15, 0.85), (0.95, 0.98)], 8, SLATE * 0.7).turned(x=90).at(0, 6.05)
    runes = join(gem(0.16, 0.5, GOLD).scaled(1, 1, 0.4).at(x, y, 0.76) for x in (-3, 3) for y in (2.1, 2.9, 3.7))
    lights = (runes + flame_sign(1.3).at(0, 6.05, 0.98)).around(2).glowing(Glow.FIRE)
    stone = join([(pier + horn.at(0.4)).at(3).around(2), crest, *lintel]).mossy(random)
    return stone + lights + _ivy(random, 5.8, 0.78, -3.7, -2.3, 3.6)


def gate_door(random: Random) -> Shape:
    planks = join(_brick(random, wide, 5, 0.22, TEAL).at(x, 2.5) for x, wide in spans(random, 4, 6))
    studs = join(gem(0.07, 0.44, GOLD).turned(x=90).at(x) for x in np.linspace(-1.7, 1.7, 6))
    bands = join((box(4, 0.26, 0.3, BRONZE) + studs).at(0, y) for y in (0.6, 4.3))
    profile = [(0.85, -0.15), (0.9, -0.2), (1.08, -0.14), (1.08, 0.14), (0.9, 0.2), (0.85, 0.15)]
    seal = lathe(profile, 12, [IRON, GOLD, BRONZE, GOLD, IRON]).turned(x=90) + flame_sign(1.2).at(z=0.15).around(2)
    return planks + bands + seal.at(0, 2.5)


def tower(random: Random) -> Shape:
    profile = [(3.9, -1), (3.3, 2), (3, 9), (3.3, 9.3), (3.3, 9.8), (2.8, 10), (2.6, 17), (3.5, 18.2), (3.5, 19.5)]
    body = lathe(profile, 8, [SLATE, STONE, PALE, PALE, PALE, STONE, SLATE, PALE])
    teeth = [box(0.6, tall, 1.5, PALE).at(2.93, 19.5 + tall / 2) for tall in (1.2, 1.2, 0.4, 1.2, 1.2, 0.7, 1.2, 1.2)]
    crown = join(tooth.turned(y=45 * index) for index, tooth in enumerate(teeth))
    roof = lathe([(1.7, 19.5), (1.7, 21.5), (2.3, 21.5), (0, 25.5)], 8, [STONE, TEAL, TEAL])
    turret = lathe([(0.2, 8), (1.3, 10), (1.3, 14), (1.7, 14), (0, 17)], 6, [SLATE, STONE, TEAL, TEAL]).at(3.2, 0, 1)
    slit = box(0.3, 1.3, 0.5, GOLD)
    windows = slit.at(2.4, 14.5).around(4) + slit.at(2.8, 6).turned(y=45).around(4)
    stone = join([body, crown, roof, turret]).speckled(random, 0.07).graded(MOSS, 4, -6)
    return stone + windows.glowing(Glow.HEART) + islet(random, 6, 14)
