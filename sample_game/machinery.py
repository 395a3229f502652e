"""What moves by itself. A kernel is a compiled loop over every entity that its query matches."""

import math

from cinder import Collider, Context, PointLight, RigidBody, Transform, kernel
from sample_game.components import Flicker, Patrol, Plate, Recycled, Sentinel

ABYSS = -12.0  # whatever is lower has fallen off the world


@kernel
def patrol(ctx: Context, transform: Transform, patrol: Patrol) -> None:
    """A round is: rest, go out, rest, come back. Each way starts and ends gently."""
    for i in range(len(patrol.clock)):
        if patrol.running[i]:
            half = patrol.rest[i] + patrol.seconds[i]
            clock = (patrol.clock[i] + ctx.dt) % (2 * half)
            along = max(0.0, clock % half - patrol.rest[i]) / patrol.seconds[i]
            eased = along * along * (3 - 2 * along)
            share = eased if clock < half else 1 - eased
            for axis in range(3):
                transform.position[i, axis] += patrol.travel[i, axis] * (share - patrol.share[i])
            patrol.clock[i], patrol.share[i] = clock, share


@kernel
def face_ahead(ctx: Context, transform: Transform, sentinel: Sentinel, patrol: Patrol) -> None:
    for i in range(len(patrol.clock)):
        way = 1.0 if patrol.clock[i] < patrol.rest[i] + patrol.seconds[i] else -1.0
        turn = math.atan2(-way * patrol.travel[i, 0], -way * patrol.travel[i, 2]) - sentinel.heading[i]
        sentinel.heading[i] += ((turn + math.pi) % math.tau - math.pi) * 6 * ctx.dt
        transform.rotation[i, 1] = math.sin(sentinel.heading[i] / 2)
        transform.rotation[i, 3] = math.cos(sentinel.heading[i] / 2)


@kernel
def flicker(ctx: Context, light: PointLight, flicker: Flicker) -> None:
    for i in range(len(flicker.depth)):
        time = ctx.time + 2.4 * i
        waver = 0.5 * math.sin(7.3 * time) + 0.3 * math.sin(13.1 * time) + 0.2 * math.sin(23.9 * time)
        light.intensity[i] = flicker.intensity[i] * (1 + flicker.depth[i] * waver)


def recycle(ctx: Context, transform: Transform, body: RigidBody, recycled: Recycled) -> None:
    lost = transform.position[:, 1] < ABYSS
    if lost.any():
        transform.position[lost] = recycled.start[lost]
        body.velocity[lost] = 0


def press_plates(ctx: Context, collider: Collider, plate: Plate) -> None:
    """Its query has `changed Collider`, so this sees only a plate that something has just reached or left."""
    for driven, touching in zip(plate.drives, collider.touching, strict=True):
        ctx.world.entity(driven)[Patrol].running = bool(touching)
