"""The sample game, by its own playtests and by what they cannot say."""

import gc
import json
import subprocess
import sys

import numpy as np
import pytest

from cinder import Camera, CharacterController, DirectionalLight, Physics, RigidBody, Transform
from cinder.gfx.subsystem import Gpu
from tests.support import ROOT, run

CONTENT = ROOT / "content"
LEVEL = CONTENT / "level1.toml"


@pytest.fixture
def game(start):
    return run(start(LEVEL, render=False, audio=False), 3)


def tap(app, control, frames):
    app.input.inject(control)
    app.run_frame()
    app.input.inject(control, 0)
    app.run(frames - 1)


@pytest.mark.parametrize("playtest", sorted((CONTENT / "playtests").glob("*.toml")), ids=lambda path: path.stem)
def test_playtest_passes(cli, playtest, tmp_path):
    result = cli("playtest", playtest, "--artifacts", tmp_path)
    assert result.status == 0, result.out + result.err


def test_crates_fall_at_the_start(game):
    crate = game.world.entity("crates[2]")
    height = crate[Transform].position[1]
    run(game, 30)
    assert crate[Transform].position[1] < height - 1 and crate[RigidBody].velocity[1] < 0


@pytest.mark.parametrize(("ticks_late", "jumps"), [(4, True), (10, False)])
def test_jump_works_for_a_moment_after_a_ledge(game, ticks_late, jumps):
    body = game.world.entity("player")[CharacterController]
    game.input.inject("key.s")
    for _ in range(120):
        game.run_frame()
        if not body.grounded:
            break
    tap(run(game, ticks_late), "key.space", 2)
    assert (body.velocity[1] > 0) == jumps


@pytest.mark.parametrize(("ticks_early", "jumps"), [(5, True), (14, False)])
def test_jump_pressed_just_before_landing_is_kept(game, ticks_early, jumps):
    flight = round(60 * 2 * 8.6 / (2.4 * 9.81))  # 2v / g
    tap(game, "key.space", flight - ticks_early)
    tap(game, "key.space", ticks_early + 8)
    assert (game.world.entity("player")[Transform].position[1] > 0.3) == jumps


def test_camera_stays_out_of_walls_and_floors(game):
    player, camera = (game.world.entity(name)[Transform] for name in ("player", "camera"))
    random, distances = np.random.default_rng(1), []
    for place in [(1, 0, -5.2), (-6, 4, -54.9), (0, 4, -56.2), (0, 1.1, -39.9), (-9.5, 0, -35), (3.6, 0, -19.9)]:
        player.position = place
        for _ in range(40):
            game.input.inject("mouse.delta", random.uniform(-300, 300, 2).tolist())
            game.run_frame()
            assert game.get(Physics).overlap("sphere", camera.position, size=0.3, layers="default") == []
            distances.append(np.linalg.norm(camera.position - player.position))
    assert min(distances) < 2.5 and max(distances) > 6


def test_damaged_save_is_reported_and_the_game_goes_on(start, write, tmp_path):
    write("saves/journey.cscene", b"not a save")
    app = run(start(CONTENT / "title.toml", render=False, audio=False, user_folder=tmp_path), 3)
    tap(app, "key.enter", 3)
    assert (app.state, app.ui.text("notice")) == ("title", "The saved game cannot be read")


def test_memory_and_gpu_resources_stay_flat_over_2000_frames(start):
    cheap = {"settings.quality": "low", "settings.render.shadow_cascades": 1}
    app = start(LEVEL, width=32, height=18, overrides=cheap)
    # The whole level runs, but the camera looks down at the runner alone, to spare a software rasteriser.
    app.world.entity("camera")[Camera].fov = 20
    app.world.entity("sun")[DirectionalLight].shadow_distance = 8
    app.input.inject("mouse.delta", (0, -1000))
    device = run(app, 320).get(Gpu).device  # by when the crates have settled, and the opening words have faded

    def counts():
        gc.collect()
        return sys.getallocatedblocks(), (len(device.buffers), len(device.textures), device.created)

    blocks, resources = counts()
    app.run(2000)
    assert counts()[1] == resources
    assert counts()[0] - blocks < 1000  # a leak of one object a frame would be 2,000


def test_flythrough_writes_json(tmp_path):
    flags = ["--frames=6", "--width=48", "--height=27", "--quality=low", f"--out={tmp_path / 'fly.json'}"]
    subprocess.run([sys.executable, ROOT / "bench" / "flythrough.py", *flags], check=True)
    result = json.loads((tmp_path / "fly.json").read_text())
    assert result["frames"] == 6 and result["frame_ms"]["median"] > 0 and result["draws"]["opaque"] > 0


def test_save_from_before_its_camera_and_gate_were_the_engines_plays_on(start):
    save = ROOT / "tests" / "sample_game" / "fixtures" / "gate_half_open.cscene"
    app = run(start(save, project=ROOT / "content" / "cinder.toml", render=False), 45)
    assert app.world.entity("gate/door")[Transform].position[1] == pytest.approx(-5.1 * 0.75, abs=0.01)
    assert app.world.entity("camera")[Transform].position == pytest.approx([4.071, 3.462, 7.852], abs=0.01)
