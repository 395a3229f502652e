"""Running, jumping, and the sounds and poses that go with them."""

import math

from cinder import AnimationEvent, CharacterController, Context, Entity, OrbitCamera, Transform
from sample_game.components import Player

TURN_RATE = 14.0  # radians a second


def steer(ctx: Context) -> None:
    """Takes the velocity towards what the stick asks for, as the camera sees it."""
    runner = ctx.world.single(Player)
    player, body = runner[Player], runner[CharacterController]
    right, forward = (0.0, 0.0) if player.dead else ctx.input.value("move")
    yaw = math.radians(ctx.world.single(OrbitCamera)[OrbitCamera].yaw)
    speed = player.speed * (0.3 if ctx.input.pressed("walk") else 1)
    x = speed * (right * math.cos(yaw) - forward * math.sin(yaw))
    z = speed * (-right * math.sin(yaw) - forward * math.cos(yaw))
    now_x, _, now_z = body.move.tolist()
    grounded = body.grounded
    if gap := math.hypot(x - now_x, z - now_z):
        share = min(1.0, (player.grip if grounded else player.air_grip) * ctx.dt / gap)
        body.move = (now_x + (x - now_x) * share, 0, now_z + (z - now_z) * share)
    turn = math.remainder(math.atan2(-x, -z) - player.heading, math.tau) if x or z else 0.0
    if abs(turn) > 1e-3:
        player.heading = heading = player.heading + turn * min(1.0, TURN_RATE * ctx.dt)
        runner[Transform].rotation = (0, math.degrees(heading), 0)
    ctx.animation.set(runner, speed=math.hypot(now_x, now_z), grounded=grounded, dead=player.dead)


def jump(ctx: Context) -> None:
    """A jump needs a recent press and recent ground, so one that is a little early or late still counts."""
    runner = ctx.world.single(Player)
    player = runner[Player]
    pressed, grounded = ctx.input.just_pressed("jump"), runner[CharacterController].grounded
    buffer = player.buffer if pressed else max(0.0, player.buffer_left - ctx.dt)
    grace = player.grace if grounded else max(0.0, player.grace_left - ctx.dt)
    if buffer and grace and not player.dead:
        buffer = grace = 0.0
        leap(ctx, runner)
    player.buffer_left, player.grace_left = buffer, grace


def leap(ctx: Context, runner: Entity) -> None:
    runner[CharacterController].velocity[1] = runner[Player].jump_speed  # its `jump` would wait for the ground
    ctx.animation.set(runner, jump=True)
    ctx.audio.play("assets/sounds/jump.wav", volume=0.5, pitch_variation=0.06)


def footsteps(ctx: Context) -> None:
    for event in ctx.events.read(AnimationEvent):
        sound = f"step_{ctx.random.integers(1, 5)}" if event.name == "footstep" else event.name
        ctx.audio.play(f"assets/sounds/{sound}.wav", at=event.entity, min_distance=4, pitch_variation=0.08)
