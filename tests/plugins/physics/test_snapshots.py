"""A restored pile of bodies moves exactly as it did."""

import numpy as np
import pytest

from cinder import CharacterController, Collider, CollisionEnter, Joint, Physics, RigidBody, SnapshotError, Transform
from tests.plugins.physics.props import block, body, character, floor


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


@pytest.mark.rapier_only
def test_snapshots_and_queries_leave_a_run_as_it_would_have_been(start):
    hashes = []
    for is_watched in (False, True):
        app, random = start(render=False), np.random.default_rng(0)
        for x, z in np.ndindex(6, 6):
            block(app, (3 * x - 8, -0.5, 3 * z - 8), (3, 1, 3))
        character(app, (-4, 0, 0), move=(2, 0, 0), events=True)
        for tick in range(150):
            if tick % 3 == 0:
                body(app, random.uniform((-1, 2, -1), (1, 4, 1)), rotation=random.uniform(0, 90, 3))
            if tick % 20 == 19:
                app.world.despawn(app.world.ids_with((RigidBody,)).min())
            if is_watched:
                app.get(Physics).overlap("box", (0, 0, 0), size=5)
                snapshot = app.snapshot()
                if tick % 7 == 0:
                    app.step(2), app.restore(snapshot)
            app.step(1)
        hashes.append(app.stats()["state_hash"])
    assert hashes[0] == hashes[1]


@pytest.mark.rapier_only
@pytest.mark.parametrize("other", [{"tick_rate": 30}, {"subsystems.physics.backend": "bullet"}])
def test_a_snapshot_is_refused_where_it_could_not_repeat(app, start, other):
    body(app, (0, 0, 0)), app.step(2)
    with pytest.raises(SnapshotError, match="a save loads"):
        start(render=False, overrides=other).restore(app.snapshot())
