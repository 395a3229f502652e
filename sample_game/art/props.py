"""What the runner gathers, lights, pushes and avoids."""

from math import sin, tau

import numpy as np

from sample_game.art.gltf import MESH, Clip, Figure, Pose
from sample_game.art.masonry import flame_sign
from sample_game.art.nature import tuft
from sample_game.art.palette import BARK, BRONZE, CRIMSON, GOLD, IRON, PALE, RUST, SLATE, SOOT, STONE, TEAL, WOOD, Glow
from sample_game.art.shapes import Random, Shape, box, circle, gem, join, lathe, loft, lump, rectangle, slab, tube


def crate(random: Random) -> Shape:
    planks = join(box(0.04, 0.9, 0.26, WOOD * random.uniform(0.45, 0.65)).at(0.44, 0, z) for z in (-0.28, 0, 0.28))
    frame = join(box(0.12, 0.12, 0.76, WOOD * 1.2).at(0.435, y) for y in (-0.435, 0.435))
    frame += box(0.12, 0.76, 0.12, WOOD * 1.2).at(0.435, 0, 0.435) + box(0.04, 1.1, 0.12, WOOD).turned(x=45).at(0.47)
    corners = join(box(0.16, 0.16, 0.16, IRON).at(0.42, y, 0.42) for y in (-0.42, 0.42))
    return box(0.86, 0.86, 0.86, BARK * 0.5) + (planks + frame + corners).around(4) + planks.around(2).turned(z=90)


def spikes(random: Random) -> Shape:
    parts = [slab(random, 2, 0.12, 2, IRON, 0.04).at(0, 0.04)]
    for x in np.linspace(-0.72, 0.72, 4):
        for z in np.linspace(-0.72, 0.72, 4):
            spike = lathe([(0.16, 0), (0.09, 0.14), (0, random.uniform(0.5, 0.66))], 4, SLATE)
            parts.append(spike.graded(CRIMSON * 1.3, 0.1, 0.45).turned(*random.uniform(-8, 8, 3)).at(x, 0.06, z))
    return join(parts) + box(0.03, 0.02, 1.5, RUST).at(0.92, 0.1).around(4).glowing(Glow.MENACE)


def brazier(random: Random, *, lit: bool) -> Shape:
    foot = lathe([(0.55, 0), (0.55, 0.1), (0.42, 0.16), (0.27, 0.24), (0.2, 0.52), (0.3, 0.6)], 8, STONE)
    profile = [(0.16, 0.58), (0.42, 0.72), (0.52, 0.92), (0.57, 0.94), (0.57, 1.01), (0.48, 1.01), (0.42, 0.92)]
    bowl = lathe(profile, 8, [BRONZE, BRONZE, GOLD, GOLD, GOLD, SOOT])
    claws = tube([(0.24, 0.45, 0, 0.04), (0.54, 0.75, 0, 0.05), (0.6, 1.05, 0, 0.045), (0.5, 1.28, 0, 0)], 4, IRON)
    coals = join(
        lump(random, 0.15, SOOT * 2, 4).at(0.11 * index**0.6, 0.99).turned(y=137 * index) for index in range(6)
    )
    return foot.mossy(random, 0, 0.4) + bowl + claws.around(4) + (coals.glowing(Glow.FIRE) if lit else coals)


def torch(random: Random) -> Shape:
    profile = [(0.17, 0), (0.15, 0.2), (0.06, 0.26), (0.05, 1.62), (0.08, 1.64), (0.05, 1.72), (0.13, 1.84)]
    post = lathe(profile, 6, [STONE, STONE, BARK, BRONZE, BRONZE, IRON])
    cage = tube([(0.1, 1.8, 0, 0.02), (0.16, 1.92, 0, 0.02), (0.13, 2.08, 0, 0)], 3, IRON).around(4)
    return post + cage + lump(random, 0.12, SOOT, 5).at(0, 1.91).glowing(Glow.HEART)


def lantern(random: Random) -> Shape:
    foot = lathe([(0.42, 0), (0.42, 0.12), (0.2, 0.22), (0.16, 0.68), (0.38, 0.8), (0.38, 0.88)], 4, STONE)
    roof = lathe([(0.3, 1.2), (0.52, 1.21), (0.5, 1.26), (0.2, 1.37), (0.06, 1.48)], 4, SLATE)
    stone = foot + roof + box(0.07, 0.34, 0.07, STONE).at(0.19, 1.04, 0.19).around(4) + gem(0.07, 0.2, PALE).at(0, 1.53)
    return stone.mossy(random, 0.05, 0.5) + gem(0.13, 0.32, GOLD, 6).at(0, 1.04).glowing(Glow.HEART)


def shrine(random: Random, *, lit: bool) -> Shape:
    profile = [(0.75, 0), (0.73, 0.14), (0.56, 0.15), (0.54, 0.3), (0.3, 0.34), (0.22, 0.8), (0.36, 0.92), (0.3, 1)]
    horns = tube([(0.4, 0.25, 0, 0.14), (0.6, 0.9, 0, 0.12), (0.56, 1.5, 0, 0.1), (0.3, 2, 0, 0.01)], 4, PALE)
    stone = (lathe(profile, 8, STONE) + horns.mirrored()).mossy(random, 0, 0.5) + tuft(random).at(0.5, 0, 0.6)
    crystal = gem(0.2, 0.72, TEAL * 2, 6).at(0, 1.48).speckled(random, 0.3)
    crystal += box(0.03, 0.05, 0.22, TEAL).at(0.51, 0.23).around(8)
    return stone + (crystal.glowing(Glow.SPIRIT) if lit else crystal)


