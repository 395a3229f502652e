"""What the overlay gives to its own panels, beyond what every panel has."""

from typing import TYPE_CHECKING

from cinder import Input, Panel, PanelTools

if TYPE_CHECKING:
    from imgui_bundle import imgui

    from cinder.plugins.overlay.painter import Painter


class Tools(PanelTools):
    painter: "Painter"
    mono: "imgui.ImFont"
    bold: "imgui.ImFont"

    @property
    def game_holds_pointer(self) -> bool:
        """Whether the game has asked for a relative mouse, which the overlay overrules while it is shown."""
        controls = self.find(Input)
        return controls is not None and controls.relative_mouse and not controls.pointer_is_free


class OverlayPanel(Panel):
    tools: Tools
