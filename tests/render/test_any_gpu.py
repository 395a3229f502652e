"""What a hardware GPU may do otherwise than the software one, and the settings for a weak or a strong one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cinder
from cinder import DirectionalLight, Material, Mesh, Model, NoMesh, PointLight, Transform
from cinder.authoring import self_test
from tests import gltf_builder
from tests.support import ROOT, run

# WebGPU lets a pass sample the depth that it only tests, as `particles` does. wgpu gives that attachment Vulkan's store
# operation all the same, which the layer takes for a write.
READ_ONLY_DEPTH = re.compile(r"WRITE_AFTER_READ .* depth aspect during store .*FRAGMENT_SHADER_SHADER_SAMPLED_READ")
HEAD = 'kind = "pipeline"\nextends = "cinder:forward"\n'


@pytest.mark.parametrize("bits", ["0x7f800000u", "0x7fc00000u", "0xff800000u"], ids=["inf", "nan", "-inf"])
@pytest.mark.parametrize("taa", [False, True])
def test_texel_that_is_not_finite_spoils_no_other(facing, write, bits, taa):
    """A compute pass can store it, as blending may on other GPUs."""
    value = f"vec4f(select(0.2, bitcast<f32>({bits} | u32(params.zero)), all(id.xy == vec2u(9u))))"
    write("a.wgsl", f"fn compute(id: vec3u) {{ textureStore(hdr, id.xy, {value}); }}")
    own = 'type = "compute"\nshader = "a.wgsl"\nwrites = "hdr"\nbefore = "taa"\nparams.zero = 0'
    write("p.toml", f"{HEAD}[passes.a]\n{own}")
    picture = run(facing(pipeline="p.toml", overrides={"settings.render.taa": taa}), 3).read_frame()[..., :3]
    assert (picture < 90).any(axis=-1).sum() <= 9


def test_nan_that_a_pass_returns_is_stored_as_zero_and_too_much_as_the_most(facing, write):
    nan = "bitcast<f32>(0x7fc00000u | u32(params.zero))"
    write("a.wgsl", f"fn fragment(uv: vec2f) -> vec4f {{ return vec4f({nan}, 1e9, -1e9, 1.0); }}")
    write("p.toml", HEAD + 'passes.a = { type = "fullscreen", shader = "a.wgsl", writes = "x", params.zero = 0 }')
    assert facing(pipeline="p.toml").read_frame("x")[0, 0, :3].tolist() == [0, 65504, -65504]


def test_lit_pass_with_one_cascade_and_a_sun_that_casts_no_shadow_is_lit(facing, write):
    write(
        "a.wgsl",
        '#include "cinder:lighting.wgsl"\n'
        "fn fragment(in: Fragment, s: Surface) -> vec4f { return vec4f(radiance(in, s), 1.0); }",
    )
    own = 'passes.a = { type = "geometry", shader = "a.wgsl", optional = "sun_shadows", writes = "x" }'
    write("p.toml", f"{HEAD}settings.render.shadow_cascades = 1\n{own}")
    app = facing(pipeline="p.toml")
    app.world.spawn(Transform(), DirectionalLight(shadows=False))
    app.world.spawn(Transform(scale=2), Mesh())
    assert app.read_frame("x")[32, 32, 0] == pytest.approx(app.read_frame("hdr")[32, 32, 0], rel=0.1)


def test_scale_draws_the_world_smaller_and_the_ui_at_full_size(facing, write):
    write(
        "ui.toml",
        'kind = "ui"\nsize = [64, 64]\nelements.a = { type = "text", text = "AW", margin = 2, font_size = 14 }',
    )
    app = facing(project=write("cinder.toml", 'kind = "project"\nui = "ui.toml"'))
    app.world.spawn(Transform(position=(2, -2, 0), scale=(2, 2, 0.01)), Mesh(), Material(unlit=True))
    app.settings["render.quality"] = "low"
    full = run(app).read_frame().astype(int)
    app.settings["render.scale"] = 0.5
    half = run(app).read_frame().astype(int)
    assert app.read_frame("hdr").shape[:2] == (32, 32) and app.read_frame("ldr").shape[:2] == (64, 64)
    assert full[:20].std(axis=(0, 1))[0] > 20 and np.array_equal(full[:20], half[:20])
    assert np.abs(full[41:49, 41:49] - half[41:49, 41:49]).max() <= 2 < np.abs(full[34:, 34:] - half[34:, 34:]).max()
    with pytest.raises(cinder.SettingError, match="comes to 0; the limit"):
        app.settings["render.scale"] = 0


def test_each_quality_adds_to_the_one_below(facing):
    app, seen = facing(overrides={"settings.render.shadow_size": 64}), []
    app.world.spawn(Transform(), Mesh())
    app.world.spawn(Transform(), DirectionalLight(shadows=True))
    app.world.spawn(Transform(position=(0, 0, 2)), PointLight(shadows=True))
    for quality in ("low", "medium", "high", "ultra"):
        app.settings["render.quality"] = quality
        passes = {"light_shadows", "bloom", "gtao", "gi", "reflections"} & set(run(app).stats()["passes"])
        seen.append((len(passes), app.read_frame("sun_shadows").shape[-1]))
    assert seen == [(0, 32), (2, 32), (3, 64), (4, 128)]  # rays take the place of GTAO


def test_node_without_its_mesh_is_not_drawn_and_stays_so_in_a_save(start, write, tmp_path):
    gltf = gltf_builder.Gltf()
    gltf.add("nodes", name="outer", mesh=gltf.mesh(), children=[1]), gltf.add("nodes", name="inner", mesh=0)
    gltf.write(tmp_path / "a.gltf")
    app = start(write("a.toml", 'kind = "scene"\n[entities]\na.Model.source = "a.gltf"\n"a/outer".Mesh = false'))
    assert Model in app.world.entity("a") and run(app).stats()["meshes"]["opaque"] == 1
    app.save("saved.toml")
    app = start("saved.toml")
    assert run(app).stats()["meshes"]["opaque"] == 1
    app.world.remove(app.world.entity("a/outer"), NoMesh)
    assert run(app).stats()["meshes"]["opaque"] == 2


def test_self_test_agrees_with_its_formulas_and_times_each_pass(cli):
    result = cli("doctor", "--self-test", "--json")
    details = [each["detail"] for each in json.loads(result.out)["findings"] if each["topic"] == "self-test"]
    assert result.status == 0 and sum("formula" in each for each in details) == 7, result.out
    assert any(each.endswith("`opaque`") for each in details)


def test_self_test_fails_on_a_wrong_picture(monkeypatch):
    read = cinder.App.read_frame
    monkeypatch.setattr(cinder.App, "read_frame", lambda *arguments: read(*arguments) * 1.03)
    assert next(self_test.self_test()).status == "error"


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-gpu-features"]], ids=["all features", "no optional features"])
def test_rendering_breaks_no_rule_of_vulkan(flags):
    """Under Khronos's validation layer, which writes what it finds to standard output."""
    if not list(Path("/usr/share/vulkan/explicit_layer.d").glob("*khronos_validation*")):
        subprocess.run([ROOT / "run", "--apt", "vulkan-validationlayers"], check=True)
    environment = os.environ | {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
    probe = "from cinder.gfx.device import Device; device = Device(); print(open('/proc/self/maps').read())"
    assert b"khronos_validation" in subprocess.check_output([sys.executable, "-c", probe], env=environment)
    command = [sys.executable, "-m", "pytest", "-q", "-s", "tests/render", "tests/plugins/particles", *flags]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-6000:]
    errors = [line[-900:] for line in done.stdout.splitlines() if "Validation Error" in line]
    assert [each for each in errors if not READ_ONLY_DEPTH.search(each)][:5] == []


def test_a_plain_frame_copies_no_picture(facing):
    app = facing()
    app.world.spawn(Transform(), Mesh())
    app.world.spawn(Transform(), DirectionalLight(shadows=True))
    assert [name for name in run(app).stats()["gpu_ms"] if name.startswith("copy")] == []
