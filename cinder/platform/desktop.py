"""The clipboard and the pointer's shape, which SDL keeps for the whole process."""

import ctypes
from typing import Any

from cinder.platform.pads import sdl2


def read_clipboard() -> str:
    return bytes(sdl2.SDL_GetClipboardText() or b"").decode(errors="replace")


def write_clipboard(text: str) -> None:
    sdl2.SDL_SetClipboardText(text.encode(errors="replace"))


def pixel_density(window: Any) -> float:
    """Pixels in one of the desktop's points."""
    points, pixels = ctypes.c_int(), ctypes.c_int()
    sdl2.SDL_GetWindowSize(window, points, None)
    sdl2.SDL_GetWindowSizeInPixels(window, pixels, None)
    return max(pixels.value, 1) / max(points.value, 1)


class Cursor:
    def __init__(self) -> None:
        self._shape = "arrow"
        self._native: Any = None

    def show(self, shape: str) -> None:
        """`shape` ends the name of one of SDL's system cursors."""
        if shape != self._shape:
            previous, self._shape, self._native = self._native, shape, None
            if shape != "arrow":
                self._native = sdl2.SDL_CreateSystemCursor(getattr(sdl2, f"SDL_SYSTEM_CURSOR_{shape.upper()}"))
                sdl2.SDL_SetCursor(self._native)
            sdl2.SDL_FreeCursor(previous)  # if it is still the current one, SDL goes back to the arrow
