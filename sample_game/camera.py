"""The orbit camera."""

import math

import numpy as np

from cinder import Context, Transform, WorldTransform
from sample_game.components import OrbitCamera

CLEARANCE = 0.3  # the radius of the ball that the camera needs: more than the corners of its near plane
RETURN_SPEED = 7.0  # metres a second
FOLLOW_RATE = 9.0  # a second


def look(ctx: Context) -> None:
    """The mouse gives a distance and a stick a speed, so they are two actions."""
    (mouse_x, mouse_y), (stick_x, stick_y) = ctx.input.value("look"), ctx.input.value("turn")
    right, up = mouse_x + stick_x * ctx.dt, mouse_y + stick_y * ctx.dt
    if right or up:
        orbit, sensitivity = ctx.world.single(OrbitCamera)[OrbitCamera], ctx.settings["sensitivity"]
        orbit.yaw -= right * sensitivity
        orbit.pitch = min(30, max(-70, orbit.pitch + up * sensitivity * (-1 if ctx.settings["invert"] else 1)))


def follow(ctx: Context) -> None:
    """Sweeps a ball from above the target back to where the camera would like to be, and stops where that does."""
    camera = ctx.world.single(OrbitCamera)
    orbit, transform = camera[OrbitCamera], camera[Transform]
    if orbit.drift:
        orbit.yaw += orbit.drift * ctx.dt
    yaw, pitch = math.radians(orbit.yaw), math.radians(orbit.pitch)
    head = orbit.target[WorldTransform].shown_position + np.array((0, orbit.height, 0))
    # The aim trails a jump or a stair, but never by enough to lose the target.
    lag = min(1.0, max(-1.0, (orbit.aim - head[1]) * math.exp(-FOLLOW_RATE * ctx.dt)))
    orbit.aim = head[1] + lag
    back = np.array((math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)))
    offset = back * orbit.distance + (0, lag, 0)
    wanted = math.hypot(*offset)
    hit = ctx.physics.shape_cast("sphere", head, offset, wanted, size=2 * CLEARANCE, layers="default")
    orbit.reach = reach = min(hit.distance if hit else wanted, orbit.reach + RETURN_SPEED * ctx.dt)
    transform.position = head + offset * (reach / wanted)
    transform.rotation = (orbit.pitch, orbit.yaw, 0)