def statue(random: Random) -> Shape:
    base = slab(random, 1.4, 0.3, 1.4, SLATE).at(0, 0.15) + slab(random, 1.15, 0.6, 1.15, STONE).at(0, 0.6)
    folds = np.tile([1, 0.84], 6)
    levels = [(0.58, 0.9), (0.42, 2.2), (0.48, 2.6), (0.55, 3), (0.2, 3.25)]
    robe = loft([circle(folds * radius, y, 12) for radius, y in levels], PALE).scaled(1, 1, 0.8)
    hood = tube([(0, 3.1, 0, 0.24), (0, 3.4, -0.06, 0.34), (0, 3.72, -0.02, 0.26), (0, 4, 0.2, 0)], 6, PALE)
    face = gem(0.21, 0.52, SOOT, 6).scaled(1, 1, 0.35).at(0, 3.44, -0.33)
    arms = tube([(0.42, 2.95, 0, 0.14), (0.48, 2.45, -0.15, 0.17), (0.12, 2.35, -0.52, 0.13)], 5, PALE).mirrored()
    bowl = lathe([(0.1, 2.4), (0.27, 2.56), (0.2, 2.54)], 6, BRONZE).at(z=-0.56)
    spark = gem(0.1, 0.34, GOLD).at(0, 2.7, -0.58).glowing(Glow.HEART)
    return join([base, robe, hood, arms]).mossy(random, 0.05, 0.7) + face + bowl + spark


def _tongue(radius: float, height: float) -> Shape:
    levels = [(0, 0, 0.5), (0.02, 0.22, 1), (-0.05, 0.5, 0.62), (0.04, 0.76, 0.26), (0, 1, 0)]
    return tube([(x * height, y * height, 0, width * radius) for x, y, width in levels], 5, GOLD)


def flame(random: Random) -> Figure:
    def burn(phase: float) -> Pose:
        leap = 0.12 * sin(5 * tau * phase) + 0.08 * sin(8 * tau * phase + 1)
        sway = 4 * sin(3 * tau * phase)
        return {MESH: (sway, 360 * phase, 0), f"{MESH}.scale": (1 - leap / 2, 1 + leap, 1 - leap / 2)}

    tongues = (_tongue(0.13, random.uniform(0.4, 0.68)).turned(z=-10).at(0.17).turned(y=72 * turn) for turn in range(5))
    fire = join(tongues).glowing(Glow.FIRE) + _tongue(0.2, 0.9).glowing(Glow.HEART)
    return Figure([(fire, "")], clips={"burn": Clip(1.6, burn)})


def ember(random: Random) -> Figure:
    def spin(phase: float) -> Pose:
        return {MESH: (0, 360 * phase, 8), f"{MESH}.translation": (0, 0.07 * sin(tau * phase), 0)}

    shards = gem(0.045, 0.2, GOLD).turned(z=-22).at(0.19, -0.03).around(3)
    point = lathe([(0, -0.25), (0.13, -0.08)], 5, GOLD)
    crown = lathe([(0.13, -0.08), (0.1, 0.07), (0, 0.27)], 5, GOLD)
    glow = crown.glowing(Glow.HEART) + (point + shards).glowing(Glow.FIRE)
    return Figure([(glow, "")], clips={"spin": Clip(2.4, spin)})


def banner(random: Random) -> Figure:
    def wave(phase: float) -> Pose:
        angles = [tau * phase - 1.1 * link for link in range(3)]
        return {f"cloth_{link}": (3 + (3 + 3 * link) * sin(at), 7 * sin(at + 1), 0) for link, at in enumerate(angles)}

    pole = lathe([(0.2, 0), (0.17, 0.25), (0.06, 0.3), (0.045, 3.85)], 6, [STONE, STONE, BARK])
    pole += box(1.2, 0.06, 0.1, BARK).at(0, 3.68, -0.07) + gem(0.08, 0.32, GOLD).at(0, 3.95)
    rings = np.array([rectangle(0.5, y, 0.02) for y in (1.7, 1.82, 2.3, 2.8, 3.3, 3.5, 3.56, 3.66)])
    rings[..., 0] += 0.25
    rings[:2, [0, 3], 1] -= 0.3  # a swallow's tail
    cloth = loft(rings, [GOLD, CRIMSON, CRIMSON, CRIMSON, CRIMSON, GOLD, CRIMSON]).mirrored().speckled(random, 0.06)
    cloth += flame_sign(0.7).scaled(1, 1, 0.7).at(0, 2.8)
    joints = {"pole": ("", (0.0, 0.0, 0.0)), "cloth_0": ("pole", (0, 3.66, -0.1))}
    joints |= {"cloth_1": ("cloth_0", (0, 2.9, -0.1)), "cloth_2": ("cloth_1", (0, 2.2, -0.1))}
    return Figure([(pole, "pole"), (cloth.at(z=-0.1), "cloth_0 cloth_1 cloth_2")], joints, {"wave": Clip(2.4, wave)})
