"""A tower defence. Every system works on whole columns, so 5,000 enemies take as much Python as five."""

import numpy as np

from cinder import (
    Appearance,
    Component,
    Context,
    Material,
    Mesh,
    Model,
    NavAgent,
    Record,
    Resource,
    Trail,
    Transform,
    UiEvent,
    WorldTransform,
    fields,
)

GATE = (32, 0, -8)  # where the enemies are going
MUSTER = (-21, 0, 0)  # the middle of a wave's front rank
FLIGHT = 0.3  # seconds that a shot is in the air


class TowerKind(Record):
    """A row of towers.toml."""

    title = fields.String()
    hint = fields.String()
    model = fields.Asset()
    price = fields.Int(min=0)
    range = fields.Float(min=0, doc="Metres.")
    reload = fields.Float(1.0, min=0, doc="Seconds between shots.")
    damage = fields.Float(min=0)
    blast = fields.Float(min=0, doc="Metres within which a shot hurts.")
    slow = fields.Float(1.0, min=0, max=1, doc="The share of its speed that an enemy keeps when it is hit.")
    color = fields.Color()


class EnemyKind(Record):
    """A row of enemies.toml."""

    model = fields.Asset()
    size = fields.Float(1.0, min=0.1, doc="Metres across.")
    health = fields.Float(1.0, min=1)
    speed = fields.Float(1.0, min=0)
    bounty = fields.Float(doc="Gold for killing one.")
    harm = fields.Int(1, doc="Lives that one takes at the gate.")


class Wave(Record):
    """A line of waves.csv."""

    title = fields.String()
    enemy = fields.Row("enemies.toml")
    count = fields.Int(1, min=1)
    reward = fields.Int(doc="Gold for outlasting it.")


class Realm(Resource):
    gold = fields.Float()
    lives = fields.Int()
    wave = fields.Int(doc="How many waves are over.")
    enemies = fields.Int(doc="How many are on the field.")
    chosen = fields.Row("towers.toml", doc="What a click builds.")


class Plot(Component):
    """A free place for a tower."""


class Tower(Component):
    kind = fields.Row("towers.toml")
    wait = fields.Float(doc="Seconds until it can shoot.")


class Shot(Component):
    kind = fields.Row("towers.toml")
    velocity = fields.Vec3()


class Enemy(Component):
    health = fields.Float()
    speed = fields.Float(doc="When nothing slows it.")
    bounty = fields.Float()
    harm = fields.Int()


def build(ctx: Context) -> None:
    """Shows the chosen tower's range round the plot under the pointer, and builds there on a click."""
    realm, cursor, view = ctx.world.resource(Realm), ctx.world.entity("cursor"), ctx.view()
    kind = ctx.table("towers.toml")[realm.chosen]
    plot = view.pick(ctx.input.value("mouse.position"), "with Plot", within=view.size[1] / 16)
    cursor[Appearance].visible = plot != 0
    if not plot:
        return
    place = ctx.world.entity(plot)[WorldTransform].position
    cursor[Transform].position, cursor[Transform].scale = place, (2 * kind.range, 0.1, 2 * kind.range)
    cursor[Appearance].tint = "white" if realm.gold >= kind.price else "red"
    if ctx.input.just_pressed("build") and realm.gold >= kind.price:
        realm.gold -= kind.price
        ctx.commands.remove(plot, Plot)
        ctx.commands.spawn(Transform(position=place), Model(source=kind.model), Tower(kind=realm.chosen))
        ctx.audio.play("art/build.ogg")


def send_wave(ctx: Context) -> None:
    """Draws the next wave up in ranks."""
    wave = list(ctx.table("waves.toml").values())[ctx.world.resource(Realm).wave]
    kind = ctx.table("enemies.toml")[wave.enemy]
    abreast = min(int(1.5 * wave.count**0.5), int(42 / kind.size))
    rank, file = np.divmod(np.arange(wave.count), abreast)
    places = MUSTER + kind.size * np.column_stack([-rank, 0 * rank, file - abreast / 2])
    speeds = kind.speed * ctx.random.uniform(0.85, 1.15, wave.count)
    ctx.commands.spawn_many(
        wave.count,
        Transform(position=places, scale=kind.size),
        Mesh(source=kind.model),
        NavAgent(target=GATE, speed=speeds, radius=0.3 * kind.size),
        Enemy(health=kind.health, speed=speeds, bounty=kind.bounty, harm=kind.harm),
    )
    ctx.audio.play("art/horn.ogg")


