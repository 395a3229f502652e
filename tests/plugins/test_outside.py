"""The manual's plug-in, built as its page says and installed with pip, outside both the game and the engine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cinder
from tests.app.reloading.conftest import edit, notice  # noqa: F401
from tests.pack.conftest import collected  # noqa: F401
from tests.plugins.overlay.conftest import drive  # noqa: F401
from tests.support import ROOT, faults
from tests.test_docs import write_examples

SCENE = "game/main.toml"
CANDLE, BLINK = np.array([1, 0.9, 0.7, 0.8]), np.array([1, 1, 1, 0, 0, 0])


@pytest.fixture
def source(write):
    write_examples(ROOT / "docs" / "plugins.md", write)
    yield Path("glow-plugin").absolute()
    for name in [name for name in sys.modules if name.partition(".")[0] == "glow"]:
        del sys.modules[name]


@pytest.fixture
def installed(source, pip_install):
    """Its folder in `site-packages`. No other copy is left."""
    site = pip_install(source)
    shutil.rmtree(source)
    return site / "glow"


def intensities(app, name, ticks):
    found = []
    for _ in range(ticks):
        app.step(1)
        found.append(app.world.entity(name)[cinder.PointLight].intensity)
    return found


def test_it_validates_and_its_kinds_faults_are_located(installed, write):
    assert faults("game") == []
    write("game/blink.toml", 'kind = "flicker"\nlevels = [\n1,\n2,\n]')
    assert [fault.split()[0] for fault in faults("game")] == ["blink.toml:4"]


def test_its_source_validates_with_no_project(source, write):
    assert faults(source) == []
    write(source / "glow" / "candle.toml", 'kind = "flicker"\nlevels = []')
    write(source / "glow" / "schedule.toml", 'kind = "schedule"\nsystems.flicker.run = "glow.lamps:flick"')
    assert sorted(fault.split()[0] for fault in faults(source)) == ["candle.toml:2", "schedule.toml:2"]


def test_its_system_follows_its_manifests(installed, start):
    app = start(SCENE, render=False)
    assert intensities(app, "candle", 12) == pytest.approx(5 * np.tile(CANDLE, 3))
    assert intensities(app, "alarm", 6) == pytest.approx(10 * BLINK)


def test_its_importer_reads_a_texture(installed, start):
    assets = start(SCENE, render=False).get(cinder.Assets)
    tiles = assets.load("glow:tiles.grey")
    assets.wait()
    assert tiles.value.pixels[..., 0].tolist() == [[230, 90], [90, 230]]


def test_its_pass_adds_light_in_proportion_to_its_setting(installed, start):
    pictures = []
    for halo in (0, 0.4, 0.8):
        app = start(SCENE, width=96, height=64, overrides={"settings.glow.halo": halo})
        app.step(1)
        pictures.append(app.read_frame("ldr")[..., :3])
    lit = (pictures[2] < 0.98).all(axis=-1) & (pictures[0].max(axis=-1) > 0.2)
    once, twice = ((picture - pictures[0])[lit].mean() for picture in pictures[1:])
    assert once > 0.01 and twice == pytest.approx(2 * once, rel=0.1)


def test_its_panel_shows_its_state(installed, start, drive):  # noqa: F811
    app = start(SCENE, width=640, height=400, pipeline="cinder:fast")
    driver = drive(app)
    driver.show("glow")
    assert driver.texts("Glow") == [f"2 lamps, {2 * app.ticks} ticks burnt"]


def test_it_reloads(installed, start, notice, edit):  # noqa: F811
    app = notice(start(SCENE, render=False))
    edit(app, installed / "candle.toml", "[1, 0.9, 0.7, 0.8]", "[0.5]")
    assert intensities(app, "candle", 2) == [2.5, 2.5]
    edit(app, installed / "lamps.py", "glow.power[rows] *", "3 * glow.power[rows] *")
    assert intensities(app, "candle", 2) == [7.5, 7.5]
    assert app.get(sys.modules["glow.lamps"].Lamps).burnt == 2 * app.ticks


def test_snapshots_and_saves_hold_its_state(installed, start):
    app, other = start(SCENE, render=False), start(SCENE, render=False)
    app.step(5)
    snapshot = app.snapshot()
    app.save("game/saved.toml")
    future = intensities(app, "alarm", 7)
    app.restore(snapshot), other.restore(snapshot)
    for each in (app, other, start("game/saved.toml", render=False)):
        assert each.get(sys.modules["glow.lamps"].Lamps).burnt == 10
        assert intensities(each, "alarm", 7) == future


def listed(cli):
    result = cli("pack", SCENE, "--list")
    assert result.status == 0, result.err
    return result.out


def test_a_pack_takes_all_of_an_installed_plugin(installed, cli):
    names = [path.name for path in installed.iterdir() if path.is_file()]
    text = listed(cli)
    assert len(names) == 10 and [name for name in names if f"glow/{name}" not in text] == []


def test_a_pack_takes_only_what_is_used_of_a_plugin_that_is_being_worked_on(source, write, cli, monkeypatch):
    monkeypatch.syspath_prepend(source)
    write(source / "glow" / "keys.json", "{}"), write(source / "glow" / "release.py", "TOKEN = 1")
    text = listed(cli)
    assert "keys.json" not in text and "release.py" not in text and "pyproject" not in text
    used = ["__init__.py", "lamps.py", "halo.wgsl", "candle.toml", "tiles.grey", "flicker.schema.json", "schedule.toml"]
    assert [name for name in used if f"glow/{name}" not in text] == []


@pytest.mark.slow
def test_its_pack_plays_the_same_where_it_is_not_installed(installed, tmp_path):
    def outcome(*command, **options):
        flags = "--headless --frames 5 --width 160 --height 90 --screenshot frame.png --stats stats.json"
        subprocess.run([*command, *flags.split()], check=True, **options)
        return json.loads(Path("stats.json").read_text())["state_hash"], np.asarray(Image.open("frame.png"))

    played = outcome(sys.executable, "-m", "cinder", "play", SCENE)
    subprocess.run([sys.executable, "-m", "cinder", "pack", SCENE, "-o", "made"], check=True)
    shutil.rmtree(installed.parent), shutil.rmtree("game")
    packed = outcome(tmp_path / "made" / "game", env={"PATH": "", "HOME": str(tmp_path)})
    assert packed[0] == played[0] and np.array_equal(packed[1], played[1]) and packed[1].std() > 10
    files = [path for path in (tmp_path / "made" / "_game").rglob("*") if path.is_file()]
    assert [path for path in files if str(installed.parent).encode() in path.read_bytes()] == []
