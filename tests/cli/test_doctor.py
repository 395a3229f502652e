import json

import pytest

from cinder.authoring.probes import PROBES, pads
from cinder.platform.pads import sdl2


@pytest.fixture
def doctor(cli, monkeypatch, tmp_path):
    """On a machine with no display and no sound server, where a module in the working directory comes first."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/absent")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def doctor(*arguments):
        result = cli("doctor", "--json", *arguments)
        return result.status, json.loads(result.out)["findings"]

    return doctor


def test_every_topic_is_reported_and_every_lack_has_a_remedy(doctor, write, monkeypatch):
    write("DracoPy.py", "raise ImportError('not here')")
    write("imgui_bundle.py", "raise ImportError('libX11.so.6: cannot open shared object file')")
    monkeypatch.setenv("CINDER_CACHE_DIR", str(write("a file", "")))
    status, findings = doctor("--timeout", 120)
    assert (status, list(dict.fromkeys(each["topic"] for each in findings))) == (0, list(PROBES)[:-1])
    remedies = {each["topic"]: each["remedy"] for each in findings if each["status"] != "ok"}
    assert all(remedies.values()) and "physics" not in remedies
    expected = {"display": "--headless", "codecs": "[draco]", "caches": "CINDER_CACHE_DIR", "overlay": "libx11-6"}
    assert [topic for topic, word in expected.items() if word not in remedies[topic]] == []


def test_no_adapter_is_an_error(doctor, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", "absent.json"), monkeypatch.setenv("VK_DRIVER_FILES", "absent.json")
    status, (finding,) = doctor("adapter")
    assert (status, finding["status"]) == (1, "error") and "mesa-vulkan-drivers" in finding["remedy"]


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("import os; print('[\"noise'); os.kill(os.getpid(), 9)", "crashed: Killed"),
        ("raise RuntimeError('broken')", "failed: RuntimeError: broken"),
    ],
)
def test_probe_that_crashes_is_a_finding_and_the_next_one_runs(doctor, write, code, detail):
    write("miniaudio.py", code)
    status, (audio, engine) = doctor("audio", "engine", "--timeout", 120)
    assert (status, audio["detail"], engine["status"]) == (1, f"the check {detail}", "ok")
    assert "--no-audio" in audio["remedy"]


def test_probe_that_hangs_is_a_finding(doctor, write):
    """No healthy probe runs beside it, since a busy machine could take that one past the second too."""
    write("miniaudio.py", "import time; time.sleep(600)")
    status, (audio,) = doctor("audio", "--timeout", 1)
    assert (status, audio["detail"]) == (1, "the check gave no answer in 1 s") and "--no-audio" in audio["remedy"]


def test_pad_is_named():
    sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)
    place = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
    try:
        assert ("pads", "ok", "Virtual Controller", "") in list(pads())
    finally:
        sdl2.SDL_JoystickDetachVirtual(place)
        for _ in range(2):  # the probe's start, and this test's
            sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)


def test_text_report_and_an_unknown_topic(cli):
    assert cli("doctor", "engine").out.split()[:3] == ["ok", "engine", "Cinder"]
    result = cli("doctor", "adaptor")
    assert result.status == 2 and "did you mean `adapter`?" in result.err
