"""The debug overlay as a subsystem. ImGui is imported only when there is first something to show."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from cinder import SubsystemContext
from cinder.extend import DeviceEvent, Rendering, Tool, ToolBox, Window
from cinder.plugins.overlay.gate import Gate
from cinder.plugins.overlay.panel import Tools

if TYPE_CHECKING:
    from cinder.extend import Texture
    from cinder.plugins.overlay.overlay_context import OverlayContext


class DebugUi(Tool):
    id = "debug_ui"
    dependencies = ("render",)
    start_rank = 1

    def attach_to(self, context: SubsystemContext) -> None:
        self.tools = Tools(context)
        self.overlay_context: OverlayContext | None = None
        self._names: list[str] | None = None
        self._layout = ""
        self._gate = Gate(visible=False)
        self._gate.filter(context.get(ToolBox).earlier_events(), None, False)
        self.visible = False  # even if F1 is among them

    @property
    def visible(self) -> bool:
        return self._gate.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._gate.visible = visible

    def init(self, context: SubsystemContext) -> None:
        self.tools.context = context
        self._window, self._rendering = context.find(Window), context.get(Rendering)
        self._rendering.cover = self._cover

    def open(self, value: bool | str | Collection[str]) -> None:
        """Shows it, with all panels or with those that are named."""
        if self.tools.find(DebugUi):
            self.visible = True
            names = None if isinstance(value, bool) else [value] if isinstance(value, str) else list(value)
            self._opened().open_only(names)

    def is_down(self, control: str) -> bool:
        """Whether the overlay has a key held. It goes by the key's place, whereas ImGui's keys go by their letters."""
        return self.overlay_context is not None and control in self.overlay_context.bridge.down

    def filter_events(self, events: list[DeviceEvent]) -> list[DeviceEvent]:
        """The events that are left for the game."""
        while self.tools.deferred:
            self.tools.deferred.pop(0)()
        if not self._drawing:
            return self._gate.filter(events, None, False) if events else events
        return self._gate.filter(
            events, self.overlay_context.bridge if self.overlay_context else None, self.tools.game_holds_pointer
        )

    def project_reloaded(self) -> None:
        if self.overlay_context:
            self.overlay_context.panels.retry()

    @property
    def _drawing(self) -> bool:
        return self.visible or bool(self.tools.context.faults)

    def _opened(self) -> "OverlayContext":
        if self.overlay_context is None:
            from cinder.plugins.overlay.overlay_context import OverlayContext

            self.overlay_context = OverlayContext(self.tools, self._window, self._names, self._layout)
        return self.overlay_context

    def _cover(self, picture: "Texture", dt: float) -> "Texture":
        if self._drawing:
            return self._opened().draw(picture, dt, self._gate)
        if self.overlay_context:
            self.overlay_context.rest()
        return picture

    def shutdown(self) -> None:
        self._rendering.cover = self._rendering.covered = None
        if overlay_context := self.overlay_context:
            self.overlay_context, self._names = None, overlay_context.panels.open_names
            self._layout = overlay_context.close()
