import math

import numpy as np
import pytest

import cinder
from cinder import Collider, EcsError, ManualClock, Material, RigidBody, Transform, TweenFinished, fields
from cinder.core.easing import EASES, eased
from tests.support import NO_RELOADING, lines_run

SCENE = {"entities": {"door": {"Transform": {"position": [1, 0, 0]}, "Material": {}}}}


@pytest.fixture
def app(start):
    app = start(SCENE, render=False)
    app.door = app.world.entity("door")
    return app


def height(app, ticks=0):
    app.step(ticks) if ticks else None
    return float(app.world.entity("door")[Transform].position[1])


# From the formulas at easings.net.
@pytest.mark.parametrize(
    ("ease", "share"),
    [
        ("in_quad", 0.09),
        ("out_cubic", 1 - 0.7**3),
        ("in_out_quart", 8 * 0.3**4),
        ("in_out_sine", (1 - math.cos(0.3 * math.pi)) / 2),
        ("out_expo", 1 - 2**-3),
        ("in_circ", 1 - math.sqrt(0.91)),
        ("out_back", 1 - 2.70158 * 0.7**3 + 1.70158 * 0.7**2),
        ("out_elastic", 2**-3 * math.sin(2.25 * 2 * math.pi / 3) + 1),
        ("out_bounce", 7.5625 * 0.09),
        ("in_bounce", 1 - (7.5625 * (0.7 - 1.5 / 2.75) ** 2 + 0.75)),
        ("step", 0),
    ],
)
def test_it_follows_its_easing_and_ends_exactly(app, ease, share):
    app.tween(app.door, Transform.position, to=(1, 0.7, 0), seconds=1, ease=ease)
    assert height(app, 18) == pytest.approx(0.7 * share, abs=1e-6)
    assert height(app, 42) == np.float32(0.7)


@pytest.mark.parametrize("ease", EASES)
def test_every_easing_runs_from_0_to_1(ease):
    assert eased(ease, np.array([0.0, 1.0])) == pytest.approx([0, 1], abs=1e-12)


def test_sequence_delays_and_events(app):
    first = app.tween("door", Transform.position, by=(0, 2, 0), seconds=0.5, delay=0.5, name="up")
    last = first.then(by=(0, 2, 0), seconds=0.5).then(
        app.door, Material.base_color, to="black", seconds=0.5, name="dark"
    )
    assert [height(app, 15) for _ in range(6)] == [0, 0, 1, 2, 3, 4]
    events = app.events.read(TweenFinished)
    assert [(each.entity, each.field, each.name) for each in events] == [
        (app.door.id, "Transform.position", name) for name in ("up", "")
    ]
    app.step(15)
    assert last.running and app.door[Material].base_color == pytest.approx([0.4, 0.4, 0.4, 1])
    first.cancel(), app.step(30)
    assert not last.running and not app.events.read(TweenFinished) and app.door[Material].base_color[0] > 0.39


def test_later_tween_takes_over_from_where_the_field_is(app):
    app.tween(app.door, Transform.position, to=(0, 10, 0), seconds=1)
    app.tween(app.door, Transform.position, to=(0, 0, 0), seconds=0.25, delay=0.5)
    assert [height(app, 15) for _ in range(5)] == [2.5, 5, 0, 0, 0]


def test_yoyo_repeats_and_rotations_turn_evenly(app):
    app.tween(app.door, Transform.position, to=(0, 2, 0), seconds=0.5, repeat=4, yoyo=True)
    app.tween(app.door, Transform.rotation, by=(0, 720, 0), seconds=2, repeat=math.inf)
    assert [height(app, 15) for _ in range(9)] == [1, 2, 1, 0, 1, 2, 1, 0, 0]
    assert app.door[Transform].euler == pytest.approx([0, 90, 0], abs=1e-3)
    app.tween(app.door, Transform.rotation, start=(0, 170, 0), to=(0, -150, 0), seconds=1), app.step(30)
    assert app.door[Transform].euler == pytest.approx([0, -170, 0], abs=1e-3)


def test_many_in_several_archetypes_with_values_of_their_own(app):
    ids = np.concatenate([app.world.spawn_many(50, Transform(), *more) for more in ((), (Material(),))])
    ends, seconds = np.arange(300.0).reshape(100, 3), 0.5 + np.arange(100) % 3 / 2
    app.tween(ids, Transform.position, to=ends, seconds=seconds), app.step(15)
    app.world.despawn(ids[:10]), app.world.add(ids[10:20], Material()), app.step(30)
    assert app.world.gather(ids[10:], Transform.position) == pytest.approx(
        (ends * np.minimum(0.75 / seconds, 1)[:, None])[10:]
    )
    assert sorted(app.events.read_columns(TweenFinished).entity) == sorted(ids[10:][seconds[10:] == 0.5])


