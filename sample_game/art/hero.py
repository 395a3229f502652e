"""The runner: a red hood, two bright eyes, a long scarf and a lantern."""

import numpy as np

from sample_game.art.gltf import Figure, Vector
from sample_game.art.hero_clips import ANKLE, CLIPS, HIP, KNEE
from sample_game.art.palette import BRONZE, CREAM, CRIMSON, GOLD, IRON, LEATHER, SOOT, TEAL, Glow
from sample_game.art.shapes import Random, Shape, box, circle, gem, lathe, loft, rectangle, tube

_SCARF = [1.34, 1.12, 0.9, 0.68]  # the heights of its joints, as it hangs


def _joints() -> dict[str, tuple[str, Vector]]:
    joints: dict[str, tuple[str, Vector]] = {
        "hips": ("", (0, HIP, 0)),
        "chest": ("hips", (0, 1.02, 0)),
        "head": ("chest", (0, 1.32, 0)),
        "hood": ("head", (0, 1.58, 0.16)),
        "cape_0": ("chest", (0, 1.2, 0.12)),
        "cape_1": ("cape_0", (0, 0.95, 0.18)),
        "lantern": ("hips", (0.22, 0.88, 0.07)),
    }
    for link, y in enumerate(_SCARF):
        joints[f"scarf_{link}"] = (f"scarf_{link - 1}" if link else "chest", (-0.07, y, 0.2))
    for side, sign in (("left", -1), ("right", 1)):
        joints[f"arm_{side}"] = ("chest", (0.2 * sign, 1.22, 0))
        joints[f"forearm_{side}"] = (f"arm_{side}", (0.23 * sign, 1, 0))
        joints[f"hand_{side}"] = (f"forearm_{side}", (0.24 * sign, 0.79, 0))
        joints[f"thigh_{side}"] = ("hips", (0.1 * sign, HIP, 0))
        joints[f"shin_{side}"] = (f"thigh_{side}", (0.1 * sign, KNEE, 0))
        joints[f"foot_{side}"] = (f"shin_{side}", (0.1 * sign, ANKLE, 0))
    return joints


def _head() -> list[tuple[Shape, str]]:
    """The hood is a tube from the dark of the face to the back of the head, with a peak over the brow."""
    levels = [(0.125, -0.1), (0.15, -0.19), (0.18, -0.2), (0.195, -0.155), (0.215, 0), (0.175, 0.13), (0.09, 0.2)]
    rings = np.array([circle(radius, z, 10) for radius, z in levels])
    rings[1:4, :, 1] += np.minimum(rings[1:4, :, 2], 0) * 0.35
    rings[1:5, :, 2] -= np.maximum(0.075 - np.abs(rings[1:5, :, 0]), 0) * (rings[1:5, :, 2] < 0)
    hood = loft(rings, [SOOT, GOLD, GOLD, CRIMSON, CRIMSON, CRIMSON]).turned(x=90).scaled(0.95, 1, 1).at(0, 1.5)
    eyes = gem(0.028, 0.085, GOLD, 6).scaled(1, 1, 0.5).at(0.055, 1.495, -0.115).mirrored().glowing(Glow.HEART)
    point = tube(
        [(0, 1.56, 0.08, 0.13), (0, 1.61, 0.24, 0.075), (0, 1.56, 0.36, 0.035), (0, 1.46, 0.42, 0)], 6, CRIMSON
    )
    return [(hood + eyes, "head"), (point, "hood")]


