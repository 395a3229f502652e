"""The debug overlay as a subsystem. ImGui is imported only when there is first something to show."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from cinder.core.subsystems import Subsystem, SubsystemContext
from cinder.platform.events import Event
from cinder.platform.window import Window
from cinder.plugins.editor.recovery import Recovery
from cinder.plugins.overlay.gate import Gate
from cinder.plugins.overlay.panel import Engine, Tools
from cinder.render.rendering import Rendering

if TYPE_CHECKING:
    from cinder.gfx.device import Texture
    from cinder.plugins.overlay.overlay_context import OverlayContext


class DebugUi(Subsystem):
    id = "debug_ui"
    dependencies = ("render",)

    def __init__(self, engine: Engine, shown: bool | Collection[str] = False) -> None:
        """`shown` may name the panels to open."""
        self.tools = Tools(engine)
        self.overlay_context: OverlayContext | None = None
        self._names = None if isinstance(shown, bool) else [shown] if isinstance(shown, str) else list(shown)
        self._gate = Gate(shown is not False)
        self._layout = ""

    @property
    def visible(self) -> bool:
        return self._gate.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._gate.visible = visible

    def init(self, context: SubsystemContext) -> None:
        self.tools.context = context
        self._window, self._rendering = context.find(Window), context.get(Rendering)
        context.get(Recovery).announce()
        if self.visible:
            self._open()
        self._rendering.cover = self._cover

    def filter(self, events: list[Event]) -> list[Event]:
        """The events that are left for the game."""
        while self.tools.deferred:
            self.tools.deferred.pop(0)()
        if not self._drawing:
            return self._gate.filter(events, None, False) if events else events
        return self._gate.filter(
            events, self.overlay_context.bridge if self.overlay_context else None, self.tools.game_holds_pointer
        )

    @property
    def _drawing(self) -> bool:
        return self.visible or bool(self.tools.context.faults)

    def _open(self) -> "OverlayContext":
        from cinder.plugins.overlay.overlay_context import OverlayContext

        self.overlay_context = OverlayContext(self.tools, self._window, self._names, self._layout)
        return self.overlay_context

    def _cover(self, picture: "Texture", dt: float) -> "Texture":
        if self._drawing:
            return (self.overlay_context or self._open()).draw(picture, dt, self._gate)
        if self.overlay_context:
            self.overlay_context.rest()
        return picture

    def shutdown(self) -> None:
        self._rendering.cover = self._rendering.covered = None
        if overlay_context := self.overlay_context:
            self.overlay_context, self._names, self._layout = None, overlay_context.open_names, overlay_context.close()
