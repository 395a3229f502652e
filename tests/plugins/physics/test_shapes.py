import time

import numpy as np
import PIL.Image
import pytest

from cinder import Collider, Physics, RigidBody, Transform, WorldTransform
from tests.plugins.physics.props import CUBE_TRIANGLES, at, block, body, floor, model_file, modelled, terrain, trace
from tests.support import run


def height_at(app, x, z):
    return app.get(Physics).raycast((x, 50, z), (0, -1, 0)).point[1]


def test_hull_wraps_the_model_and_turns_about_its_middle(app, tmp_path):
    floor(app)
    path = model_file(tmp_path / "é crate.gltf", CUBE_TRIANGLES, translation=[0, 2, 0])
    resting = modelled(app, path, RigidBody(), shape="hull", position=(0, 0, 0), scale=(1, 0.5, 1))
    spinning = modelled(app, path, RigidBody(angular_velocity=(0, 0, 180), gravity_scale=0), position=(9, 9, 0))
    app.run(60)
    assert at(resting) == pytest.approx((0, -0.75, 0), abs=0.01)
    assert at(spinning) == pytest.approx((9, 13, 0), abs=0.01)


def test_mesh_is_concave_and_takes_its_scale_and_mirror(app, tmp_path):
    valley = terrain(np.array([[1.0, 0, 2]] * 2), 2)
    ground = modelled(app, model_file(tmp_path / "valley.gltf", valley), scale=(2, 1, 2))
    run(app).world.add(ground, Transform(scale=(-2, 1, 2)))
    ball = body(app, (0.1, 1, 0), "sphere", 0.2, angular_damping=9)
    assert (height_at(app, 1, 0), height_at(app, -1, 0)) == pytest.approx((0.5, 1), abs=1e-3)
    assert run(app, 120) and 0.1 < at(ball)[1] < 0.15


def test_mesh_beyond_the_librarys_limit_is_solid_everywhere(app, tmp_path):
    path = model_file(tmp_path / "big.gltf", terrain(np.ones((151, 151)), 150))  # 135,000 vertices
    ground = app.world.spawn(Transform(), Collider(shape="mesh", source=path))
    balls = [body(app, (corner, 2, corner), "sphere") for corner in (-74, 74)]
    assert run(app, 40) and [at(ball)[1] for ball in balls] == pytest.approx([1.5, 1.5], abs=0.02)
    assert app.get(Physics).raycast((70, 9, 74), (0, -1, 0)).entity == ground


@pytest.mark.parametrize("shape", ["box", "sphere"])
def test_body_slides_over_the_seams_of_a_flat_mesh(app, tmp_path, shape):
    modelled(app, model_file(tmp_path / "flat.gltf", terrain(np.zeros((21, 21)), 20)))
    puck = body(app, (-8, 0.5, 0.3), shape, velocity=(5, 0, 0.2), collider={"friction": 0})
    assert trace(app, 120, lambda: at(puck)[1]).max() < 0.505
    assert puck[RigidBody].velocity[0] == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_heightfield_lies_like_its_image_seen_from_above(app, tmp_path, dtype):
    heights = np.array([[0.2, 0.4, 1], [0.6, 0.2, 0.8]])
    PIL.Image.fromarray((heights * np.iinfo(dtype).max).round().astype(dtype)).save(tmp_path / "hills.png")
    block(app, (10, 1, 0), (8, 5, 4), shape="heightfield", source=tmp_path / "hills.png")
    found = [[height_at(app, 10 + x, z) for x in (-3.999, 0, 3.999)] for z in (-1.999, 1.999)]
    assert found == pytest.approx(1 + 5 * heights, abs=0.01)
    ball = body(app, (10, 4, 0), "sphere", 0.2)
    assert run(app, 36) and at(ball)[1] > 2.3