def test_resource_is_rounded_and_kept_in_its_range(app):
    class Purse(cinder.Resource):
        coins = fields.Int(0, min=0, max=100)

    app.tween(Purse, Purse.coins, to=100, seconds=1, ease="out_back")
    seen = [(app.step(), app.world.resource(Purse).coins)[1] for _ in range(60)]
    assert seen[17] == round(100 * (1 - 2.70158 * 0.7**3 + 1.70158 * 0.7**2)) and max(seen) == seen[-1] == 100


def test_tweened_kinematic_body_carries_a_crate(app):
    lift = app.world.spawn(Transform(scale=(4, 1, 4)), Collider(), RigidBody(type="kinematic"))
    crate = app.world.spawn(Transform(position=(0, 1, 0)), Collider(), RigidBody())
    app.tween(lift, Transform.position, to=(2, 2, 0), seconds=3, ease="smooth", delay=0.2), app.step(200)
    assert crate[Transform].position == pytest.approx([2, 3, 0], abs=0.1)


@pytest.mark.parametrize("name", ["a.toml", "a.yaml", "a.cscene"])
def test_it_goes_on_from_a_save_and_a_snapshot(app, start, name):
    app.tween(app.door, Transform.position, to=(0, 3, 0), seconds=1, ease="in_sine").then(by=(0, 1, 0), seconds=1)
    app.tween(app.door, Transform.rotation, by=(0, 90, 0), seconds=1, repeat=math.inf)
    app.step(20), app.save(name)
    snapshot, loaded = app.snapshot(), start(name, render=False)
    expected = [height(app, 25) for _ in range(5)]
    app.restore(snapshot)
    assert [height(app, 25) for _ in range(5)] == [height(loaded, 25) for _ in range(5)] == expected and expected[
        -1
    ] == 4
    assert loaded.world.entity("door")[Transform].rotation.tolist() == app.door[Transform].rotation.tolist()


def test_system_tweens_what_it_has_just_spawned_at_any_frame_rate_and_it_replays(start):
    def launch(ctx):
        if ctx.tick == 3:
            ctx.tween(ctx.commands.spawn(Transform(), name="door"), Transform.position, to=(0, 6, 0), seconds=1)

    for options in ({"clock": (clock := ManualClock()), "record": "a.replay"}, {"replay": "a.replay"}):
        app = start({"entities": {}}, render=False, **options)
        app.add_system(launch, stage="fixed_update")
        while app.ticks < 33:
            clock.advance(1 / 144), app.step()
        assert height(app) == 3
        app.close()


@pytest.mark.parametrize(
    ("field", "how", "message"),
    [
        (Transform.position, {"to": (0, 1)}, "3 numbers"),
        (Transform.position, {"to": np.zeros((2, 3))}, "2 values for 1"),
        (Transform.position, {"to": 1, "ease": "bouncy"}, "no easing"),
        (Transform.position, {"to": 1, "seconds": -1}, "`seconds`"),
        (Transform.position, {"to": 1, "duration": 1}, "no argument `duration`"),
        (Transform.position, {}, "`to` or `by`"),
        (Material.unlit, {"to": True}, "moves numbers"),
        (RigidBody.mass, {"to": 1}, "has no `RigidBody.mass`"),
        (cinder.WorldTransform.position, {"to": 1}, "tween `Transform`"),
    ],
)
def test_bad_call_names_its_fault(app, field, how, message):
    with pytest.raises(EcsError, match=message):
        app.tween(app.door, field, **{"seconds": 1} | how)


def test_python_does_not_grow_with_the_tweens(start):
    lines = []
    for count in (100, 1000):
        app = start(render=False, overrides=NO_RELOADING)
        for id in app.world.spawn_many(count, Transform()):
            app.tween(id, Transform.position, to=(1, 2, 3), seconds=9)
        app.step(3), lines.append(lines_run(app))
    assert lines[1] == pytest.approx(lines[0], rel=0.05)


def test_reopening_a_door_drops_the_closing_that_was_waiting(start):
    app = start(render=False)
    door, other = app.world.spawn(Transform()), app.world.spawn(Transform())
    app.tween([door.id, other.id], Transform.position, to=(0, 4, 0), seconds=0.5).then(
        to=(0, 0, 0), seconds=0.5, delay=1
    )
    app.step(60)
    app.tween(door, Transform.position, to=(0, 5, 0), seconds=1)
    app.step(120)
    assert (door[Transform].position[1], other[Transform].position[1]) == (5, 0)
