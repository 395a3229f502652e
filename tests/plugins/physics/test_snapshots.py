"""A restored pile of bodies moves exactly as it did."""

import pytest

from cinder import CharacterController, Collider, CollisionEnter, Joint, Physics, RigidBody, Transform
from tests.plugins.physics.props import body, character, floor


def future(app):
    return [(app.step(5), app.stats()["state_hash"], len(app.events.read(CollisionEnter))) for _ in range(16)]


@pytest.mark.parametrize("ticks", [0, 1, 33, 200])
def test_the_same_motion_and_events_follow(app, start, ticks):
    floor(app)
    pile = [body(app, (0.2 * n, 1 + 1.2 * n, 0.1 * n), ("box", "sphere")[n % 2]) for n in range(6)]
    app.world.spawn(Transform(position=(5, 3, 0)), Collider(), RigidBody(), Joint(type="hinge", anchor=(1, 0, 0)))
    character(app, (-5, 0.5, 0))[CharacterController].velocity = (2, 0, 0)
    app.step(ticks)
    snapshot, expected = app.snapshot(), future(app)
    assert len({each[1] for each in expected}) > 10
    app.world.despawn(pile[0]), body(app, (0, 3, 0))
    app.get(Physics).gravity = (3, -1, 0)
    app.step(9)
    for each in (app, start(render=False), app):
        each.restore(snapshot)
        assert future(each) == expected


def test_a_snapshot_from_before_the_first_body_has_none(app):
    snapshot = app.snapshot()
    floor(app), app.step(2)
    assert app.get(Physics).raycast((0, 5, 0), (0, -1, 0))
    app.restore(snapshot)
    assert app.get(Physics).raycast((0, 5, 0), (0, -1, 0)) is None
