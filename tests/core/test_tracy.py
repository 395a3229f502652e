import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCRIPT = """
import sys, threading
from cinder.core.profile import Profiler
from cinder.core.tracy import load_tracy
for name in ("é", "second App"):
    profiler = Profiler(True, tracy=load_tracy(sys.argv[1]))
    with profiler.zone(name):
        pass
thread = threading.Thread(target=profiler.count, args=("coins", 2.5), name="helper")
thread.start(), thread.join()
"""


def build(folder, *flags):
    library = folder / "a client.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, HERE / "tracy_stand_in.c", *flags], check=True)
    return library


def calls(*arguments):
    environment = os.environ | {"TRACY_ONLY_LOCALHOST": "0", "PYTHONMALLOC": "debug"}  # which spoils what it frees
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment, check=True)
    return [line[2:] for line in result.stdout.splitlines() if line.startswith("> ")]


def test_client_with_a_manual_lifetime_starts_once_and_stops_last(tmp_path):
    assert calls("-c", SCRIPT, build(tmp_path, "-DMANUAL")) == [
        *("load 1", "startup", "thread MainThread", "begin é", "end é", "begin second App", "end second App"),
        *("thread helper", "plot coins 2.5", "shutdown", "first é"),
    ]


def test_play_streams_nested_zones_frames_counters_and_messages(write, tmp_path):
    write("scene.toml", 'kind = "scene"\nentities.one.Transform = {}')
    seen = calls("-m", "cinder", "play", "scene.toml", "--no-render", "--frames=2", "--tracy", build(tmp_path).name)
    assert [seen.count(call) for call in ("begin Tick", "frame main", "plot entities 1", "startup")] == [2, 2, 2, 0]
    assert any(call.startswith("say info: starting subsystems") for call in seen)
    open_zones = []
    for verb, _, name in (call.partition(" ") for call in seen):
        if verb == "begin":
            open_zones.append(name)
        assert verb != "end" or open_zones.pop() == name
    assert open_zones == []


def test_what_is_not_a_client_is_refused(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACY_ONLY_LOCALHOST", "")
    write("scene.toml", 'kind = "scene"')
    subprocess.run(["cc", "-shared", "-o", "other.so", write("other.c", "int other;")], check=True)
    for library, message in {"absent.so": "cannot load", "other.c": "cannot load", "other.so": "not a Tracy"}.items():
        result = cli("play", "scene.toml", "--no-render", "--tracy", library)
        assert result.status == 1 and message in result.err


@pytest.mark.slow
def test_real_client_listens_on_loopback_and_sends_the_zones():
    if not (library := os.environ.get("CINDER_TRACY_CLIENT")):
        pytest.skip("CINDER_TRACY_CLIENT names no library")
    command = ["unshare", "-n", sys.executable, HERE / "tracy_viewer.py", library]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[0] in ("listening on 127.0.0.1", "listening on ::1")
    assert "received the zones" in result.stdout
