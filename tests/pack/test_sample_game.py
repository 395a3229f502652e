"""The proof: the sample game, packed, unpacked elsewhere, and played as on a machine with no Python."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from itertools import chain

import numpy as np
import psutil
import pytest
from PIL import Image, ImageGrab

from tests.platform.conftest import display, wait_for, xdotool  # noqa: F401
from tests.support import ROOT

pytestmark = pytest.mark.slow

SMALL = ("--width", "240", "--height", "136", "--no-audio")


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    command = [sys.executable, "-m", "cinder", "pack", ROOT / "content/title.toml", "-o", "made"]
    subprocess.run(command, cwd=folder, check=True)
    pack = folder / "Program Files é"
    shutil.copytree(folder / "made", pack, symlinks=True, copy_function=shutil.copy)  # with new times
    shutil.rmtree(folder / "made")
    subprocess.run(["chmod", "-R", "a-w", pack], check=True)
    before = snapshot(pack)
    yield pack
    subprocess.run(["chmod", "-R", "u+w", pack], check=True)
    assert snapshot(pack) == before  # root could have written all the same


def test_headless_run_equals_plays_and_compiles_and_cooks_nothing(pack, tmp_path):
    def outcome(*command, **options):
        flags = ("--headless", "--frames", "20", "--screenshot", "frame.png", "--stats", "stats.json", *SMALL[:4])
        subprocess.run([*command, *flags], cwd=tmp_path, check=True, **options)
        stats = json.loads((tmp_path / "stats.json").read_text())
        return stats["state_hash"], np.asarray(Image.open(tmp_path / "frame.png"))

    packed = outcome(pack / "emberfall", "--scene", "level1.toml", env={"PATH": "", "HOME": str(tmp_path)})
    played = outcome(sys.executable, "-m", "cinder", "play", ROOT / "content/level1.toml")
    assert packed[0] == played[0] and np.array_equal(packed[1], played[1]) and packed[1].std() > 20
    cached = sorted(path.name for path in (tmp_path / ".cache/cinder").rglob("*") if path.is_file())
    assert cached == sorted(path.name for path in (pack / "_kernels").iterdir())


def test_game_is_played_and_saved_in_a_window(pack, tmp_path, display, xdotool, wait_for):  # noqa: F811
    environment = {"PATH": "", "HOME": str(tmp_path), "DISPLAY": display["DISPLAY"]}
    command = [pack / "emberfall", *SMALL, "--set", "settings.quality=low"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as game:
        try:
            window = xdotool("search", "--sync", "--onlyvisible", "--name", "Emberfall").split()[0]
            wait_for(lambda: np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"]))[240, 320].any())
            xdotool("windowfocus", "--sync", window)
            for key, seconds in [("Return", 20), ("Escape", 4), ("Down", 4), ("Return", 0)]:  # New game, pause, Save
                xdotool("key", key)
                time.sleep(seconds)
            wait_for(lambda: list(tmp_path.glob(".local/share/cinder/emberfall/saves/*")))
            ImageGrab.grab(xdisplay=display["DISPLAY"]).save(tmp_path / "window.png")
            mapped = [each.path for each in psutil.Process(game.pid).memory_maps()]
            game.send_signal(signal.SIGINT)
            assert game.wait(60) == 0
        finally:
            game.kill()
    assert [path for path in mapped if "python" in path.lower() and not path.startswith(str(pack))] == []
    assert not (tmp_path / ".config").exists() and not (tmp_path / ".cache/cinder/cooked").exists()


def test_pack_has_licences_and_no_tools(pack):
    assert not [*pack.rglob("playtests"), *pack.glob("_game/sample_game/art"), *pack.glob("_runtime/imgui_bundle")]
    assert all(any((pack / "licenses" / name).iterdir()) for name in ("python", "numpy", "llvmlite", "pysdl2-dll"))


def test_player_can_ask_for_a_report(pack, tmp_path):
    environment = {"PATH": "", "HOME": str(tmp_path), "PULSE_SERVER": f"unix:{tmp_path}/absent"}
    result = subprocess.run([pack / "emberfall", "--doctor"], env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and "ok       physics" in result.stdout, result.stdout + result.stderr


def test_pack_holds_no_path_of_the_machine_that_made_it(pack):
    from PyInstaller.archive.readers import CArchiveReader

    program, library = CArchiveReader(str(pack / "emberfall")), zipfile.ZipFile(pack / "_runtime/base_library.zip")
    modules = program.open_embedded_archive("PYZ.pyz")
    pieces = chain(
        ((file, file.read_bytes()) for file in pack.rglob("*") if file.is_file()),
        ((name, program.extract(name)) for name in program.toc),
        ((name, modules.extract(name, raw=True) or b"") for name in modules.toc),
        ((name, library.read(name)) for name in library.namelist()),
    )
    folders = [str(ROOT), str(pack.parent), os.environ["CINDER_CACHE_DIR"], sys.prefix, sys.base_prefix]
    private = [os.fsencode(folder) for folder in folders if not folder.startswith("/usr")]
    assert [name for name, data in pieces if any(folder in data for folder in private)] == []
