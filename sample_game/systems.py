"""The sample game's rules. content/schedule.toml says when each runs, and on which entities."""

import math

from cinder import Context, RigidBody, Transform, kernel
from sample_game.components import Orbit, Player, Recycled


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
