"""Read by mypy in `test_types.py`, and never run. A line that must be flagged ends in the error's code."""

from pathlib import Path
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import cinder
from cinder import Animator, Camera, Component, Context, Entity, Event, Material, Resource, Transform, fields

DIALOGUE = cinder.AssetType("dialogue", lambda source: source.read_bytes())


class Walker(Component):
    speed = fields.Float(1.0)
    mood = fields.Enum(["calm", "angry"])
    goal = fields.Vec3()
    leader = fields.Entity()
    lines = DIALOGUE.field()


class Score(Resource):
    total = fields.Int()
    seconds = fields.Double()
    won = fields.Bool()
    holder = fields.String()
    place = fields.Vec2()


class Popped(Event):
    count = fields.Int()


@fields.checked
class Health(Component):
    current: fields.Float = fields.Float(100.0)
    cry: fields.Asset = DIALOGUE.field()


@fields.checked
class Armoured(Health):
    plates: fields.Int = fields.Int(2)


@fields.checked
class Hurt(Event):
    victim: fields.Entity = fields.Entity()


def built_in_constructors(entity: Entity, places: NDArray[np.float64]) -> None:
    Camera(fov=70, projection="orthographic", viewport=(0, 0, 0.5, 1), texture_size=256)
    Camera(fov=np.float32(70), order=np.int64(1), active=np.True_)
    Camera(fov=[60, 70.5], order=range(2), active=[True, False], viewport=[(0, 0, 1, 1), (0, 0, 0.5, 1)])
    Camera(fov="wide")  # arg-type
    Camera(fov=["wide"])  # list-item
    Camera(fov=None)  # arg-type
    Camera(order=1.5)  # arg-type
    Camera(active=1)  # arg-type
    Transform(position=places, rotation=(0, 90, 0), scale=2)
    Transform(position=[places[0], entity[Transform].position], look_at=(0, np.float32(1), 0))
    Transform(positon=(0, 1, 0))  # call-arg
    Transform(position=1)  # arg-type
    Transform(position=("0", "1", "0"))  # arg-type
    Transform(look_at="camera")  # arg-type
    Material(base_color="#ff8000", emissive=(1, 0, 0), texture=Path("wood.png"), camera=entity)
    Material(camera=[entity, None, entity.id])
    Material(base_color=0.5)  # arg-type
    Material(camera="mirror")  # arg-type
    Animator(initial={"speed": 2, "grounded": True})
    Animator(initial={"speed": "fast"})  # dict-item
    Animator(state=Path("walk"))  # arg-type


def own_constructors(entity: Entity) -> None:
    Walker(speed=2, mood="angry", leader=entity)
    Popped(count=3)
    Health(current=50, cry="ouch.json")
    Health(current="full")  # arg-type
    Health(curent=50)  # call-arg
    Armoured(current=[50, 60], plates=3)
    Armoured(plates=0.5)  # arg-type
    Hurt(victim=entity)
    Hurt(victim="player")  # arg-type


def one_entity(ctx: Context, entity: Entity) -> float:
    entity[Camera].fov = 70
    entity[Camera].fov += 5
    entity[Camera].fov = "wide"  # assignment
    entity[Camera].fvo = 70  # attr-defined
    print(entity[Camera].fvo)  # attr-defined
    entity[Transform].position = (0, 1, 0)
    entity[Transform].position += (0, 1, 0)
    entity[Transform].position[1] += 1
    entity[Transform].position = "up"  # assignment
    entity[Transform].rotate((0, 1, 0), 90)
    entity[Transform].rotate("y", 90)  # arg-type
    entity[Walker].speed = 2
    entity[Walker].speed = "fast"  # assignment
    entity[Walker].sped = 2  # attr-defined
    entity[Walker].mood = 1  # assignment
    entity[Walker].lines = Path("greeting.json")
    entity[Walker].leader = None
    entity[Walker].leader = entity
    entity[Walker].leader[Walker].goal = entity[Transform].position
    ctx.physics.gravity = entity[Walker].goal
    ctx.input.inject("mouse.position", ctx.world.resource(Score).place)
    for kind in [Camera, Material, Walker]:
        if kind in entity:
            ctx.commands.remove(entity, kind)
    speed = entity[Walker].speed
    if entity[Walker].mood.startswith("c"):
        speed = 0.0
    return float(speed)


def columns(ctx: Context, transform: Transform, walker: Walker, health: Health) -> None:
    assert_type(transform.position, NDArray[Any])
    transform.position += (walker.goal - transform.position) * (ctx.dt * walker.speed)[:, None]
    walker.speed[:] = 2
    walker.speed[walker.mood == "angry"] *= 2
    walker.mood = "calm"
    walker.goal = (0, 0, 0)
    walker.goal[:, 1] = 1
    health.current = np.maximum(health.current - 1, 0)
    health.current = "full"  # assignment
    ctx.commands.despawn(ctx.entities[health.current <= 0])
    transform.scale.upper()  # attr-defined


def resources(ctx: Context) -> None:
    score = ctx.world.resource(Score)
    score.total += sum(event.count for event in ctx.events.read(Popped))
    score.seconds += ctx.dt
    assert_type(score.total, int)
    assert_type(score.seconds, float)
    assert_type(score.won, bool)
    assert_type(score.holder, str)
    assert_type(Score.total, fields.Int)
    score.total += ctx.dt  # assignment
    score.holder = score.total  # assignment