def shoot(ctx: Context, transform: Transform, tower: Tower) -> None:
    """Each tower turns to its nearest enemy, and fires at where that will be."""
    kinds = ctx.table("towers.toml")
    targets = ctx.world.nearest(transform.position, "with Enemy", within=kinds.gather(tower.kind, TowerKind.range))
    tower.wait -= ctx.dt
    firing = (targets != 0) & (tower.wait <= 0)
    if not firing.any():
        return
    targets, kind, muzzles = targets[firing], tower.kind[firing], transform.position[firing] + (0, 2.8, 0)
    tower.wait[firing] = kinds.gather(kind, TowerKind.reload)
    aims = ctx.world.gather(targets, Transform.position) + FLIGHT * ctx.world.gather(targets, NavAgent.velocity)
    facing = transform.position + transform.forward
    facing[firing, ::2] = aims[:, ::2]
    transform.look_at(facing)
    color = kinds.gather(kind, TowerKind.color)
    ctx.commands.spawn_many(
        len(targets),
        Transform(position=muzzles, scale=0.5),
        Mesh(shape="sphere"),
        Material(emissive=color, emissive_strength=3),
        Trail(color=color, width=0.45, seconds=0.2),
        Shot(kind=kind, velocity=(aims - muzzles) / FLIGHT),
    )


def explode(ctx: Context, transform: Transform, shot: Shot) -> None:
    """Flies the shots. One that meets the ground hurts and slows every enemy in its blast."""
    transform.position += shot.velocity * ctx.dt
    landed = transform.position[:, 1] < 0.3
    if not landed.any():
        return
    world, kinds = ctx.world, ctx.table("towers.toml")
    shots, enemies = world.pairs(kinds.columns.blast.max(), "with Shot", "with Enemy")
    kind = world.gather(shots, Shot.kind)
    apart = np.linalg.norm(world.gather(shots, Transform.position) - world.gather(enemies, Transform.position), axis=1)
    hit = np.isin(shots, ctx.entities[landed]) & (apart < kinds.gather(kind, TowerKind.blast))
    enemies, kind = enemies[hit], kind[hit]
    world.scatter(enemies, Enemy.health, kinds.gather(kind, TowerKind.damage), combine="subtract")
    slowed = world.gather(enemies, Enemy.speed) * kinds.gather(kind, TowerKind.slow)
    world.scatter(enemies, NavAgent.speed, slowed, combine="min")

    blast, color = (kinds.gather(shot.kind[landed], field) for field in (TowerKind.blast, TowerKind.color))
    ctx.particles.burst("blast.toml", transform.position[landed] + (0, 0.6, 0), scale=blast, tint=color)
    ctx.audio.play("art/boom.ogg", volume=0.1 * blast.max(), pitch=2.4 / blast.max(), pitch_variation=0.15)
    ctx.commands.despawn(ctx.entities[landed])


def march(ctx: Context, transform: Transform, enemy: Enemy, agent: NavAgent) -> None:
    """Navigation does the walking. This thaws the slowed, pays for the dead and counts those who get in."""
    agent.speed = np.minimum(agent.speed + 1.5 * ctx.dt, enemy.speed)
    dead = enemy.health <= 0
    inside = ~dead & (np.linalg.norm(transform.position - GATE, axis=1) < 2.5)
    realm = ctx.world.resource(Realm)
    realm.gold += enemy.bounty[dead].sum()
    realm.lives -= enemy.harm[inside].sum()
    ctx.commands.despawn(ctx.entities[dead | inside])


def judge(ctx: Context) -> None:
    realm, waves = ctx.world.resource(Realm), ctx.table("waves.toml")
    realm.enemies = ctx.world.query("Enemy").count
    if realm.lives <= 0:
        ctx.state = "lost"
    elif realm.enemies == 0:
        realm.gold += waves.columns.reward[realm.wave]
        realm.wave += 1
        ctx.state = "building" if realm.wave < len(waves) else "won"


def restart(ctx: Context) -> None:
    if any(event.kind == "press" and event.action == "again" for event in ctx.events.read(UiEvent)):
        ctx.scenes.load("main.toml")
        ctx.state = "building"
