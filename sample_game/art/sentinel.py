"""The enemy: a horned beetle of stone with a furnace under its shell."""

from math import cos, sin, tau

from sample_game.art.gltf import Clip, Figure, Pose, Vector
from sample_game.art.palette import BRONZE, GOLD, IRON, PALE, SLATE, SOOT, Glow
from sample_game.art.shapes import Random, Shape, gem, join, lathe, tube

# Each leg's name, side, place along the body, and the half of the stride in which it steps: three at a time.
_LEGS = [
    (f"leg_{name}_{row}", side, 0.26 * row - 0.2, (row + (side > 0)) % 2 / 2)
    for name, side in (("left", -1), ("right", 1))
    for row in range(3)
]


def _body(random: Random) -> Shape:
    plates = []
    for z, radius in [(-0.26, 0.42), (0.02, 0.45), (0.3, 0.37)]:
        plate = lathe([(0.78 * radius, 0), (radius, 0.05), (radius, 0.1), (0.85 * radius, 0.23)], 8, IRON * 1.5)
        spine = lathe([(0.1, 0), (0, 0.26)], 4, PALE).turned(x=25).at(0, 0.74 * radius, 0.08)
        flanks = spine.scaled(0.9, 1.05, 1).turned(z=-52).mirrored()
        plates.append((plate.turned(x=90).scaled(1, 0.82, 1) + spine + flanks).at(0, 0.48, z))
    tail = lathe([(0.27, 0.55), (0, 0.74)], 8, SLATE).turned(x=90).scaled(1, 0.82, 1).at(0, 0.48)
    furnace = lathe([(0.3, -0.28), (0.36, 0.02), (0.33, 0.3), (0.24, 0.56)], 8, SOOT).turned(x=90).scaled(1, 0.82, 1)
    return join([*plates, tail]).speckled(random) + furnace.at(0, 0.48).glowing(Glow.MENACE)


def _head() -> Shape:
    skull = tube([(0, 0.38, -0.62, 0.13), (0, 0.43, -0.48, 0.25), (0, 0.46, -0.24, 0.29)], 6, IRON)
    horn = tube([(0, 0.5, -0.48, 0.1), (0, 0.66, -0.68, 0.07), (0, 0.92, -0.66, 0)], 4, PALE)
    jaws = tube([(0.13, 0.32, -0.52, 0.05), (0.22, 0.27, -0.68, 0.04), (0.07, 0.26, -0.82, 0)], 4, GOLD).mirrored()
    eyes = gem(0.06, 0.2, SOOT).turned(z=-62).at(0.14, 0.48, -0.56).mirrored()
    return skull + horn + jaws + eyes.glowing(Glow.MENACE)


def _idle(phase: float) -> Pose:
    return {
        "body.translation": (0, 0.015 * sin(tau * phase), 0),
        "head": (4 * cos(2 * tau * phase), 16 * sin(tau * phase), 0),
    }


def _walk(phase: float) -> Pose:
    pose: Pose = {"body.translation": (0, 0.02 * sin(4 * tau * phase), 0), "body": (0, 0, 2.5 * sin(2 * tau * phase))}
    pose["head"] = (3 * sin(2 * tau * phase), 6 * sin(tau * phase), 0)
    for name, side, _, lag in _LEGS:
        angle = tau * (2 * phase + lag)
        pose[name] = (0, side * 26 * sin(angle), side * 20 * max(cos(angle), 0))
    return pose


def sentinel(random: Random) -> Figure:
    joints: dict[str, tuple[str, Vector]] = {"body": ("", (0, 0.45, 0)), "head": ("body", (0, 0.45, -0.26))}
    parts = [(_body(random), "body"), (_head(), "head")]
    leg = tube([(0, 0, 0, 0.06), (0.24, 0.08, 0, 0.07), (0.34, -0.08, 0, 0.06), (0.38, -0.35, 0, 0)], 4, BRONZE)
    for name, side, z, _ in _LEGS:
        joints[name] = ("body", (0.26 * side, 0.35, z))
        parts.append((leg.turned(y=6 - 100 * z).scaled(side, 1, 1).at(*joints[name][1]), name))
    return Figure(parts, joints, {"idle": Clip(2, _idle), "walk": Clip(0.5, _walk)})
