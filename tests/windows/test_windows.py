"""What a user does on Windows, through the installed wheel. `.ci/wine` runs it; so can `pytest` in this folder."""

import ctypes
import json
import locale
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cinder

SMALL = ("--width", "160", "--height", "90", "--no-audio")

# Wine starts its desktop on first use. Started by a child, that would hold the child's pipes open for ever.
ctypes.windll.user32.GetDesktopWindow()


def command(*words, status=0, program=(sys.executable, "-m", "cinder")):
    done = subprocess.run([*program, *map(str, words)], stdin=subprocess.DEVNULL, capture_output=True, timeout=900)
    assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout.decode()  # as UTF-8, whatever the code page


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(tmp_path / "Roaming é"))
    command("new", "Jeu d'été")
    monkeypatch.chdir("Jeu d'été")
    return Path.cwd()


def until(condition, app=None):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        app.run_frame() if app else time.sleep(0.1)
    return found


def test_new_prints_a_command_that_cmd_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = command("new", "Ünïcode game & 世界").splitlines()[-1].strip()
    assert typed == 'cinder play "Ünïcode game & 世界/main.toml"'.replace("/", os.sep if "\\" in typed else "/")
    line = f'"{sys.executable}" -m {typed} --headless --no-render --frames 2'
    assert subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def test_validate_passes_a_new_game_and_places_a_fault_in_a_file_from_notepad(game):
    assert "0 errors, 0 warnings" in command("validate", "--strict")
    Path("niveau é.toml").write_text('kind = "scene"\n[entities.a]\nTransfrom = {}\n', "utf-8-sig", newline="\r\n")
    assert "niveau é.toml:3:1: error[E301]" in command("validate", status=1)


def test_headless_play_draws_measures_and_goes_on_from_its_save(game):
    outputs = ("--screenshot", "vue é.png", "--save", "mes parties/été 1.toml", "--stats", "stats.json")
    command("play", "main.toml", "--headless", "--frames", 40, *outputs, *SMALL)
    stats = json.loads(Path("stats.json").read_bytes())
    assert np.asarray(Image.open("vue é.png"))[..., :3].std() > 15 and stats["cpu_ms"]["median"] > 0
    hashes = []
    for scene, frames in (("mes parties/été 1.toml", 20), ("main.toml", 60)):
        command("play", scene, "--headless", "--no-render", "--frames", frames, "--stats", "stats.json")
        hashes.append(json.loads(Path("stats.json").read_bytes())["state_hash"])
    assert hashes[0] == hashes[1]


def test_window_opens_in_any_locale_reloads_files_and_keeps_saves(game, monkeypatch):
    monkeypatch.setattr(locale, "setlocale", None)  # on Windows it refuses the names of some locales that it gives out
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (1100, 1100, 3), np.uint8)).save("large.png")
    with cinder.App("main.toml", width=160, height=90, audio=False, title="Cinder test", user_folder="Rôle 1") as app:
        app.world.spawn(cinder.Transform(), cinder.Mesh(), cinder.Material(texture="large.png"))
        app.run(3)
        assert ctypes.windll.user32.FindWindowW(None, "Cinder test") and app.read_frame()[..., :3].std() > 15
        app.get(cinder.Assets).wait()
        Path("main.toml").write_text(Path("main.toml").read_text() + "\n[entities.added]\nTransform = {}\n")
        Image.new("RGB", (1100, 1100), "blue").save("large.png")
        until(lambda: app.world.names.find("added") and app.get(cinder.Assets).reloads, app)
        app.saves.write("été")
        app.world.despawn(app.world.entity("added"))
        app.saves.load("été")
        assert app.world.entity("added")
    assert any(Path("Rôle 1").rglob("*été*"))


def test_playtest_passes_and_a_failure_prints_a_replay_that_cmd_runs(game):
    text = 'kind = "playtest"\nscene = "main.toml"\nsteps = [{{ hold = "key.w", ticks = 30, expect = "tick {} 30" }}]'
    Path("un test.toml").write_text(text.format("=="))
    assert "1 passed" in command("playtest", "un test.toml")
    Path("un test.toml").write_text(text.format("<"))
    typed = command("playtest", "un test.toml", status=1).partition("recording: ")[2].splitlines()[0]
    line = f'"{sys.executable}" -m {typed} --headless --no-render'
    assert subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


@pytest.mark.slow
def test_packed_game_plays_has_no_console_and_tells_of_a_failure(game, tmp_path, monkeypatch):
    import pefile

    command("pack", "-o", "packed é")
    (program,) = Path("packed é").glob("*.exe")
    about = pefile.PE(data=program.read_bytes())
    assert about.OPTIONAL_HEADER.Subsystem == pefile.SUBSYSTEM_TYPE["IMAGE_SUBSYSTEM_WINDOWS_GUI"]
    assert pefile.RESOURCE_TYPE["RT_GROUP_ICON"] in [each.id for each in about.DIRECTORY_ENTRY_RESOURCE.entries]
    assert about.FileInfo[0][0].StringTable[0].entries[b"ProductName"].decode() == "Jeu d'été"
    assert any(Path("packed é/licenses/python").iterdir())
    command("--frames", 3, "--screenshot", "packed.png", "--user-folder", "user", *SMALL, program=[program])
    assert np.asarray(Image.open("packed.png"))[..., :3].std() > 15
    Path("packed é/_game/main.toml").write_text("kind = ")
    assert subprocess.run([program, "--user-folder", "user"], creationflags=subprocess.DETACHED_PROCESS).returncode == 1
    box = until(lambda: ctypes.windll.user32.FindWindowW("#32770", "Jeu d'été"))
    ctypes.windll.user32.PostMessageW(box, 0x10, 0, 0)  # WM_CLOSE
    assert "main.toml:1" in Path("user/log.txt").read_text("utf-8")
