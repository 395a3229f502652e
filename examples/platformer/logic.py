"""A fox runs and jumps to the flag. The level is in main.toml, and schedule.toml says when each system runs."""

import numpy as np

from cinder import (
    CharacterController,
    Component,
    Context,
    Event,
    Resource,
    Sprite,
    Transform,
    TriggerEnter,
    UiEvent,
    WorldTransform,
    fields,
)

LEVEL_WIDTH, VIEW_HEIGHT = 72, 11.25  # metres, which are tiles
GRACE = 0.1  # seconds by which a jump may be early or late
STANDING, RUNNING, LEAPING = 0, 2, 6  # the first frame of each in fox.png


class Hero(Component):
    speed = fields.Float(6.5, min=0, doc="Metres a second.")
    leap = fields.Float(14.8, min=0, doc="The upward speed of a jump.")
    checkpoint = fields.Vec3(doc="Where it comes back after a fall.")
    in_air = fields.Float(doc="Seconds since it last stood on something.")
    since_press = fields.Float(1.0, doc="Seconds since the jump button went down.")


class Slime(Component):
    """Slides to and fro. It hurts from the side, and bursts when the hero lands on it."""

    span = fields.Vec2(doc="The least and the most x.")
    speed = fields.Float(1.5, min=0)


class Coin(Component):
    """Is picked up by touch."""


class Checkpoint(Component):
    """A trigger that becomes the hero's place to come back to."""


class Backdrop(Component):
    """Seems far away, because it moves with the camera."""

    distance = fields.Float(0.5, min=0, max=1, doc="0 stays with the level, and 1 with the camera.")


class Score(Resource):
    coins = fields.Int()
    falls = fields.Int()


class Hurt(Event):
    """The hero has met a slime, spikes or the water."""


def run_and_jump(ctx: Context) -> None:
    fox = ctx.world.single(Hero)
    hero, body = fox[Hero], fox[CharacterController]
    is_playing = ctx.state == "playing"
    wanted = ctx.input.value("run") * hero.speed * is_playing
    body.move[0] += (wanted - body.move[0]) * min(18 * ctx.dt, 1)

    hero.in_air = 0 if body.grounded else hero.in_air + ctx.dt
    hero.since_press = 0 if is_playing and ctx.input.just_pressed("jump") else hero.since_press + ctx.dt
    if hero.in_air < GRACE and hero.since_press < GRACE:
        body.velocity[1] = hero.leap
        hero.in_air = hero.since_press = GRACE
        ctx.audio.play("art/jump.wav", pitch_variation=0.05)
    body.gravity_scale = 1 if ctx.input.pressed("jump") or body.velocity[1] <= 0 else 2  # a tap is a small hop


def patrol(ctx: Context, transform: Transform, sprite: Sprite, slime: Slime) -> None:
    x, (left, right) = transform.position[:, 0], slime.span.T
    sprite.flip_x = (x > right) | (sprite.flip_x & (x > left))
    x += np.where(sprite.flip_x, -slime.speed, slime.speed) * ctx.dt


def collect(ctx: Context) -> None:
    chest = ctx.world.single(Hero)[Transform].to_world((0, 0.5, 0))
    if len(coins := ctx.world.within(chest, 0.8, "with Coin")):
        ctx.world.resource(Score).coins += len(coins)
        ctx.commands.despawn(coins)
        ctx.audio.play("art/coin.wav")


def meet_slimes(ctx: Context) -> None:
    fox = ctx.world.single(Hero)
    if not len(slimes := ctx.world.within(fox[Transform].position, 0.7, "with Slime")):
        return
    if fox[CharacterController].velocity[1] < -1:
        fox[CharacterController].velocity[1] = 12
        ctx.commands.despawn(slimes)
        ctx.audio.play("art/jump.wav", pitch=0.6)
    else:
        ctx.events.send(Hurt())


def touch(ctx: Context) -> None:
    for event in ctx.events.read(TriggerEnter):
        if Hero not in event.other:
            continue
        if Checkpoint in event.trigger:
            event.other[Hero].checkpoint = event.trigger[Transform].position
        elif event.trigger.name == "flag":
            ctx.state = "won"
            ctx.audio.play("art/win.wav")
        else:
            ctx.events.send(Hurt())


def respawn(ctx: Context) -> None:
    if list(ctx.events.read(Hurt)):
        fox = ctx.world.single(Hero)
        fox[Transform].position = fox[Hero].checkpoint
        fox[CharacterController].velocity = (0, 0, 0)
        ctx.world.resource(Score).falls += 1
        ctx.audio.play("art/hurt.wav")


def animate(ctx: Context, body: CharacterController, sprite: Sprite) -> None:
    is_running = np.abs(body.move[:, 0]) > 0.5
    on_foot = np.where(is_running, RUNNING + int(ctx.time * 12) % 4, STANDING + int(ctx.time * 2) % 2)
    sprite.frame = np.where(body.grounded, on_foot, LEAPING)
    sprite.flip_x = np.where(is_running, body.move[:, 0] < 0, sprite.flip_x)


def follow(ctx: Context, camera: Transform) -> None:
    """Trails the hero as it is drawn, which is between two ticks, and keeps within the level."""
    (width, height), x = ctx.view().size, ctx.world.single(Hero)[WorldTransform].shown_position[0]
    half = VIEW_HEIGHT * width / height / 2
    wanted = np.clip(x + 2, half, LEVEL_WIDTH - half)
    camera.position[:, 0] += (wanted - camera.position[:, 0]) * (1 - np.exp(-6 * ctx.dt))


def scroll(ctx: Context, transform: Transform, backdrop: Backdrop) -> None:
    transform.position[:, 0] = ctx.world.entity("camera")[Transform].position[0] * backdrop.distance - 32


def menu(ctx: Context) -> None:
    for event in ctx.events.read(UiEvent):
        if event.kind == "press" and event.name == "again":
            ctx.scenes.load("main.toml")
            ctx.state = "playing"
        elif event.kind == "press" and event.name == "quit":
            ctx.quit()
