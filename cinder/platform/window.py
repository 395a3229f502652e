"""The window subsystem. SDL is imported only when it starts."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from cinder.core.subsystems import Service, SubsystemContext
from cinder.platform.events import DeviceEvent
from cinder.platform.screen import Screen

if TYPE_CHECKING:
    from cinder.platform.sdl import SdlWindow


class Window(Service):
    id = "window"
    restartable = False
    _native: "SdlWindow"

    def __init__(
        self,
        title: str,
        screen: Screen,
        fullscreen: Callable[[], bool] = bool,
        *,
        icon: Callable[[], Any] = lambda: None,
    ) -> None:
        self._icon = icon
        self._wants_fullscreen, self._fullscreen = fullscreen, False
        self._title = title
        self._screen = screen
        self.vsync = True
        self._game_holds_pointer = self._game_types = False
        self._lent = (False, False)

    def init(self, context: SubsystemContext) -> None:
        from cinder.platform import desktop
        from cinder.platform.sdl import SdlWindow

        self._desktop, self._cursor = desktop, desktop.Cursor()
        self.vsync = context.config.get("vsync", True)
        self._native = SdlWindow(self._title, *self._screen.headless_size, self._icon())
        self._screen.window_size = self._native.size
        self.on_frame(0.0)

    def on_frame(self, dt: float) -> None:
        if self._wants_fullscreen() != self._fullscreen:
            self._fullscreen = not self._fullscreen
            self._native.set_fullscreen(self._fullscreen)

    def poll(self) -> list[DeviceEvent]:
        return self._native.poll()

    @property
    def size(self) -> tuple[int, int]:
        """In pixels; (0, 0) while minimised."""
        return self._native.size()

    def resize(self, width: int, height: int) -> None:
        self._native.resize(width, height)

    def set_relative_mouse(self, relative: bool) -> None:
        self._game_holds_pointer = relative
        self._native.set_relative_mouse(relative and not self._lent[0])

    def set_text_entry(self, on: bool) -> None:
        self._game_types = on
        self._native.set_text_entry(on or self._lent[1])

    def lend(self, *, pointer: bool, text: bool, cursor: str) -> None:
        """Frees the pointer, or turns on text entry, for the debug overlay, whatever the game has asked for."""
        before, self._lent = self._lent, (pointer, text)
        if pointer != before[0]:
            self.set_relative_mouse(self._game_holds_pointer)
        if text != before[1]:
            self.set_text_entry(self._game_types)
        self._cursor.show(cursor)

    @property
    def density(self) -> float:
        """Pixels in one of the desktop's points."""
        return float(self._desktop.pixel_density(self._native._window))

    @property
    def clipboard(self) -> str:
        return str(self._desktop.read_clipboard())

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._desktop.write_clipboard(text)

    def add_pad_mappings(self, lines: Iterable[str]) -> None:
        self._native.pads.add_mappings(lines)

    def rumble(self, device: int, low: float, high: float, seconds: float) -> None:
        self._native.pads.rumble(device, low, high, seconds)

    def surface_info(self) -> dict[str, Any]:
        return self._native.surface_info()

    def shutdown(self) -> None:
        self._screen.window_size = None
        self._native.close()
