"""What would be accepted and then do nothing, or do something else."""

import json

import jsonschema
import pytest

import cinder
from tests.hardening.sampler import data_of
from tests.hardening.test_not_finite import poison
from tests.support import diagnostics

FORWARD = 'kind = "pipeline"\nextends = "cinder:forward"\n'
REFUSED = [
    ("animation", 'mask = ["chest"]', "mask = []", "E103", "`mask` cannot be empty"),
    ("animation", 'mask = ["chest"]', "mask = {}", "E103", "`mask` cannot be empty"),
    ("animation", "layers.upper", 'layers.""', "E103", "name cannot be empty"),
    ("mixer", '["voices"]', "[]", "E103", "`by` cannot be empty"),
    ("mixer", "music.duck", '"".duck', "E103", "name cannot be empty"),
    ("input", "key.w, key.a", "key.w, key.w", "E501", "`key.w` twice"),
    ("input", "key.q, key.e", "key.ctrl, key.left_ctrl", "E501", "`key.left_ctrl` twice"),
    ("input", "key.ctrl + key.f5", "key.f5 + key.f5", "E501", "`key.f5` twice"),
    ("input", "save =", '"" =', "E103", "name cannot be empty"),
    ("particles", "turbulence = 2", "", "E106", "`eddy_size` has no effect"),
    ("particles", "rate = 30", "", "E106", "`prewarm` has no effect"),
    ("schedule", "systems.greet", 'systems.""', "E103", "name cannot be empty"),
    ("scene", "max_distance = 50", "max_distance = 1", "E104", "`AudioSource.min_distance` is more than"),
    ("scene", "inner_angle = 10, outer_angle = 30", "inner_angle = 50", "E104", "45 unless given"),
    ("scene", "fov = 50", 'projection = "orthographic", far = 0.05', "E104", "less than `far`"),
    ("scene", "[0.2, 0.3, 0.4]", "[1, 0,5, 0]", "W006", "`0,5` is read as two numbers"),
    ("pipeline", "gain =", "huge = 1e39, gain =", "E104", "within 3.4e38"),
    ("pipeline", "gain =", 'on = "passes.sum", gain =', "E204", "unknown name `passes.sum`"),
    ("pipeline", "", FORWARD + "passes.tonemap.params.saturaton = 0", "E101", "did you mean `saturation`?"),
    ("pipeline", "", FORWARD + "passes.gtao.defines.STEP = 8", "E101", "did you mean `STEPS`?"),
    ("pipeline", "", FORWARD + "passes.shadows.params.bias = 1", "E101", "no shader that reads `bias`"),
    ("pipeline", "", FORWARD + 'passes.shadows.blend = "add"', "E402", "nothing to blend"),
    ("pipeline", "", FORWARD + "resources.normal.channels = 2", "W401", "did you mean `normals`?"),
]


def changed(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new) if old else new)
    return [each for each in diagnostics(path) if each.severity != "note"]


@pytest.mark.parametrize(("kind", "old", "new", "code", "words"), REFUSED, ids=[row[2][-30:] for row in REFUSED])
def test_what_could_have_no_effect_is_refused(sampler, kind, old, new, code, words):
    (fault,) = changed(sampler / f"{kind}.toml", old, new)
    assert (str(fault.code), fault.location.path.stem) == (code, kind) and words in str(fault)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("pipeline", "gain =", "table = 1, keys = 2, self = 3, gain ="),
        ("pipeline", "", FORWARD + "passes.opaque.defines.SOFT_SHADOWS = false"),
        ("scene", "[0.2, 0.3, 0.4] }", "[1,0,1] }  # not [1, 0,5, 0]"),
        ("scene", '"vec3(i * 2 - 2,', '"vec3(min(i, 0,5, 2),'),
    ],
)
def test_what_only_looks_like_it_is_accepted(sampler, kind, old, new):
    assert changed(sampler / f"{kind}.toml", old, new) == []


@pytest.mark.parametrize("body", ["CharacterController = {}", "RigidBody = {}, Collider = {}"])
def test_body_with_no_transform_is_given_one_and_falls(write, start, body):
    app = start(write("scene.toml", f'kind = "scene"\nentities.body = {{ {body} }}'), render=False)
    app.run(30)
    assert app.world.entity("body")[cinder.Transform].position[1] == pytest.approx(-9.81 / 8, rel=0.05)


def test_save_opens_with_values_that_a_scene_may_not_have(write, start):
    scene = 'kind = "scene"\nentities.a = { CharacterController = {}, AudioSource = {}, SpotLight = {} }'
    app = start(write("scene.toml", scene), render=False)
    poison(app, "a", cinder.CharacterController, "radius", 5)
    poison(app, "a", cinder.SpotLight, "inner_angle", 80)
    app.save("saved.toml")
    assert start("saved.toml", render=False).stats()["state_hash"] == app.stats()["state_hash"]


def test_editors_schema_refuses_a_subsystem_that_does_not_exist(write, cli):
    schema = write("cinder.toml", 'kind = "project"').with_name("schemas") / "project.schema.json"
    assert cli("schema").status == 0
    editor, project = jsonschema.Draft202012Validator(json.loads(schema.read_text())), data_of("cinder.toml")
    misspelt = project | {"subsystems": {"phisics": {"enabled": False}}}
    assert editor.is_valid(project) and not editor.is_valid(misspelt)
    assert editor.is_valid(misspelt | {"extends": "base.toml"})
