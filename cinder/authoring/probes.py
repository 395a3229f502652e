"""What `cinder doctor` tries. Each probe does what a game would do, and yields what it found."""

import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path

from cinder.core.errors import CinderError
from cinder.core.findings import REINSTALL, SELF_TEST, Finding
from cinder.core.kernel_cache import kernel_folder
from cinder.core.version import VERSION
from cinder.plugins import BUILTIN


def engine() -> Iterator[Finding]:
    yield Finding("engine", "ok", f"Cinder {VERSION}, Python {platform.python_version()}, {platform.platform()}")


def adapter() -> Iterator[Finding]:
    from cinder.gfx.device import Device

    try:
        with closing(Device()) as device:
            for refusal in device.passed_over:
                yield Finding("adapter", "warning", refusal, "update its driver")
            if device.is_software:
                remedy = "if there is a GPU, install its Vulkan driver; if not, use --pipeline cinder:fast"
                yield Finding("adapter", "warning", f"{device.name} draws on the CPU, which is slow", remedy)
            else:
                yield Finding("adapter", "ok", device.name)
    except CinderError as error:
        yield Finding.of_error("adapter", "error", error, "update the graphics driver")


def display() -> Iterator[Finding]:
    from cinder.platform.sdl import SdlWindow

    try:
        with closing(SdlWindow("cinder doctor", 64, 64)) as window:
            yield Finding("display", "ok", f"a window opens on {window.surface_info()['platform']}")
    except CinderError as error:
        yield Finding.of_error("display", "warning", error, "play with --headless")


def pads() -> Iterator[Finding]:
    from cinder.platform.pads import sdl2

    if sdl2.SDL_Init(sdl2.SDL_INIT_GAMECONTROLLER):
        raise OSError(sdl2.SDL_GetError().decode(errors="replace"))
    for place in range(count := sdl2.SDL_NumJoysticks()):
        name = (sdl2.SDL_JoystickNameForIndex(place) or b"a pad with no name").decode(errors="replace")
        if sdl2.SDL_IsGameController(place):
            yield Finding("pads", "ok", name)
        else:
            remedy = "put its line from a gamecontrollerdb.txt in the variable SDL_GAMECONTROLLERCONFIG"
            yield Finding("pads", "warning", f"the layout of {name} is not known", remedy)
    if count == 0:
        remedy = "if one is plugged in, check that you may read it (on Linux, /dev/input/event*)"
        yield Finding("pads", "ok", "none is connected", remedy)


def codecs() -> Iterator[Finding]:
    from cinder.assets.extras import EXTRAS

    for module, extra in sorted(EXTRAS.items(), key=lambda item: item[1]):
        try:
            import_module(module)
            yield Finding("codecs", "ok", f"{extra} ({module})")
        except ImportError as error:
            yield Finding("codecs", "warning", f"{extra}: {error}", f"pip install 'cinder-engine[{extra}]'")


def caches() -> Iterator[Finding]:
    from cinder.assets.cache import default_folder

    kernels = Path(os.environ.get("NUMBA_CACHE_DIR") or kernel_folder())
    yield _cache("cooked assets", default_folder(), "CINDER_CACHE_DIR")
    yield _cache("compiled kernels", kernels, "NUMBA_CACHE_DIR")


def _cache(what: str, folder: Path, variable: str) -> Finding:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        detail = f"{what} cannot be kept in {folder} ({error.strerror}), so starting is slow"
        return Finding("caches", "warning", detail, f"set {variable} to a folder that you can write")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and ".tmp" not in path.name)
    return Finding("caches", "ok", f"{what}: {size / 2**20:.0f} MB in {folder}")


def self_test() -> Iterator[Finding]:
    yield from import_module("cinder.authoring.self_test").self_test()  # it imports the whole engine


def _of_plugin(module: str) -> Iterator[Finding]:
    yield from import_module(f"{module}.probe").probe()


PROBES: dict[str, tuple[Callable[[], Iterator[Finding]], str]] = {
    "engine": (engine, REINSTALL),
    "adapter": (adapter, "update the graphics driver, or play with --no-render"),
    "display": (display, "check the display server, or play with --headless"),
    "pads": (pads, "unplug the pads, and try them one by one"),
    "codecs": (codecs, REINSTALL),
    "caches": (caches, "set CINDER_CACHE_DIR and NUMBA_CACHE_DIR to folders on a local disk"),
    **{entry.name: (partial(_of_plugin, entry.module), entry.probe_remedy) for entry in BUILTIN if entry.probe_remedy},
    SELF_TEST: (self_test, "update the graphics driver"),
}
"""By topic, each with what to do should it crash or hang."""
