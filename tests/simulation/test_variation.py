"""What is drawn anew for each episode or sample."""

import numpy as np
import pytest

import cinder
from cinder import Material, Mesh, Transform
from cinder.extend import Code, Manifest, Report, SceneNames, SceneValues, compile_variation
from cinder.manifest.dictionary import DictionaryDocument

SCENE = """kind = "scene"
[entities]
ball = { Transform = {}, Mesh = {}, Material = {} }
camera = { Transform.position = [0, 0, 5], Camera = {} }
coins = { repeat = 3, Transform = {} }
"""


@pytest.fixture
def app(tmp_path):
    (tmp_path / "main.toml").write_text(SCENE)
    with cinder.App(tmp_path / "main.toml", render=False) as app:
        yield app


def compiled(app, table):
    content = app.simulation.workspace.content
    manifest = Manifest([DictionaryDocument("test", {"reset": table})], report := Report(), content.folders)
    variation = compile_variation(SceneNames(manifest, content, content.root / "main.toml"), ("reset",), table)
    return variation, [each.code for each in report]


def vary(app, table, seed=0):
    variation, faults = compiled(app, table)
    assert not faults
    variation.apply(SceneValues(app.simulation.ctx), np.array([seed]))


def position(app, name):
    return app.world.entity(name)[Transform].position.tolist()


def test_a_draw_depends_only_on_the_seed_and_its_key(app):
    entry, found = {"ball.Transform.position": "vec3(random(-4, 4), 0, random(-4, 4))"}, []
    for table, seed in [(entry, 1), (entry, 2), ({"camera.Camera.fov": "random(40, 60)"} | entry, 1)]:
        vary(app, table, seed)
        found.append(position(app, "ball"))
    assert found[0] == found[2] != found[1]


def test_entries_and_repeats_draw_numbers_of_their_own(app):
    draw = "vec3(random(), i, count)"
    vary(app, {"coins.Transform.position": draw, "ball.Transform.position": draw})
    places = np.array([position(app, name) for name in ("coins[0]", "coins[1]", "coins[2]", "ball")])
    assert len(set(places[:, 0])) == 4 and places[:3, 1:].tolist() == [[0, 3], [1, 3], [2, 3]]


def test_an_entry_reads_those_above_it(app):
    vary(app, {"ball.Transform.position.x": 5, "camera": {"Transform": {"look_at": "ball.Transform.position"}}})
    assert app.world.entity("camera")[Transform].forward == pytest.approx([0.5**0.5, 0, -(0.5**0.5)], abs=1e-6)


def test_values_are_written_as_in_a_scene(app):
    table = {"Transform.scale": 2, "Transform.rotation": [0, "45 * 2", 0], "Material.base_color": "red"}
    vary(app, {"ball": table | {"Mesh.shape": "'sphere' if random() < 2 else 'cube'"}})
    ball = app.world.entity("ball")
    assert ball[Transform].scale.tolist() == [2, 2, 2] and ball[Transform].euler == pytest.approx([0, 90, 0], abs=1e-3)
    assert ball[Material].base_color.tolist() == [1, 0, 0, 1] and ball[Mesh].shape == "sphere"


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [
        ("bal.Transform.position", 0, Code.UNKNOWN_NAME),
        ("ball.Camera.fov", 50, Code.UNKNOWN_COMPONENT),
        ("ball.Transform.place", 0, Code.UNKNOWN_FIELD),
        ("ball.WorldTransform.position", 0, Code.CONFLICT),
        ("ball.Transform.position", "vec2(1, 2)", Code.EXPRESSION),
        ("ball.Mesh.shape", "'cube' if random() < 0.5 else 'cub'", Code.UNKNOWN_NAME),
        ("ball.Material.texture", "none.png", Code.ASSET),
        ("camera.Camera.fov", 500, Code.RANGE),
        ("time", 1, Code.CONFLICT),
    ],
)
def test_a_faulty_entry_is_reported(app, key, value, code):
    assert compiled(app, {key: value})[1] == [code]


def test_a_draw_out_of_range_is_an_error_at_its_entry(app):
    with pytest.raises(cinder.ManifestError, match="at most 179"):
        vary(app, {"camera.Camera.fov": "random(200, 300)"})
