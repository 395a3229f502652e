import math

import pytest

from cinder import Collider, CollisionEnter, CollisionExit, Physics, RigidBody, Transform, TriggerEnter, TriggerExit
from tests.plugins.physics.props import G, at, block, body, character, floor
from tests.support import run

KINDS = (TriggerEnter, TriggerExit, CollisionEnter, CollisionExit)


def heard(app, ticks):
    return [event for _ in range(ticks) if run(app) for kind in KINDS for event in app.events.read(kind)]


def names(events):
    return [type(event).__name__ for event in events]


@pytest.mark.parametrize(
    "visitor",
    [
        lambda app: body(app, (-3, 1, 0), velocity=(6, 0, 0), gravity_scale=0),
        lambda app: body(app, (-3, 1, 0), "sphere", 0.1, velocity=(900, 0, 0), gravity_scale=0),
        lambda app: body(app, (-3, 1, 0), velocity=(6, 0, 0), type="kinematic"),
        lambda app: character(app, (-3, 0, 0), move=(6, 0, 0)),
    ],
)
def test_trigger_reports_a_visitor_once_and_stops_nothing(app, visitor):
    floor(app)
    gate, guest = block(app, (0, 0.5, 0), (0.1, 3, 3), trigger=True), visitor(app)
    assert heard(app, 60) == [TriggerEnter(gate, guest), TriggerExit(gate, guest)]
    assert at(guest)[0] > 2.99


def test_falling_asleep_or_being_rebuilt_is_not_an_exit(app):
    floor(app, events=True)
    plate, box = block(app, (0, 0, 0), trigger=True), body(app, (0, 0.6, 0))
    assert names(heard(app, 160)) == ["TriggerEnter", "CollisionEnter"] and box[RigidBody].sleeping
    box[RigidBody].mass, plate[Collider].size = 7, 1.5
    assert heard(app, 10) == []
    assert (plate[Collider].touching, app.get(Physics).touching(plate)) == (1, [box])


@pytest.mark.parametrize("going", [0, 1])
def test_despawning_either_side_is_one_exit(app, going):
    pair = block(app, (0, 0, 0), trigger=True), body(app, (0, 0, 0), sleeping=True)
    assert heard(app, 3) == [TriggerEnter(*pair)]
    app.world.despawn(pair[going])
    block(app, (9, 9, 9))  # takes its place in the tables
    assert heard(app, 3) == [TriggerExit(*pair)]
    assert going == 0 or pair[0][Collider].touching == 0


def test_collision_has_its_point_normal_and_speed(app):
    ground, ball = floor(app), body(app, (1, 2.5, 0), "sphere", collider={"events": True})
    body(app, (5, 2.5, 0))
    (event,) = heard(app, 90)
    assert (event.entity, event.other) == (ball, ground)
    assert [*event.point, *event.normal] == pytest.approx([1, 0, 0, 0, 1, 0], abs=0.01)
    assert event.speed == pytest.approx(math.sqrt(2 * G * 2), rel=0.03)
    app.world.despawn(ground)
    assert heard(app, 3) == [CollisionExit(ball, ground)]


def test_every_bounce_is_an_enter_and_an_exit(app):
    floor(app, restitution=1)
    body(app, (0, 1.5, 0), "sphere", collider={"events": True, "restitution": 1})
    assert names(heard(app, 270)) == ["CollisionEnter", "CollisionExit"] * 5


def test_character_that_asks_hears_of_walls(app):
    ground, wall, walker = floor(app), block(app, (2, 1, 0), 2), character(app, move=(2, 0, 0), events=True)
    assert [(event.entity, event.other) for event in heard(app, 60)] == [(walker, ground), (walker, wall)]


def test_events_of_a_tick_come_in_order_of_id(app):
    boxes = [body(app, (x, 0, 0), gravity_scale=0) for x in (4, -4, 2, 0, -2)]
    zone = block(app, (0, 0, 0), 20, trigger=True)
    assert heard(app, 2) == [TriggerEnter(zone, box) for box in boxes]


def test_trigger_on_a_body_moves_with_it_and_finds_static_colliders(app):
    shot = body(app, (0, 0, 0), velocity=(6, 0, 0), gravity_scale=0)
    aura, post = block(app, (0, 0, 0), 3, parent=shot, trigger=True), block(app, (4, 1.6, 0))
    assert heard(app, 70) == [TriggerEnter(aura, post), TriggerExit(aura, post)]


def test_moved_trigger_finds_a_sleeper_and_leaves_it_asleep(app):
    zone, box = block(app, (9, 0, 0), trigger=True), body(app, (0, 0, 0), sleeping=True)
    assert heard(app, 2) == []
    zone[Transform].position = (0, 0, 0)
    assert heard(app, 2) == [TriggerEnter(zone, box)] and box[RigidBody].sleeping


def test_trigger_heeds_layers(layered):
    zone = block(layered, (0, 0, 0), 9, trigger=True, layer="ghost")
    body(layered, (0, 0, 0))
    seen = body(layered, (2, 0, 0), collider={"layer": "net"})
    assert heard(layered, 2) == [TriggerEnter(zone, seen)]
