"""Colliders have the shape that is drawn."""

import math

import numpy as np
import pytest

from cinder import Animator, Collider, Model, Physics, RigidBody, Transform, TriggerEnter
from cinder.plugins.physics import convex_parts
from tests.gltf_builder import Gltf
from tests.plugins.physics.props import CUBE_TRIANGLES, CUP, at, block, body, floor, model_file, modelled
from tests.support import faults, run


def top(app, x, z=0):
    hit = app.get(Physics).raycast((x, 50, z), (0, -1, 0))
    return hit and (hit.entity.name, round(hit.point[1], 2))


def two_blocks(path):
    """`low` at x = 0 and, under the empty `arm`, `high` at x = 3."""
    gltf = Gltf()
    mesh = gltf.mesh({"POSITION": CUBE_TRIANGLES.reshape(-1, 3)}, None)
    gltf.add("nodes", name="low", mesh=mesh)
    gltf.add("nodes", name="arm", translation=[3, 0, 0], children=[2])
    gltf.add("nodes", name="high", mesh=mesh, translation=[0, 1, 0])
    times, turns = gltf.accessor([0, 1]), gltf.accessor([[3, 0, 0], [9, 0, 0]])
    channel = {"sampler": 0, "target": {"node": 1, "path": "translation"}}
    gltf.add("animations", name="slide", samplers=[{"input": times, "output": turns}], channels=[channel])
    return gltf.write(path)


def scene_with(write, tmp_path, lines, own='Collider.shape = "mesh"'):
    two_blocks(tmp_path / "blocks.gltf")
    return write("scene.toml", f'kind = "scene"\n[entities.rock]\nModel.source = "blocks.gltf"\n{own}\n{lines}')


@pytest.mark.parametrize("shape", ["hull", "mesh"])
def test_quantised_skinned_model_collides_as_it_is_drawn(app, tmp_path, shape):
    gltf, count = Gltf(), CUBE_TRIANGLES.size // 3
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    points = ((CUBE_TRIANGLES.reshape(-1, 3) + 0.5) * 16000).astype(np.uint16)
    skinned = {"JOINTS_0": np.zeros((count, 4), np.uint8), "WEIGHTS_0": [[1, 0, 0, 0]] * count}
    gltf.add("nodes", name="bone", translation=[0, 1, 0])
    skin = gltf.add("skins", joints=[0], inverseBindMatrices=gltf.accessor([np.diag([1 / 8000] * 3 + [1]).ravel()]))
    gltf.add("nodes", name="skin", mesh=gltf.mesh({"POSITION": points, **skinned}, None), skin=skin)
    modelled(app, gltf.write(tmp_path / "packed.gltf"), shape=shape)
    assert (top(run(app), 1, 1.9)[1], top(app, 2.1, 1)) == (3, None)


@pytest.mark.parametrize(
    ("lines", "tops"),
    [
        ("", [0.5, 1.5, None]),
        ('[entities."rock/high"]\nremoved = true', [0.5, None, None]),
        ('[entities."rock/arm"]\nremoved = true', [0.5, None, None]),
        ('[entities."rock/arm"]\nTransform.position = [6, 1, 0]', [0.5, None, 2.5]),
        ('[entities."rock/low"]\nTransform.scale = [1, 4, 1]', [2, 1.5, None]),
    ],
)
def test_mesh_follows_overrides_of_its_nodes_and_a_save_keeps_that(start, write, tmp_path, lines, tops):
    app = start(scene_with(write, tmp_path, lines), render=False)
    app.save("save.toml")
    for each in (app, run(start("save.toml", render=False))):
        assert [top(each, x) for x in (0, 3, 6)] == [height and ("rock", height) for height in tops]


def test_mesh_follows_what_code_does_to_its_nodes(start, write, tmp_path):
    app = run(start(scene_with(write, tmp_path, ""), render=False))
    crate, snapshot = body(app, (3, 2, 0), sleeping=True), run(app).snapshot()
    app.world.entity("rock/arm")[Transform].position = (6, 0, 0)
    assert top(app, 6) == ("rock", 1.5) and at(run(app, 30) and crate)[1] < 1
    app.world.despawn(app.world.entity("rock/low"))
    assert top(app, 0) is None
    app.world.set_parent(app.world.entity("rock/high"), None)
    assert top(app, 6) is None
    app.restore(snapshot)
    assert top(app, 0) == ("rock", 0.5) and top(app, 6) is None


