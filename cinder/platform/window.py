"""The window subsystem. SDL is imported only when it starts."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from cinder.core.subsystems import Subsystem, SubsystemContext
from cinder.platform.events import Event

if TYPE_CHECKING:
    from cinder.platform.sdl import SdlWindow


class Window(Subsystem):
    id = "window"
    _native: "SdlWindow"

    def __init__(self, title: str, size: tuple[int, int], fullscreen: Callable[[], bool] = bool) -> None:
        self._wants_fullscreen, self._fullscreen = fullscreen, False
        self._title = title
        self._first_size = size
        self.vsync = True

    def init(self, context: SubsystemContext) -> None:
        from cinder.platform.sdl import SdlWindow

        self.vsync = context.config.get("vsync", True)
        self._native = SdlWindow(self._title, *self._first_size)
        self.on_frame(0.0)

    def on_frame(self, dt: float) -> None:
        if self._wants_fullscreen() != self._fullscreen:
            self._fullscreen = not self._fullscreen
            self._native.set_fullscreen(self._fullscreen)

    def poll(self) -> list[Event]:
        return self._native.poll()

    @property
    def size(self) -> tuple[int, int]:
        """In pixels; (0, 0) while minimised."""
        return self._native.size()

    def resize(self, width: int, height: int) -> None:
        self._native.resize(width, height)

    def set_relative_mouse(self, relative: bool) -> None:
        self._native.set_relative_mouse(relative)

    def set_text_entry(self, on: bool) -> None:
        self._native.set_text_entry(on)

    def add_pad_mappings(self, lines: Iterable[str]) -> None:
        self._native.pads.add_mappings(lines)

    def rumble(self, device: int, low: float, high: float, seconds: float) -> None:
        self._native.pads.rumble(device, low, high, seconds)

    def surface_info(self) -> dict[str, Any]:
        return self._native.surface_info()

    def shutdown(self) -> None:
        self._native.close()
