"""Rock, trees and undergrowth, near and far."""

import numpy as np

from sample_game.art.palette import AMBER, BARK, CLOUD, DEEP_ROCK, GRASS, MOSS, PINE, ROCK, RUST, Array, Glow
from sample_game.art.shapes import Random, Shape, circle, faces, join, loft, lump, tube


def crag(random: Random, rim: Array, drop: float) -> Shape:
    """The torn rock that hangs from a ring of points, in strata, with teeth under it."""
    level, reach = rim[0, 1], np.abs(rim[:, [0, 2]]).max(axis=0).min()
    rings = [rim]
    for width, depth in [(0.98, 0.1), (0.86, 0.3), (0.66, 0.36), (0.52, 0.64), (0.3, 0.72), (0.03, 1)]:
        ring = rim * width * random.uniform(0.86, 1.04, (len(rim), 1))
        ring[:, 1] = level - drop * depth * random.uniform(0.86, 1.14, len(rim))
        rings.append(ring)
    parts = [loft(rings[::-1], [ROCK * shade for shade in (0.9, 0.7, 1, 0.7, 1.1, 0.85)], top=False)]
    for x, _, z in rim[::3] * 0.66:
        length, radius = drop * random.uniform(0.5, 0.85), reach * random.uniform(0.2, 0.3)
        path = [(x, level - length, z, 0), (x, level - 0.6 * length, z, 0.7 * radius), (x, level - 0.1, z, radius)]
        parts.append(tube(path, 5, ROCK))
    return join(parts).graded(DEEP_ROCK, level, level - drop).speckled(random)


def tuft(random: Random, blades: int = 5, height: float = 0.36) -> Shape:
    """Blades with two faces each, so that they show from behind."""
    parts = []
    for index in range(blades):
        tall = height * random.uniform(0.6, 1.15)
        corners = np.array([(-0.035, 0, 0.03), (0.035, 0, 0.03), (0, tall, tall * random.uniform(0.2, 0.7))])
        parts.append(faces([corners, corners[::-1]], MOSS).turned(y=index * 137 + random.uniform(0, 60)))
    return join(parts).graded(GRASS * 1.2, 0, height)


def grass(random: Random) -> Shape:
    return join(tuft(random, 6).at(0.1 + 0.06 * index).turned(y=137 * index) for index in range(4))


def vine(random: Random, length: float) -> Shape:
    """Ivy that hangs from the origin, against a wall that faces +Z."""
    leaves = []
    for index, drop in enumerate(np.arange(0, length, 0.17)):
        size = 0.2 - 0.1 * drop / length
        corners = np.array([(-size, 0, 0.01), (0, -1.6 * size, 0.08), (size, 0, 0.01)])
        leaf = faces([corners, corners[::-1]], MOSS * random.uniform(0.7, 1.4)).turned(z=random.uniform(-35, 35))
        leaves.append(leaf.at(0.06 * (-1) ** index, -drop))
    return join(leaves)


def rock(random: Random) -> Shape:
    stones = lump(random, 0.75, ROCK * 1.2).at(0, 0.45) + lump(random, 0.34, ROCK * 1.3, 5).at(0.55, 0.14, 0.42)
    return stones.mossy(random, 0.15, 0.6) + tuft(random).at(-0.6, 0, 0.45)


def bush(random: Random) -> Shape:
    places = [(0, 0.4, 0, 0.45), (0.32, 0.22, 0.15, 0.3), (-0.3, 0.24, -0.1, 0.32)]
    return join(lump(random, size, PINE, 5).at(x, y, z) for x, y, z, size in places).graded(MOSS * 1.4, 0.1, 0.8)


def tree_dead(random: Random) -> Shape:
    trunk = [(0, -0.1, 0, 0.36), (0.03, 0.4, 0, 0.23), (0.2, 1.3, 0.05, 0.19), (0, 2.2, 0, 0.14), (0.2, 3.5, 0, 0.02)]
    boughs = [
        [(0.15, 1.4, 0, 0.13), (0.8, 1.95, 0.2, 0.09), (1.15, 2.9, 0.3, 0.01)],
        [(0.05, 1.8, 0, 0.12), (-0.7, 2.25, 0.3, 0.08), (-1.15, 3, 0.4, 0.01)],
        [(0, 2.1, 0, 0.1), (-0.05, 2.5, -0.6, 0.07), (-0.2, 3.2, -0.95, 0.01)],
        [(0.75, 1.93, 0.2, 0.06), (1.25, 2.05, -0.1, 0.04), (1.55, 2.4, -0.2, 0)],
    ]
    roots = tube([(0, 0.35, 0.1, 0.13), (0, 0.08, 0.4, 0.1), (0.1, -0.04, 0.75, 0.02)], 4, BARK).around(3)
    return join([tube(trunk, 6, BARK), roots, *(tube(bough, 4, BARK) for bough in boughs)]).speckled(random)


