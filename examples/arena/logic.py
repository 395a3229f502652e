"""A shooter for two. Each system handles every fighter at once, and `Fighter.player` says whose input a row reads."""

import numpy as np

from cinder import (
    Appearance,
    CameraShake,
    CharacterController,
    Component,
    Context,
    Material,
    Mesh,
    PointLight,
    Record,
    Resource,
    Trail,
    Transform,
    UiEvent,
    WorldTransform,
    fields,
    slerp,
)

SLOTS = 4  # one for each row of items.yaml
HEALTH = 100
SPEED = 7  # metres a second
SHIELD = 1.5  # seconds for which nothing hurts a fighter who has come back
RESTOCK = 8  # seconds until a pickup is there again


class Item(Record):
    """A row of items.yaml."""

    title = fields.Message()
    shots = fields.Int(min=0, doc="Bullets for each use.")
    spread = fields.Float(min=0, doc="Degrees across their fan.")
    damage = fields.Float(min=0)
    speed = fields.Float(min=0)
    size = fields.Float(0.2, min=0)
    heal = fields.Float(min=0)
    reload = fields.Float(min=0, doc="Seconds until the next use of anything.")
    color = fields.Color()


class Match(Resource):
    winner = fields.Entity()


class Fighter(Component):
    player = fields.Int(min=0, max=15)
    title = fields.Message()
    home = fields.Vec3()
    rival = fields.Entity()
    camera = fields.Entity()
    health = fields.Float(HEALTH)
    shield = fields.Float(doc="Seconds left.")
    score = fields.Int()


class Bag(Component):
    """The inventory."""

    counts = fields.Array(fields.Int(), SLOTS)
    chosen = fields.Int(doc="The slot in hand.")
    wait = fields.Float(doc="Seconds until it can be used.")


class Pickup(Component):
    item = fields.Row("items.yaml")
    count = fields.Int(1, min=1)
    wait = fields.Float(doc="Seconds until it is back.")


class Bullet(Component):
    velocity = fields.Vec3()
    damage = fields.Float()
    color = fields.Color()


def start(ctx: Context) -> None:
    for event in ctx.events.read(UiEvent):
        if event.kind == "press" and event.action == "fight":
            ctx.scenes.load("main.yaml")
            ctx.state = "playing"
        elif event.kind == "press" and event.action == "quit":
            ctx.quit()


def drive(ctx: Context, transform: Transform, body: CharacterController, fighter: Fighter) -> None:
    """A fighter faces where the right stick points, or else where it is going."""
    controls, on_ground = ctx.input.each(fighter.player), np.array([(1, 0, 0), (0, 0, -1)]) * (ctx.state == "playing")
    move, aim = controls.value("move") @ on_ground, controls.value("aim") @ on_ground
    body.move = SPEED * move
    heading = np.select([aim.any(axis=1)[:, None], move.any(axis=1)[:, None]], [aim, move], transform.forward)
    before = transform.rotation.copy()
    transform.look_at(transform.position + heading)
    transform.rotation = slerp(before, transform.rotation, 0.25)


