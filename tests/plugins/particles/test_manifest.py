import dataclasses
import json

import pytest

from cinder import Particles
from cinder.assets.server import AssetServer
from cinder.manifest.diagnostics import Code
from cinder.manifest.paths import Folders
from cinder.manifest.schema import schema_of
from cinder.plugins.particles.effect import MAX_STOPS, SHAPES, Emitter, load_effect
from tests.support import ROOT, diagnostics, only_fault, run

FIXTURES = ROOT / "tests" / "plugins" / "particles" / "fixtures"


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("lifetme = 1", Code.UNKNOWN_KEY, "did you mean `lifetime`"),
        ("lifetime = [2, 1]", Code.RANGE, "2 is more than 1"),
        ("lifetime = 0", Code.RANGE, "at least 0.001"),
        ("spread = 200", Code.RANGE, "at most 180"),
        ("size = [1, nan]", Code.RANGE, "finite"),
        ("direction = [0, 0, 0]", Code.RANGE, "cannot be zero"),
        ("gravity = -9.8", Code.TYPE, "must be a list"),
        ('shape = "spere"', Code.CHOICE, "did you mean `sphere`"),
        ("radius = 1", Code.CONFLICT, "not for the shape `point`"),
        ('color = ["#ffffff", "oranj"]', Code.TYPE, '"#rrggbb"'),
        ("color = [1, 0]", Code.TYPE, "3 or 4 numbers"),
        ("color = [[[1, 0, 0]]]", Code.TYPE, "3 or 4 numbers"),
        ('texture = "none.png"', Code.MISSING_FILE, "no file `none.png`"),
        ('texture = "effect.toml"', Code.ASSET, "effect.toml"),
    ],
)
def test_fault_is_reported_at_its_line(effect, line, code, words):
    effect(f"rate = 1\n{line}")
    fault = only_fault()
    assert (fault.code, fault.location.line) == (code, 4) and words in str(fault)


@pytest.mark.parametrize(
    ("keys", "code"),
    [("size = 1", Code.MISSING_KEY), ("rate = 1e6\nlifetime = 2", Code.LIMIT), ('rate = "x"', Code.TYPE)],
)
def test_emitter_must_release_some_particles_and_not_too_many(effect, keys, code):
    effect(keys)
    assert only_fault().code == code


def test_effect_needs_an_emitter(write):
    write("effect.toml", 'kind = "particles"')
    assert only_fault().code == Code.MISSING_KEY


def test_scene_reports_the_fault_of_its_effect(effect, write):
    effect("rate = -1")
    write("scene.toml", 'kind = "scene"\nentities.fire.ParticleEmitter.effect = "effect.toml"')
    assert only_fault("scene.toml").location.path.name == "effect.toml"


def test_extending_effect_may_change_the_shape(effect, write, tmp_path):
    effect('rate = 5\nshape = "disc"\nradius = 1')
    path = write("big.toml", 'kind = "particles"\nextends = "effect.toml"\nemitters.a.shape = "box"')
    (emitter,) = load_effect(AssetServer(Folders(tmp_path)), path)
    assert (emitter.rate, emitter.shape) == (5, "box")


def test_yaml_with_a_byte_order_mark_and_accents_plays(play, write):
    app = play("burst = 1")
    write("é f.yaml", "\ufeffkind: particles\r\nemitters:\r\n  fumée: {burst: 3.0, lifetime: 2}\r\n".encode())
    app.get(Particles).burst("é f.yaml", (0, 0, 0))
    assert run(app).stats()["counters"]["live_particles"] == 4


def test_schema_and_emitter_agree():
    keys = schema_of("particles")["properties"]["emitters"]["additionalProperties"]["properties"]
    assert keys.keys() == {field.name for field in dataclasses.fields(Emitter)} - {"name", "number"}
    assert tuple(keys["shape"]["enum"]) == SHAPES and keys["size"]["maxItems"] == keys["color"]["maxItems"] == MAX_STOPS


def test_format_1_still_loads():
    assert diagnostics(FIXTURES / "format1.toml") == []
    stream, puff = load_effect(AssetServer(Folders(FIXTURES)), FIXTURES / "format1.toml")
    assert stream.color == ((1, 0, 0, 1), (0, 2, 0, 1), (0, 0, 1, 0.5)) and stream.spin == (45, 45)
    assert (puff.burst, puff.lifetime, puff.texture.size_at(0)) == (12, (1, 1), (2, 2))


@pytest.mark.parametrize("emitting", [True, False])
def test_frame_graph_has_the_passes_if_the_scene_emits(effect, write, cli, emitting):
    effect("rate = 1")
    fields = f'{{ effect = "effect.toml", emitting = {str(emitting).lower()} }}'
    write("scene.toml", f'kind = "scene"\nentities.fire.ParticleEmitter = {fields}')
    passes = json.loads(cli("graph", "frame", "scene.toml", "--format", "json").out)["passes"]
    assert [name for name in passes if "particles" in name] == ["simulate_particles", "particles"] * emitting
