"""What the machine does to a game. Each runs in a process of its own, with a cap on memory and time."""

import ctypes
import os
import resource
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image, ImageGrab

import cinder
from cinder.gfx.device import Device

KERNELS = "import cinder.core.chains; print('ran')"


def python(code, *, most_file_bytes=resource.RLIM_INFINITY, **environment):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_file_bytes,) * 2)

    command, environment = [sys.executable, "-c", textwrap.dedent(code)], os.environ | environment
    done = subprocess.run(command, env=environment, preexec_fn=cap, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done


def test_damaged_kernel_cache_is_compiled_again_and_mended(tmp_path):
    python(KERNELS, NUMBA_CACHE_DIR=str(tmp_path))
    indexes, codes = (sorted(tmp_path.rglob(f"*.{end}")) for end in ("nbi", "nbc"))
    indexes[0].write_bytes(b""), codes[-1].write_bytes(codes[-1].read_bytes()[:99])
    runs = [python(KERNELS, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [("compiling" in each.stderr, each.stdout) for each in runs] == [(True, "ran\n"), (False, "ran\n")]


def test_kernels_that_cannot_be_written_run_all_the_same(tmp_path):
    assert python(KERNELS, most_file_bytes=8, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "ran\n"


def test_forked_child_is_told_to_spawn_and_one_forked_before_the_gpu_opened_draws():
    code = """
        import os, cinder

        def in_child(work):
            if os.fork() == 0:
                try:
                    print(work().shape, flush=True)
                except cinder.GpuError as error:
                    print('"spawn"' in str(error), flush=True)
                os._exit(0)
            os.wait()

        start = lambda: cinder.App(headless=True, width=8, height=8, pipeline="cinder:fast")
        in_child(lambda: start().render())
        app = start()
        in_child(lambda: start().render()), in_child(app.render)
    """
    assert python(code).stdout.splitlines() == ["(8, 8, 4)", "True", "True"]


def test_lost_gpu_ends_the_game_with_an_error_and_its_settings_kept(write):
    write("cinder.toml", 'kind = "project"\npersistent = ["volume"]\nsettings.volume = 1')
    code = """
        import cinder
        from cinder.gfx import native
        from cinder.gfx.subsystem import Gpu

        start = lambda: cinder.App(project="cinder.toml", headless=True, width=8, height=8, user_folder="user")
        try:
            with start() as app:
                app.settings["volume"] = 3
                app.run(1)
                ffi, reason = native._ffi, native._lib.WGPUDeviceLostReason_Unknown
                text = ffi.new("WGPUStringView *", [words := ffi.new("char[]", b"reset"), 5])
                app.get(Gpu).device.raw._device_lost_callback(ffi.NULL, reason, text[0], ffi.NULL, ffi.NULL)
                app.run(1)
        except cinder.GpuError as error:
            print(error)
        with start() as app:
            print(app.settings["volume"], app.render().shape)
    """
    lost, again = python(code).stdout.splitlines()
    assert lost.startswith("the GPU was lost") and again == "3 (8, 8, 4)"


def test_adapter_that_cannot_open_gives_way_to_the_next():
    code = "import cinder; print(cinder.App(headless=True, width=8, height=8).render().shape)"
    done = python(code, RADV_FORCE_FAMILY="navi21")  # Mesa then offers an AMD GPU that is not there
    assert done.stdout == "(8, 8, 4)\n" and "cannot be used" in done.stderr


def test_where_no_adapter_can_present_each_says_why():
    def refuse(adapter):
        raise cinder.GpuError("it cannot draw into this window")

    with pytest.raises(cinder.GpuError, match="cannot be used: it cannot draw into this window"):
        Device(refuse)


def test_game_with_no_standard_streams_starts_its_sound(tmp_path):
    code = """
        import os, sys, cinder
        os.close(2)
        sys.stderr = None
        from cinder.plugins.audio import device, mixer, plan
        import numpy
        opened = device.Device(mixer.Mixer(plan.MixerPlan(), numpy.zeros((len(plan.MixerPlan().buses), 2))), "null")
        print(opened.backend)
        opened.close()
    """
    assert python(code).stdout == "Null\n"


def test_surface_that_is_not_srgb_shows_the_same_grey_in_a_window_with_the_games_name_and_icon(
    windowed, write, display, xdotool, wait_for
):
    Image.new("RGB", (20, 20), (10, 200, 30)).save(write("icon.png", ""))
    write("cinder.toml", 'kind = "project"\nname = "Grey Day"\nicon = "icon.png"\nsettings.render.tonemap = "none"')
    write("a.toml", 'kind = "scene"\nentities.a = { Transform = {}, Camera = {}, Environment.background = "#b5b5b5" }')
    code = """
        import cinder, wgpu
        wgpu.GPUCanvasContext.get_preferred_format = lambda *_: "bgra8unorm"
        cinder.App("a.toml", width=64, height=64, audio=False).run()
    """
    windowed(write("game.py", code))
    window = xdotool("search", "--sync", "--onlyvisible", "--class", "grey-day").split()[0]
    wait_for(lambda: np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"]))[240, 320].any())
    assert np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"]))[240, 320].tolist() == [181] * 3
    properties = x_properties(display["DISPLAY"], int(window), "_NET_WM_ICON", "_NET_WM_BYPASS_COMPOSITOR")
    assert [each & 0xFFFFFF for each in properties[0]] == [256, 256, 0x0AC81E] and properties[1] == []


def x_properties(display, window, *names):
    """The first three numbers of each."""
    x11, long, found = ctypes.CDLL("libX11.so.6"), ctypes.c_ulong, []
    x11.XOpenDisplay.restype = x11.XInternAtom.restype = long
    connection = long(x11.XOpenDisplay(display.encode()))
    for name in names:
        kind, width, count, left, data = long(), ctypes.c_int(), long(), long(), ctypes.POINTER(long)()
        asked = long(window), long(x11.XInternAtom(connection, name.encode(), 0)), long(0), long(3), 0, long(0)
        x11.XGetWindowProperty(connection, *asked, *map(ctypes.byref, (kind, width, count, left, data)))
        found.append(data[: count.value] if count.value else [])
    x11.XCloseDisplay(connection)
    return found


def test_hidden_window_is_not_drawn_flat_out(windowed, write):
    code = """
        import time, cinder, wgpu
        def cancel(context): raise wgpu.DrawCancelled("covered")
        waits = []
        with cinder.App(width=16, height=16, audio=False, pipeline="cinder:fast") as app:
            wgpu.GPUCanvasContext.get_current_texture, time.sleep = cancel, waits.append
            app.run(3)
            print(round(sum(waits) * 60), app.stats()["gpu_ms"], bool(app.run(1) or app.stats()["gpu_ms"]))
    """
    output, errors = windowed(write("game.py", code)).communicate(timeout=200)
    assert output == "3 {} True\n", errors  # its passes are timed only once somebody has asked


@pytest.mark.parametrize(
    ("ending", "logged"),
    [("1 / 0", "ZeroDivisionError"), ("os.abort()", "Fatal Python error: Aborted"), ("0", None)],
    ids=["error", "crash", "none"],
)
def test_failure_of_a_shipped_game_is_shown_and_logged(windowed, write, xdotool, display, wait_for, ending, logged):
    code = f"""
        import os, pathlib, sys
        from cinder.cli.failure_report import run_watched
        def play():
            print("info: drawing with a GPU", file=sys.stderr)
            return {ending}
        sys.exit(run_watched(play, name="Lantern", build="abc", folder=pathlib.Path("joueur é")))
    """
    process = windowed(write("game.py", code))
    watchers = []
    while process.poll() is None:
        with suppress(psutil.Error):
            watchers = psutil.Process(process.pid).children() or watchers
    log = Path("joueur é/log.txt").read_text()
    assert (
        "Lantern, build abc; Cinder" in log and "drawing with a GPU" in log and bool(process.returncode) == bool(logged)
    )
    if logged:
        assert logged in log and "game.py" in log
        wait_for(lambda: np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"]))[200:280, 280:360].std() > 20)
        xdotool("mousemove", 320, 240, "key", "Return")
    assert psutil.wait_procs(watchers, timeout=60)[1] == []