def use_items(ctx: Context, transform: Transform, fighter: Fighter, bag: Bag) -> None:
    controls, items, rows = ctx.input.each(fighter.player), ctx.table("items.yaml").columns, np.arange(len(bag.wait))

    # Go on to the next slot that holds something, on a press or when this one is empty.
    stocked = (bag.counts > 0) | (np.arange(SLOTS) == 0)
    ahead = (bag.chosen[:, None] + controls.just_pressed("next")[:, None] + np.arange(SLOTS)) % SLOTS
    bag.chosen = ahead[rows, stocked[rows[:, None], ahead].argmax(axis=1)]

    bag.wait -= ctx.dt
    users = rows[controls.pressed("use") & (bag.wait <= 0)]
    if not len(users):
        return
    used = bag.chosen[users]
    bag.counts[users, used] -= used > 0
    bag.wait[users] = items.reload[used]
    fighter.health[users] = np.minimum(fighter.health[users] + items.heal[used], HEALTH)
    muzzles = transform.to_world((0, 0.95, -0.5))  # inside the fighter, so never inside a wall that it touches
    ctx.particles.burst("sparks.yaml", transform.to_world((0, 0.95, -1.2))[users], scale=0.4, tint=items.color[used])
    ctx.audio.play("art/shot.ogg", volume=0.5, pitch=0.25 / items.reload[used[0]], pitch_variation=0.08)

    # From here on there is a row for each bullet.
    owner, item = np.repeat(users, items.shots[used]), np.repeat(used, items.shots[used])
    angle = np.radians(items.spread[item] * ctx.random.uniform(-0.5, 0.5, len(item)))[:, None]
    direction = transform.forward[owner] * np.cos(angle) + transform.right[owner] * np.sin(angle)
    ctx.commands.spawn_many(
        len(item),
        Transform(position=muzzles[owner], scale=items.size[item, None].repeat(3, axis=1)),
        Mesh(shape="sphere"),
        Material(emissive=items.color[item], emissive_strength=6),
        PointLight(color=items.color[item], intensity=25 * items.size[item], range=4),
        Trail(color=items.color[item], width=items.size[item], seconds=0.15),
        Bullet(velocity=direction * items.speed[item, None], damage=items.damage[item], color=items.color[item]),
    )


def fly(ctx: Context, transform: Transform, bullet: Bullet) -> None:
    """Each bullet casts a ray over this tick's way, so none passes through anything."""
    step = bullet.velocity * ctx.dt
    hits = ctx.physics.raycast_many(transform.position, step, np.linalg.norm(step, axis=1))
    transform.position += step
    struck = hits.entities != 0
    if not struck.any():
        return
    size = 0.4 + bullet.damage[struck] / 35
    ctx.particles.burst("sparks.yaml", hits.points[struck], scale=size, tint=bullet.color[struck])
    ctx.commands.despawn(ctx.entities[struck])

    hurt = ctx.world.gather(hits.entities, Fighter.shield, default=1) <= 0  # a wall is no Fighter, and a miss is 0
    victims, damage = hits.entities[hurt], bullet.damage[hurt]
    ctx.world.scatter(victims, Fighter.health, damage, combine="subtract")
    ctx.world.scatter(ctx.world.gather(victims, Fighter.camera), CameraShake.trauma, 0.3 + damage / 110, combine="max")


def collect(ctx: Context, transform: Transform, place: WorldTransform, pickup: Pickup, look: Appearance) -> None:
    transform.rotate((0, 1, 0), 90 * ctx.dt)
    pickup.wait -= ctx.dt
    takers = ctx.world.nearest(place.position, "with Bag", within=1.7)
    taken = (takers != 0) & (pickup.wait <= 0)
    if taken.any():
        in_slot = pickup.item[taken, None] == ctx.table("items.yaml").names
        ctx.world.scatter(takers[taken], Bag.counts, in_slot * pickup.count[taken, None], combine="add")
        pickup.wait[taken] = RESTOCK
        ctx.audio.play("art/pickup.ogg")
    look.visible = pickup.wait <= 0


def knock_out(ctx: Context, transform: Transform, fighter: Fighter, look: Appearance) -> None:
    """Whoever has no health left gives their rival a point, and comes back at home."""
    fighter.shield -= ctx.dt
    look.visible = (fighter.shield <= 0) | (fighter.shield % 0.2 < 0.12)  # it blinks
    out = fighter.health <= 0
    if not out.any():
        return
    ctx.particles.burst("sparks.yaml", transform.position[out] + (0, 1, 0), scale=4, tint="#ff8030")
    ctx.audio.play("art/boom.ogg")
    ctx.scale_time(0.2, seconds=0.4)
    rivals = fighter.rival[out]
    ctx.world.scatter(rivals, Fighter.score, 1, combine="add")
    transform.position[out], fighter.health[out], fighter.shield[out] = fighter.home[out], HEALTH, SHIELD
    winners = rivals[ctx.world.gather(rivals, Fighter.score) >= ctx.settings["goal"]]
    if len(winners):
        ctx.world.resource(Match).winner = winners[0]
        ctx.state = "over"
