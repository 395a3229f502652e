"""What `cinder doctor` tries. Each probe does what a game would do, and yields what it found."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, NamedTuple

from cinder import __version__
from cinder.core.errors import CinderError
from cinder.core.kernel_cache import kernel_folder


class Finding(NamedTuple):
    topic: str
    status: Literal["ok", "warning", "error"]
    """With a warning, games run and lack something. With an error, most do not."""
    detail: str
    remedy: str = ""


def _refusal(topic: str, status: Literal["warning", "error"], error: CinderError, remedy: str) -> Finding:
    """The engine's errors give a cause, then a semicolon and what to do."""
    cause, _, advice = str(error).partition("; ")
    return Finding(topic, status, cause, advice or remedy)


def engine() -> Iterator[Finding]:
    yield Finding("engine", "ok", f"Cinder {__version__}, Python {platform.python_version()}, {platform.platform()}")


def adapter() -> Iterator[Finding]:
    from cinder.gfx.device import Device

    try:
        with closing(Device()) as device:
            if device.is_software:
                remedy = "if there is a GPU, install its Vulkan driver; if not, use --pipeline cinder:fast"
                yield Finding("adapter", "warning", f"{device.name} draws on the CPU, which is slow", remedy)
            else:
                yield Finding("adapter", "ok", device.name)
    except CinderError as error:
        yield _refusal("adapter", "error", error, "update the graphics driver")


def display() -> Iterator[Finding]:
    from cinder.platform.sdl import SdlWindow

    try:
        with closing(SdlWindow("cinder doctor", 64, 64)) as window:
            yield Finding("display", "ok", f"a window opens on {window.surface_info()['platform']}")
    except CinderError as error:
        yield _refusal("display", "warning", error, "play with --headless")


def audio() -> Iterator[Finding]:
    import miniaudio  # type: ignore[import-untyped]

    real = set(miniaudio.get_enabled_backends()) - {miniaudio.Backend.NULL, miniaudio.Backend.CUSTOM}
    try:
        with closing(miniaudio.PlaybackDevice(backends=sorted(real, key=lambda backend: backend.value))) as device:
            yield Finding("audio", "ok", f"the default device opens through {device.backend}")
    except miniaudio.MiniaudioError:
        remedy = "connect one; Linux also needs PulseAudio's or ALSA's library (Debian: libpulse0 or libasound2)"
        yield Finding("audio", "warning", "there is no audio device, so games are silent", remedy)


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


def physics() -> Iterator[Finding]:
    from cinder.plugins.physics import libraries

    try:
        default = libraries.chosen()
    except CinderError as error:
        yield _refusal("physics", "error", error, _REINSTALL)
        return
    for name, library in libraries.installed().items():
        try:
            libraries.open_backend(name).close()
            yield Finding("physics", "ok", f"{name} ({library})" + (", the default" if name == default else ""))
        except CinderError as error:
            yield _refusal("physics", "error" if name == default else "warning", error, _REINSTALL)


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


def overlay() -> Iterator[Finding]:
    try:
        import_module("imgui_bundle")
        yield Finding("overlay", "ok", f"imgui-bundle {metadata.version('imgui-bundle')}")
    except ImportError as error:
        absent = isinstance(error, ModuleNotFoundError) or sys.platform != "linux"
        remedy = "pip install imgui-bundle" if absent else "install that library (Debian: libx11-6 and libxext6)"
        yield Finding("overlay", "warning", f"the debug overlay cannot load: {error}", remedy)


_REINSTALL = "install Cinder again, in a new virtual environment"

PROBES: dict[str, tuple[Callable[[], Iterator[Finding]], str]] = {
    "engine": (engine, _REINSTALL),
    "adapter": (adapter, "update the graphics driver, or play with --no-render"),
    "display": (display, "check the display server, or play with --headless"),
    "audio": (audio, "restart the sound server, or play with --no-audio"),
    "pads": (pads, "unplug the pads, and try them one by one"),
    "physics": (physics, "try the other `subsystems.physics.backend`, or " + _REINSTALL),
    "codecs": (codecs, _REINSTALL),
    "caches": (caches, "set CINDER_CACHE_DIR and NUMBA_CACHE_DIR to folders on a local disk"),
    "overlay": (overlay, "install imgui-bundle again, or play with --no-debug-ui"),
}
"""By topic, each with what to do should it crash or hang."""
