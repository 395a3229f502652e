"""The orbit camera."""

import math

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
    x, feet, z = orbit.target[WorldTransform].shown_position.tolist()
    head = (x, y := feet + orbit.height, z)
    # The aim trails a jump or a stair, but never by enough to lose the target.
    lag = min(1.0, max(-1.0, (orbit.aim - y) * math.exp(-FOLLOW_RATE * ctx.dt)))
    orbit.aim = y + lag
    up, back = -orbit.distance * math.sin(pitch), orbit.distance * math.cos(pitch)
    offset = (back * math.sin(yaw), up + lag, back * math.cos(yaw))
    wanted = math.hypot(*offset)
    hit = ctx.physics.shape_cast("sphere", head, offset, wanted, size=2 * CLEARANCE, layers="default")
    orbit.reach = reach = min(hit.distance if hit else wanted, orbit.reach + RETURN_SPEED * ctx.dt)
    transform.position = [start + part * reach / wanted for start, part in zip(head, offset, strict=True)]
    transform.rotation = (orbit.pitch, orbit.yaw, 0)
