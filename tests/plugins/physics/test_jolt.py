"""What the Jolt backend cannot do, and says so. These are collected only where culverin is installed."""

import numpy as np
import pytest

from cinder import Collider, Joint, RigidBody, Transform
from tests.plugins.physics.props import CUBE_TRIANGLES, at, block, body, character, floor, model_file, modelled, terrain
from tests.support import run


@pytest.fixture
def app(start):
    return start(render=False, overrides={"subsystems.physics.backend": "jolt"})


def test_joint_beyond_the_limit_is_reported_and_waits_its_turn(app, capsys):
    weights = [body(app, (2 * number, 0, 0)) for number in range(257)]
    for weight in weights:
        app.world.add(weight, Joint(type="ball"))
    assert run(app, 20) and at(weights[255])[1] > -0.01 > -0.5 > at(weights[256])[1]
    assert "holds 256 joints at a time" in capsys.readouterr().err
    app.world.despawn(weights[0])
    assert run(app, 60) and at(weights[256])[1] == pytest.approx(0, abs=0.02)


def test_hull_in_a_compound_is_reported(app, tmp_path, capsys):
    whole = app.world.spawn(Transform(), RigidBody(), Collider())
    block(app, (2, 0, 0), parent=whole, shape="hull", source=model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES))
    assert run(app) and "collides as its bounding box" in capsys.readouterr().err


def test_kinematic_mesh_carries_a_character_and_reports_that_it_carries_no_body(app, tmp_path, capsys):
    source = model_file(tmp_path / "deck.gltf", terrain(np.zeros((2, 2)), 9))
    modelled(app, source, RigidBody(type="kinematic", velocity=(1, 0, 0)))
    rider, box = character(app, (0, 0, 2)), body(app, (0, 0.5, 0))
    assert run(app, 60) and (at(rider)[0], at(box)[1]) == pytest.approx((1, 0.5), abs=0.04)
    assert "carries characters, but no bodies" in capsys.readouterr().err


def test_hull_as_thin_as_a_line_still_falls_and_lands(app, tmp_path):
    floor(app)
    source = model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES)
    needle = modelled(app, source, RigidBody(), shape="hull", position=(0, 0.2, 0), scale=(1, 0, 0))
    assert run(app, 40) and at(needle)[1] == pytest.approx(0, abs=0.01)
