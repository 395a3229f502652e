"""An output replaces only an earlier output of its kind, and never an input."""

import os
import pty
import signal
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

from cinder.app.output_files import as_npy, as_png
from tests.assets.files import png
from tests.platform.conftest import wait_for  # noqa: F401

SCENE = 'kind = "scene"\nentities.a.Transform = {}\n'
QUICK = ("--headless", "--width", 16, "--height", 16, "--frames", 1, "--pipeline", "cinder:fast")
OUTPUTS = ["--record=a.replay", "--stats=stats.json", "--trace=trace.json", "--save=a.toml", "--audio-out=a.wav"]
OUTPUTS += ["--screenshot=a.png", "--capture=ldr=b.png", "--capture=ldr=a.npy"]
RED = np.full((4, 4, 3), (255, 0, 0), np.uint8)
LOGIC = """
import pathlib, cinder

class Rules(cinder.Game):
    def update(self, app, dt):
        pathlib.Path("running").touch()

    def stop(self, app):
        print("stopping", flush=True)
        pathlib.Path("stopped").touch()
"""


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def refused(cli, tmp_path):
    """Runs a command that must fail before it has run or changed anything, and gives its message."""

    def refused(*arguments):
        before = files_in(tmp_path)
        result = cli(*arguments)
        assert result.status in (1, 2) and result.out == "" and files_in(tmp_path) == before
        return result.err

    return refused


def test_every_output_replaces_its_earlier_self_and_no_other(write, cli, refused):
    write("level.toml", SCENE)
    assert [cli("play", "level.toml", *QUICK, *OUTPUTS).status for _ in range(2)] == [0, 0]
    for flag in ("--record=stats.json", "--stats=trace.json", "--trace=stats.json", "--stats=a.replay"):
        assert "the file there is not" in refused("play", "level.toml", *QUICK, flag)


@pytest.mark.parametrize("flag", ["--record", "--stats", "--trace", "--save"])
@pytest.mark.parametrize("name", ["level.toml", "link.toml", "absent/../level.toml", "cinder.toml", "draft.yaml"])
def test_no_output_replaces_a_manifest(write, refused, flag, name):
    write("cinder.toml", 'kind = "project"'), write("draft.yaml", "kind: scene\nbroken: [")
    Path("link.toml").symlink_to(write("level.toml", SCENE))
    assert "cannot write" in refused("play", "level.toml", "--no-render", flag, name)


def test_no_output_replaces_a_users_picture_array_or_sound(write, refused):
    write("level.toml", SCENE), write("photo.png", png([1, 2, 3])), np.save("table.npy", np.zeros((16, 16), "f4"))
    with wave.open("song.wav", "wb") as song:
        song.setparams((2, 2, 48000, 0, "NONE", "")), song.writeframes(bytes(400))
    for flag in (
        "--screenshot=photo.png",
        "--capture=ldr=photo.png",
        "--capture=ldr=table.npy",
        "--audio-out=song.wav",
    ):
        assert "that Cinder wrote" in refused("play", "level.toml", *QUICK, flag)


def test_earlier_screenshot_is_an_input_once_the_game_reads_it(write, refused, cli):
    write("level.toml", SCENE + 'entities.a.Material.texture = "a.png"'), write("a.png", as_png(RED))
    os.link("a.png", "b.png")
    assert "being read" in refused("play", "level.toml", *QUICK, "--screenshot", "b.png")
    write("cinder.toml", 'kind = "project"\ngame = "logic:Late"'), write("level.toml", SCENE)
    late = "def update(self, app, dt): self.held = app.get(cinder.Assets).load('a.png')"
    write("logic.py", f"import cinder\nclass Late(cinder.Game):\n    {late}")
    assert cli("play", "level.toml", *QUICK, "--screenshot", "a.png").status == 1
    assert Path("a.png").read_bytes() == as_png(RED)


@pytest.mark.parametrize("name", ["slot.toml", "slot.yaml", "slot.cscene"])
def test_save_replaces_the_save_being_played_but_not_a_base(write, cli, refused, name):
    assert cli("play", write("level.toml", SCENE), "--no-render", "--frames", 0, "--save", name).status == 0
    before = Path(name).stat().st_ino
    assert cli("play", name, "--no-render", "--save", f"./{name}").status == 0 and Path(name).stat().st_ino != before
    write("level.toml", f'kind = "scene"\nextends = "{name}"')
    assert "being read" in refused("play", "level.toml", "--no-render", "--save", name)