def tree(random: Random) -> Shape:
    places = [(0.15, 3.85, 0, 1.15), (1.2, 3, 0.3, 0.85), (-1.1, 3.15, 0.4, 0.9), (-0.2, 3.2, -1, 0.85)]
    places += [(1.55, 2.45, -0.3, 0.45), (0.1, 3.2, 0.95, 0.65), (-1.7, 2.7, 0, 0.42), (0.9, 3.7, -0.7, 0.6)]
    boughs = (lump(random, size, RUST, 7).scaled(1, 0.8, 1).graded(AMBER, -size / 2, size / 2) for *_, size in places)
    crown = join(bough.at(x, y, z) for bough, (x, y, z, _) in zip(boughs, places, strict=True))
    return tree_dead(random) + crown.speckled(random).glowing(Glow.LEAF, painted=True)


def pine(random: Random) -> Shape:
    parts = [tube([(0, -0.1, 0, 0.24), (0, 1.4, 0, 0.14)], 5, BARK)]
    for tier in range(4):
        y, radius = 1 + 0.85 * tier, 1.3 - 0.26 * tier
        hem = circle(radius * np.tile([1, 0.75], 5), y, 10) + random.uniform(-0.08, 0.08, (10, 3))
        cone = loft([circle(0, y + 0.3, 10), hem, circle(0, y + 1.5, 10)], PINE)
        parts.append(cone.graded(MOSS, y + 1.5, y - 2).turned(y=40 * tier))
    return join(parts).speckled(random)


def islet(random: Random, radius: float, drop: float) -> Shape:
    rim = circle(radius * random.uniform(0.85, 1.08, 11), -0.08 * radius, 11)
    turf = loft([rim, rim * (0.97, 0.2, 0.97), rim * (0.6, 0, 0.6)], MOSS, base=False)
    return turf.speckled(random) + crag(random, rim, drop)


def island(random: Random) -> Shape:
    plants = [tree(random).scaled(1.3).at(-1.5, 0, 1), pine(random).scaled(1.4).at(3, 0, -1), pine(random).at(1, 0, -4)]
    return join([islet(random, 7, 12), lump(random, 1.6, ROCK).at(-4, 0.4, -2), *plants])


def cliff(random: Random) -> Shape:
    """A cluster of terraced stacks."""
    stacks = []
    for x, z, radius, height in [(0, 0, 8, 25), (9, 3, 6, 13), (-9, 2, 6, 17), (-3, 8, 5, 5), (4, -7, 6, 8)]:
        outline = random.uniform(0.8, 1.15, 7) * radius
        levels = [(1.3, -40), (1.1, height - 24), (0.98, height - 11), (0.8, height - 10), (0.7, height - 1)]
        rings = np.array([circle(outline * width, y, 7) for width, y in [*levels, (0.5, height)]])
        rings += random.uniform(-0.5, 0.5, rings.shape)
        stacks.append(loft(rings, [ROCK * 0.8, ROCK, MOSS, ROCK * 1.1, MOSS]).at(x, 0, z))
    return join(stacks).graded(DEEP_ROCK, 15, -30).speckled(random)


def cloud(random: Random) -> Shape:
    places = [(0, 0, 6), (6, 2, 4.5), (-6, -1, 4.8), (10, -1, 2.6), (-10, 1, 2.8), (1, -4, 3.5), (-2, 4, 3.5)]
    puffs = join(lump(random, size, CLOUD, 7).scaled(1, 0.42, 1).at(x, size / 4, z) for x, z, size in places)
    return puffs.graded(DEEP_ROCK, 3, -3).glowing(Glow.HAZE, painted=True)


def cloud_sea(random: Random) -> Shape:
    """Billows out to the horizon, coarser with distance."""
    rings = np.array([circle(radius, 0, 44) for radius in [*np.geomspace(520, 14, 24), 0]])
    rings[1::2] = (rings[1::2] + np.roll(rings[1::2], 1, axis=1)) / 2
    reach = np.linalg.norm(rings, axis=2, keepdims=True)
    rings += random.uniform(-0.04, 0.04, rings.shape) * reach * (1, 0, 1)
    billows = np.abs(np.sin(rings @ random.normal(0, 0.06, (3, 3)) + random.uniform(0, 7, 3))).mean(axis=2)
    rings[..., 1] = 16 * billows - 12 + random.uniform(-1, 1, billows.shape) * np.minimum(reach[..., 0] / 40, 3)
    sea = loft(rings, CLOUD, base=False, top=False).graded(DEEP_ROCK, 2, -8)
    return sea.glowing(Glow.HAZE, painted=True)