@pytest.mark.parametrize("shape", ["mesh", "hull"])
@pytest.mark.parametrize("node", ["arm", "high"])
@pytest.mark.parametrize("own", ["", 'Collider.shape = "mesh"'])
def test_node_can_have_a_collider_of_its_own_which_follows_its_animation(start, write, tmp_path, shape, node, own):
    scene = scene_with(write, tmp_path, f'[entities."rock/{node}"]\nCollider.shape = "{shape}"', own)
    assert faults() == []
    app = start(scene, render=False)
    assert (top(app, 0), top(app, 3)) == (("rock", 0.5) if own else None, (f"rock/{node}", 1.5))
    app.world.add(app.world.entity("rock"), Animator(clip="slide"))
    assert (top(run(app, 30), 3), top(app, 6)) == (None, (f"rock/{node}", 1.5))


def test_animated_node_counts_at_rest_in_the_models_own_collider(start, write, tmp_path):
    app = run(start(scene_with(write, tmp_path, 'Animator.clip = "slide"'), render=False), 30)
    assert top(app, 3) == ("rock", 1.5)


def test_mesh_is_solid_before_its_nodes_exist(app, tmp_path):
    app.world.spawn(
        Transform(), Model(source=two_blocks(tmp_path / "blocks.gltf")), Collider(shape="mesh"), name="rock"
    )
    assert top(app, 3) == top(run(app), 3) == ("rock", 1.5)
    app.world.despawn(app.world.entity("rock/high"))
    assert top(app, 3) is None


@pytest.mark.parametrize(
    ("shape", "scale", "x", "height"),
    [
        ("sphere", (10, 2, 10), 0, 1),
        ("sphere", (10, 2, 10), 3, 0.8),
        ("sphere", (1, 4, 2), 0.3, 1.6),
        ("cylinder", (4, 1, 1), 1.9, 0.5),
        ("capsule", (1, 3, 1), 0.3, 2.7),
        ("capsule", (4, 1, 4), 1.2, 0.9),
    ],
)
def test_stretched_round_shape_is_as_it_is_drawn(app, shape, scale, x, height):
    block(app, (0, 0, 0), scale, shape=shape)
    assert top(app, x)[1] == pytest.approx(height, rel=0.015) and top(app, 0, scale[2] * 0.51) is None
    apex, box = top(app, 0)[1], body(app, (0, 5, 0), scale=0.2, lock_rotation="xyz", lock_position="xz")
    assert at(run(app, 90) and box)[1] == pytest.approx(apex + 0.1, abs=0.01)


def test_capsules_size_lengthens_its_middle(app):
    block(app, (0, 0, 0), shape="capsule", size=(1, 3, 1))
    assert top(app, 0.3)[1] == pytest.approx(2.9)


def test_hull_weighs_as_a_solid_of_its_shape(app, tmp_path):
    base = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1], [0, 4, 0]], float)
    source = model_file(tmp_path / "pyramid.gltf", base[[[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]])
    pyramid = modelled(app, source, RigidBody(gravity_scale=0), shape="hull")
    app.get(Physics).add_impulse(pyramid, (1, 0, 0), point=(0, 1, 1))
    assert np.radians(pyramid[RigidBody].angular_velocity) == pytest.approx((0, 1 / 0.4, 0), abs=0.15)


def test_given_centre_of_mass_and_inertia_count(app):
    box = body(app, (0, 0, 0), gravity_scale=0, center_of_mass=(0, -1, 0), inertia=(0, 0, 4))
    app.get(Physics).add_impulse(box, (1, 0, 0), point=(0, 1, 0))
    assert run(app, 60) and at(box) == pytest.approx((1 + math.sin(0.5), math.cos(0.5) - 1, 0), abs=0.01)


def test_concave_dynamic_body_holds_a_ball_and_is_split_once(start, tmp_path, monkeypatch):
    source = model_file(tmp_path / "cup.gltf", CUP)
    for _ in range(2):
        floor(app := start(render=False))
        cup, ball = modelled(app, source, RigidBody(mass=5), position=(0, 0.6, 0)), body(app, (0, 2, 0), "sphere", 0.4)
        assert run(app, 120) and (at(cup)[1], at(ball)[1]) == pytest.approx((0.5, 0.3), abs=0.04)
        convex_parts._KNOWN.clear()
        monkeypatch.setattr(convex_parts, "_decomposed", None)


def test_concave_trigger_does_not_notice_what_is_in_its_hollow(app, tmp_path):
    block(app, (0, 0, 0), 4, shape="mesh", source=model_file(tmp_path / "cup.gltf", CUP), trigger=True)
    ball = body(app, (0, 1, 0), "sphere")
    assert run(app, 2).events.read(TriggerEnter) == []
    assert [event.other for _ in range(40) for event in run(app).events.read(TriggerEnter)] == [ball]