def test_two_outputs_cannot_share_a_file_but_can_share_a_device(write, refused, cli):
    write("level.toml", SCENE), Path("here").symlink_to(".")
    said = refused("play", "level.toml", "--no-render", "--stats", "a.json", "--trace", "here/a.json")
    assert "--stats and --trace would both write" in said
    assert "would both write" in refused("play", "level.toml", *QUICK, "--screenshot=a.png", "--capture=ldr=a.png")
    assert cli("play", "level.toml", "--no-render", "--stats", os.devnull, "--trace", os.devnull).status == 0


@pytest.mark.parametrize("values", [np.arange(24, dtype="f4").reshape(2, 3, 4).T, np.arange(5, dtype="u4")])
def test_numpy_reads_a_captured_array(write, values):
    loaded = np.load(write("a.npy", as_npy(values)), mmap_mode="r")
    assert loaded.dtype == values.dtype and np.array_equal(loaded, values)


def test_new_and_schema_keep_a_users_schema(write, refused):
    write("game/schemas/scene.schema.json", '{"$schema": "x", "title": "My scenes"}')
    assert "scene.schema.json already exists" in refused("new", "game")
    assert "not a schema that Cinder wrote" in refused("schema", "game/schemas")


def test_playtest_keeps_what_it_did_not_write(write, refused, cli):
    write("level.toml", SCENE), write("t.toml", 'kind = "playtest"\nscene = "level.toml"\nsteps = [{ ticks = 1 }]')
    assert "not a report of playtests" in refused("playtest", "--junit", "level.toml")
    own = [write(f"art/t/{name}", "mine") for name in ("failure.png", "failure.replay", "failure.replay.saves/a.txt")]
    assert [cli("playtest", "--artifacts", "art", "--junit", "a.xml").status for _ in range(2)] == [0, 0]
    write("t.toml", 'kind = "playtest"\nscene = "level.toml"\nsteps = [{ expect = "tick > 5" }]')
    assert "no recording: cannot write" in cli("playtest", "--artifacts", "art").out
    assert [path.read_text() for path in own] == ["mine"] * 3


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ('{ ticks = 9 }, { screenshot = "photo.png" }', "not a picture that Cinder wrote"),
        ('{ screenshot = "wanted.png", compare = "art/t/wanted.png" }', "being read"),
        ('{ screenshot = "a.png" }, { screenshot = "./a.png" }', "t.toml:3:51: error[E003]"),
        ('{ compare = "art/t/wall.png" }', "being read"),
    ],
)
def test_playtests_pictures_replace_no_input_and_not_each_other(write, cli, steps, said):
    pictures = {"photo": png([1, 2, 3]), "wall": png([1, 2, 3]), "wanted": as_png(RED)}
    paths = [write(f"art/t/{name}.png", data) for name, data in pictures.items()]
    write("level.toml", SCENE + 'entities.a.Material.texture = "art/t/wall.png"')
    write("cinder.toml", 'kind = "project"\npipeline = "cinder:fast"')
    write("t.toml", f'kind = "playtest"\nscene = "level.toml"\nsteps = [{steps}]')
    result = cli("playtest", "--artifacts", "art", "--update")
    assert result.status == 1 and said in result.out and "(0 ticks" in result.out
    assert [path.read_bytes() for path in paths] == list(pictures.values())


def test_closed_terminal_stops_the_game_and_writes_its_outputs(write, wait_for):  # noqa: F811
    write("cinder.toml", 'kind = "project"\ngame = "logic:Rules"'), write("logic.py", LOGIC), write("level.toml", SCENE)
    command = [
        sys.executable,
        "-m",
        "cinder",
        "play",
        "level.toml",
        "--no-render",
        "--frames=999999999",
        "--save=a.toml",
    ]
    terminal, own_end = pty.openpty()
    login = (
        "import os, signal, sys; signal.signal(1, signal.SIG_DFL); os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    )
    with subprocess.Popen([sys.executable, "-c", login, *command], stdin=own_end) as game:
        try:
            wait_for(Path("running").exists)
            os.close(own_end), os.close(terminal)
            game.send_signal(signal.SIGHUP)  # as its shell does too
            assert game.wait(60) == 130
        finally:
            game.kill()
    assert Path("stopped").exists() and "snapshot = true" in Path("a.toml").read_text()


def test_migrated_files_keep_their_modes(write, cli):
    write("cinder.toml", 'kind = "project"\nmigrations = "steps"')
    write("steps/1.toml", 'kind = "migration"\nversion = 1\nsteps = []')
    scenes = {write(f"{mode:o}.toml", 'kind = "scene"\nversion = 0\n'): mode for mode in (0o444, 0o600)}
    for path, mode in scenes.items():
        path.chmod(mode)
    assert cli("migrate").status == 0 and all("version = 1" in path.read_text() for path in scenes)
    assert {path: path.stat().st_mode & 0o777 for path in scenes} == scenes
