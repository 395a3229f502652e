"""How the runner moves. Feet are placed and the knees solved for, so that they do not slide at the stated speeds.

A positive turn about X swings a hanging limb forwards, and leans the trunk back.
"""

from math import acos, atan2, cos, degrees, hypot, pi, sin, tau

import numpy as np

from sample_game.art.gltf import Clip, Pose

HIP, KNEE, ANKLE = 0.84, 0.47, 0.1  # heights at rest; the thigh is as long as the shin
WALK_SECONDS, WALK_SPEED, RUN_SECONDS, RUN_SPEED = 0.8, 1.8, 0.6, 6.0

Foot = tuple[float, float, float]  # metres forward, metres up, and degrees by which the toe is raised


def _ease(share: float) -> float:
    return (1 - cos(pi * min(max(share, 0), 1))) / 2


def _legs(drop: float, left: Foot, right: Foot) -> Pose:
    pose: Pose = {"hips.translation": (0, -drop, 0)}
    for side, (forward, up, toe) in (("left", left), ("right", right)):
        down = HIP - drop - ANKLE - up
        bend = degrees(acos(min(hypot(forward, down) / (HIP - ANKLE), 1)))
        aim = degrees(atan2(forward, down))
        pose |= {f"thigh_{side}": (aim + bend, 0, 0), f"shin_{side}": (-2 * bend, 0, 0)}
        pose[f"foot_{side}"] = (toe - aim + bend, 0, 0)
    return pose


def _trunk(lean: float, nod: float = 0, twist: float = 0) -> Pose:
    return {"chest": (-lean, twist, 0), "head": (0.7 * lean - nod, -0.8 * twist, 0)}


def _arms(raised: float, swing: float, spread: float, elbow: float) -> Pose:
    """A positive swing brings the right arm forward."""
    pose: Pose = {}
    for side, sign in (("left", -1), ("right", 1)):
        pose[f"arm_{side}"] = (raised + sign * swing, 0, sign * spread)
        pose[f"forearm_{side}"] = (elbow + 0.3 * sign * swing, 0, 0)
    return pose


def _cloth(angle: float, lift: float, flutter: float) -> Pose:
    """Lifts the cape and scarf by so many degrees, with a wave running down them."""
    pose: Pose = {"hood": (flutter * sin(angle - 1) - lift / 6, flutter * cos(angle) / 2, 0)}
    pose["lantern"] = (1.5 * flutter * sin(angle - 2) - lift / 3, 0, 8)
    pose["cape_0"] = (-0.55 * lift + 0.3 * flutter * sin(angle), 0, 0)
    pose["cape_1"] = (-0.2 * lift + 0.8 * flutter * sin(angle - 1.2), 0, 0)
    for link, share in enumerate((0.85, 0.12, 0.1, 0.05)):
        wave = flutter * (0.4 + 0.45 * link)
        pose[f"scarf_{link}"] = (
            -share * lift + wave * sin(angle - 1.2 * link),
            0,
            0.6 * wave * cos(angle - link) - share * lift / 4,
        )
    return pose


def _step(phase: float, stride: float, stance: float, reach: float, lift: float) -> Foot:
    """The foot lands `reach` ahead at phase 0, and keeps to the ground for the share `stance` of the stride."""
    phase %= 1
    if phase < stance:
        heel = _ease(2.5 * phase / stance - 1.5)
        return reach - stride * phase, 0.09 * heel, -35 * heel
    share = (phase - stance) / (1 - stance)
    forward = reach - stride * stance * (1 - _ease(share)) - 0.45 * lift * sin(tau * share)
    up = 0.09 * (1 - share) + lift * sin(pi * share**0.75)
    return forward, up, float(np.interp(share, (0, 0.25, 0.85, 1), (-35, -35 - 150 * lift, 12, 0)))


