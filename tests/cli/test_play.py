import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from cinder import Transform
from tests import gltf_builder
from tests.support import TERRACE, run

LEVEL = TERRACE / "level1.toml"
SMALL = ("--headless", "--width", 96, "--height", 54)


def test_play_writes_every_output(cli, write, tmp_path):
    captures = [
        f"--capture={each}" for each in ("hdr=hdr.npy", "entity_id=ids.npy", "normals=n.png", "sun_shadows=s.png")
    ]
    outputs = ["--screenshot", "out dir/é.png", "--save", "save.yaml", "--stats", "stats.json", "--trace", "trace.json"]
    result = cli("play", LEVEL, *SMALL, "--frames", 3, "--set", "settings.render.shadow_size=256", *outputs, *captures)
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert (result.status, stats["frames"], stats["ticks"]) == (0, 3, 3)
    assert result.out.startswith("3 frames") and stats["state_hash"] in result.out
    assert stats["passes"].index("shadows") < stats["passes"].index("opaque") and stats["draws"]["opaque"] > 0
    assert 0 < stats["cpu_ms"]["median"] <= stats["cpu_ms"]["p99"] and stats["first_frame_s"] > 0
    assert [(a.shape, a.dtype) for a in map(np.load, ("hdr.npy", "ids.npy"))] == [((54, 96, 4), "f4"), ((54, 96), "u4")]
    assert [Image.open(name).size for name in ("out dir/é.png", "n.png", "s.png")] == [(96, 54), (96, 54), (1024, 256)]
    assert "steer" in {event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]}
    again = cli("play", "save.yaml", "--project", LEVEL.with_name("cinder.toml"), "--no-render", "--frames", 0)
    assert stats["state_hash"] in again.out


def test_level_has_falling_bodies_and_a_player_that_steers(start):
    app = start(LEVEL, render=False)
    ball, player = (app.world.entity(name)[Transform] for name in ("balls[13]", "player"))
    height, across = ball.position[1], player.position[0]
    app.input.inject("key.d")
    run(app, 40)
    assert ball.position[1] < height - 2 and player.position[0] > across + 1


@pytest.mark.parametrize(
    "flags",
    [
        ["--frames", "-1"],
        ["--width", "0"],
        ["--replay-speed", "nan"],
        ["--replay-speed", "0"],
        ["--set", "novalue"],
        ["--screenshot", "a.jpg"],
        ["--no-render", "--screenshot", "a.png"],
        ["--headless", "--capture", "nothing=a.npy"],
    ],
)
def test_wrong_usage_exits_with_2(cli, write, flags):
    assert cli("play", write("scene.toml", 'kind = "scene"'), *flags).status == 2


def test_play_gives_validates_diagnostics_and_opens_nothing(cli, write):
    write("scene.toml", 'kind = "scene"\nentities.a.Mesh.shape = "cub"\nentities.b.parent = "c"')
    played, validated = cli("play", "scene.toml"), cli("validate")
    assert (played.status, validated.status, played.out) == (1, 1, "")
    assert validated.out.startswith(played.err) and played.err.count("error[") == 2


def test_misspelt_setting_warns_and_misspelt_key_fails(cli, write):
    write("cinder.toml", 'kind = "project"\nsettings.vignette = true'), write("scene.toml", 'kind = "scene"')
    warned, failed = (
        cli("play", "scene.toml", "--no-render", "--set", x) for x in ("settings.vignete=false", "nmae=A")
    )
    assert warned.status == 0 and "warning[W002]" in warned.err and "did you mean `vignette`" in warned.err
    assert failed.status == 1 and failed.err.startswith("--set:1:1: error[E101]")
    assert "must be true or false" in cli("play", "scene.toml", "--no-render", "--set", "settings.vignette=off").err


def test_exception_in_a_system_shows_its_traceback_and_name(cli, write):
    write("cinder.toml", 'kind = "project"\nschedule = "s.toml"'), write("scene.toml", 'kind = "scene"')
    write("s.toml", 'kind = "schedule"\nextends = "cinder:schedule"\nsystems.share.run = "logic:divide"')
    write("logic.py", "def divide(ctx):\n    return 1 / 0")
    result = cli("play", "scene.toml", "--no-render")
    assert result.status == 1 and 'logic.py", line 2' in result.err and "runner.py" not in result.err
    assert "system `share` raised ZeroDivisionError" in result.err


def test_one_unwritable_output_does_not_lose_the_others(cli, write, tmp_path):
    write("scene.toml", 'kind = "scene"')
    result = cli("play", "scene.toml", "--no-render", "--save", "scene.toml/a.toml", "--stats", "stats.json")
    assert (result.status, "cannot write" in result.err, (tmp_path / "stats.json").exists()) == (1, True, True)


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_view_frames_a_model_of_any_size(cli, write, tmp_path, scale):
    gltf = gltf_builder.Gltf()
    gltf.add("nodes", mesh=gltf.mesh(material=gltf.material()), scale=[scale] * 3, translation=[5 * scale, 0, 0])
    flags = ("--frames", 1, "--capture", "entity_id=ids.npy", "--screenshot", "a.png")
    assert cli("view", gltf.write(tmp_path / "my model.gltf"), *SMALL, *flags).status == 0
    shown = np.load("ids.npy") > 0
    assert shown.mean() > 0.2 and shown.sum() == shown[1:-1, 1:-1].sum()
    assert np.asarray(Image.open("a.png"))[shown].mean() > 130


def test_courtyard_validates_and_its_vignette_can_be_switched_off(cli, write, shared):
    assert cli("validate", "--strict", shared / "courtyard").status == 0
    for name, flags in (("on.png", ()), ("off.png", ("--set", "settings.vignette=false"))):
        assert (
            cli("play", shared / "courtyard/courtyard.toml", *SMALL, "--frames", 2, "--screenshot", name, *flags).status
            == 0
        )
    on, off = (np.asarray(Image.open(name), float) for name in ("on.png", "off.png"))
    assert on[0, 0].sum() < 0.85 * off[0, 0].sum() and np.abs(on[27, 48] - off[27, 48]).max() < 12


def test_help_imports_neither_numba_nor_wgpu():
    command = [sys.executable, "-X", "importtime", "-m", "cinder", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "cinder.cli.play" in imported and not {"numba", "wgpu"} & {*imported}
