"""What a pack leaves out, and that the game does without it."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from cinder.assets.cache import Cache
from cinder.pack.distributions import needs_of
from cinder.pack.staging import stage_game
from cinder.pack.trimming import cooked_sources, unused_plugins
from tests import gltf_builder
from tests.support import ROOT, faults, run

SCENE = """kind = "scene"
[entities]
arm.Model.source = "arm.gltf"
cube = { Transform = {}, Mesh = {}, Material = { texture = "wall.png", unlit = true } }
sign = { Transform.position = [2, 0, 0], Mesh = {}, Material.texture = "sign.png" }
"""


@pytest.fixture
def game(write, tmp_path):
    gltf_builder.tentacle(tmp_path / "arm.gltf")
    for name in ("wall", "sign", "icon", "hud"):
        Image.new("RGB", (8, 8), "red").save(tmp_path / f"{name}.png")
    write("logic.py", "SIGN = 'sign.png'")
    write("ui.toml", 'kind = "ui"\nelements.a = { type = "image", source = "hud.png" }')
    write("cinder.toml", 'kind = "project"\ncode = "logic"\nicon = "icon.png"\nui = "ui.toml"')
    write("main.toml", SCENE)


def test_only_sources_that_nothing_reads_again_are_left_out(game, collected):
    assert {path.name for path in cooked_sources(collected(), hot_reload=False)} == {"arm.gltf", "wall.png"}
    assert cooked_sources(collected(**{"pack.include": ["*.gltf", "wall.png"]}), hot_reload=False) == set()
    assert cooked_sources(collected(), hot_reload=True) == set()


def test_game_looks_the_same_without_those_sources(game, collected, start, tmp_path, monkeypatch):
    contents, pack, before = collected(), tmp_path / ".pack", run(start("main.toml")).read_frame()
    project = stage_game(contents, {}, pack, spared=cooked_sources(contents, hot_reload=False))
    monkeypatch.setattr(Cache, "shipped", Cache(pack / "_cooked", pack / "_game"))
    assert b"cooked form" in (pack / "_game/wall.png").read_bytes()
    assert np.array_equal(run(start(pack / "_game/main.toml", project=project)).read_frame(), before)


def test_plugins_and_libraries_go_in_only_where_the_game_names_them(game, collected, write):
    def left_out():
        without = unused_plugins(contents := collected(), hot_reload=False)
        excluded = needs_of(contents, debug_ui=False, without=without, sources={".png"}).excluded
        return without & {"animation", "audio", "particles", "physics"}, {
            "babel",
            "rapier3d",
            "miniaudio",
            "ufbx",
            "ssl",
        } & set(excluded)

    assert left_out() == (
        {"animation", "audio", "particles", "physics"},
        {"babel", "rapier3d", "miniaudio", "ufbx", "ssl"},
    )
    write("logic.py", "import urllib.request\nfrom cinder import RigidBody\nring = lambda ctx: ctx.audio")
    assert left_out() == ({"animation", "particles"}, {"babel", "ufbx"})


@pytest.mark.parametrize(("names", "kept"), [("TriggerEnter", {"physics"}), ("*", {"animation", "audio", "physics"})])
def test_plugin_goes_in_if_the_game_imports_any_of_its_names(game, collected, write, names, kept):
    write("logic.py", f"from cinder import {names}")
    assert kept.isdisjoint(unused_plugins(collected(), hot_reload=False))


def test_rays_go_in_since_a_setting_can_call_for_them(game, collected):
    assert "rays" not in unused_plugins(collected(), hot_reload=False)


def test_icon_that_is_no_image_is_refused(game, write):
    write("icon.png", "text")
    assert faults() == ["cinder.toml:3 E205"]


@pytest.mark.slow
def test_new_project_packs_small_and_plays(write, cli, tmp_path):
    cli("new", "small")
    subprocess.run([sys.executable, "-m", "cinder", "pack", "-o", "../pack"], cwd="small", check=True)
    command = [
        "pack/small",
        "--headless",
        "--frames",
        "30",
        "--screenshot",
        "a.png",
        "--width",
        "160",
        "--height",
        "90",
    ]
    subprocess.run(command, env={"HOME": str(tmp_path)}, check=True)
    assert np.asarray(Image.open("a.png"))[..., :3].std() > 15 and Image.open("pack/icon.png").size == (256, 256)
    assert not [*tmp_path.glob("pack/_runtime/rapier*"), *tmp_path.glob("pack/_runtime/cinder/plugins/physics/bodies*")]


@pytest.mark.slow
def test_game_packs_and_plays_in_a_windows_python():
    subprocess.run([ROOT / ".ci/wine", "-m", "slow"], check=True)
