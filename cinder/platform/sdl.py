"""An SDL window and its events."""

import ctypes
import locale
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import PlatformError
from cinder.platform import events
from cinder.platform.desktop import pixel_density
from cinder.platform.events import CloseRequested, ControlChanged, DeviceEvent, DeviceLost, LayoutChanged, TextTyped
from cinder.platform.machine import native_stderr_muted
from cinder.platform.pads import Pads, sdl2

_PARTS = sdl2.SDL_INIT_VIDEO | sdl2.SDL_INIT_GAMECONTROLLER
_KEYS = events.CODED_KEYS | events.KEYS
_ADDRESSED = {*range(sdl2.SDL_WINDOWEVENT, sdl2.SDL_MOUSEWHEEL + 1)} - {sdl2.SDL_KEYMAPCHANGED}
# Unless told otherwise, these drivers load OpenGL and give the window a surface of their own.
_NOT_OPENGL = {b"cocoa": sdl2.SDL_WINDOW_METAL, b"wayland": sdl2.SDL_WINDOW_VULKAN}
_NO_DISPLAY = "there is no display (start it from a desktop, or set DISPLAY or WAYLAND_DISPLAY to a running one)"
# Each is described in SDL_hints.h. A variable of the same name in the environment wins.
_HINTS = {
    b"SDL_NO_SIGNAL_HANDLERS": b"1",  # Ctrl-C stays Python's
    b"SDL_WINDOWS_DPI_SCALING": b"1",  # sizes are points, as elsewhere, and nothing is blurred
    b"SDL_IME_SHOW_UI": b"1",  # an input method's list of candidates
    b"SDL_JOYSTICK_HIDAPI_PS4_RUMBLE": b"1",  # also over Bluetooth
    b"SDL_JOYSTICK_HIDAPI_PS5_RUMBLE": b"1",
    b"SDL_GAMECONTROLLER_USE_BUTTON_LABELS": b"0",  # a button is known by its place, on Nintendo's pads too
    b"SDL_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR": b"0",  # which would switch the desktop's effects off
}
_AT_ONCE = 1024  # events
_WINDOW_ID, _X_MOVED = (getattr(sdl2.SDL_MouseMotionEvent, name).offset // 4 for name in ("windowID", "xrel"))


class SdlWindow:
    _open: ClassVar[dict[int, "SdlWindow"]] = {}  # SDL has one event queue for the process, which its windows share

    def __init__(self, title: str, width: int, height: int, icon: Array | None = None) -> None:
        """`icon` is RGBA."""
        for hint, value in _HINTS.items():
            sdl2.SDL_SetHint(hint, value)
        sdl2.SDL_SetHint(b"SDL_APP_NAME", title.encode(errors="replace"))
        with native_stderr_muted(), _window_class(title):
            failed = sdl2.SDL_InitSubSystem(_PARTS)
        if failed:
            raise _no_window(sdl2.SDL_GetError().decode(errors="replace"))
        driver = sdl2.SDL_GetCurrentVideoDriver()
        flags = sdl2.SDL_WINDOW_RESIZABLE | sdl2.SDL_WINDOW_ALLOW_HIGHDPI | _NOT_OPENGL.get(driver, 0)
        place = sdl2.SDL_WINDOWPOS_CENTERED
        self._window, problem = None, _NO_DISPLAY
        if driver not in (b"offscreen", b"KMSDRM"):
            with _plain_locale() if driver == b"x11" and title.isascii() else nullcontext():
                self._window = sdl2.SDL_CreateWindow(title.encode(errors="replace"), place, place, width, height, flags)
            problem = sdl2.SDL_GetError().decode(errors="replace")
        if not self._window:
            sdl2.SDL_QuitSubSystem(_PARTS)
            raise _no_window(problem)
        if icon is not None:
            rows, columns, _ = (icon := np.ascontiguousarray(icon)).shape
            surface = sdl2.SDL_CreateRGBSurfaceWithFormatFrom(
                icon.ctypes.data, columns, rows, 32, 4 * columns, sdl2.SDL_PIXELFORMAT_RGBA32
            )
            sdl2.SDL_SetWindowIcon(self._window, surface)
            sdl2.SDL_FreeSurface(surface)
        self._id = sdl2.SDL_GetWindowID(self._window)
        self.pads = Pads()
        self._queue = (sdl2.SDL_Event * _AT_ONCE)()
        self._queue_words = np.frombuffer(self._queue, np.int32).reshape(_AT_ONCE, -1)
        self._waiting: list[DeviceEvent] = [self._layout()]
        self.set_text_entry(False)  # SDL starts with it on, and an input method would then swallow keys
        self._open[self._id] = self

    def close(self) -> None:
        del self._open[self._id]
        self.pads.close()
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

    def set_fullscreen(self, on: bool) -> None:
        sdl2.SDL_SetWindowFullscreen(self._window, sdl2.SDL_WINDOW_FULLSCREEN_DESKTOP if on else 0)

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

    def poll(self) -> list[DeviceEvent]:
        self._waiting += self.pads.open_new()
        sdl2.SDL_PumpEvents()
        while (
            count := sdl2.SDL_PeepEvents(
                self._queue, _AT_ONCE, sdl2.SDL_GETEVENT, sdl2.SDL_FIRSTEVENT, sdl2.SDL_LASTEVENT
            )
        ) > 0:
            for number in _without_repeats(self._queue_words[:count]):
                # Window, keyboard and mouse events all keep the window's id in the same place.
                addressed = (event := self._queue[number]).type in _ADDRESSED and event.window.windowID
                for id, window in self._open.items():
                    if addressed in (False, 0, id):
                        window._waiting += window._translate(event)
        waiting, self._waiting = self._waiting, []
        return waiting

    def _translate(self, event: Any) -> Iterator[DeviceEvent]:
        match event.type:
            case sdl2.SDL_QUIT:
                yield CloseRequested()
            case sdl2.SDL_WINDOWEVENT if event.window.event == sdl2.SDL_WINDOWEVENT_CLOSE:
                yield CloseRequested()
            case sdl2.SDL_WINDOWEVENT if event.window.event == sdl2.SDL_WINDOWEVENT_FOCUS_LOST:
                yield DeviceLost(0)
            case sdl2.SDL_KEYDOWN | sdl2.SDL_KEYUP if event.key.keysym.scancode in _KEYS:
                if not event.key.repeat:
                    yield ControlChanged(_KEYS[event.key.keysym.scancode], float(event.key.state))
                if event.key.state and event.key.keysym.sym == sdl2.SDLK_BACKSPACE and sdl2.SDL_IsTextInputActive():
                    yield TextTyped("\b")
            case sdl2.SDL_TEXTINPUT:
                yield TextTyped(event.text.text.decode(errors="replace"))
            case sdl2.SDL_KEYMAPCHANGED:
                yield self._layout()
            case sdl2.SDL_MOUSEBUTTONDOWN | sdl2.SDL_MOUSEBUTTONUP if event.button.button in events.MOUSE_BUTTONS:
                yield ControlChanged(events.MOUSE_BUTTONS[event.button.button], float(event.button.state))
            case sdl2.SDL_MOUSEMOTION:
                density = pixel_density(self._window)  # SDL counts points, and the frame pixels
                yield ControlChanged("mouse.position", (event.motion.x * density, event.motion.y * density))
                yield ControlChanged("mouse.delta", (float(event.motion.xrel), float(-event.motion.yrel)))
            case sdl2.SDL_MOUSEWHEEL:
                yield ControlChanged("mouse.wheel", float(event.wheel.preciseY))
            case _:
                yield from self.pads.translate(event)

    def _layout(self) -> LayoutChanged:
        # A keycode below the range of the scancode mask is the character that the key types.
        symbols = {name: sdl2.SDL_GetKeyFromScancode(code) for code, name in events.TYPING_KEYS.items()}
        return LayoutChanged({name: chr(symbol) for name, symbol in symbols.items() if 32 < symbol <= sys.maxunicode})

    def set_relative_mouse(self, relative: bool) -> None:
        sdl2.SDL_SetRelativeMouseMode(relative)

    def set_text_entry(self, on: bool) -> None:
        (sdl2.SDL_StartTextInput if on else sdl2.SDL_StopTextInput)()


def _without_repeats(words: Array) -> list[int]:
    """Of events as rows of integers: those left once each run of mouse motions has been summed into its last."""
    moves = words[:, 0] == sdl2.SDL_MOUSEMOTION
    goes_on = moves[:-1] & moves[1:] & (words[:-1, _WINDOW_ID] == words[1:, _WINDOW_ID])
    kept = np.flatnonzero(np.append(~goes_on, True))
    sums = np.add.reduceat(words[:, _X_MOVED : _X_MOVED + 2], np.append(0, kept[:-1] + 1))
    words[kept, _X_MOVED : _X_MOVED + 2] = sums
    numbers: list[int] = kept.tolist()
    return numbers


@contextmanager
def _window_class(title: str) -> Iterator[None]:
    """By this a desktop groups and names windows. SDL reads it from the environment, or takes the program's name."""
    names = [name for name in ("SDL_VIDEO_X11_WMCLASS", "SDL_VIDEO_WAYLAND_WMCLASS") if name not in os.environ]
    os.environ |= dict.fromkeys(names, "-".join(re.findall(r"[A-Za-z0-9]+", title)).lower() or "cinder")
    try:
        yield
    finally:
        for name in names:
            del os.environ[name]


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
