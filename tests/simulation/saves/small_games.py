"""Systems from which small games are drawn at random. Each depends on something that a careless save would lose."""

import numpy as np

from cinder import Component, Event, GameTimer, Resource, RigidBody, Transform, fields


class Enemy(Component):
    hp = fields.Float(10)
    target = fields.Entity()
    mood = fields.Enum(["calm", "angry"])


class Bar(Component):
    owner = fields.Entity()


class Burning(Component):
    pass


class Tally(Resource):
    """`mixed` depends on everything that was noted, and on the order."""

    mixed = fields.Int()
    favourite = fields.Entity()


class Hit(Event):
    who = fields.Entity()
    amount = fields.Float()


def note(ctx, *values):
    tally = ctx.world.resource(Tally)
    for value in values:
        tally.mixed = (tally.mixed * 31 + int(value * 1000)) % 1_000_003


def breed(ctx):
    if ctx.random.random() < 0.6:
        extra = [Burning()] if ctx.random.random() < 0.3 else []
        others = ctx.world.query("Enemy").entities
        parent = ctx.random.choice(others) if len(others) and ctx.random.random() < 0.4 else None
        ctx.commands.spawn(Enemy(hp=ctx.random.uniform(1, 20)), Transform(), *extra, parent=parent)


def cull(ctx, enemy):
    ctx.commands.despawn(ctx.entities[ctx.random.random(len(enemy.hp)) < 0.05])


def ignite(ctx, enemy):
    draws = ctx.random.random(len(enemy.hp))
    ctx.commands.add(ctx.entities[draws < 0.1], Burning())
    ctx.commands.remove(ctx.entities[draws > 0.85], Burning)


def wander(ctx, transform, enemy):
    transform.position += ctx.random.normal(size=transform.position.shape) * ctx.dt * np.sin(ctx.time)


def aim(ctx, enemy):
    for id in ctx.entities[:3]:
        own = ctx.world.entity(id)[Enemy]
        if own.target is None:
            own.target = ctx.random.choice(ctx.world.query("Enemy").entities)
        elif not own.target.alive:
            note(ctx, 7)
            own.target = None if ctx.tick % 3 == 0 else own.target


def strike(ctx, enemy):
    ctx.events.send(Hit(who=ctx.entities[-1], amount=ctx.random.random()))
    ctx.world.resource(Tally).favourite = ctx.entities[0]


def suffer(ctx):
    for hit in ctx.events.read(Hit):
        note(ctx, hit.amount)
        if (who := next(iter(ctx.world.query("Enemy").entities[ctx.world.query("Enemy").entities == hit.who]), 0)) != 0:
            ctx.world.entity(who)[Enemy].hp -= hit.amount


def add_bars(ctx, enemy):
    ctx.commands.spawn_many(len(ctx.entities), Bar(owner=ctx.entities), GameTimer(remaining=0.11, despawn=True))


def watch(ctx, enemy):
    note(ctx, *enemy.hp)


def watch_by_hand(ctx):
    note(ctx, ctx.world.query("changed WorldTransform").count, ctx.world.query("added Bar").count)


def count_family(ctx):
    for id in np.sort(ctx.world.query("Enemy").entities)[:4]:
        note(ctx, *(child[Enemy].hp for child in ctx.world.entity(id).children))


def keep_time(ctx):
    favourite = ctx.world.resource(Tally).favourite
    note(ctx, ctx.time, ctx.tick, ctx.state_time, len(ctx.previous_state), favourite is None)


def ring(ctx, timer):
    note(ctx, timer.finished.sum())


def change_state(ctx):
    if ctx.random.random() < 0.15:
        ctx.state = "storm" if ctx.state == "playing" else "playing"


def on_change(ctx):
    note(ctx, len(ctx.state), len(ctx.events.read(Hit)))
    ctx.commands.spawn(Enemy(mood="angry"), Transform())


def throw(ctx):
    ctx.physics.gravity = (0, -5 - ctx.tick % 4, 0)
    spin = RigidBody(velocity=ctx.random.normal(size=3), angular_velocity=ctx.random.normal(size=3) * 200)
    ctx.commands.spawn(Transform(position=ctx.random.normal(size=3) * 30), spin)


def set_up(ctx):
    ctx.commands.spawn(Enemy(hp=ctx.random.random()), Transform(), name="first")
    note(ctx, 3)


def save(ctx):
    ctx.saves.write("slot")


SYSTEMS = {
    breed: "",
    cull: 'query = "Enemy"',
    ignite: 'query = "Enemy"',
    wander: 'query = "mut Transform, Enemy"',
    aim: 'query = "Enemy"',
    strike: 'query = "Enemy"',
    suffer: "",
    add_bars: 'query = "added Enemy"',
    watch: 'query = "changed Enemy, without Burning"',
    watch_by_hand: "",
    count_family: "",
    keep_time: "",
    ring: 'query = "GameTimer"',
    change_state: "",
    throw: "",
}
