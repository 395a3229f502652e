"""The debug overlay as a subsystem. ImGui is imported only when there is first something to show."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from cinder.core.subsystems import Service, SubsystemContext
from cinder.platform.events import Event
from cinder.platform.window import Window
from cinder.plugins.editor.recovery import Recovery
from cinder.plugins.overlay.gate import Gate
from cinder.plugins.overlay.panel import Tools
from cinder.render.rendering import Rendering
from cinder.scene.content import Content
from cinder.simulation.simulation import Simulation
from cinder.simulation.user_folder import UserFolder

if TYPE_CHECKING:
    from cinder.gfx.device import Texture
    from cinder.plugins.overlay.overlay_context import OverlayContext


class DebugUi(Service):
    id = "debug_ui"
    dependencies = ("render",)
    start_rank = 1

    def attach_to(self, context: SubsystemContext) -> None:
        shown: bool | Collection[str] = context.config.get("shown", False)
        self.tools = Tools(context.get(Simulation))
        self._recovery = Recovery(context.get(UserFolder).path, context.get(Content).root, context.log)
        self.tools.engine.subsystems.provide(self._recovery)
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

    def filter_events(self, events: list[Event]) -> list[Event]:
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