def idle(phase: float) -> Pose:
    breath = sin(tau * phase)
    pose = _legs(0.025 + 0.01 * breath, (0.09, 0, 0), (-0.07, 0, 0)) | _arms(-2, 0, 11 - 2 * breath, 16 + 3 * breath)
    return pose | _trunk(1 + 1.5 * breath, 0, 4 * cos(tau * phase)) | _cloth(tau * phase, 7, 4)


def walk(phase: float) -> Pose:
    left, right = (_step(phase + lag, WALK_SPEED * WALK_SECONDS, 0.52, 0.32, 0.07) for lag in (0, 0.5))
    swing = cos(tau * phase)
    pose = _legs(0.05 + 0.028 * cos(2 * tau * phase), left, right) | _arms(0, 28 * swing, 10, 24)
    return pose | _trunk(5, 0, 7 * swing) | _cloth(2 * tau * phase, 22, 6)


def run(phase: float) -> Pose:
    left, right = (_step(phase + lag, RUN_SPEED * RUN_SECONDS, 0.2, 0.28, 0.33) for lag in (0, 0.5))
    swing = cos(tau * (phase + 0.1))
    pose = _legs(0.055 + 0.045 * cos(2 * tau * (phase - 0.08)), left, right) | _arms(0, 55 * swing, 14, 80)
    return pose | _trunk(20, 0, 13 * swing) | _cloth(2 * tau * phase, 52, 13)


def jump(phase: float) -> Pose:
    up = _ease(1.4 * phase)
    pose = _legs(0.1 * (1 - up), (0.24 * up, 0.36 * up, -20 * up), (-0.3 * up, 0.12 * up, -60 * up))
    return (
        pose | _arms(15 * up, 60 * up, 14 + 16 * up, 55) | _trunk(14 - 10 * up) | _cloth(tau * phase, 40 - 20 * up, 8)
    )


def fall(phase: float) -> Pose:
    kick = sin(tau * phase)
    pose = _legs(0, (0.16 + 0.06 * kick, 0.2, -20), (-0.14 - 0.06 * kick, 0.12, -45)) | _trunk(6, 12)
    return pose | _arms(5, 12 * kick, 68 + 8 * cos(tau * phase), 25) | _cloth(2 * tau * phase, 115, 13)


def land(phase: float) -> Pose:
    squat = sin(pi * phase**0.55)
    pose = _legs(0.025 + 0.25 * squat, (0.09, 0, 0), (-0.07, 0, 0)) | _trunk(1 + 28 * squat, 6 * squat)
    return pose | _arms(28 * squat, 0, 11 + 25 * squat, 16 + 30 * squat) | _cloth(tau * phase, 7 + 70 * (1 - phase), 5)


def die(phase: float) -> Pose:
    """Reels back, sinks to the knees and slumps."""
    reel, sink = sin(pi * min(2.2 * phase, 1)), _ease(1.6 * phase - 0.4)
    foot = (-0.22 * sink, 0.02 * sink, -110 * sink)
    pose = _legs(0.03 + 0.53 * sink, foot, foot) | _trunk(48 * sink - 25 * reel, 55 * sink - 25 * reel)
    return pose | _arms(50 * sink + 30 * reel, 0, 12 + 55 * reel, 20) | _cloth(tau * phase, 45 * reel, 6 * (1 - sink))


def cheer(phase: float) -> Pose:
    bounce = cos(2 * tau * phase)
    foot = (0.0, 0.14 * max(-bounce, 0), -30 * max(-bounce, 0))
    pose = _legs(0.13 * bounce, foot, foot) | _arms(10, 0, 128 - 14 * bounce, 15)
    return pose | _trunk(-4 + 6 * bounce, -14) | _cloth(2 * tau * phase, 28, 10)


CLIPS = {
    "idle": Clip(2.4, idle),
    "walk": Clip(WALK_SECONDS, walk),
    "run": Clip(RUN_SECONDS, run),
    "jump": Clip(0.3, jump),
    "fall": Clip(0.8, fall),
    "land": Clip(0.3, land),
    "die": Clip(0.8, die),
    "cheer": Clip(1.2, cheer),
}