def _clothes() -> list[tuple[Shape, str]]:
    profile = [(0.26, 0.69), (0.245, 0.73), (0.16, 0.9), (0.17, 0.9), (0.165, 0.97), (0.15, 0.97), (0.18, 1.2)]
    tunic = lathe(profile, 8, [CREAM, TEAL, LEATHER, LEATHER, LEATHER, TEAL]).scaled(0.95, 1, 0.88)
    tunic += box(0.07, 0.06, 0.03, GOLD).at(0, 0.935, -0.14) + box(0.07, 0.13, 0.13, LEATHER).at(-0.19, 0.86, 0.03)
    mantle = lathe([(0.315, 1.09), (0.305, 1.12), (0.26, 1.25), (0.11, 1.34)], 10, [GOLD, CRIMSON, CRIMSON])
    collar = lathe([(0.13, 1.26), (0.195, 1.3), (0.185, 1.35), (0.1, 1.37)], 7, CREAM)
    across = np.array([1, 0.5, 0, -0.5, -1, 0])  # five points along the back, and one inside
    bulge = np.array([-0.1, 0, -0.01, 0, -0.1, -0.04])
    levels = [(0.29, 0.68, 0.25), (0.285, 0.73, 0.245), (0.25, 0.95, 0.21), (0.2, 1.2, 0.16)]
    rings = np.array([np.stack([-across * wide, y + 0.08 * abs(across), z + bulge], axis=1) for wide, y, z in levels])
    cape = loft(rings, [GOLD, CRIMSON * 0.8, CRIMSON * 0.8])
    levels = [(0.15, 0.5, 0.3), (0.15, 0.55, 0.3), (0.145, 0.59, 0.3), (0.14, 0.63, 0.3), (0.14, 0.68, 0.3)]
    levels += [(0.13, 0.9, 0.27), (0.12, 1.12, 0.255), (0.1, 1.34, 0.17)]
    ribbon = [rectangle(wide, y, 0.02) + np.array([-0.07, 0, z]) for wide, y, z in levels]
    scarf = loft(ribbon, [CREAM, TEAL, CREAM, TEAL, CREAM, CREAM, CREAM])
    return [
        (tunic, "hips chest"),
        (mantle.scaled(1, 1, 0.72) + collar, "chest"),
        (cape, "cape_0 cape_1"),
        (scarf, "scarf_0 scarf_1 scarf_2 scarf_3"),
    ]


def _lantern() -> Shape:
    metal = lathe([(0.06, -0.07), (0.015, -0.02), (0.01, 0.03)], 6, BRONZE) + lathe(
        [(0.03, -0.2), (0.055, -0.17)], 6, BRONZE
    )
    return (metal + lathe([(0.04, -0.17), (0.048, -0.07)], 6, GOLD).glowing(Glow.HEART)).at(0.25, 0.88, 0.07)


def _limbs() -> list[tuple[Shape, str]]:
    """The right arm and leg, by the joint that carries each piece."""
    cuff = [(0.238, 0.81, 0, 0.043), (0.235, 0.92, 0, 0.062), (0.235, 0.92, 0, 0.048), (0.23, 1.02, 0, 0.052)]
    boot = [(0.058, 0.08), (0.066, 0.3), (0.088, 0.31), (0.092, 0.38), (0.06, 0.38), (0.068, KNEE + 0.03)]
    levels = [(0.125, 0, 0.26, -0.05), (0.13, 0.03, 0.27, -0.05), (0.115, 0.08, 0.23, -0.04), (0.09, 0.15, 0.11, 0)]
    sole = [rectangle(wide, y, long) + np.array([0.1, 0, z]) for wide, y, long, z in levels]
    return [
        (tube([(0.23, 0.98, 0, 0.052), (0.2, 1.22, 0, 0.062)], 6, TEAL), "arm"),
        (tube(cuff, 6, [CREAM, CREAM, TEAL]), "forearm"),
        (lathe([(0.03, 0.7), (0.058, 0.74), (0.045, 0.82)], 5, LEATHER).at(0.24), "hand"),
        (lathe([(0.05, KNEE - 0.04), (0.075, KNEE + 0.03), (0.078, HIP)], 6, IRON).at(0.1), "thigh"),
        (lathe(boot, 6, [LEATHER, LEATHER * 1.7, LEATHER * 1.7, LEATHER, IRON]).at(0.1), "shin"),
        (loft(sole, [SOOT, LEATHER, LEATHER]), "foot"),
    ]


def hero(random: Random) -> Figure:
    parts = [*_head(), *_clothes(), (_lantern(), "lantern")]
    for limb, joint in _limbs():
        parts += [(limb, f"{joint}_right"), (limb.scaled(-1, 1, 1), f"{joint}_left")]
    return Figure([(shape.speckled(random, 0.04), joints) for shape, joints in parts], _joints(), CLIPS)
