"""Embers, braziers, checkpoints, death and winning."""

from cinder import CharacterController, Context, Entity, Model, Timeline, Transform, TriggerEnter, WorldTransform
from sample_game.components import (
    Brazier,
    Checkpoint,
    Ember,
    Exit,
    Hazard,
    Journey,
    Level,
    Notice,
    Player,
    Sentinel,
    Sign,
)
from sample_game.machinery import ABYSS
from sample_game.runner import leap

RESPAWN_SECONDS = 1.3


def notify(ctx: Context, text: str, seconds: float = 3.0) -> None:
    notice = ctx.world.resource(Notice)
    notice.text, notice.seconds = text, seconds


def sparkle(ctx: Context, entity: Entity, scale: float, tint: str = "#ffffff") -> None:
    ctx.particles.burst("effects/sparks.toml", entity[WorldTransform].position, scale=scale, tint=tint)


def key_of(ctx: Context, action: str) -> str:
    """What to call an action's control: its first binding is for the keyboard, and its last for a pad."""
    return ctx.input.label(ctx.input.bindings(action)[-1 if ctx.input.pads else 0])


def count_braziers(ctx: Context, brazier: Brazier) -> None:
    braziers = [each.lit for (each,) in ctx.world.query("Brazier")]
    level = ctx.world.resource(Level)
    level.lit, level.braziers = sum(int(lit.sum()) for lit in braziers), sum(map(len, braziers))
    if level.lit == level.braziers:
        ctx.world.entity("gate/door")[Timeline].playing = True


def keep_time(ctx: Context) -> None:
    ctx.world.resource(Level).seconds += ctx.dt
    ctx.world.resource(Journey).seconds += ctx.dt
    notice = ctx.world.resource(Notice)
    if notice.seconds:
        notice.seconds = max(0.0, notice.seconds - ctx.dt)


def touch(ctx: Context) -> None:
    """Does what each trigger does when the runner enters it."""
    for event in ctx.events.read(TriggerEnter):
        if event.other.alive and event.trigger.alive and Player in event.other:
            for kind, react in REACTIONS.items():
                if kind in event.trigger and not event.other[Player].dead:
                    react(ctx, event.other, event.trigger)


def gather(ctx: Context, runner: Entity, ember: Entity) -> None:
    journey = ctx.world.resource(Journey)
    ctx.audio.play("assets/sounds/pickup.wav", pitch=2 ** (min(journey.embers, 6) / 6))
    journey.embers += 1
    journey.found += 1
    sparkle(ctx, ember, 0.6)
    ctx.commands.despawn(ember)


def approach(ctx: Context, runner: Entity, brazier: Entity) -> None:
    if not brazier[Brazier].lit:
        short = brazier[Brazier].cost - ctx.world.resource(Journey).embers
        wanting = ctx.translate(
            "This brazier needs {count} more ember", "This brazier needs {count} more embers", short
        )
        notify(ctx, wanting if short > 0 else ctx.translate("{key}: light the brazier", key=key_of(ctx, "kindle")))


def read_sign(ctx: Context, runner: Entity, sign: Entity) -> None:
    notify(ctx, ctx.translate(sign[Sign].text, jump=key_of(ctx, "jump")), 4.5)


def reach_checkpoint(ctx: Context, runner: Entity, shrine: Entity) -> None:
    if (last := runner[Player].checkpoint) != shrine:
        last[Model].source = "project:assets/models/shrine.glb"
        shrine[Model].source = "project:assets/models/shrine_lit.glb"
        runner[Player].checkpoint = shrine
        ctx.audio.play("assets/sounds/checkpoint.wav")
        notify(ctx, ctx.translate("The shrine will remember you"), 2)


def meet_hazard(ctx: Context, runner: Entity, hazard: Entity) -> None:
    above = runner[Transform].position[1] - hazard[WorldTransform].position[1]
    if Sentinel in hazard and above > 0.45 and runner[CharacterController].velocity[1] < 0:
        ctx.audio.play("assets/sounds/land.wav", pitch=0.6, volume=2)
        sparkle(ctx, hazard, 1.3, "#ff5040")
        ctx.commands.despawn(hazard)
        leap(ctx, runner)
    else:
        die(ctx, runner)


def leave(ctx: Context, runner: Entity, exit: Entity) -> None:
    level = ctx.world.resource(Level)
    if level.lit == level.braziers:
        ctx.audio.play("assets/sounds/win.wav")
        if level.next:
            ctx.scenes.switch(level.next)
        else:
            ctx.state = "won"


REACTIONS = {
    Ember: gather,
    Brazier: approach,
    Sign: read_sign,
    Checkpoint: reach_checkpoint,
    Hazard: meet_hazard,
    Exit: leave,
}


def kindle(ctx: Context) -> None:
    if not ctx.input.just_pressed("kindle"):
        return
    runner, journey, level = ctx.world.single(Player), ctx.world.resource(Journey), ctx.world.resource(Level)
    for near in ctx.physics.touching(runner):
        if Brazier in near and not near[Brazier].lit and journey.embers >= near[Brazier].cost:
            journey.embers -= near[Brazier].cost
            near[Brazier].lit = True
            near[Model].source = "project:assets/models/brazier_lit.glb"
            ctx.commands.spawn(prefab="project:prefabs/fire.toml", parent=near)
            ctx.audio.play("assets/sounds/ignite.wav", at=near, min_distance=6)
            left = level.braziers - level.lit - 1
            notify(ctx, ctx.translate("{left} more to light", left=left) if left else ctx.translate("The gate opens"))


def die(ctx: Context, runner: Entity) -> None:
    runner[Player].dead = True
    ctx.world.resource(Journey).deaths += 1
    ctx.audio.play("assets/sounds/death.wav")
    sparkle(ctx, runner, 1, "#ff5040")
    ctx.input.rumble(0.7)


def fall_and_respawn(ctx: Context) -> None:
    runner = ctx.world.single(Player)
    player = runner[Player]
    if not player.dead:
        if runner[Transform].position[1] < ABYSS:
            die(ctx, runner)
    elif player.dead_for < RESPAWN_SECONDS:
        player.dead_for += ctx.dt
    else:
        player.dead, player.dead_for = False, 0
        runner[Transform].position = player.checkpoint.find("spot")[WorldTransform].position
        runner[CharacterController].velocity = runner[CharacterController].move = (0, 0, 0)
