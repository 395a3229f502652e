"""What every backend must do alike, where the libraries differ by nature."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Collider, Joint, RigidBody, Transform
from cinder.core import math3d
from cinder.plugins.physics.backend import BodySpec
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.libraries import installed, open_backend
from tests.plugins.physics.props import CUBE_TRIANGLES, G, at, block, body, floor, model_file, terrain, trace
from tests.support import run

HALVES = np.array([0.5, 1, 2])
BALL = Shape("sphere", (0.5, 0.5, 0.5))


@pytest.fixture(scope="module", params=list(installed()))
def library(request):
    opened = open_backend(request.param, 1 / 60)
    yield opened
    opened.close()


@given(st.tuples(*[st.floats(-2.5, 2.5)] * 3), st.tuples(*[st.floats(-1, 1)] * 3))
def test_distance_to_a_turned_box_is_its_signed_distance_field(library, spot, turn):
    rotation, middle = math3d.normalized(np.array([*turn, 0.5])), np.array([3.0, -2, 1])
    spec = BodySpec("static", (Part(Shape("box", tuple(2 * HALVES))),), mask=1)
    (box,) = library.create(spec, middle[None], rotation[None])
    place = middle + math3d.quat_to_matrix(rotation) @ spot
    (ball,) = library.create(BodySpec("static", (Part(BALL),), mask=1), place[None], np.array([[0.0, 0, 0, 1]]))
    (contact,) = library.between(ball, box, 9)
    library.destroy(box), library.destroy(ball)
    beyond = np.abs(spot) - HALVES
    expected = np.linalg.norm(np.maximum(beyond, 0)) + min(beyond.max(), 0) - 0.25
    assert contact.distance == pytest.approx(expected, abs=2e-3)


def test_bodies_are_found_as_they_come_go_and_move(library):
    random, spots = np.random.default_rng(0), {}
    for _ in range(30):
        new = random.uniform(-20, 20, (random.integers(1, 40), 3))
        made = library.create(BodySpec("static", (Part(BALL),), mask=1), new, np.tile((0.0, 0, 0, 1), (len(new), 1)))
        spots |= zip(made, new, strict=True)
        for each in random.permutation(list(spots))[: len(spots) // 8].tolist():
            library.destroy(each)
            del spots[each]
        for each in random.permutation(list(spots))[:200].tolist():
            spots[each] = random.uniform(-20, 20, 3)
            library.place(each, spots[each].tolist(), (0, 0, 0, 1))
        inside = {each for each, spot in spots.items() if np.abs(spot).max() < 10.25}
        assert inside <= set(library.near((-10,) * 3, (10,) * 3)) <= spots.keys()
    for each in spots:
        library.destroy(each)


@pytest.mark.parametrize(("ground", "height"), [(0, 0), (0.5, 2 * 0.4**2)])
def test_bounce_is_the_product_of_both_restitutions(app, ground, height):
    floor(app, restitution=ground)
    ball = body(app, (0, 2.5, 0), "sphere", collider={"restitution": 0.8})
    assert trace(app, 80, lambda: at(ball)[1] - 0.5)[42:].max() == pytest.approx(height, abs=0.06)


@pytest.mark.parametrize("friction", [0.1, 0.7])
@pytest.mark.parametrize("side", [0, 180])
def test_mesh_has_its_own_friction_on_both_sides(app, tmp_path, friction, side):
    source = model_file(tmp_path / "flat.gltf", terrain(np.zeros((2, 2)), 40))
    block(app, (0, 0, 0), rotation=(side, 0, 0), shape="mesh", source=source, friction=friction)
    box = body(app, (3, 0.25, -9), scale=(1, 0.5, 1), velocity=(5, 0, 0))
    assert run(app, 30) and box[RigidBody].velocity[0] == pytest.approx(5 - 0.7 * friction * G / 2, abs=0.1)


def test_small_ball_rolls_fast(app):
    floor(app)
    ball = body(app, (-15, 0.1, 0), "sphere", 0.2, velocity=(8, 0, 0), angular_velocity=(0, 0, -math.degrees(80)))
    assert run(app, 60) and ball[RigidBody].velocity[0] == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize("shape", ["box", "hull"])
def test_locked_rotation_holds_after_the_body_is_turned(app, tmp_path, shape):
    source = model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES) if shape == "hull" else ""
    wheel = body(app, (0, 0, 0), shape, collider={"source": source}, lock_rotation="xz", gravity_scale=0)
    run(app, 2)
    wheel[Transform].rotation, wheel[RigidBody].angular_velocity = (0, 0, 90), (40, 0, 0)
    body(app, (0.3, 0.3, -1), "sphere", 0.5, velocity=(0, 0, 3), gravity_scale=0)
    spin = run(app, 30) and wheel[RigidBody].angular_velocity
    assert spin[0] > 60 and spin[1:] == pytest.approx((0, 0), abs=0.1)


def test_many_jointed_pairs_pass_only_through_their_own_partners(app):
    posts = [block(app, (3 * number, 0, 0)) for number in range(60)]
    beads = [body(app, (3 * number, 2, 0), scale=0.5) for number in range(60)]
    for number, bead in enumerate(beads):  # every other one is joined to a post that it does not land on
        app.world.add(bead, Joint(type="slider", other=posts[(number + 31 * (number % 2)) % 60]))
    for number in range(1, 60, 2):
        app.world.add(body(app, (3 * number, -9, 5)), Joint(other=posts[number]))
    loose = body(app, (0.4, 0.7, 0.4), scale=0.2)
    heights = np.array([at(bead)[1] for bead in run(app, 60) and beads])
    assert (heights[::2] < -2).all() and [*heights[1::2], at(loose)[1]] == pytest.approx([0.75] * 30 + [0.6], abs=0.02)


def test_world_carries_on_as_it_grows(app):
    floor(app)
    resting, sleeper = body(app, (0, 0.5, 0)), body(app, (5, 5, 0), sleeping=True)
    held = body(app, (9, 5, 0))
    app.world.add(held, Joint())
    run(app, 5).world.spawn_many(1100, Transform(position=np.outer(np.arange(1100), (2, 0, 0)) - 50), Collider())
    assert run(app, 20) and [at(each)[1] for each in (resting, sleeper, held)] == pytest.approx([0.5, 5, 5], abs=0.01)
