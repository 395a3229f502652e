import numpy as np
import pytest

import cinder
from cinder import Camera, CharacterController, Collider, DirectionalLight, PointLight, RigidBody, Transform
from tests.support import changed_share

SCENE = """
    kind = "scene"
    [entities]
    camera = { Transform = { position = [0, 4, 4], look_at = [0, 0, 0] }, Camera = {} }
    sun = { Transform.rotation = [-60, 0, 0], DirectionalLight.shadows = true }
    lamp = { Transform.position = [1, 1, 0], PointLight = {} }
    floor = { Transform.scale = [30, 1, 30], Mesh.shape = "cube", Collider = {} }
    crate = { Transform.position = [12, 1, 12], Mesh.shape = "cube", Collider = {}, RigidBody = {} }
    walker = { Transform.position = [-12, 0.5, 12], CharacterController = {} }
"""
PLACES = [
    ("camera", Transform, "position"),
    ("camera", Camera, "exposure"),
    ("sun", Transform, "rotation"),
    ("sun", DirectionalLight, "intensity"),
    ("lamp", Transform, "scale"),
    ("lamp", PointLight, "color"),
    ("crate", RigidBody, "velocity"),
    ("crate", Collider, "size"),
    ("crate", Transform, "position"),
    ("walker", CharacterController, "move"),
]


def poison(app, name, kind, field, value):
    """As a system does it, past the field's own check."""
    ids = app.world.entity(name).id if name else app.world.ids_with((kind,))
    shape = (np.size(ids), *kind._fields[field].shape)
    app.world.write_columns(kind, np.atleast_1d(ids), {field: np.full(shape, value, np.float32)})


def errors(app):
    return [record.message for record in app.log.records if record.level.name == "ERROR"]


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_number_that_is_not_finite_is_reported_once_and_leaves_the_frame(write, start, value):
    app = start(write("scene.toml", SCENE), width=32, height=32, pipeline="cinder:fast")
    app.run(2)
    before = app.read_frame()
    assert before[..., :3].mean() > 60
    for count, (name, kind, field) in enumerate(PLACES, 1):
        for _ in range(2):
            poison(app, name, kind, field, value)
            app.run(1)
        assert errors(app)[count - 1 :] == [f"`{kind.__name__}.{field}` of entity `{name}` is not finite"]
        assert changed_share(before, app.read_frame()) == 0, (name, field)


def test_many_entities_that_are_not_finite_make_one_line(write):
    scene = write("scene.toml", 'kind = "scene"\nentities.dust = { repeat = 1000, Transform = {} }')
    with cinder.App(scene, headless=True, render=False) as app:
        poison(app, None, Transform, "scale", np.inf)
        app.run(3)
        assert errors(app) == ["`Transform.scale` of entity `dust[0]` and 999 more is not finite"]
