"""An SDL window, its events and the gamepads."""

import ctypes
import locale
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar

from cinder.core.errors import PlatformError
from cinder.platform import events
from cinder.platform.events import CloseRequested, ControlChanged, DeviceLost, Event
from cinder.platform.machine import native_stderr_muted

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pysdl2 announces which binaries it uses
    import sdl2

_PARTS = sdl2.SDL_INIT_VIDEO | sdl2.SDL_INIT_GAMECONTROLLER
_AXIS_MAX = 32767


class SdlWindow:
    _open: ClassVar[dict[int, "SdlWindow"]] = {}  # SDL has one event queue for the process, which its windows share

    def __init__(self, title: str, width: int, height: int) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")  # Ctrl-C stays Python's
        with native_stderr_muted():
            failed = sdl2.SDL_InitSubSystem(_PARTS)
        if failed:
            raise _no_window(sdl2.SDL_GetError().decode(errors="replace"))
        flags = sdl2.SDL_WINDOW_RESIZABLE | sdl2.SDL_WINDOW_ALLOW_HIGHDPI
        place = sdl2.SDL_WINDOWPOS_CENTERED
        self._window, problem = None, "there is no display"
        if sdl2.SDL_GetCurrentVideoDriver() != b"offscreen":
            with _plain_locale() if title.isascii() else nullcontext():
                self._window = sdl2.SDL_CreateWindow(title.encode(errors="replace"), place, place, width, height, flags)
            problem = sdl2.SDL_GetError().decode(errors="replace")
        if not self._window:
            sdl2.SDL_QuitSubSystem(_PARTS)
            raise _no_window(problem)
        self._id = sdl2.SDL_GetWindowID(self._window)
        self._pads: dict[int, Any] = {}
        self._sticks: dict[tuple[int, int], list[float]] = {}
        self._waiting: list[Event] = []
        self._open[self._id] = self

    def close(self) -> None:
        del self._open[self._id]
        for pad in self._pads.values():
            sdl2.SDL_GameControllerClose(pad)
        sdl2.SDL_DestroyWindow(self._window)
        sdl2.SDL_QuitSubSystem(_PARTS)

    def size(self) -> tuple[int, int]:
        if sdl2.SDL_GetWindowFlags(self._window) & (sdl2.SDL_WINDOW_MINIMIZED | sdl2.SDL_WINDOW_HIDDEN):
            return 0, 0
        width, height = ctypes.c_int(), ctypes.c_int()
        sdl2.SDL_GetWindowSizeInPixels(self._window, width, height)
        return width.value, height.value

    def resize(self, width: int, height: int) -> None:
        sdl2.SDL_SetWindowSize(self._window, width, height)

    def surface_info(self) -> dict[str, Any]:
        """The native handles that wgpu makes a surface from."""
        info = sdl2.SDL_SysWMinfo()
        sdl2.SDL_VERSION(info.version)
        sdl2.SDL_GetWindowWMInfo(self._window, ctypes.byref(info))
        if info.subsystem == sdl2.SDL_SYSWM_X11:
            return {"platform": "x11", "window": info.info.x11.window, "display": info.info.x11.display}
        if info.subsystem == sdl2.SDL_SYSWM_WAYLAND:
            return {"platform": "wayland", "window": info.info.wl.surface, "display": info.info.wl.display}
        if info.subsystem == sdl2.SDL_SYSWM_WINDOWS:
            return {"platform": "windows", "window": info.info.win.window}
        if info.subsystem == sdl2.SDL_SYSWM_COCOA:
            return {"platform": "cocoa", "window": info.info.cocoa.window}
        raise _no_window(f"nothing can be drawn with SDL's `{sdl2.SDL_GetCurrentVideoDriver().decode()}` video driver")

    def poll(self) -> list[Event]:
        event = sdl2.SDL_Event()
        while sdl2.SDL_PollEvent(event):
            # Window, keyboard and mouse events all keep the window's id in the same place.
            addressed = sdl2.SDL_WINDOWEVENT <= event.type <= sdl2.SDL_MOUSEWHEEL and event.window.windowID
            for id, window in self._open.items():
                if addressed in (False, 0, id):
                    window._waiting += window._translate(event)
        waiting, self._waiting = self._waiting, []
        return waiting

    def _translate(self, event: Any) -> Iterator[Event]:
        match event.type:
            case sdl2.SDL_QUIT:
                yield CloseRequested()
            case sdl2.SDL_WINDOWEVENT if event.window.event == sdl2.SDL_WINDOWEVENT_CLOSE:
                yield CloseRequested()
            case sdl2.SDL_WINDOWEVENT if event.window.event == sdl2.SDL_WINDOWEVENT_FOCUS_LOST:
                yield DeviceLost(0)
            case sdl2.SDL_KEYDOWN | sdl2.SDL_KEYUP if not event.key.repeat and event.key.keysym.scancode in events.KEYS:
                yield ControlChanged(events.KEYS[event.key.keysym.scancode], float(event.key.state))
            case sdl2.SDL_MOUSEBUTTONDOWN | sdl2.SDL_MOUSEBUTTONUP if event.button.button in events.MOUSE_BUTTONS:
                yield ControlChanged(events.MOUSE_BUTTONS[event.button.button], float(event.button.state))
            case sdl2.SDL_MOUSEMOTION:
                yield ControlChanged("mouse.position", (float(event.motion.x), float(event.motion.y)))
                yield ControlChanged("mouse.delta", (float(event.motion.xrel), float(-event.motion.yrel)))
            case sdl2.SDL_MOUSEWHEEL:
                yield ControlChanged("mouse.wheel", float(event.wheel.preciseY))
            case _:
                yield from self._translate_pad(event)

    def _translate_pad(self, event: Any) -> Iterator[Event]:
        # `which` is a place in SDL's list when a pad is added, and an instance id in every other event.
        which = event.cdevice.which
        device = which + 1
        match event.type:
            case sdl2.SDL_CONTROLLERDEVICEADDED:
                instance = sdl2.SDL_JoystickGetDeviceInstanceID(which)
                if instance not in self._pads and (pad := sdl2.SDL_GameControllerOpen(which)):
                    self._pads[instance] = pad
            case sdl2.SDL_CONTROLLERDEVICEREMOVED if which in self._pads:
                sdl2.SDL_GameControllerClose(self._pads.pop(which))
                yield DeviceLost(device)
            case sdl2.SDL_CONTROLLERBUTTONDOWN | sdl2.SDL_CONTROLLERBUTTONUP if (
                event.cbutton.button in events.PAD_BUTTONS
            ):
                yield ControlChanged(events.PAD_BUTTONS[event.cbutton.button], float(event.cbutton.state), device)
            case sdl2.SDL_CONTROLLERAXISMOTION:
                pair, axis = divmod(event.caxis.axis, 2)
                value = max(event.caxis.value / _AXIS_MAX, -1.0)
                if pair < len(events.PAD_STICKS):
                    stick = self._sticks.setdefault((which, pair), [0.0, 0.0])
                    stick[axis] = -value if axis else value  # SDL's y points down
                    yield ControlChanged(events.PAD_STICKS[pair], (stick[0], stick[1]), device)
                else:
                    yield ControlChanged(events.PAD_TRIGGERS[axis], value, device)


@contextmanager
def _plain_locale() -> Iterator[None]:
    """X11 titles are stored in the locale's encoding, and tools that find windows by name read only ASCII."""
    previous = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, "C")
    try:
        yield
    finally:
        locale.setlocale(locale.LC_CTYPE, previous)


def _no_window(reason: str) -> PlatformError:
    return PlatformError(f"cannot open a window: {reason}; to play without one, use --headless")
