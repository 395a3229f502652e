"""The components and systems of the terrace, a small scene that the engine's tests play."""

import math

from cinder import Component, Context, RigidBody, Transform, fields, kernel


class Player(Component):
    """A body that the `move` action pushes over the ground."""

    acceleration = fields.Float(14.0, min=0, doc="Metres per second squared, at full tilt.")


class Orbit(Component):
    """Circles its parent's Y axis, rising and falling."""

    radius = fields.Float(1.0, min=0)
    height = fields.Float(1.0)
    speed = fields.Float(1.0, doc="Radians a second.")
    phase = fields.Float(0.0, doc="Radians.")


class Recycled(Component):
    """A body that is dropped in again when it has fallen off the world."""

    start = fields.Vec3((0, 8, 0))
    floor = fields.Float(-12.0, doc="The height below which it counts as lost.")


def steer(ctx: Context, body: RigidBody, player: Player) -> None:
    right, forward = ctx.input.value("move")
    body.velocity[:, 0] += right * player.acceleration * ctx.dt
    body.velocity[:, 2] -= forward * player.acceleration * ctx.dt


@kernel
def orbit(ctx: Context, transform: Transform, orbit: Orbit) -> None:
    for i in range(len(orbit.radius)):
        angle = orbit.phase[i] + orbit.speed[i] * ctx.time
        transform.position[i, 0] = orbit.radius[i] * math.cos(angle)
        transform.position[i, 1] = orbit.height[i] + 0.2 * math.sin(3 * angle)
        transform.position[i, 2] = orbit.radius[i] * math.sin(angle)


def recycle(ctx: Context, transform: Transform, body: RigidBody, recycled: Recycled) -> None:
    lost = transform.position[:, 1] < recycled.floor
    transform.position[lost] = recycled.start[lost]
    body.velocity[lost] = 0


def quit_on_request(ctx: Context) -> None:
    if ctx.input.just_pressed("quit"):
        ctx.quit()
