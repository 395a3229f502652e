"""Laps against the clock, and against a ghost that drives the best lap so far."""

import numpy as np

from cinder import (
    Appearance,
    AudioSource,
    Component,
    Context,
    Resource,
    RigidBody,
    Transform,
    TriggerEnter,
    UiEvent,
    Vehicle,
    fields,
    slerp,
)

POSES, POSES_A_SECOND = 1200, 10  # so a ghost lasts up to two minutes
ROAD_SPEED, GRASS_SPEED = 32, 15  # metres a second


class Gate(Component):
    """A trigger across the road. A lap counts only if it passes each, in order."""

    number = fields.Int(min=0)


class Lap(Component):
    """Where a car has been. The player's has the lap under way, and the ghost's has the best one."""

    seconds = fields.Double()
    positions = fields.Array(fields.Vec3(), POSES)
    rotations = fields.Array(fields.Quat(), POSES)


class Race(Resource):
    lap = fields.Int(doc="0 until the car first crosses the line.")
    gate = fields.Int(doc="The number of the next one.")
    seconds = fields.Double()
    since_gate = fields.Float()


def plant_forest(ctx: Context) -> None:
    """Drops rays from the sky, and plants a pine wherever one meets gentle ground away from the road."""
    random = np.random.RandomState(1)  # not ctx.random, so that every race has the same forest
    hits = ctx.physics.raycast_many(random.uniform((-170, 100, -170), (170, 100, 170), (900, 3)), (0, -1, 0), 100)
    is_clear = ctx.world.nearest(hits.points, "with Gate", within=21) == 0
    places = hits.points[is_clear & (hits.normals[:, 1] > 0.88)]
    sizes = random.uniform(0.9, 1.7, (len(places), 1)).repeat(3, axis=1)
    ctx.commands.spawn_many(len(places), Transform(position=places, scale=sizes), prefab="project:pine.toml")


def put_car(ctx: Context, *, gate: int, ahead: float) -> None:
    car, place = ctx.world.entity("car"), ctx.world.entity(f"gates[{gate}]")[Transform]
    car[Transform].position, car[Transform].rotation = place.to_world((0, 1, -ahead)), place.rotation
    car[RigidBody].velocity = car[RigidBody].angular_velocity = (0, 0, 0)
    ctx.world.resource(Race).since_gate = 0


def line_up(ctx: Context) -> None:
    race = ctx.world.resource(Race)
    race.lap = race.gate = race.seconds = 0
    put_car(ctx, gate=0, ahead=-12)


def start(ctx: Context) -> None:
    ctx.state = "racing"
    ctx.audio.play("art/lap.wav")


def drive(ctx: Context) -> None:
    car, is_racing = ctx.world.entity("car"), ctx.state == "racing"
    vehicle, speed = car[Vehicle], car[Vehicle].speed
    steer, pedal = np.clip(np.multiply(ctx.input.value("drive"), 1.42), -1, 1)  # so that two keys give all of both
    is_braking = not is_racing or pedal * speed < -1
    vehicle.throttle, vehicle.brake = (0, 1) if is_braking else (pedal, 0)
    vehicle.steer += (steer - vehicle.steer) * 8 * ctx.dt
    vehicle.max_steer = np.interp(speed, (5, 15, 30), (30, 14, 7))  # gentler at speed

    below = ctx.physics.raycast(car[Transform].position, (0, -1, 0), 2, ignore=car)
    vehicle.top_speed = GRASS_SPEED if below and below.entity.name == "land" else ROAD_SPEED
    car[AudioSource].pitch = 1 + abs(speed) / 14

    if is_racing and ctx.input.just_pressed("recover"):
        race = ctx.world.resource(Race)
        if race.lap:
            put_car(ctx, gate=(race.gate - 1) % ctx.world.query("with Gate").count, ahead=0)
        else:
            put_car(ctx, gate=0, ahead=-12)


def record(ctx: Context, transform: Transform, lap: Lap) -> None:
    """Each pose is written over until its moment has come, so a lap also has the pose in which it ends."""
    lap.seconds += ctx.dt
    pose = min(int(np.ceil(lap.seconds[0] * POSES_A_SECOND - 1e-6)), POSES - 1)
    lap.positions[:, pose], lap.rotations[:, pose] = transform.position, transform.rotation


def pass_gates(ctx: Context) -> None:
    race = ctx.world.resource(Race)
    race.seconds += ctx.dt
    race.since_gate += ctx.dt
    for event in ctx.events.read(TriggerEnter):
        if event.other.name == "car" and event.trigger[Gate].number == race.gate:
            if race.gate == 0:
                cross_line(ctx, race)
            race.gate, race.since_gate = (race.gate + 1) % ctx.world.query("with Gate").count, 0


def cross_line(ctx: Context, race: Race) -> None:
    car = ctx.world.entity("car")
    lap, best = car[Lap], ctx.world.entity("ghost")[Lap]
    if race.lap and (not best.seconds or lap.seconds < best.seconds):
        best.seconds, best.positions, best.rotations = lap.seconds, lap.positions, lap.rotations
    lap.seconds = 0
    lap.positions[0], lap.rotations[0] = car[Transform].position, car[Transform].rotation
    race.lap += 1
    ctx.audio.play("art/lap.wav")
    if race.lap > ctx.settings["laps"]:
        ctx.state = "won" if race.seconds < ctx.settings["time_to_beat"] else "lost"


def haunt(ctx: Context) -> None:
    """Puts the ghost where the best lap was at this moment of it."""
    ghost, now = ctx.world.entity("ghost"), ctx.world.entity("car")[Lap].seconds
    best, (pose, share) = ghost[Lap], divmod(now * POSES_A_SECOND, 1)
    is_out = ctx.state == "racing" and ctx.world.resource(Race).lap > 0 and now < best.seconds and pose < POSES - 1
    ghost[Appearance].visible = is_out
    if is_out:
        pair = slice(int(pose), int(pose) + 2)
        ghost[Transform].position = (1 - share, share) @ best.positions[pair]
        ghost[Transform].rotation = slerp(*best.rotations[pair], share)


def leave(ctx: Context) -> None:
    if any(event.name == "quit" and event.kind == "press" for event in ctx.events.read(UiEvent)):
        ctx.quit()