def test_mesh_follows_its_file(app, tmp_path):
    path = model_file(tmp_path / "flat.gltf", terrain(np.zeros((2, 2)), 9))
    modelled(app, path)
    assert height_at(run(app), 1, 0) == pytest.approx(0, abs=1e-5)
    model_file(path, terrain(np.full((3, 3), 2), 9))
    deadline = time.monotonic() + 10
    while height_at(run(app), 1, 0) < 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert height_at(app, 1, 0) == pytest.approx(2, abs=1e-5)


def test_offset_moves_the_collider_alone(app):
    floor(app)
    box = body(app, (0, 1, 0), scale=2, collider={"offset": (0, 0.5, 0)})
    assert run(app, 60) and at(box)[1] == pytest.approx(0, abs=0.01)


def dumbbell(app, ends="sphere"):
    whole = app.world.spawn(Transform(position=(0, 2, 0), rotation=(0, 30, 0)), RigidBody(mass=3))
    return whole, [block(app, (x, 0, 0), shape=ends, parent=whole) for x in (-1, 3)]


def test_children_make_a_compound_that_turns_about_its_centre_of_mass(app):
    whole, ends = dumbbell(app)
    whole[RigidBody].gravity_scale = 0
    middle = sum(end[WorldTransform].position for end in ends) / 2
    app.get(Physics).add_torque(whole, (0, 600, 0))
    app.run(60)
    assert sum(end[WorldTransform].position for end in ends) / 2 == pytest.approx(middle, abs=1e-3)
    assert np.radians(whole[RigidBody].angular_velocity[1]) == pytest.approx(10 / (3 * (0.1 + 4)), rel=1e-3)
    assert app.get(Physics).raycast(np.add(middle, (0, 5, 0)), (0, -1, 0)) is None
    assert app.get(Physics).raycast(np.add(ends[1][WorldTransform].position, (0, 5, 0)), (0, -1, 0)).entity == whole


def test_compound_follows_changes_to_its_parts(app):
    floor(app)
    whole, ends = dumbbell(app, "box")
    assert run(app, 60) and at(whole)[1] == pytest.approx(0.5, abs=0.01)
    for end in ends:
        end[Transform].position[1] = 0.25
    assert run(app, 40) and at(whole)[1] == pytest.approx(0.25, abs=0.01)
    app.world.set_parent(ends[0], None)
    assert app.get(Physics).overlap("sphere", (-1, 0.7, 0), size=0.1) == [ends[0]]
    app.world.despawn(ends[1])
    assert run(app, 40) and at(whole)[1] < -1


def test_compound_takes_many_parts_and_hulls(app, tmp_path):
    floor(app)
    path = model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES)
    raft = app.world.spawn(Transform(position=(0, 1.2, 0)), RigidBody())
    for x in range(-10, 11):
        block(app, (x, 0, 0), (0.5, 0.5, 0.5), parent=raft)
        block(app, (x, -0.5, 0), (0.2, 1, 2), parent=raft, shape="hull", source=path)
    assert run(app, 40) and at(raft)[1] == pytest.approx(1, abs=0.01)
    assert [height_at(app, x, 0.1) for x in (-9.8, 10.2, 9.5)] == pytest.approx([1.25, 1.25, 0], abs=0.01)


def test_collider_under_a_kinematic_body_moves_and_pushes_with_it(app):
    hub = app.world.spawn(Transform(), RigidBody(type="kinematic", velocity=(2, 0, 0)))
    block(app, (1, 0, 0), parent=hub)
    ball = body(app, (2.5, 0, 0), "sphere", gravity_scale=0)
    assert run(app, 60) and ball[RigidBody].velocity[0] == pytest.approx(2, abs=0.1)


def test_collider_with_nothing_to_be_made_from_is_reported_once(app, capsys):
    app.world.spawn(Transform(), Collider(shape="mesh"), name="rock")
    run(app, 3)
    assert capsys.readouterr().err.count("`rock`: a mesh collider needs a `Model`") == 1
