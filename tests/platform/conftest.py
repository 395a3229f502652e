import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support import ROOT


@pytest.fixture(scope="session")
def display(tmp_path_factory):
    """The environment of a process that uses a private X server and config folder."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        subprocess.run([ROOT / "run", "--apt", "xvfb", "xdotool"], check=True)
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as announced:
            number = announced.readline().strip()
        config = str(tmp_path_factory.mktemp("config"))  # a game in a window reads the user's bindings
        yield os.environ | {"DISPLAY": f":{number}", "SDL_VIDEODRIVER": "x11", "XDG_CONFIG_HOME": config}
        server.terminate()


@pytest.fixture
def xdotool(display):
    def xdotool(*arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=display, capture_output=True, text=True, timeout=90, check=True).stdout

    return xdotool


@pytest.fixture
def windowed(display):
    """Starts Python in a process of its own, on that server."""
    processes = []

    def windowed(*arguments):
        command = [sys.executable, *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, env=display, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield windowed
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    return wait_for
